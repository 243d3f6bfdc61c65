"""Hierarchical clustering of any vectors, on the kernels that link speakers."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints
from pydiar._utils.system import usable_jobs
from pydiar.clustering.tree import (
    NO_PAIRS,
    cut,
    merge_similar,
    refusing_bad_input,
    require_matrix_fits,
)
from pydiar.errors import InputError

ROUNDING = 1e-12
"""Allowed beyond a threshold, so that copies of a vector are within a cosine distance of 0."""


def linkage(
    vectors: ArrayLike,
    method: Literal["ward", "average"] = "ward",
    metric: Literal["euclidean", "cosine"] = "euclidean",
    *,
    sizes: ArrayLike | None = None,
    jobs: int | None = None,
) -> Floats:
    """The exact tree of agglomerative clustering, as SciPy's `linkage` would give it.

    Args:
        vectors: A matrix with a vector in each row, or a condensed matrix of distances.
        method: The linkage rule.
        metric: The distance between vectors. Ward's method on cosine is Ward's method on the
            vectors scaled to length 1. It does not apply to a condensed matrix.
        sizes: How many times each vector counts. The result's last column still counts vectors.
        jobs: The most threads to use. By default, one for each core.

    Returns:
        A row for each merge, from the lowest up: two nodes, a height and a count of vectors.

    Raises:
        InputError: If an option or a shape is wrong, a value is not finite, or a matrix of all
            distances is needed and would not fit in memory.
    """
    if method not in ("ward", "average"):
        raise InputError(f"method must be 'ward' or 'average', not {method!r}")
    if metric not in ("euclidean", "cosine"):
        raise InputError(f"metric must be 'euclidean' or 'cosine', not {metric!r}")
    values = _real_array(vectors, "vectors")
    count = _count_leaves(values)
    weights, jobs = _weights(sizes, count), usable_jobs(jobs)

    if values.ndim == 1 or (method, metric) == ("average", "euclidean"):
        require_matrix_fits(count, "give vectors, to Ward's method or to average linkage on cosine")
        with refusing_bad_input():
            return _core.link_distances(
                values, weights, "ward_squared" if method == "ward" else "average"
            )
    if method == "average":
        merges = merge_similar(values, weights, unit=True, exact=True, jobs=jobs).merges
        merges[:, 2] = np.maximum(1 + merges[:, 2], 0)
        return merges
    with refusing_bad_input():
        merges = _core.link_centroids(
            values, weights, True, metric == "cosine", np.inf, NO_PAIRS, count, jobs
        )
    merges[:, 2] = np.sqrt(2 * merges[:, 2])
    return merges


def cluster(
    vectors: ArrayLike,
    threshold: float = 0.5,
    *,
    sizes: ArrayLike | None = None,
    exact: bool | None = None,
    jobs: int | None = None,
) -> Ints:
    """Clusters vectors by average linkage on cosine distance, in linear memory.

    Args:
        vectors: A matrix with a vector in each row.
        threshold: The largest mean cosine distance, from 0 to 2, at which two clusters merge.
        sizes: How many times each vector counts.
        exact: True compares all pairs, and False takes neighbours from an approximate graph. By
            default, up to 50,000 vectors are clustered exactly.
        jobs: The most threads to use. By default, one for each core.

    Returns:
        A label for each vector, numbered from 0 in order of first appearance.

    Raises:
        InputError: If the threshold or a shape is wrong, or a vector is zero or not finite.
    """
    values = _real_array(vectors, "vectors")
    if values.ndim != 2:
        raise InputError(f"vectors must have two dimensions, not the shape {values.shape}")
    if not threshold >= 0:
        raise InputError(f"threshold is a cosine distance from 0 to 2, not {threshold}")
    weights, floor = _weights(sizes, len(values)), 1 - threshold - ROUNDING
    return cut(merge_similar(values, weights, floor, unit=True, exact=exact, jobs=jobs))


def _real_array(values: ArrayLike, name: str) -> Floats:
    with refusing_bad_input():
        array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {array.dtype}")
    return array


def _count_leaves(values: Floats) -> int:
    if values.ndim == 2 and len(values) > 0:
        return len(values)
    count = math.isqrt(2 * values.size) + 1
    if values.ndim != 1 or count * (count - 1) != 2 * values.size:
        raise InputError(
            f"the shape {values.shape} is neither that of vectors, (n, dimensions) with n from 1,"
            " nor that of a condensed matrix, (n * (n - 1) / 2,)"
        )
    return count


def _weights(sizes: ArrayLike | None, count: int) -> Floats:
    weights = np.ones(count) if sizes is None else _real_array(sizes, "sizes")
    if weights.shape != (count,):
        raise InputError(f"sizes must have the shape ({count},), not {weights.shape}")
    return weights
