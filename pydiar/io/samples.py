"""What every decoder yields, and the steps from there to mono at 16 kHz."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pydiar.arrays import Floats
from pydiar.errors import InputError
from pydiar.timeline import SAMPLE_RATE

BLOCK = 2**18
"""Samples per channel that a decoder yields at once."""

_LARGEST_SAMPLE = 2.0**32  # Floats may be on an integer's scale; beyond it, powers overflow.
_INVERTED_BELOW = -0.5


class Block(NamedTuple):
    samples: Floats
    """float32, one column per channel."""
    rate: float


def to_float(samples: NDArray[Any], name: str) -> Floats:
    """Integers are scaled to ±1; floats are checked."""
    if samples.dtype.kind == "f":
        if not (samples.min() >= -_LARGEST_SAMPLE and samples.max() <= _LARGEST_SAMPLE):
            raise InputError(f"{name}: holds samples that are NaN, infinite or absurdly large")
        return samples.astype(np.float32, copy=False)
    result: Floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    if samples.dtype.kind == "u":
        result -= 1
    return result


def mixed(samples: Floats) -> Floats:
    """The mean of the channels, with any that would cancel the loudest one inverted first."""
    channels = samples.shape[1]
    if channels == 1:
        return samples[:, 0]
    some = np.ascontiguousarray(samples[:: 1 + len(samples) // 4096].T, np.float64)
    covariance = np.cov(some, ddof=0)
    levels = np.sqrt(covariance.diagonal())
    loudest = levels.argmax()
    inverted = covariance[loudest] < _INVERTED_BELOW * levels * levels[loudest]
    weights = np.where(inverted == inverted[0], 1, -1) / channels
    return np.asarray(samples @ weights.astype(np.float32))


def with_channels(samples: Floats, channels: int) -> Floats:
    if samples.shape[1] == channels:
        return samples
    return np.broadcast_to(mixed(samples)[:, None], (len(samples), channels))


def resampled(blocks: Iterable[Block], channels: int) -> Iterator[Floats]:
    """The blocks at 16 kHz. Rate and channels may change midway, as in files that were joined."""
    for rate, run in groupby(blocks, lambda block: block.rate):
        parts = (with_channels(block.samples, channels) for block in run)
        yield from parts if rate == SAMPLE_RATE else _converted(parts, rate, channels)


def _converted(parts: Iterable[Floats], rate: float, channels: int) -> Iterator[Floats]:
    """A channel at a time, as most codecs give them: interleaving would cost half as much again."""
    import soxr

    streams = [soxr.ResampleStream(rate, SAMPLE_RATE, 1) for _ in range(channels)]

    def converted(samples: Floats, last: bool = False) -> Floats:
        rows = (np.require(row, None, ("C", "W")) for row in samples.T)
        return np.array(
            [s.resample_chunk(row, last) for s, row in zip(streams, rows, strict=True)]
        ).T

    yield from map(converted, parts)
    yield converted(np.empty((0, channels), np.float32), last=True)
