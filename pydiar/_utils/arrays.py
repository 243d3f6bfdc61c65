"""Array types, and what NumPy lacks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def slices(count: int, size: int) -> Iterator[slice]:
    """Over `count` rows, a few at a time, so that what is computed from them stays in the cache."""
    return (slice(first, first + size) for first in range(0, count, size))


def is_moderate(values: Floats) -> bool:
    """Whether all are finite in half precision, so that single precision holds their products."""
    with np.errstate(over="ignore"):
        return bool(np.isfinite(values.astype(np.float16, copy=False)).all())


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1. Zeros stay zeros."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-20), np.float32)


def squared_distances(vectors: Floats) -> Floats:
    """Between every two of a few."""
    distances: Floats = np.square(vectors[:, None] - vectors).sum(axis=2)
    return distances


def sums_by_label(rows: Floats, labels: Ints) -> Floats:
    """Row k is the sum of the rows labelled k. Several times faster than `np.add.at`."""
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    sums = np.zeros((labels.max(initial=-1) + 1, rows.shape[1]), rows.dtype)
    sums[present] = np.add.reduceat(rows[order], starts)
    return sums


def quantile(values: Floats, share: float) -> float:
    """As `np.quantile`, whose overhead is fifty times the work on a clip's values."""
    below, between = divmod(share * (len(values) - 1), 1)
    ranks = [int(below), min(int(below) + 1, len(values) - 1)]
    low, high = np.partition(values, ranks)[ranks].tolist()
    return float(low + between * (high - low))


def edges(values: NDArray[Any], outside: int) -> Ints:
    """Where the values change, if `outside` comes before and after them."""
    padded = np.full(len(values) + 2, outside, values.dtype)
    padded[1:-1] = values
    changes: Ints = (padded[1:] != padded[:-1]).nonzero()[0]
    return changes


def without_gaps(labels: Ints) -> Ints:
    """Numbered from 0 in their own order, as `np.unique` would, but without sorting."""
    numbers: Ints = (np.bincount(labels) > 0).cumsum() - 1
    return numbers[labels]


def by_first_appearance(labels: Ints) -> Ints:
    """Numbered from 0 in the order in which they first occur."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    numbers: Ints = np.argsort(np.argsort(firsts))[inverse]
    return numbers


def logistic(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def runs_at(rows: NDArray[Any], runs: Ints, length: int) -> NDArray[Any]:
    """Those runs of `length` rows, end to end. The last row fills up a run that is short."""
    return rows.take((runs[:, None] * length + np.arange(length)).ravel(), axis=0, mode="clip")


def run_means(rows: NDArray[Any], length: int) -> Floats:
    """The mean of every `length` rows, and of any that are left over."""
    whole = len(rows) // length * length
    runs = rows[:whole].reshape(-1, length, *rows.shape[1:])
    means: Floats = np.einsum("ij...->i...", runs.astype(np.float32, copy=False)) / length
    if whole == len(rows):
        return means
    return np.concatenate([means, rows[whole:].mean(axis=0, dtype=np.float32)[None]])


def moving_means(rows: Floats, weights: Floats, reach: int) -> Floats:
    """For each row, the weighted mean of the `reach` rows on either side."""
    count = len(rows)
    weighted = np.zeros((count + 2 * reach, 1 + rows.shape[1]), np.float32)
    weighted[reach:][:count] = np.column_stack([weights, rows * weights[:, None]])
    nearby: Floats = np.einsum("ijk->ij", sliding_window_view(weighted, 2 * reach + 1, axis=0))
    return nearby[:, 1:] / nearby[:, :1]


class Stack:
    """Rows that are gathered in place, where joining a list would need twice the memory."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._bytes, self._type, self._shape = bytearray(), first.dtype, first.shape[1:]
        self.add(first)

    def add(self, rows: NDArray[Any]) -> None:
        self._bytes.extend(np.ascontiguousarray(rows).ravel().view(np.uint8).data)

    def rows(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._type).reshape(-1, *self._shape)


def stacked(parts: Iterable[Sequence[NDArray[Any]]]) -> list[NDArray[Any]]:
    """Joins the first arrays of all the parts, the second ones, and so on."""
    parts = iter(parts)
    stacks = [Stack(rows) for rows in next(parts)]
    for part in parts:
        for stack, rows in zip(stacks, part, strict=True):
            stack.add(rows)
    return [stack.rows() for stack in stacks]
