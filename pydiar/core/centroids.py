"""People as sums of their speakers' embeddings."""

from typing import NamedTuple, Self

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, slices, sums_by_label, unit
from pydiar.core.calibration import pooling_weight

_AT_ONCE = 1024  # They stay in the cache.


class Centroids(NamedTuple):
    """Those of two groups of speakers add up to that of both."""

    evidence: Floats
    sums: Floats
    """Of unit embeddings, each times its pooling weight."""

    @classmethod
    def of(cls, embeddings: Floats, evidence: Floats) -> Self:
        """One for each speaker."""
        weights = pooling_weight(evidence).astype(np.float32)
        sums = np.empty(embeddings.shape, np.float32)
        for some in slices(len(sums), _AT_ONCE):
            sums[some] = unit(embeddings[some]) * weights[some, None]
        return cls(evidence, sums)

    def pooled(self, labels: Ints) -> "Centroids":
        """One for each label."""
        order = np.argsort(labels, kind="stable")
        sums = np.zeros((labels.max(initial=-1) + 1, self.sums.shape[1]), np.float32)
        for some in slices(len(order), _AT_ONCE):
            lowest = labels[order[some][0]]
            part = sums_by_label(self.sums[order[some]], labels[order[some]] - lowest)
            sums[lowest : lowest + len(part)] += part
        return Centroids(np.bincount(labels, self.evidence).astype(float), sums)

    def take(self, chosen: Ints | Mask | slice) -> "Centroids":
        return Centroids(self.evidence[chosen], self.sums[chosen])

    def without(self, parts: "Centroids") -> "Centroids":
        return Centroids(np.maximum(self.evidence - parts.evidence, 0), self.sums - parts.sums)

    def then(self, more: "Centroids") -> "Centroids":
        return Centroids(*map(np.concatenate, zip(self, more, strict=True)))
