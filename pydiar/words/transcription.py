"""`transcribe`: words for a store's recordings, from Whisper."""

import logging
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import chain, islice
from math import ceil
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from pydiar._utils.chunking import stretches
from pydiar._utils.progress import Progress
from pydiar.errors import InputError, SkippedInput
from pydiar.execution.runner import each_finished
from pydiar.io.files import PathLike
from pydiar.io.tracks import open_recording
from pydiar.models.whisper import model_named
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.results.display import counted
from pydiar.results.types import Batch
from pydiar.store import Store, database, digests, recipes, records, words
from pydiar.store.database import reading, writing
from pydiar.store.queries import value
from pydiar.transcripts.segments import Entry, segments_of
from pydiar.words import engine
from pydiar.words.speech import Chunk, on_the_recordings_clock, speech_chunks

_log = logging.getLogger(__name__)

_MOST_PARTS = 16
"""Of one recording, since each reads the file from its start."""


class _Part(NamedTuple):
    """A worker's task. Its words are kept as soon as it is finished."""

    path: Path
    audio_track: int | None
    chunks: list[Chunk]


class _Plan(NamedTuple):
    recording: str
    digest: str
    """Of its sound."""
    parts: Mapping[str, _Part]
    """By the digest of the work, in the order of time."""
    replaces: bool


def transcribe(
    store: PathLike,
    *,
    whisper: PathLike | None = None,
    language: str | None = None,
    recordings: Iterable[str] = (),
    replace: bool = False,
    device: str = "cpu",
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Batch:
    """Gives timed words to every stored recording that has none. Needs the `transcribe` extra.

    Only the turns are decoded. Every few minutes of speech are kept as they finish, so a run that
    was stopped goes on from there. A recording that fails stops no other: a warning names it.

    Args:
        store: A `Store`, or its folder.
        whisper: A size such as "small", the hub's OWNER/NAME, or a folder. By default
            "large-v3-turbo".
        language: A code such as "en". By default it is detected anew every few minutes.
        recordings: Ids, or the paths of their files. By default, all.
        replace: Also do those whose words came from another model or language and, if they are
            among `recordings`, those whose words came from a transcript.
        device: "cpu" or "cuda".
        jobs: The most threads to use.
        executor: Where to run the work instead.
        progress: Whether to show a bar, or a function to call with (done, total).

    Returns:
        The recordings that got words, and the failures.

    Raises:
        InputError: A recording, the model, the language or the device is unknown.
        PydiarError: The extra is missing, or the model cannot be downloaded.
    """
    folder = Store(store).folder
    model = engine.Whisper(model_named(whisper), language and language.lower(), device, jobs)
    with reading(folder) as db:
        chosen = records.chosen(db, recordings)
        due = [n for n in chosen if _is_due(db, chosen[n], model, replace, bool(recordings))]
    if len(due) < len(chosen):
        _log.info("left as they are: the words of %s", counted(len(chosen) - len(due), "recording"))
    if due and not database.is_writable(folder):
        raise InputError(f"{folder}: cannot be written (it is read-only)")
    batch, tasks, owners = Batch([], {}), {}, {}
    for recording in due:
        try:
            with reading(folder) as db:
                plan, saved = _planned(db, recording, model)
            if saved >= plan.parts.keys():
                _keep(folder, plan, model, {})
                batch.done.append(recording)
        except InputError as error:
            batch.failures[recording] = str(error)
            continue
        for number, (digest, part) in enumerate(plan.parts.items(), 1):
            if digest not in saved:
                name = f"{recording}, part {number}"
                tasks[name], owners[name] = part, (plan, digest)
    try:
        if tasks:
            model.check()
        if executor is not None:
            engine.unload()
        work = partial(_recognise, model)
        for name, segments, failure, _ in each_finished(
            work, tasks, jobs=jobs, executor=executor, progress=progress, stage="Parts"
        ):
            plan, digest = owners[name]
            try:
                if segments is None:
                    raise InputError(failure)
                if _keep(folder, plan, model, {digest: segments}):
                    batch.done.append(plan.recording)
            except InputError as error:
                batch.failures[plan.recording] = str(error)
    finally:
        engine.unload()
    for failure in batch.failures.values():
        warnings.warn(failure, SkippedInput, stacklevel=2)
    return Batch(sorted(batch.done), dict(sorted(batch.failures.items())))


def _is_due(db: Connection, number: int, model: engine.Whisper, replace: bool, named: bool) -> bool:
    """A transcript that was kept may have been corrected by hand."""
    if not words.exist(db, number):
        return True
    before = words.recogniser_of(db, number)
    return replace and before != model.recogniser and (named or before is not None)


def _planned(db: Connection, recording: str, model: engine.Whisper) -> tuple[_Plan, set[str]]:
    """With the digests of the parts that an earlier run finished."""
    (number,) = records.require(db, recording)
    one, parts = records.load_turns(db, number), {}
    if chunks := speech_chunks(one.turns):
        path = digests.require_audio(db, number)
        track = recipes.stored(db, number).get("audio_track")
        each = ceil(len(chunks) / _MOST_PARTS)
        for first in range(0, len(chunks), each):
            own = chunks[first : first + each]
            parts[xxh3_64_hexdigest(f"{model.recogniser}{own}".encode())] = _Part(path, track, own)
    plan = _Plan(recording, _digest_of(db, number), parts, words.exist(db, number))
    return plan, words.saved_parts(db, number)


def _recognise(model: engine.Whisper, _name: str, part: _Part) -> list[Entry]:
    blocks = ChannelMixer.of().mono_blocks(open_recording(part.path, part.audio_track))
    pieces, segments = stretches(blocks, chain.from_iterable(part.chunks)), []
    for chunk in part.chunks:
        samples = np.concatenate([*islice(pieces, len(chunk))])
        if samples.any() and (found := on_the_recordings_clock(model(samples), chunk)):
            segments += segments_of(found, "".join(word["word"] for word in found))
    return segments


def _keep(
    folder: Path, plan: _Plan, model: engine.Whisper, finished: Mapping[str, list[Entry]]
) -> bool:
    """Returns whether that made the recording's words whole."""
    with writing(folder) as db:
        number = records.look_up(db, plan.recording)
        if number is None or _digest_of(db, number) != plan.digest:
            raise InputError(f"{plan.recording}: was removed or replaced while it was transcribed")
        if words.exist(db, number) and not plan.replaces:  # Another command came first.
            return False
        for digest, segments in finished.items():
            if digests.require_audio(db, number) != plan.parts[digest].path:
                raise InputError(f"{plan.recording}: was moved while it was transcribed")
            words.save_part(db, number, digest, segments)
        if not words.saved_parts(db, number) >= plan.parts.keys():
            return False
        segments = [one for digest in plan.parts for one in words.load_part(db, number, digest)]
        words.save(db, number, records.load_turns(db, number).turns, segments, model.recogniser)
    return True


def _digest_of(db: Connection, number: int) -> str:
    return str(value(db, "SELECT digest FROM recordings WHERE id = ?", number))
