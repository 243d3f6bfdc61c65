"""Posteriors of factors z ~ N(0, I) that move a mixture's means by `loadings` @ z sigmas."""

from itertools import pairwise

import numpy as np

from pydiar.arrays import Floats
from pydiar.linking.stats import Statistics

_BAND = 32
_FEW_ROWS = 4


def _times(rows: Floats, matrix: Floats) -> Floats:
    """A few rows go one by one, since BLAS copies the whole matrix before any larger product."""
    return (rows[:, None] @ matrix)[:, 0] if len(rows) <= _FEW_ROWS else rows @ matrix


class Subspace:
    """`loadings` is components x dimensions x rank."""

    def __init__(self, loadings: Floats) -> None:
        self.loadings = np.ascontiguousarray(loadings, np.float32)
        self.rank = loadings.shape[2]
        # Each component's own product is symmetric: only bands up to the diagonal are kept.
        self._bands = list(pairwise([*range(0, self.rank, _BAND), self.rank]))
        self._products = [
            (self.loadings[:, :, top:end].mT @ self.loadings[:, :, :end]).reshape(len(loadings), -1)
            for top, end in self._bands
        ]

    def precisions(self, counts: Floats) -> Floats:
        """For each row of counts, I + the sum over components of count * loadings' loadings."""
        counts = np.asarray(counts, np.float32)
        result = np.empty((len(counts), self.rank, self.rank), np.float32)
        for (top, end), products in zip(self._bands, self._products, strict=True):
            band = _times(counts, products).reshape(len(counts), end - top, end)
            result[:, top:end, :end] = band
            result[:, :top, top:end] = band[:, :, :top].mT
        result[:, range(self.rank), range(self.rank)] += 1
        return result

    def projections(self, deviations: Floats) -> Floats:
        """For each cluster, its posterior's precision times its mean."""
        flat = self.loadings.reshape(-1, self.rank)
        return _times(deviations.reshape(-1, len(flat)), flat)

    def means(self, statistics: Statistics) -> Floats:
        projections = self.projections(statistics.deviations)[..., None]
        return np.linalg.solve(self.precisions(statistics.counts), projections)[..., 0]
