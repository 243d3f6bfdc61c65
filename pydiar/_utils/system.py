"""What this process may use of the machine."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral

from pydiar.errors import InputError

_LARGE_BLOCK = 20 * 2**20


def usable_jobs(jobs: int | None) -> int:
    """`jobs`, checked, or by default the number of cores that this process may use."""
    if jobs is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not isinstance(jobs, Integral) or jobs < 1:
        raise InputError(f"jobs must be a whole number from 1, not {jobs!r}")
    return int(jobs)


def memory_bytes() -> int:
    import psutil  # Few runs ask, and loading it takes 9 ms.

    return int(psutil.virtual_memory().total)


def peak_memory_bytes() -> int:
    """The most that this process has held in memory at once."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


@cache
def keep_freed_memory() -> None:
    """Spares the tenth of a run that would go to mapping the same pages for every recording.

    glibc keeps twice the largest block that was ever freed; see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(_LARGE_BLOCK)  # Its pages are never touched.


@contextmanager
def garbage_collector_paused() -> Iterator[None]:
    """For making millions of objects without cycles, which it would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
