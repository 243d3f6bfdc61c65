"""Where one voice speaks alone, and where to cut it."""

from collections.abc import Sequence
from math import ceil, floor

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask
from pydiar.core.clip_config import ClipConfig
from pydiar.core.timeline import (
    FRAME_RATE,
    STEP,
    Turn,
    frames_of,
    joined,
    runs,
    talkers,
    to_frame,
    to_mask,
    to_turns,
)

_SILENCE_DB = -120


def solo_stretches(
    turns: Sequence[Turn], overlap_logits: Floats, frames: int, config: ClipConfig
) -> list[Turn]:
    """Each speaker's turns with some silence around, less all that is near another voice.

    The logits, one for each step, show brief second voices that the diarizer gave no turn.
    """

    def widened(some: Sequence[Turn], by: float) -> list[Turn]:
        return joined(Turn(start - by, end + by, speaker) for start, end, speaker in some)

    def near(mask: Mask, seconds: float) -> Mask:
        return to_mask(widened(to_turns(np.where(mask, 0, -1), [""]), seconds), frames)

    speakers = sorted({turn.speaker for turn in turns})
    labels = np.full(frames, -1, np.int32)
    for turn in widened(turns, config.padding_seconds):
        labels[frames_of(turn)] = speakers.index(turn.speaker)
    margin = max(config.change_margin_seconds, config.padding_seconds)
    labels[talkers(widened(turns, margin), frames) > 1] = -1
    labels[near(talkers(joined(turns), frames) > 1, config.overlap_margin_seconds)] = -1
    possible = (overlap_logits > config.overlap_logit).repeat(STEP)
    labels[near(possible, config.possible_overlap_margin_seconds)] = -1
    return to_turns(labels, speakers)


def cut(
    samples: Floats, rate: int, least: float, most: float, config: ClipConfig
) -> list[tuple[int, int]]:
    """The frames of clips, from pause to pause, that keep most of a stretch of one voice."""
    pauses, costs = _pauses(_levels(samples, rate, config), config)
    shortest, longest = ceil(least * FRAME_RATE - 1e-6), floor(most * FRAME_RATE + 1e-6)
    # kept[n + 1] is the best score up to pause n, and starts[n] starts its clip that ends there.
    kept, starts = np.zeros(len(pauses) + 1), np.full(len(pauses), -1)
    for end, pause in enumerate(pauses.tolist()):
        first, last = np.searchsorted(pauses, [pause - longest, pause - shortest + 1])
        kept[end + 1] = kept[end]
        scores = kept[first + 1 : last + 1] + pause - pauses[first:last] - costs[first:last]
        if len(scores) and scores.max() - costs[end] > kept[end]:
            kept[end + 1], starts[end] = scores.max() - costs[end], first + scores.argmax()
    clips, end = [], len(pauses) - 1
    while end > 0:
        if starts[end] >= 0:
            clips.append((int(pauses[starts[end]]), int(pauses[end])))
        end = starts[end] if starts[end] >= 0 else end - 1
    return clips[::-1]


def _levels(samples: Floats, rate: int, config: ClipConfig) -> Floats:
    """In dB, around the start of each frame and the end of the last."""
    bounds = np.arange(len(samples) * FRAME_RATE // rate + 1) * rate // FRAME_RATE
    if len(bounds) < 2:
        return np.zeros(1)
    centred = samples[: bounds[-1]] - samples.mean()
    powers = np.add.reduceat(np.square(centred), bounds[:-1]) / np.diff(bounds)
    half = max(to_frame(config.pause_seconds / 2), 1)
    smoothed = np.convolve(np.pad(powers, half, "reflect"), np.ones(2 * half) / (2 * half), "valid")
    levels: Floats = 10 * np.log10(smoothed + 10 ** (_SILENCE_DB / 10))
    return levels


def _pauses(levels: Floats, config: ClipConfig) -> tuple[Ints, Floats]:
    """The middle of each, and the frames of speech that it is worth not to cut there."""
    depths = np.quantile(levels, config.speech_quantile) - levels
    quiet = runs(depths >= config.pause_db).tolist()
    pauses = np.array([start + _deepest(depths[start:end]) for start, end in quiet], int)
    span = config.pause_db, config.clear_pause_db
    costs = np.interp(depths[pauses], span, (config.shallow_cut_seconds * FRAME_RATE, 1))
    return pauses, costs


def _deepest(depths: Floats) -> int:
    """The middle of those that are within 3 dB of it."""
    deep = np.flatnonzero(depths >= depths.max() - 3)
    return int(deep[len(deep) // 2])
