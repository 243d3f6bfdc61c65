"""The one pass over a recording's samples."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, stacked
from pydiar._utils.threads import map_ahead
from pydiar.core.timeline import FRAME_RATE
from pydiar.features import fbank
from pydiar.features.packed import Packed, pack
from pydiar.models.convnet import STEP, Network

_STRETCH = 120 * FRAME_RATE // STEP * STEP
"""Frames that share one measure of loudness."""


class Heard(NamedTuple):
    samples: int
    cepstra: Floats
    odds: Floats
    """The activity network's rows; none if it was not asked."""
    bands: Packed


def hear(blocks: Iterable[Floats], activity: Network | None, threads: int = 1) -> Heard:
    samples = 0

    def counted() -> Iterator[Floats]:
        nonlocal samples
        for block in blocks:
            samples += len(block)
            yield block

    def analysed(energies: Floats) -> tuple[Floats, Floats, Packed]:
        levels, cepstra = fbank.split(energies)
        odds = activity(levels) if activity else np.empty((0, 2), np.float32)
        return cepstra, odds, pack(levels)

    stretches = _stretches(fbank.filterbank.stream(counted()))
    arrays = stacked(map_ahead(analysed, stretches, threads))
    return Heard(samples, *arrays)


def _stretches(parts: Iterable[Floats]) -> Iterator[Floats]:
    """The last takes the remainder too, since a few seconds say little about loudness."""
    held: list[Floats] = []
    frames = 0
    for part in parts:
        held.append(part)
        frames += len(part)
        if frames >= _STRETCH + _STRETCH // 2:
            joined = np.concatenate(held)
            yield joined[:_STRETCH]
            held, frames = [joined[_STRETCH:]], frames - _STRETCH
    yield np.concatenate(held)
