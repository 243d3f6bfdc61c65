"""Diarizing, linking and comparing."""

import dataclasses
import logging
import os
import warnings
from concurrent.futures import Executor
from pathlib import Path
from typing import Unpack

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress
from pydiar._utils.system import usable_jobs
from pydiar.core.speakers import SpeakerTable
from pydiar.errors import InputError, SkippedInput
from pydiar.execution.runner import Outcome, collect
from pydiar.io.audio import AudioSource, open_audio
from pydiar.io.files import PathLike
from pydiar.io.sources import as_file, is_file
from pydiar.linking.base import LinkOptions
from pydiar.linking.collection import with_people
from pydiar.linking.verification import same_person
from pydiar.pipelines.clips import one_speaker
from pydiar.pipelines.inputs import Inputs, plan, samples_task, summaries
from pydiar.pipelines.options import Options, Settings
from pydiar.pipelines.pipeline import Task
from pydiar.pipelines.presets import build, settle, summarize
from pydiar.results.types import Archive, Diarization, Turns

_log = logging.getLogger(__name__)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the recordings that were `finished` by then. `link` takes them as they are."""

    def __init__(self, finished: Archive) -> None:
        self.finished = finished


def diarize(
    audio: AudioSource,
    *,
    rate: float | None = None,
    speech: Turns | None = None,
    tracks: bool = False,
    jobs: int | None = None,
    **options: Unpack[Options],
) -> Diarization:
    """Finds who spoke when in one recording.

    Args:
        audio: A path, a file's bytes, an open binary file, or samples.
        rate: The sample rate, for samples.
        speech: Where people speak, in place of pydiar's own VAD. The names are ignored.
        tracks: Whether `audio` is a folder with a file for each person.
        jobs: The most threads to use. By default, every usable core.
        **options: See `Options`.

    Returns:
        The turns, of speakers named `S1`, `S2` and so on, and an embedding for each speaker.

    Raises:
        InputError: The audio cannot be read or is several recordings, or an option is wrong.
    """
    settings = settle(**options)
    if is_file(audio) and rate is None:
        tasks, _ = plan(file := as_file(audio), tracks, speech)
        if len(tasks) > 1 or (isinstance(file, Path) and file.is_dir() and not tracks):
            raise InputError(f"{file}: is a folder of recordings; use link or diarize_all")
        ((recording, task),) = tasks.items()
    else:
        recording, task = samples_task(open_audio(audio, rate, settings.audio_track), speech)
    with blas_threads(1):
        one = summarize(settings, recording, dataclasses.replace(task, threads=usable_jobs(jobs)))
    _log.debug("%r", one)
    return _finished(Archive({recording: one}), speech)[recording]


def diarize_all(
    inputs: Inputs,
    *,
    speech: Turns | None = None,
    tracks: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Archive:
    """Diarizes files and folders without linking: a speaker's name holds in one recording only.

    A file that cannot be read stops no other: it is named in a warning and in `failures`.

    Args:
        inputs: Files and folders.
        speech: Where people speak, in place of pydiar's own VAD. The names are ignored.
        tracks: Whether each folder is one recording, with a file for each person.
        jobs: The most threads or processes to use. By default, every usable core.
        executor: Where to diarize instead. It is left running.
        progress: Whether to draw a bar, or a function to call with (done, total).
        **options: See `Options`.

    Returns:
        The diarizations, which `link` takes without reading their audio again.

    Raises:
        InputError: The inputs, `speech` or an option cannot be used.
        Interrupted: On Ctrl-C, with the recordings that were finished.
    """
    settings, (tasks, ready) = settle(**options), plan(inputs, tracks, speech)
    return _finished(_summarize_all(settings, tasks, ready, jobs, executor, progress), speech)


def link(
    inputs: Inputs = (),
    *,
    store: PathLike | None = None,
    only_new: bool = False,
    relink: bool = False,
    replace: bool = False,
    threshold: float | None = None,
    people: int | None = None,
    distance: str | None = None,
    turns: Turns | None = None,
    speech: Turns | None = None,
    tracks: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Archive:
    """Finds who spoke when in a collection, with one id per person throughout.

    A file that cannot be read stops no other: it is named in a warning and in `failures`.

    Args:
        inputs: Files, folders, and results of `diarize`, `diarize_all` or `with_embeddings`.
        store: A folder that keeps the collection. New inputs join it, and no earlier id changes.
        only_new: Return only the inputs that are new to the store.
        relink: Cluster the whole store again. Names and corrections stay.
        replace: Let an input take the place of the stored recording whose file now holds other
            sound, or that was made with other options.
        threshold: The probability of being one person that a link needs, 0.5 by default. Under the
            paper preset, the height at which the tree is cut.
        people: How many people there are in all, in place of a threshold.
        distance: Link by one of the paper's distances: "cosine", "kl" or "hotelling".
        turns: Another tool's diarization, which is kept and only linked.
        speech: As for `diarize_all`.
        tracks: As for `diarize_all`.
        jobs: As for `diarize_all`.
        executor: As for `diarize_all`. Linking itself runs in the caller's process.
        progress: As for `diarize_all`.
        **options: See `Options`.

    Returns:
        The whole collection, with the ids `P1`, `P2` and so on, or a store's names.

    Raises:
        InputError: The inputs, the store or an option cannot be used, or the inputs' embeddings
            come from different models.
        Interrupted: On Ctrl-C, with the recordings that were finished.
    """
    linking = LinkOptions(threshold, people, distance, jobs)
    if store is not None:
        from pydiar.store import Addition, Store

        opened = store if isinstance(store, Store) else Store(store)
        choices = only_new, relink, replace, executor, progress
        addition = Addition(opened.folder, opened.options | options, linking, *choices)
        return _finished(addition.run(*plan(inputs, tracks, speech, turns)), speech, turns)
    if only_new or relink or replace:
        raise InputError("only a store has recordings to relink, replace or call new; name one")
    pipeline = build(settle(linking, **options))
    tasks, ready = plan(inputs, tracks, speech, turns)
    if not pipeline.linker.needs_jfa:
        tasks = {
            recording: dataclasses.replace(task, keep_jfa=False)
            for recording, task in tasks.items()
        }
    archive = _summarize_all(pipeline.settings, tasks, ready, jobs, executor, progress)
    recordings = list(archive.values())
    try:
        with blas_threads(usable_jobs(jobs)):
            linked = with_people(recordings, pipeline.link(recordings))
    except KeyboardInterrupt:
        raise Interrupted(archive) from None
    return _finished(
        Archive(dict(zip(archive, linked, strict=True)), archive.failures), speech, turns
    )


def embed(audio: AudioSource, *, rate: float | None = None, **options: Unpack[Options]) -> Floats:
    """The speaker embedding of a clip of one person.

    Args:
        audio: A path, a file's bytes, an open binary file, or samples.
        rate: The sample rate, for samples.
        **options: The `preset`, `model`, `embedder`, `provider` or `audio_track`, as for `diarize`.

    Returns:
        A float32 vector of length 1. Vectors from the same options are compared by their cosine.

    Raises:
        InputError: The clip cannot be read or holds no speech, or an option is wrong.
    """
    vector: Floats = unit(one_speaker(settle(**options), audio, rate).embeddings)[0]
    return vector


def compare(
    one: AudioSource, other: AudioSource, *, rate: float | None = None, **options: Unpack[Options]
) -> float:
    """The probability that two clips are of one person, if one pair in twenty is.

    Args:
        one: A clip of one person: a path, a file's bytes, an open binary file, or samples.
        other: The same.
        rate: The sample rate of whichever clips are samples.
        **options: As for `embed`.

    Returns:
        A probability, which allows for how much speech each clip holds.

    Raises:
        InputError: A clip cannot be read or holds no speech, or an option is wrong.
    """
    settings = settle(**options)
    tables = [one_speaker(settings, clip, None if is_file(clip) else rate) for clip in (one, other)]
    return float(same_person(SpeakerTable.concat(tables), np.array([0]), np.array([1]))[0])


def _summarize_all(
    settings: Settings,
    tasks: dict[str, Task],
    ready: dict[str, Diarization],
    jobs: int | None,
    executor: Executor | None,
    progress: Progress,
) -> Archive:
    outcomes: list[Outcome[Diarization]] = []

    def so_far() -> Archive:
        done, failures = collect(iter(outcomes))
        return Archive(dict(sorted((ready | done).items())), failures)

    try:
        outcomes.extend(summaries(settings, tasks, jobs, executor, progress))
    except KeyboardInterrupt:
        raise Interrupted(so_far()) from None
    return so_far()


def _finished(archive: Archive, *given: Turns | None) -> Archive:
    """Warns of the failures, and notes the files of `given` turns, for `write` to spare."""
    for failure in archive.failures.values():
        warnings.warn(failure, SkippedInput, stacklevel=3)
    files = tuple(Path(one).absolute() for one in given if isinstance(one, str | os.PathLike))
    if not files:
        return archive
    noted = {name: dataclasses.replace(one, inputs=files) for name, one in archive.items()}
    return dataclasses.replace(archive, recordings=noted)
