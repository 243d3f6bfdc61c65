"""From the cosine between two embeddings to the odds that they are one person's.

A unit embedding is its person's direction plus noise. Its *evidence* is the ratio of the two
powers: it grows with the seconds heard, and adds up over a person's recordings.
"""

from dataclasses import dataclass, replace

import numpy as np

from pydiar._utils.arrays import Floats, Ints, unit

_PRIOR_PAIRS = 10
"""A calibration's own figures count as this many pairs of strangers."""
_SAMPLED_PAIRS = 4000
_MOST_RISE = 0.12
"""How far pairs that may be one person can raise the offset."""


def fidelity(evidence: Floats) -> Floats:
    """The expected cosine between an embedding and its person's direction."""
    return np.sqrt(evidence / (1 + evidence))


def pooling_weight(evidence: Floats) -> Floats:
    """With these weights, a sum of unit embeddings has the sum of their evidence.

    That sum is about as long as the weight of its own evidence.
    """
    return np.sqrt(evidence * (1 + evidence))


@dataclass(frozen=True)
class Calibration:
    """The defaults describe the shipped model's embeddings."""

    most_evidence: float = 3.3
    """Of one recording, however long: a voice and its room change from day to day."""
    half_seconds: float = 10.0
    """The speech that gives half of that."""
    most_alike: float = 0.95
    """However much is heard, it never covers all of a voice's moods and rooms."""
    offset: float = 0.1
    """The mean cosine between strangers."""
    spread: float = 0.125
    """Its standard deviation, widened for the voices that are truly alike."""

    @property
    def is_possible(self) -> bool:
        sizes = self.most_evidence, self.half_seconds, self.most_alike, self.spread
        return all(1e-9 < size < 1e9 for size in sizes) and -1 < self.offset < 1

    def evidence(self, seconds: Floats) -> Floats:
        return np.asarray(self.most_evidence * (seconds + 1e-3) / (seconds + self.half_seconds))

    def log_ratio(self, cosine: Floats, evidence: Floats, other_evidence: Floats) -> Floats:
        """Of the likelihoods of one person and of two, for two embeddings, pooled or not."""
        alike = np.minimum(fidelity(evidence) * fidelity(other_evidence), self.most_alike)
        rise = (1 - self.offset) * alike
        return np.asarray(rise * (cosine - self.offset - rise / 2) / self.spread**2)

    def least_cosine(self, log_ratio: float) -> float:
        """Below this, no evidence gives that `log_ratio`."""
        return self.offset + self.spread * float(np.sqrt(2 * max(log_ratio, 0)))

    def without(self, shared: float) -> "Calibration":
        """Once that much of the offset is gone. Cosines are shares of the power that is left."""
        left = 1 - shared
        return replace(
            self,
            most_evidence=self.most_evidence * left,
            offset=(self.offset - shared) / left,
            spread=self.spread / left,
        )

    def adapted(self, vectors: Floats, recordings: Ints) -> "Calibration":
        """To a collection's own channels, on which strangers may sound more alike.

        Speakers of one recording, whose rows must be neighbours, are taken for strangers. Where
        those are few, the typical pair of any two rows stands in.
        """
        if len(vectors) < 2:
            return self
        rng = np.random.default_rng(0)
        first = rng.integers(len(vectors), size=_SAMPLED_PAIRS)
        second = (first + rng.integers(1, len(vectors), size=_SAMPLED_PAIRS)) % len(vectors)
        typical = np.median(_cosines(vectors, first, second))
        offset = float(np.clip(typical, self.offset, self.offset + _MOST_RISE))

        rows = np.flatnonzero(recordings[1:] == recordings[:-1])
        rows = rows[:: len(rows) // _SAMPLED_PAIRS + 1]
        if not len(rows):
            return replace(self, offset=offset)
        strangers, trust = _cosines(vectors, rows, rows + 1), len(rows) / (len(rows) + _PRIOR_PAIRS)
        low, middle, high = np.percentile(strangers, [16, 50, 84]).tolist()
        return replace(
            self,
            offset=offset + trust * (middle - offset),
            spread=self.spread + trust * max((high - low) / 2 - self.spread, 0),
        )


def embedding_calibration(nontarget: float) -> Calibration:
    """For any neural speaker embedding, from the mean cosine between different people.

    Such models differ most in the part that all their vectors share, which that cosine measures.
    """
    own = min(max(1 - nontarget, 1e-4), 1)
    return Calibration(
        most_evidence=12 / own, half_seconds=15, most_alike=0.78, offset=1 - own, spread=0.12 * own
    )


def _cosines(vectors: Floats, first: Ints, second: Ints) -> Floats:
    cosines: Floats = np.einsum("ij,ij->i", unit(vectors[first]), unit(vectors[second]))
    return cosines
