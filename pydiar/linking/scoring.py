"""The probability that two voices are one person's. Every link, match and suggestion uses it.

A logistic model weighs their cosine, after what the collection's people share is taken off, with
how much speech is behind each, how much those people share, and how often anyone returns.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from pydiar._utils.arrays import Floats, Ints, logistic, slices, unit
from pydiar.core.calibration import Calibration, fidelity
from pydiar.core.centroids import Centroids
from pydiar.errors import InputError

DEFAULT_THRESHOLD = 0.5
MOST_PEOPLE = 512
"""Of a collection, to adapt to."""

_BEND = 0.7
"""A cosine near 1 proves more than a line would say, as it must among a million people."""
_MOST_SHARED = 0.15
"""Labelled sets show little beyond this, and a line through them would forbid every link."""
_MOST_DAYS = 6
"""A person's evidence is bounded by that of so many, or two halves of a host could not link."""
_LARGE_CROWD = 3000
"""Beyond it a person's recordings offset the prior, or not even a host would be linked."""
_LEAST_EVIDENCE = 0.02
"""Less is a speaker of whom nothing was embedded."""
_SPARE_CANDIDATES = 4
_QUERIES_AT_ONCE = 1024
_LABELS_SIGMA = 1.0
"""How far, in logits, a collection usually lies from the calibration."""

_Products = TypeVar("_Products", float, Floats)


class Side(NamedTuple):
    """What the score needs of each side of a pair, besides their cosine."""

    evidence: Floats
    commonness: Floats
    """The mean cosine with the collection's people."""


class Candidates(NamedTuple):
    """For each query, the likeliest people first."""

    people: Ints
    logits: Floats
    """Minus infinity where there are no more people."""


def needed_logit(threshold: float | None) -> float:
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    if not 0 < threshold < 1:
        raise InputError(f"the threshold is a probability between 0 and 1, not {threshold}")
    return float(np.log(threshold / (1 - threshold)))


