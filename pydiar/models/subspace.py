"""Posteriors of factors z ~ N(0, I) that move a mixture's means by `loadings` @ z sigmas."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, slices
from pydiar.models.stats import Statistics

_BAND = 8
_LONGEST_SUM = 2048  # more terms leave too few of the 32 bits for each


class _Table:
    """Multiplies rows by a matrix. `rough` keeps that in 16 bits."""

    def __init__(self, matrix: Floats, rough: bool) -> None:
        nothing = np.zeros(matrix.shape[1])
        self._parts = [
            (some, _core.Convolution(matrix[some, None].T, nothing, rough=rough))
            for some in slices(len(matrix), _LONGEST_SUM)
        ]

    def __call__(self, rows: Floats) -> Floats:
        return reduce(np.add, (part(rows[:, some]) for some, part in self._parts))


class Subspace:
    """`loadings` is components x dimensions x rank.

    A single posterior takes as long as reading its tables from memory. `rough` halves them, and
    moves the mean of real speech by one or two thousandths.
    """

    def __init__(self, loadings: Floats, rough: bool = False) -> None:
        self.loadings = np.ascontiguousarray(loadings, np.float32)
        self.rank = loadings.shape[2]
        self._project = _Table(self.loadings.reshape(-1, self.rank), rough)
        # A precision is symmetric: only bands up to the diagonal are kept.
        self._bands, kept = [], 0
        places = np.zeros((self.rank, self.rank), np.intp)
        for top, end in pairwise([*range(0, self.rank, _BAND), self.rank]):
            products = self.loadings[:, :, top:end].mT @ self.loadings[:, :, :end]
            self._bands.append(_Table(products.reshape(len(loadings), -1), rough))
            places[top:end, :end] = kept + np.arange(products[0].size).reshape(-1, end)
            kept += products[0].size
        self._places = np.where(np.tri(self.rank, dtype=bool), places, places.T)

    def precisions(self, counts: Floats) -> Floats:
        """For each row of counts, I + the sum over components of count * loadings' loadings."""
        sums = _times(counts, self._bands)
        sums[:, self._places.diagonal()] += 1
        return sums.take(self._places, axis=1)

    def projections(self, deviations: Floats) -> Floats:
        """For each cluster, its posterior's precision times its mean."""
        return _times(deviations.reshape(-1, self.loadings[..., 0].size), [self._project])

    def means(self, statistics: Statistics) -> Floats:
        projections = self.projections(statistics.deviations)[..., None]
        return np.linalg.solve(self.precisions(statistics.counts), projections)[..., 0]


def _times(rows: Floats, tables: Sequence[_Table]) -> Floats:
    """The products side by side. Rows are scaled alike, or a long one would round off the rest."""
    rows = np.asarray(rows, np.float32)
    largest = np.abs(rows).max(axis=1, keepdims=True, initial=1e-20)
    scaled = rows / largest
    products: Floats = np.hstack([table(scaled) for table in tables]) * largest
    return products
