"""Turns, and the one conversion between seconds and frames."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Ints, Mask, edges

SAMPLE_RATE = 16_000
FRAME_RATE = 100
"""Frame i stands for the time from i / FRAME_RATE to (i + 1) / FRAME_RATE, in every stream."""
HOP = SAMPLE_RATE // FRAME_RATE
STEP = 8
"""Frames for each output of a network: 80 ms."""
WINDOW = 2 * STEP
"""Frames for each window embedding: 160 ms."""


class Turn(NamedTuple):
    """One speaker's stretch of speech, in seconds."""

    start: float
    end: float
    speaker: str

    @property
    def duration(self) -> float:
        return self.end - self.start


def to_frame(seconds: float) -> int:
    return round(seconds * FRAME_RATE)


def runs(mask: Mask) -> Ints:
    """The (start, end) indices of each run of true values, one row a run."""
    return edges(mask, False).reshape(-1, 2)


def frames_of(turn: Turn) -> slice:
    return slice(max(to_frame(turn.start), 0), max(to_frame(turn.end), 0))


def talkers(turns: Iterable[Turn], frames: int) -> Ints:
    """How many of the turns cover each frame."""
    counts = np.zeros(frames, np.int32)
    for turn in turns:
        counts[frames_of(turn)] += 1
    return counts


def to_mask(turns: Iterable[Turn], frames: int) -> Mask:
    """The frames that any of the turns covers."""
    return talkers(turns, frames) > 0


def to_frames(labels: Ints, places: Ints, length: int, speech: Mask) -> Ints:
    """Tracks x frames, from tracks of labels for those runs of `length` frames. -1 is nobody."""
    whole = np.full((len(labels), -(-len(speech) // length)), -1, np.int16)
    whole[:, places] = labels
    return np.where(speech, whole.repeat(length, axis=1)[:, : len(speech)], -1)


def to_turns(labels: Ints, names: Sequence[str]) -> list[Turn]:
    """The turns in a label per frame, where a label indexes `names` and -1 is nobody."""
    bounds = edges(labels, -1)
    return [
        Turn(start / FRAME_RATE, end / FRAME_RATE, names[label])
        for start, end, label in zip(
            bounds[:-1].tolist(), bounds[1:].tolist(), labels[bounds[:-1]].tolist(), strict=True
        )
        if label >= 0
    ]


def joined(turns: Iterable[Turn]) -> list[Turn]:
    """The turns in time order, with those of one speaker that touch or overlap made one."""
    result: list[Turn] = []
    latest: dict[str, int] = {}
    for turn in sorted(turns):
        index = latest.get(turn.speaker)
        if index is not None and turn.start <= result[index].end:
            result[index] = result[index]._replace(end=max(result[index].end, turn.end))
        else:
            latest[turn.speaker] = len(result)
            result.append(turn)
    return result
