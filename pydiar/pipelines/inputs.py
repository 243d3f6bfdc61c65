"""Sorts what the user gave into work to do and diarizations that are ready to link."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from pydiar._utils.progress import Progress
from pydiar._utils.system import usable_jobs
from pydiar.core.timeline import Turn
from pydiar.embedding.external import calibrated, checked_turns
from pydiar.errors import InputError, PydiarWarning
from pydiar.execution.runner import Outcome, each_finished
from pydiar.io.audio import Audio
from pydiar.io.folders import safe_id
from pydiar.io.sources import UNNAMED, File, FileSource, find_sources, is_file, named_after
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Task
from pydiar.pipelines.presets import summarize
from pydiar.results.types import Archive, Diarization, Turns, turns_by_recording

Inputs: TypeAlias = FileSource | Diarization | Archive | Iterable[FileSource | Diarization]


def plan(
    inputs: Inputs, tracks: bool, speech: Turns | None, turns: Turns | None = None
) -> tuple[dict[str, Task], dict[str, Diarization]]:
    if speech is not None and turns is not None:
        raise InputError("give speech regions or another tool's turns, not both")
    several: Any = [inputs] if is_file(inputs) or isinstance(inputs, Diarization) else inputs
    given = list(several.values() if isinstance(several, Archive) else several)
    sources = find_sources([one for one in given if not isinstance(one, Diarization)], tracks)
    if speech is not None:
        tasks = {name: Task(file, own) for name, file, own in _matched(sources, speech, "speech")}
    elif turns is not None:
        tasks = {n: Task(file, turns=own) for n, file, own in _matched(sources, turns, "turns")}
    else:
        tasks = {name: Task(file) for name, file in sources.items()}
    ready: dict[str, Diarization] = {}
    for one in given:
        if isinstance(one, Diarization):
            name, copies = one.recording, 1
            while name in tasks or name in ready:  # such as every diarization of samples
                copies += 1
                name = f"{one.recording}_{copies}"
            if one.speaker_table is not None or not one.turns:
                ready[name] = one if copies == 1 else replace(one, recording=name)
            elif one.source is not None:
                tasks[name] = Task(one.source, turns=checked_turns(name, one.turns))
            else:
                raise InputError(f"{name}: has neither embeddings nor a source to take them from")
    return tasks, calibrated(ready)


def summaries(
    settings: Settings,
    tasks: Mapping[str, Task],
    jobs: int | None,
    executor: Executor | None,
    progress: Progress,
) -> Iterator[Outcome[Diarization]]:
    """Does the tasks, and yields each outcome as it finishes."""
    if len(tasks) == 1 and executor is None:
        tasks = {name: replace(task, threads=usable_jobs(jobs)) for name, task in tasks.items()}
    paths = (task.source for task in tasks.values() if isinstance(task.source, Path))
    return each_finished(
        partial(summarize, settings),
        tasks,
        audio=() if settings.function else paths,  # A function may not survive pickling.
        jobs=jobs,
        executor=executor,
        progress=progress,
    )


def samples_task(audio: Audio, speech: Turns | None) -> tuple[str, Task]:
    """Samples have no id, so their speech regions must be of one recording, and lend it theirs."""
    if speech is None:
        return UNNAMED, Task(audio)
    regions = turns_by_recording(speech)
    if len(regions) != 1:
        raise InputError(f"speech for samples must be of one recording, not of {len(regions)}")
    ((recording, turns),) = regions.items()
    return recording, Task(audio, checked_turns(recording, turns))


def _matched(
    sources: Mapping[str, File], given: Turns, what: str
) -> list[tuple[str, File, list[Turn]]]:
    """Turns for every recording. RTTM cannot list a recording without turns."""
    turns = {safe_id(name): turns for name, turns in turns_by_recording(given).items()}
    recordings = named_after(sources, turns)
    missing = [name for name in recordings if name not in turns]
    if missing:
        source = given if isinstance(given, str | os.PathLike) else what
        message = f"{source}: has no turns for {', '.join(missing):.300}"
        if turns and len(missing) == len(recordings):
            raise InputError(
                f"{message}; an id is a file's name without its suffix, and these turns are of"
                f" {', '.join(turns):.300}"
            )
        warnings.warn(f"{message}, so nobody speaks there", PydiarWarning, stacklevel=4)
    if what == "turns" and (unmatched := [name for name in turns if name not in recordings]):
        message = f"turns without audio are left out: {', '.join(unmatched):.300}"
        warnings.warn(message, PydiarWarning, stacklevel=4)
    return [(n, file, checked_turns(n, turns.get(n, ()))) for n, file in recordings.items()]
