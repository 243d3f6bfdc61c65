"""`Store`, and the run that adds to one."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Unpack

from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress
from pydiar._utils.system import usable_jobs
from pydiar.io.files import PathLike
from pydiar.pipelines.inputs import summaries
from pydiar.pipelines.options import Options
from pydiar.pipelines.pipeline import Pipeline, Task
from pydiar.pipelines.presets import settle
from pydiar.results.display import counted
from pydiar.results.types import Archive, Diarization
from pydiar.store import (
    database,
    embeddings,
    extraction,
    identities,
    incremental,
    ingest,
    records,
    relinking,
)
from pydiar.store.database import reading, value, writing
from pydiar.store.people import People


class Store(Mapping[str, Diarization]):
    """The recordings that `link(..., store=folder)` kept, by id, with names for speakers.

    It holds no file open. Only what listens to audio needs the `model` or `preset` that made it.
    """

    def __init__(self, folder: PathLike, **options: Unpack[Options]) -> None:
        self.folder = Path(folder).expanduser().absolute()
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
        """All of it, as it is now."""
        with reading(self.folder) as db:
            return Archive(records.load_named(db, records.in_state(db, "linked")))

    def remove(self, *recordings: str) -> None:
        """Erases their turns and embeddings. Their audio files stay."""
        with writing(self.folder) as db:
            found = (records.require(db, name, ("linked", "waiting")) for name in recordings)
            records.delete(db, {number for numbers in found for number in numbers})

    def recompute(
        self,
        *,
        without_missing: bool = False,
        jobs: int | None = None,
        executor: Executor | None = None,
        progress: Progress = False,
    ) -> None:
        """Takes every embedding again with this model. Turns, ids and names stay.

        If any audio is gone it refuses, or `without_missing` leaves that without embeddings.
        """
        settings = settle(**self.people.options)
        work = partial(summaries, settings, jobs=jobs, executor=executor, progress=progress)
        extraction.recompute(self.folder, work, without_missing)


def link_into(
    store: PathLike,
    pipeline: Pipeline,
    tasks: Mapping[str, Task],
    ready: Mapping[str, Diarization],
    only_new: bool,
    relink: bool,
    executor: Executor | None,
    progress: Progress,
) -> Archive:
    """Each summary is kept as it finishes, and one later transaction gives all the ids.

    So neither kills nor the order in which workers finish can change the result.
    """
    jobs = pipeline.settings.linking.jobs
    folder, settings, threads = (
        Store(store).folder,
        pipeline.settings,
        usable_jobs(jobs),
    )
    if tasks or ready:
        database.create(folder)
    inputs = ingest.sort_out(folder, settings, tasks, ready, threads)
    tasks = {name: task for name, task in tasks.items() if name in inputs.new}
    embeddings.adopt_format1(folder, pipeline)
    with reading(folder) as db:
        if inputs.unlinked and not relink:
            incremental.require_addable(db, pipeline)
        if tasks:
            embeddings.require_fit(db, pipeline.embedder.space_id)
    if finished := sorted(ready.keys() & inputs.new.keys()):
        with writing(folder) as db:
            for name in finished:
                ingest.keep(db, inputs.new[name], "", ready[name])
    for name, one, failure, _ in summaries(settings, tasks, jobs, executor, progress):
        if one is None:
            inputs.failures[name] = str(failure)
        else:
            with writing(folder) as db:
                ingest.keep(db, inputs.new[name], ingest.recipe(settings, tasks[name]), one)

    changes = []
    with reading(folder) as db:
        waiting = records.in_state(db, "waiting")
    if waiting or relink:
        with blas_threads(threads), writing(folder) as db:
            inputs.unlinked.update(ingest.waiting_digests(db))
            if relink:
                changes = relinking.relink(db, pipeline)
            else:
                incremental.link_waiting(db, pipeline)
            incremental.admit_waiting(db)
    with reading(folder) as db:
        wanted = ingest.linked(db, inputs.unlinked) if only_new else records.in_state(db, "linked")
        results = dict(sorted(records.load_named(db, wanted).items()))
    return Archive(results, dict(sorted(inputs.failures.items())), changes)
