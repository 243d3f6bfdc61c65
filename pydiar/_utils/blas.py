"""Limits on BLAS's threads that hold, and are undone, when calls from several threads overlap."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """For libraries with one setting per process. The strictest limit in force holds."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._limits: list[int] = []
        self._originals: dict[str, tuple[Any, int]] = {}

    def enter(self, threads: int, controller: ThreadpoolController) -> None:
        with self._lock:
            self._limits.append(threads)
            for library in controller.lib_controllers:
                self._originals.setdefault(library.filepath, (library, library.num_threads))
            self._apply(controller)

    def leave(self, threads: int, controller: ThreadpoolController) -> None:
        with self._lock:
            self._limits.remove(threads)
            self._apply(controller)
            if not self._limits:
                self._originals.clear()

    def renew_lock(self) -> None:
        """The thread that held it does not exist in a forked child."""
        self._lock = Lock()

    def _apply(self, controller: ThreadpoolController) -> None:
        # threadpoolctl 3.8 ignores all other threads until the one that set a limit leaves a block.
        with controller.select(filepath=[]).limit():
            for library, original in self._originals.values():
                library.set_num_threads(min(self._limits, default=original))


_shared = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.renew_lock)


def blas_libraries() -> ThreadpoolController:
    """Those loaded now. Finding them takes a millisecond, so a frequent caller keeps them."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def blas_threads(threads: int, libraries: ThreadpoolController | None = None) -> Iterator[None]:
    """BLAS uses at most `threads` inside the block, and what it did before once all have left."""
    blas = blas_libraries() if libraries is None else libraries
    own = [one.filepath for one in blas.lib_controllers if _is_set_per_thread(one)]
    others = [one.filepath for one in blas.lib_controllers if one.filepath not in own]
    shared = blas.select(filepath=others)
    _shared.enter(threads, shared)
    limiter = blas.select(filepath=own).limit(limits=threads)
    try:
        yield
    finally:
        limiter.restore_original_limits()
        _shared.leave(threads, shared)


def _is_set_per_thread(library: Any) -> bool:
    return library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"
