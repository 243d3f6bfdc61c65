"""Relevance variables: one Gaussian per segment, and each frame's posterior over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, edges
from pydiar.core.timeline import runs

MOST_VARIABLES = 640
"""Past 27 minutes of speech, evenly spaced segments stand for the rest, so cost stays linear."""
_SOFT_SHARPNESS = 60


@dataclass(frozen=True, eq=False)
class Stream:
    """Features with one row per frame, and their share of the combined posterior."""

    features: Floats
    weight: float = 1.0
    soft: bool = False
    """For features such as delays, which hold their value and which many segments share."""


class Posteriors(Protocol):
    """p(y | frame) of one stream, without the matrix of frames by variables."""

    @property
    def rows(self) -> Ints:
        """Frames with the same number here have the same posterior."""

    def summed(self, labels: Ints) -> Floats:
        """The sum of the posteriors of each label's frames."""

    def expected(self, values: Floats) -> Floats:
        """For each of `rows`, the expectation of `values`, which has a row per variable."""


@dataclass(frozen=True, eq=False)
class _Hard:
    """Each frame belongs to its best variable."""

    rows: Ints
    variables: int

    def summed(self, labels: Ints) -> Floats:
        cells = labels.astype(np.intp) * self.variables + self.rows
        counts = np.bincount(cells, minlength=(int(labels.max()) + 1) * self.variables)
        return counts.reshape(-1, self.variables).astype(float)

    def expected(self, values: Floats) -> Floats:
        return values


@dataclass(frozen=True, eq=False)
class _Soft:
    """Each run of equal frames has a row of `table`."""

    rows: Ints
    table: Floats

    def summed(self, labels: Ints) -> Floats:
        sums = np.zeros((labels.max() + 1, self.table.shape[1]))
        for start, end in pairwise(edges(labels, -1)):
            first, last = self.rows[start], self.rows[end - 1]
            repeats = np.bincount(self.rows[start:end] - first)
            sums[labels[start]] += repeats @ self.table[first : last + 1]
        return sums

    def expected(self, values: Floats) -> Floats:
        return self.table @ values.astype(np.float32)


def segment(speech: Mask, length: int) -> Ints:
    """A segment number for each frame of speech. Segments are about `length` frames long."""
    sizes = np.diff(runs(speech))[:, 0]
    parts = np.maximum(np.round(sizes / length), 1).astype(int)
    starts = [
        offset + size * np.arange(count) // count
        for offset, size, count in zip(np.cumsum(sizes) - sizes, sizes, parts, strict=True)
    ]
    lengths = np.diff(np.concatenate(starts), append=sizes.sum())
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def standardised(features: Floats) -> Floats:
    """With zero mean and unit variance in each column that varies."""
    centred: Floats = features - features.mean(axis=0, dtype=float).astype(features.dtype)
    deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=float) / len(centred))
    centred /= np.where(deviation > 0, deviation, 1).astype(centred.dtype)
    return centred.astype(np.float32, copy=False)


def posteriors(stream: Stream, speech: Mask, segments: Ints) -> Posteriors:
    """The Gaussians share the stream's global variance, which standardising makes one."""
    points = standardised(stream.features[speech])
    sizes = np.bincount(segments)
    means = np.add.reduceat(points, np.cumsum(sizes) - sizes) / sizes[:, None].astype(np.float32)
    if len(means) > MOST_VARIABLES:
        means = means[np.arange(MOST_VARIABLES) * len(means) // MOST_VARIABLES]
    if not stream.soft:
        return _Hard(_core.nearest_means(points, means), len(means))
    changes = np.append(True, (points[1:] != points[:-1]).any(axis=1))
    table = points[changes] @ means.T
    table -= np.square(means).sum(axis=1) / 2
    table -= table.max(axis=1, keepdims=True)
    table *= _SOFT_SHARPNESS
    np.exp(np.maximum(table, -40, out=table), out=table)
    table /= table.sum(axis=1, keepdims=True)
    return _Soft(np.cumsum(changes, dtype=np.int32) - 1, table)


def distributions(streams: Sequence[Posteriors], labels: Ints) -> Floats:
    """p(y | label) in each stream: streams x labels x variables. Every label must have a frame."""
    return np.stack([stream.summed(labels) for stream in streams]) / np.bincount(labels)[:, None]
