"""What every decoder yields, and the steps from there to mono at 16 kHz."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError

BLOCK = 2**18
"""Samples per channel that a decoder yields at once."""

_LARGEST_SAMPLE = 2.0**32  # Floats may be on an integer's scale; beyond it, powers overflow.
_INVERTED_BELOW = -0.5
_CODING_NOISE = 1e-4  # of the signal's power


class Block(NamedTuple):
    samples: Floats
    """float32, one column per channel."""
    rate: float


def to_float(samples: NDArray[Any], name: str) -> Floats:
    """Integers are scaled to ±1; floats are checked."""
    if samples.dtype.kind == "f":
        if not _are_usable(samples):
            raise InputError(f"{name}: holds samples that are NaN, infinite or absurdly large")
        return samples.astype(np.float32, copy=False)
    result: Floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    if samples.dtype.kind == "u":
        result -= 1
    return result


def _are_usable(samples: Floats) -> bool:
    flat = samples.ravel("K")
    if float(np.vdot(flat, flat)) <= _LARGEST_SAMPLE:  # all usual audio, in a quarter of the time
        return True
    return float(np.abs(flat).max()) <= _LARGEST_SAMPLE


def mixed(samples: Floats) -> Floats:
    """The mean of the channels, with any that would cancel the loudest one inverted first."""
    channels = samples.shape[1]
    if channels == 1:
        return samples[:, 0]
    covariance = np.cov(_some(samples), ddof=0)
    levels = np.sqrt(covariance.diagonal())
    loudest = levels.argmax()
    inverted = covariance[loudest] < _INVERTED_BELOW * levels * levels[loudest]
    weights = np.where(inverted == inverted[0], 1, -1) / channels
    return np.asarray(samples @ weights.astype(np.float32))


def copy_gains(samples: Floats) -> Floats | None:
    """Each channel's gain, if one signal accounts for all of them but for a codec's noise."""
    variances, directions = np.linalg.eigh(
        np.cov(_some(samples), ddof=0).reshape(samples.shape[1], -1)
    )
    gains: Floats = directions[:, -1] * np.sqrt(max(variances[-1], 0))
    return gains if variances[:-1].sum() <= _CODING_NOISE * variances[-1] else None


def with_channels(samples: Floats, channels: int) -> Floats:
    if samples.shape[1] == channels:
        return samples
    return np.broadcast_to(mixed(samples)[:, None], (len(samples), channels))


def resampled(blocks: Iterable[Block], channels: int, to: int = SAMPLE_RATE) -> Iterator[Floats]:
    """The blocks at one rate. Rate and channels may change midway, as in files that were joined."""
    for (rate, distinct), run in groupby(_distinct(blocks, channels), _format):
        parts = (block.samples for block in run)
        for part in parts if rate == to else _converted(parts, rate, to, distinct):
            yield with_channels(part, channels)


def _format(block: Block) -> tuple[float, int]:
    return block.rate, block.samples.shape[1]


def _distinct(blocks: Iterable[Block], channels: int) -> Iterator[Block]:
    """One channel stands for all until they first differ, since mono is often saved as stereo."""
    differ = False
    for samples, rate in blocks:
        samples = with_channels(samples, channels)
        differ = differ or not _are_equal(samples)
        yield Block(samples if differ else samples[:, :1], rate)


def _are_equal(samples: Floats) -> bool:
    if samples.shape[1] == 1:
        return True
    gains = copy_gains(samples)
    return gains is not None and bool(
        np.square(gains - gains[0]).sum() <= _CODING_NOISE * gains[0] ** 2
    )


def _some(samples: Floats) -> Floats:
    """Enough to compare the channels by, with a row for each."""
    return np.array(samples[:: 1 + len(samples) // 4096].T, np.float64, order="C")


def _converted(parts: Iterable[Floats], rate: float, to: int, channels: int) -> Iterator[Floats]:
    """A channel at a time, as most codecs give them: interleaving would cost half as much again."""
    import soxr

    streams = [soxr.ResampleStream(rate, to, 1) for _ in range(channels)]

    def converted(samples: Floats, last: bool = False) -> Floats:
        rows = (np.require(row, None, ("C", "W")) for row in samples.T)
        return np.array(
            [s.resample_chunk(row, last) for s, row in zip(streams, rows, strict=True)]
        ).T

    yield from map(converted, parts)
    yield converted(np.empty((0, channels), np.float32), last=True)
