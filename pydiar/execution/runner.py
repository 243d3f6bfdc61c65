"""Runs one function over many recordings, here or on an executor."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from pydiar._utils.progress import progress_bar
from pydiar._utils.system import usable_jobs
from pydiar.errors import PydiarError, PydiarWarning

Task = TypeVar("Task")
Result = TypeVar("Result")

_BYTES_WORTH_PROCESSES = 2**24
_INTERPRETER = os.urandom(8)
_held = threading.local()


class Outcome(NamedTuple, Generic[Result]):
    recording: str
    result: Result | None = None
    failure: str | None = None
    """Why there is no result."""
    warnings: tuple[str, ...] = ()
    """Of a worker in another process. `each_finished` issues them again."""


def needs_processes(audio: Iterable[Path]) -> bool:
    """Whether there is enough compressed audio to repay starting processes.

    PyAV takes the interpreter's lock several times a packet, so threads that use it queue up.
    """
    compressed = (path for path in audio if path.suffix.lower() not in (".wav", ".flac"))
    sizes = (path.stat().st_size for path in compressed if os.access(path, os.R_OK))
    return any(total > _BYTES_WORTH_PROCESSES for total in accumulate(sizes))


def each_finished(
    function: Callable[[str, Task], Result],
    tasks: Mapping[str, Task],
    *,
    jobs: int | None = None,
    processes: bool = False,
    executor: Executor | None = None,
    progress: bool = False,
) -> Iterator[Outcome[Result]]:
    """Calls `function(recording, task)` for each task, and yields the outcomes as they finish.

    The calls run on `jobs` threads or, pickled, on as many processes or on the executor. BLAS
    gets one thread in each. One that fails stops no other. Leaving early cancels those not begun.
    """
    workers = min(usable_jobs(jobs), len(tasks))
    attempt = partial(_attempt, function, _this_process())
    if executor is not None:
        outcomes = _on_executor(attempt, tasks, executor)
    elif workers > 1:
        outcomes = (_on_processes if processes else _on_threads)(attempt, tasks, workers)
    else:
        outcomes = (attempt(recording, task) for recording, task in tasks.items())
    with threadpool_limits(1), progress_bar(progress) as report, closing(outcomes):
        report("Recordings", 0, len(tasks))
        for done, outcome in enumerate(outcomes, 1):
            for message in outcome.warnings:
                warnings.warn(message, PydiarWarning, stacklevel=2)
            report("Recordings", done, len(tasks))
            yield outcome


def collect(outcomes: Iterator[Outcome[Result]]) -> tuple[dict[str, Result], dict[str, str]]:
    """The results and the failures, each in the order of the recordings' ids."""
    ordered = sorted(outcomes, key=lambda outcome: outcome.recording)
    return (
        {one.recording: one.result for one in ordered if one.result is not None},
        {one.recording: one.failure for one in ordered if one.failure is not None},
    )


def _on_threads(
    attempt: Callable[[str, Task], Outcome[Result]], tasks: Mapping[str, Task], threads: int
) -> Generator[Outcome[Result], None, None]:
    pool = ThreadPoolExecutor(threads, "pydiar")
    try:
        yield from _on_executor(attempt, tasks, pool)
    finally:
        pool.shutdown(wait=False)  # Ctrl-C does not wait for the recordings under way.


def _on_processes(
    attempt: Callable[[str, Task], Outcome[Result]], tasks: Mapping[str, Task], processes: int
) -> Generator[Outcome[Result], None, None]:
    import loky  # Unlike the standard pool, it needs no `if __name__` guard in the user's script.

    pool = loky.ProcessPoolExecutor(
        processes,
        timeout=10,  # Idle workers leave, even if this process was killed.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    try:
        # Killing the workers fails the futures that wait, and trips over any that was cancelled.
        yield from _on_executor(attempt, tasks, pool, cancel=False)
    finally:
        pool.shutdown(kill_workers=True)


def _on_executor(
    attempt: Callable[[str, Task], Outcome[Result]],
    tasks: Mapping[str, Task],
    executor: Executor,
    cancel: bool = True,
) -> Generator[Outcome[Result], None, None]:
    pending: dict[Future[Outcome[Result]], str] = {}
    finished: SimpleQueue[Future[Outcome[Result]]] = SimpleQueue()
    try:
        for recording, task in tasks.items():
            future = executor.submit(attempt, recording, task)
            pending[future] = recording
            future.add_done_callback(finished.put)
        while pending:
            future = finished.get()
            recording = pending.pop(future)
            try:
                outcome = future.result()
            except Exception as error:  # The executor's own, such as a worker that died.
                outcome = _failed(recording, error)
            yield outcome
    finally:
        if cancel:
            for future in pending:
                future.cancel()


def _attempt(
    function: Callable[[str, Task], Result], caller: tuple[bytes, int], recording: str, task: Task
) -> Outcome[Result]:
    try:
        if caller == _this_process():
            return Outcome(recording, function(recording, task))
        with threadpool_limits(1), _held_warnings() as messages:
            result = function(recording, task)
        return Outcome(recording, result, warnings=tuple(dict.fromkeys(messages)))
    except Exception as error:
        return _failed(recording, error)


def _failed(recording: str, error: Exception) -> Outcome[Any]:
    if isinstance(error, PydiarError | PydiarWarning):
        return Outcome(recording, failure=str(error))
    return Outcome(recording, failure=f"{recording}: {type(error).__name__}: {error}")


def _this_process() -> tuple[bytes, int]:
    return _INTERPRETER, os.getpid()  # A fork shares the first, another machine may the second.


@contextmanager
def _held_warnings() -> Iterator[list[str]]:
    """This thread's warnings. `catch_warnings` would mix up those of a worker's threads."""
    if getattr(warnings.showwarning, "func", None) is not _hold_or_show:
        warnings.simplefilter("always", PydiarWarning)
        warnings.showwarning = partial(_hold_or_show, warnings.showwarning)
    _held.messages = []
    try:
        yield _held.messages
    finally:
        del _held.messages


def _hold_or_show(show: Callable[..., None], message: Warning | str, *details: Any) -> None:
    if isinstance(message, PydiarWarning) and hasattr(_held, "messages"):
        _held.messages.append(str(message))
    else:
        show(message, *details)
