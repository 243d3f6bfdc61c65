"""Measures over pairs of speakers: how well labels link them, and how well scores rank them."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pydiar.errors import InputError


class PairCounts(NamedTuple):
    """Unordered pairs of speakers."""

    same: int
    """Pairs that are one person."""
    linked: int
    """Pairs that share a label."""
    correct: int
    """Pairs that are one person and share a label."""

    @property
    def precision(self) -> float:
        """The share of the linked pairs that are one person, or 1 if none is linked."""
        return self.correct / self.linked if self.linked else 1.0

    @property
    def recall(self) -> float:
        """The share of the same-person pairs that are linked, or 1 if there is none."""
        return self.correct / self.same if self.same else 1.0


def count_pairs(people: Iterable[Hashable], labels: Iterable[Hashable]) -> PairCounts:
    """Compares each speaker's label with their true person, in linear time."""
    both = list(zip(people, labels, strict=True))
    return PairCounts(
        same=_equal_pairs(person for person, _ in both),
        linked=_equal_pairs(label for _, label in both),
        correct=_equal_pairs(both),
    )


def _equal_pairs(values: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(values).values())


def split_scores(scores: ArrayLike, people: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The target and the non-target scores in a symmetric matrix, each pair once."""
    people = np.asarray(people)
    first, second = np.triu_indices(len(people), 1)
    pairs, same = np.asarray(scores)[first, second], people[first] == people[second]
    return pairs[same], pairs[~same]


def equal_error_rate(targets: ArrayLike, non_targets: ArrayLike) -> float:
    """The rate at which misses equal false alarms, where a higher score means one person.

    It is interpolated between neighbouring thresholds, so tied scores count as chance.
    """
    targets, non_targets = np.sort(targets, axis=None), np.sort(non_targets, axis=None)
    if not (len(targets) and len(non_targets)):
        raise InputError("an equal error rate needs pairs of one person and pairs of two")
    thresholds = np.union1d(targets, non_targets)
    if np.isnan(thresholds).any():
        raise InputError("an equal error rate needs scores that are not NaN")
    misses = np.append(np.searchsorted(targets, thresholds) / len(targets), 1)
    false_alarms = np.append(1 - np.searchsorted(non_targets, thresholds) / len(non_targets), 0)
    return float(np.interp(0, misses - false_alarms, misses))
