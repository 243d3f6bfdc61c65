"""Worker processes, of which any may be killed without harm to the others."""

import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from threading import Lock, get_ident
from typing import Any, TypeVar

from pydiar.errors import PydiarError

Result = TypeVar("Result")

_ATTEMPTS = 2


def can_start_processes() -> bool:
    """A daemonic process, such as Celery's, may have no children. A frozen one has no Python."""
    import multiprocessing

    return not (multiprocessing.current_process().daemon or getattr(sys, "frozen", False))


class Workers:
    """A process for each thread that calls `run`. In a shared pool, one death fails every task."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pools: dict[int, Any] = {}
        self._closed = False

    def run(self, function: Callable[[str, Any], Result], recording: str, task: Any) -> Result:
        """If the process dies, a new one tries again."""
        for _ in range(_ATTEMPTS):
            with suppress(BrokenExecutor):
                with self._lock:
                    if self._closed:
                        break
                    if get_ident() not in self._pools:
                        self._pools[get_ident()] = _pool_of_one()
                    future = self._pools[get_ident()].submit(function, recording, task)
                result: Result = future.result()
                return result
            with self._lock:
                self._pools.pop(get_ident(), None)
        raise PydiarError(f"{recording}: its worker process died twice, perhaps for lack of memory")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            pools, self._pools = self._pools, {}
        for pool in pools.values():
            pool.shutdown(kill_workers=True)


def _pool_of_one() -> Executor:
    import loky  # Unlike the standard pool, it needs no `if __name__` guard in the user's script.

    pool: Executor = loky.ProcessPoolExecutor(
        1,
        timeout=10,  # An idle worker leaves, even if this process was killed.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    return pool
