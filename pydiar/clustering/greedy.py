"""Greedy merging of a few groups by any score, and the rule that stops it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from pydiar._utils.arrays import Floats, Ints, without_gaps


class Merge(NamedTuple):
    kept: int
    absorbed: int
    likely: bool
    features: Floats = np.empty(0)
    """Of the pair, where a score is learned from them."""


class Groups(Protocol):
    """Each group goes by the number of one of its members."""

    def best(self, left: Ints) -> Merge:
        """The best merge among these groups."""

    def join(self, kept: int, absorbed: int) -> None: ...


def greedy_merges(groups: Groups, count: int) -> Iterator[Merge]:
    """Down to one group. Each merge is made only when the next is asked for."""
    left: Ints = np.arange(count)
    while len(left) > 1:
        yield (merge := groups.best(left))
        groups.join(merge.kept, merge.absorbed)
        left = left[left != merge.absorbed]


def best_pair(scores: Floats) -> tuple[int, int]:
    """The highest score off the diagonal."""
    others = np.where(np.eye(len(scores), dtype=bool), -np.inf, scores)
    return divmod(int(others.argmax()), len(scores))


def merged(merges: Iterable[Merge], count: int, bounds: tuple[int, int]) -> Ints:
    """A label for each group, after the merges up to the first unlikely one, within `bounds`."""
    least, most = bounds
    owners = np.arange(count)
    for merge in merges:
        if count <= least or (count <= most and not merge.likely):
            break
        owners[owners == merge.absorbed] = merge.kept
        count -= 1
    return without_gaps(owners)
