"""The kernels that run on SciPy's BLAS and LAPACK. SciPy loads when the first is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from pydiar import _core
from pydiar._utils.arrays import Floats


def inverses(matrices: Floats) -> Floats:
    """Of a stack of symmetric positive definite matrices."""
    with _serial_blas() as blas:
        return _core.positive_inverses(matrices, blas)


def mutual_products(left: Floats, right: Floats, jobs: int) -> Floats:
    """The mean of left[i] @ right[j] and left[j] @ right[i], for each i < j."""
    with _serial_blas() as blas:
        return _core.mutual_products(left, right, blas, jobs)


@contextmanager
def _serial_blas() -> Iterator[object]:
    """The kernels split the work themselves, the same way for any number of threads."""
    routines, thread_pools = _load()
    with thread_pools.limit(limits=1):
        yield routines


@cache
def _load() -> tuple[object, Any]:
    from threadpoolctl import ThreadpoolController

    from pydiar._blas import routines

    return routines, ThreadpoolController()
