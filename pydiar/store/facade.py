"""`Store`."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from math import inf
from pathlib import Path
from typing import Unpack

from pydiar._utils.progress import Progress
from pydiar.io.files import PathLike
from pydiar.pipelines.inputs import summaries
from pydiar.pipelines.options import Options
from pydiar.results.display import counted
from pydiar.results.types import Archive, Diarization
from pydiar.store import (
    corrections,
    database,
    extraction,
    history,
    identities,
    records,
    settings,
    words,
)
from pydiar.store.database import reading, writing
from pydiar.store.history import Correction
from pydiar.store.people import People
from pydiar.store.queries import value
from pydiar.store.search import Hit, search
from pydiar.transcripts.transcript import Transcript


class Store(Mapping[str, Diarization]):
    """The recordings that `link(..., store=folder)` kept, by id, with names for speakers.

    It holds no file open. Its `people` lists, names and corrects them.

    Args:
        folder: As given to `link`.
        **options: A `model`, `preset` or `embedder` in place of those that the store remembers.
    """

    def __init__(self, folder: PathLike, **options: Unpack[Options]) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.options = options
        self.people = People(self.folder, options)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __getitem__(self, recording: str) -> Diarization:
        with reading(self.folder) as db:
            number = records.look_up(db, recording)
            return records.load_named(db, [number] if number else [])[recording]

    def __iter__(self) -> Iterator[str]:
        with reading(self.folder) as db:
            rows = db.execute("SELECT name FROM recordings WHERE state = 'linked' ORDER BY name")
            return iter([name for (name,) in rows])

    def __len__(self) -> int:
        with reading(self.folder) as db:
            return int(value(db, "SELECT count(*) FROM recordings WHERE state = 'linked'"))

    def __repr__(self) -> str:
        if not (self.folder / database.FILE).exists():
            return f"<Store {str(self.folder)!r}: not made yet>"
        with reading(self.folder) as db:
            people = counted(identities.count(db), "person", "people")
        return f"<Store {str(self.folder)!r}: {counted(len(self), 'recording')}, {people}>"

    def archive(self) -> Archive:
        """Reads the whole store at one moment.

        Returns:
            Every recording.
        """
        with reading(self.folder) as db:
            return Archive(records.load_named(db, records.in_state(db, "linked")))

    def sources(self) -> dict[str, Path | None]:
        """Lists the recordings' files, without reading their turns.

        Returns:
            By id, the path at which each was last seen, or None.
        """
        with reading(self.folder) as db:
            query = "SELECT name, path FROM recordings WHERE state = 'linked' ORDER BY name"
            return {name: path and Path(os.fsdecode(path)) for name, path in db.execute(query)}

    def search(
        self,
        words: str = "",
        *,
        person: str | None = None,
        phrase: bool = False,
        limit: int | None = None,
    ) -> list[Hit]:
        """Finds the passages that hold some words, that one person says, or both.

        Args:
            words: Whole words, which must all occur. Case, accents and punctuation do not count.
            person: An id or a name.
            phrase: Whether the words must follow each other as they are given.
            limit: The most hits to return. By default, all.

        Returns:
            The hits, in the order of the recordings' ids and then of time.

        Raises:
            InputError: Neither words nor a person are given, or the store has no such person.
        """
        with reading(self.folder) as db:
            return search(db, words, person, phrase, limit)

    def transcript(self, recording: str, start: float = 0, end: float = inf) -> Transcript:
        """Reads a recording's words, with the names that its speakers have now.

        Args:
            recording: An id, or the path of its file.
            start: Leave out the segments that end before this, in seconds.
            end: Leave out those that start after this.

        Returns:
            The transcript, which has no segments if the store has no words for the recording.

        Raises:
            InputError: The store has no such recording.
        """
        with reading(self.folder) as db:
            return records.load_transcript(db, records.require(db, recording)[0], start, end)

    def remove(self, *recordings: str) -> None:
        """Erases recordings from the store's file, with their words and the people in no other.

        Their audio files stay. This cannot be undone, and their corrections leave the history.

        Args:
            *recordings: Ids, or the paths of their files.

        Raises:
            InputError: One of them is not in the store. Nothing is removed then.
        """
        with writing(self.folder) as db:
            found = (records.require(db, name, ("linked", "waiting")) for name in recordings)
            history.purge(db, gone := {number for numbers in found for number in numbers})
            identities.erase_absent(db, records.delete(db, gone))
            words.purge(db)
        database.scrub(self.folder)

    def history(self) -> list[Correction]:
        """Lists the corrections that can be undone.

        Returns:
            The latest first.
        """
        with reading(self.folder) as db:
            return history.corrections(db)

    def undo(self, number: int | None = None) -> Correction:
        """Takes back the latest correction. Recordings that were added since keep their ids.

        Args:
            number: That of the correction that you take to be the latest, as a safeguard.

        Returns:
            The correction that was undone.

        Raises:
            InputError: There is none, or the latest has another number.
        """
        return corrections.undo(self.folder, self.options, number)

    def recompute(
        self,
        *,
        without_missing: bool = False,
        jobs: int | None = None,
        executor: Executor | None = None,
        progress: Progress = False,
    ) -> None:
        """Takes every embedding again. Turns, ids and names stay.

        It uses the model, preset and embedder that this `Store` was opened with, or else those that
        the store remembers. An older shipped model gives way to the current one.

        Args:
            without_missing: Leave recordings whose audio is gone without embeddings.
            jobs: The most threads or processes to use.
            executor: Where to run the work instead.
            progress: Whether to show a bar, or a function to call with (done, total).

        Raises:
            InputError: Some audio is gone or cannot be read. Nothing is changed then.
        """
        pipeline = settings.pipeline_of(self.folder, self.options, upgrade=True)
        work = partial(summaries, jobs=jobs, executor=executor, progress=progress)
        extraction.recompute(self.folder, pipeline, work, without_missing)