@dataclass(frozen=True, eq=False)
class Scorer:
    """A calibration, adapted to one collection."""

    calibration: Calibration
    mean: Floats
    """Of its people's directions."""
    trust: float
    """In that mean, from 0 to 1. Of a few people it is mostly their own voices."""
    crowd: float
    """The prior odds that a speaker is someone new, against their being one given person."""
    bias: float = 0.0
    growing: bool = False
    """Whether it adds to a store, whose first links are made on few people and never undone."""

    @classmethod
    def of(cls, calibration: Calibration, sample: Centroids, speakers: int, people: int) -> Self:
        """For so many `speakers`, who are so many `people`, of whom there is a `sample`."""
        sample = sample.take(slice(None, None, len(sample.evidence) // MOST_PEOPLE + 1))
        directions = unit(sample.sums[sample.evidence > _LEAST_EVIDENCE])
        count, crowd = len(directions), crowd_of(calibration, speakers, people)
        mean = directions.sum(axis=0) / max(count, 1)
        others = max(count - 2, 0)  # The two who are compared say nothing of what people share.
        return cls(calibration, mean, others / (others + calibration.prior_people), crowd)

    def with_labels(self, logits: Floats, same: Floats) -> Self:
        """With the bias that best explains pairs whose answer the user gave."""
        bias = 0.0
        for _ in range(20):
            chances = logistic(logits + bias)
            slope = (same - chances).sum() - bias / _LABELS_SIGMA**2
            bias += np.clip(slope / ((chances * (1 - chances)).sum() + _LABELS_SIGMA**-2), -1, 1)
        return replace(self, bias=self.bias + float(bias))

    @property
    def prior(self) -> float:
        """The logit of any pair. It has no fitted weight, which would make adapting run away."""
        return self.bias - float(np.log(self.crowd))

    def features(self, cosines: Floats, one: Side, other: Side) -> Floats:
        """Of each pair, on a last axis."""
        less, more = (pick(one.evidence, other.evidence) for pick in (np.minimum, np.maximum))
        shared = self.trust**2 * max(self._power, 0)
        centred = self._centred(cosines, one.commonness, other.commonness)
        most = _MOST_DAYS * self.calibration.most_evidence
        features = (
            1,
            np.arctanh(_BEND * centred) * fidelity(less),
            *(np.log(0.3 + evidence / (1 + evidence / most)) for evidence in (less, more)),
            self.trust,
            _MOST_SHARED * np.tanh(shared / _MOST_SHARED),
            self.growing * (1 - self.trust),
        )
        return np.stack(np.broadcast_arrays(*features), axis=-1)

    def logits(self, cosines: Floats, one: Side, other: Side) -> Floats:
        logits = self.features(cosines, one, other) @ np.array(self.calibration.weights)
        logits += self.prior
        if self.crowd > _LARGE_CROWD:  # Who has come often is likelier to come than a stranger is.
            day = self.calibration.most_evidence
            days = np.maximum(one.evidence / day, 1) * np.maximum(other.evidence / day, 1)
            logits += np.log(np.minimum(days, self.crowd / _LARGE_CROWD))
        return np.where(np.minimum(one.evidence, other.evidence) > _LEAST_EVIDENCE, logits, -np.inf)

    def least_cosine(self, evidence: float, needed: float) -> float:
        """Centred, for two voices with that evidence each to reach the `needed` logit."""
        cosines = np.linspace(-1, 1, 201)
        usual = Side(np.array([evidence]), np.array([self.mean @ self.mean]))
        centred = self._centred(cosines, usual.commonness, usual.commonness)
        return float(centred[self.logits(cosines, usual, usual) >= needed].min(initial=1))

    def pairs(self, one: Centroids, other: Centroids) -> tuple[Floats, Side, Side]:
        """The arguments of `logits` for the first of each, the second of each, and so on."""
        a, b = unit(one.sums), unit(other.sums)
        sides = Side(one.evidence, a @ self.mean), Side(other.evidence, b @ self.mean)
        return np.vecdot(a, b), *sides

    def nearest(
        self, queries: Centroids, people: Iterable[tuple[Ints, Centroids]], count: int
    ) -> Candidates:
        """Among people who come in parts, each with their ids. Cosines make a shortlist."""
        directions = unit(queries.sums)
        own = Side(queries.evidence[:, None], (directions @ self.mean)[:, None])
        centred = directions - self.trust * self.mean
        ids = np.zeros((len(directions), count), np.int64)
        logits = np.full(ids.shape, -np.inf)
        for numbers, part in people:
            if not len(numbers):
                continue
            lengths = np.sqrt(np.maximum(np.vecdot(part.sums, part.sums), 1e-30))
            common = part.sums @ self.mean / lengths
            # The order of the centred cosines, without a copy of the part.
            scales = self._centred_lengths(common) ** -1
            most = min(count + _SPARE_CANDIDATES, len(numbers))
            for some in slices(len(directions), _QUERIES_AT_ONCE):
                ranks = centred[some] @ part.sums.T * (scales / lengths)
                ranks -= np.outer(centred[some] @ self.mean, self.trust * scales)
                best = np.argpartition(ranks, -most, axis=1)[:, -most:]
                cosines = np.vecdot(directions[some, None], part.sums[best]) / lengths[best]
                mine = Side(own.evidence[some], own.commonness[some])
                found = self.logits(cosines, mine, Side(part.evidence[best], common[best]))
                both = np.hstack([ids[some], numbers[best]]), np.hstack([logits[some], found])
                order = np.argsort(-both[1], axis=1, kind="stable")[:, :count]
                ids[some], logits[some] = (np.take_along_axis(one, order, 1) for one in both)
        return Candidates(ids, logits)

    @cached_property
    def _power(self) -> float:
        """Of the mean, without the part that every embedding has."""
        return self._own(float(self.mean @ self.mean))

    def _own(self, products: _Products) -> _Products:
        """Of unit vectors, without the part that every embedding has."""
        offset = self.calibration.offset
        return (products - offset) / (1 - offset)

    def _centred(self, cosines: Floats, one: Floats, other: Floats) -> Floats:
        """The cosine once `trust` times the mean is taken off both, from their commonness."""
        trust, power = self.trust, self._power
        products = self._own(cosines) - trust * (self._own(one) + self._own(other))
        lengths = self._centred_lengths(one) * self._centred_lengths(other)
        return np.asarray(np.clip((products + trust**2 * power) / lengths, -1, 1))

    def _centred_lengths(self, commonness: Floats) -> Floats:
        trust, power = self.trust, self._power
        squares = 1 - 2 * trust * self._own(commonness) + trust**2 * power
        return np.sqrt(np.maximum(squares, 1e-3))


def crowd_of(calibration: Calibration, speakers: int, people: int) -> float:
    """About the concentration of a Chinese restaurant process that seats them so."""
    new, returning = (count + calibration.prior_returns for count in (people, speakers - people))
    return float(new / np.log1p(max(returning / new, calibration.least_returns)))
