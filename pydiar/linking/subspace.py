"""Posteriors of factors z ~ N(0, I) that move a mixture's means by `loadings` @ z sigmas."""

from itertools import pairwise

import numpy as np

from pydiar import _core
from pydiar.arrays import Floats
from pydiar.linking.stats import Statistics

_BAND = 8
_FEW_ROWS = 4


class Subspace:
    """`loadings` is components x dimensions x rank.

    A single posterior takes as long as reading a table of every component's precision. `rough`
    halves that table, and moves the mean of any real speech by under a thousandth.
    """

    def __init__(self, loadings: Floats, rough: bool = False) -> None:
        self.loadings = np.ascontiguousarray(loadings, np.float32)
        self.rank = loadings.shape[2]
        # A precision is symmetric: only bands up to the diagonal are kept.
        self._bands, kept = [], 0
        places = np.zeros((self.rank, self.rank), np.intp)
        for top, end in pairwise([*range(0, self.rank, _BAND), self.rank]):
            products = self.loadings[:, :, top:end].mT @ self.loadings[:, :, :end]
            table = products.reshape(len(loadings), 1, -1).T
            self._bands.append(_core.Convolution(table, np.zeros(len(table)), rough=rough))
            places[top:end, :end] = kept + np.arange(len(table)).reshape(-1, end)
            kept += len(table)
        self._places = np.where(np.tri(self.rank, dtype=bool), places, places.T)

    def precisions(self, counts: Floats) -> Floats:
        """For each row of counts, I + the sum over components of count * loadings' loadings."""
        largest = np.asarray(counts, np.float32).max(axis=1, keepdims=True, initial=1e-20)
        shares = np.divide(counts, largest, dtype=np.float32)  # so that all rows are rounded alike
        sums = np.hstack([band(shares) for band in self._bands])
        sums *= largest
        sums[:, self._places.diagonal()] += 1
        return sums.take(self._places, axis=1)

    def projections(self, deviations: Floats) -> Floats:
        """For each cluster, its posterior's precision times its mean."""
        flat = self.loadings.reshape(-1, self.rank)
        rows = deviations.reshape(-1, len(flat))
        # A few rows go one by one, since BLAS copies the whole matrix before any larger product.
        return (rows[:, None] @ flat)[:, 0] if len(rows) <= _FEW_ROWS else rows @ flat

    def means(self, statistics: Statistics) -> Floats:
        projections = self.projections(statistics.deviations)[..., None]
        return np.linalg.solve(self.precisions(statistics.counts), projections)[..., 0]
