"""Labelled sets, with their features kept in memory so that they can be diarized many times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Mask
from pydiar._utils.progress import Progress
from pydiar.core.job import Job
from pydiar.core.timeline import SAMPLE_RATE, STEP, Turn, to_frame, to_mask
from pydiar.errors import InputError
from pydiar.execution.runner import collect, each_finished
from pydiar.features.base import Features
from pydiar.fitting.held_back import held_back_of
from pydiar.io.files import PathLike
from pydiar.io.folders import find_recordings
from pydiar.io.labelled import with_reference
from pydiar.io.rttm import read_uem
from pydiar.io.tracks import open_recording
from pydiar.pipelines.pipeline import Pipeline

REFERENCE, REGIONS = "ref.rttm", "all.uem"


@dataclass(frozen=True, eq=False)
class Recording:
    features: Features
    turns: Sequence[Turn]
    job: Job
    """Its cache keeps the embeddings from one diarization to the next."""

    @property
    def is_solo_label(self) -> bool:
        """Whether its reference only says whose recording it is, and nothing of pauses."""
        whole = self.features.samples / SAMPLE_RATE - 0.1
        return len(self.turns) == 1 and self.turns[0].duration >= whole

    def talking(self, names: Sequence[str]) -> Mask:
        """Frames x those speakers."""
        own = ([turn for turn in self.turns if turn.speaker == name] for name in names)
        return np.transpose([to_mask(turns, self.features.frames) for turns in own])


class LabelledSet(NamedTuple):
    name: str
    recordings: Mapping[str, Recording]
    uem: Mapping[str, Sequence[tuple[float, float]]] | None

    @property
    def seconds(self) -> float:
        return sum(turn.duration for one in self.recordings.values() for turn in one.turns)

    def part(self, held_back: bool) -> "LabelledSet":
        chosen = set(held_back_of(self.recordings))
        kept = (name for name in self.recordings if (name in chosen) == held_back)
        return self._replace(recordings={name: self.recordings[name] for name in kept})


def files_of(folder: PathLike) -> list[Path]:
    """What is read of a set, which must have a reference."""
    if not (reference := Path(folder, REFERENCE)).is_file():
        raise InputError(
            f"{folder}: a set is a folder of recordings with their turns in {REFERENCE}"
        )
    return [reference, Path(folder, REGIONS), *find_recordings(folder).values()]


def load_sets(
    pipeline: Pipeline, folders: Iterable[PathLike], jobs: int | None, progress: Progress
) -> list[LabelledSet]:
    sets = []
    for folder in map(Path, folders):
        tasks = with_reference(find_recordings(folder), folder / REFERENCE)
        outcomes = each_finished(partial(_extracted, pipeline), tasks, jobs=jobs, progress=progress)
        recordings, failures = collect(outcomes)
        if failures:
            raise InputError("\n".join(failures.values()))
        uem = read_uem(folder / REGIONS) if (folder / REGIONS).exists() else None
        sets.append(LabelledSet(str(folder), recordings, uem))
    return sets


def _extracted(pipeline: Pipeline, name: str, task: tuple[Path, list[Turn]]) -> Recording:
    path, turns = task
    return Recording(
        pipeline.frontend(open_recording(path)),
        turns,
        Job(name, keep_jfa=pipeline.linker.needs_jfa),
    )


def opening(whole: Recording, seconds: int) -> Recording | None:
    """Of a recording that is much longer, since one setting must serve any length."""
    features, frames = whole.features, to_frame(seconds)
    turns = [
        turn._replace(end=min(turn.end, seconds)) for turn in whole.turns if turn.start < seconds
    ]
    if features.frames < 2 * frames or not turns:
        return None
    part = replace(
        features,
        samples=seconds * SAMPLE_RATE,
        mfcc=features.mfcc[:frames],
        vad_logits=features.vad_logits[: frames // STEP],
        fbank=features.fbank[:frames],
    )
    return Recording(
        part, turns, whole.job.cache.setdefault("opening", replace(whole.job, cache={}))
    )
