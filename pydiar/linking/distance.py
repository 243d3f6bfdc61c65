"""The paper's distances between speaker-factor posteriors (Eqs. 8 to 11), in condensed order."""

from collections.abc import Iterator

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, slices
from pydiar._utils.system import memory_bytes
from pydiar.errors import InputError
from pydiar.linking.blas import inverses, mutual_products
from pydiar.models.jfa import Jfa
from pydiar.models.subspace import Subspace

_BATCH = 64


def frames_in(counts: Floats) -> Floats:
    """The paper's n. A pooled covariance needs two frames, so no cluster has fewer."""
    frames: Floats = np.maximum(counts.sum(axis=1, dtype=np.float64), 2)
    return frames


def cosine(factors: Floats, jobs: int = 1) -> Floats:
    lengths = np.linalg.norm(factors.astype(np.float64), axis=1, keepdims=True)
    directions = factors / np.maximum(lengths, 1e-30)
    products = mutual_products(directions, directions, jobs)
    np.subtract(1, products, out=products)
    return np.maximum(products, 0, out=products)


def symmetric_kl(jfa: Jfa, factors: Floats, counts: Floats, jobs: int = 1) -> Floats:
    """KL(i ‖ j) + KL(j ‖ i), in which the determinants cancel.

    The rest of 2 KL(i ‖ j) is the mean under i of (z - y_j)' P_j (z - y_j) - F: the inner product
    of i's moments of (z z', z, 1) with j's coefficients.
    """
    _require_room(len(factors), 8 * (jfa.rank + 1) * (jfa.rank + 2))
    rows, columns = np.triu_indices(jfa.rank)
    repeats = np.where(rows == columns, 1.0, 2.0)
    moments, coefficients = np.empty((2, len(factors), len(rows) + jfa.rank + 1))
    for batch in slices(len(factors), _BATCH):
        y, precisions = factors[batch].astype(np.float64), jfa.precisions(counts[batch])
        squares = inverses(precisions) + y[:, :, None] * y[:, None]
        pulls = np.einsum("ijk,ik->ij", precisions, y)
        moments[batch] = np.column_stack([squares[:, rows, columns], y, np.ones(len(y))])
        coefficients[batch] = np.column_stack(
            [precisions[:, rows, columns] * repeats, -2 * pulls, np.vecdot(y, pulls) - jfa.rank]
        )
    products = mutual_products(moments, coefficients, jobs)
    return np.maximum(products, 0, out=products)


def hotelling(jfa: Jfa, factors: Floats, counts: Floats, jobs: int = 1) -> Floats:
    """With a relative error under 1e-4, or 3e-4 where clusters have no sounds in common."""
    _require_room(len(factors), 4 * jfa.rank * (jfa.rank + 32))
    # The statistic is the same in any basis. In this one, covariances are nearly diagonal.
    typical = jfa.precisions(counts.sum(axis=0, keepdims=True))[0]
    basis = np.linalg.eigh(typical)[1]
    turned = Subspace(jfa.speaker_loadings @ basis)

    # Only differences matter, and they keep more digits once the common part is gone.
    centred = factors - factors[:1].astype(np.float64)
    return _core.hotelling(centred @ basis, frames_in(counts), _covariances(turned, counts), jobs)


def _covariances(subspace: Subspace, counts: Floats) -> Iterator[tuple[Floats, float]]:
    """Each with a floor under the eigenvalues of its correlation matrix."""
    identity = np.eye(subspace.rank, dtype=np.float32)
    for batch in slices(len(counts), _BATCH):
        precisions = subspace.precisions(counts[batch])
        for precision, covariance in zip(precisions, inverses(precisions), strict=True):
            # The inverse of that matrix is I + excess, and no eigenvalue of the excess is larger
            # than the eighth root of the sum of their eighth powers.
            sigmas = np.sqrt(covariance.diagonal(), dtype=np.float32)
            excess = precision * sigmas * sigmas[:, None] - identity
            square = excess @ excess.T
            yield covariance, 1 / (1 + float(np.linalg.norm(square @ square.T)) ** 0.25)


def _require_room(clusters: int, bytes_each: int) -> None:
    needed, memory = clusters * bytes_each + 4 * clusters**2, memory_bytes()
    if needed > memory:
        raise InputError(
            f"the covariances and distances of {clusters:,} clusters need {needed / 1e9:,.1f} GB of"
            f" memory, and this machine has {memory / 1e9:,.1f} GB; use --distance cosine, or link"
            " without --preset paper and --distance"
        )
