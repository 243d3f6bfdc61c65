"""Runs one function over many recordings, here or on an executor."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress, progress_bar
from pydiar._utils.system import usable_jobs
from pydiar.errors import PydiarError, PydiarWarning
from pydiar.execution.processes import Workers, can_start_processes

_log = logging.getLogger(__name__)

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


def each_finished(
    function: Callable[[str, Task], Result],
    tasks: Mapping[str, Task],
    *,
    audio: Iterable[Path] = (),
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    stage: str = "Recordings",
) -> Iterator[Outcome[Result]]:
    """Calls `function(recording, task)` for each task, and yields the outcomes as they finish.

    The calls run on the executor or on `jobs` threads, with one BLAS thread in each. If much of the
    `audio` that they read is compressed, they are pickled and run in processes. One that fails
    stops no other. Leaving early cancels those not begun.
    """
    workers = min(usable_jobs(jobs), len(tasks))
    attempt = partial(_attempt, function, _this_process())
    if executor is not None:
        outcomes = _on_executor(attempt, tasks, executor, workers)
    elif workers <= 1:
        outcomes = (attempt(recording, task) for recording, task in tasks.items())
    elif _needs_processes(audio) and can_start_processes():
        outcomes = _on_processes(attempt, tasks, workers)
    else:
        outcomes = _on_threads(attempt, tasks, workers)
    with blas_threads(1), progress_bar(progress) as report, closing(outcomes):
        report(stage, 0, len(tasks))
        for done, outcome in enumerate(outcomes, 1):
            for message in outcome.warnings:
                warnings.warn(message, PydiarWarning, stacklevel=2)
            _log.debug("%s: %s", outcome.recording, outcome.failure or "finished")
            report(stage, done, len(tasks))
            yield outcome


def collect(outcomes: Iterator[Outcome[Result]]) -> tuple[dict[str, Result], dict[str, str]]:
    """The results and the failures, each in the order of the recordings' ids."""
    ordered = sorted(outcomes, key=lambda outcome: outcome.recording)
    return (
        {one.recording: one.result for one in ordered if one.result is not None},
        {one.recording: one.failure for one in ordered if one.failure is not None},
    )


def _needs_processes(audio: Iterable[Path]) -> bool:
    """Whether there is enough compressed audio to repay starting processes.

    PyAV takes the interpreter's lock several times a packet, so threads that use it queue up.
    """
    compressed = (path for path in audio if path.suffix.lower() not in (".wav", ".flac"))
    sizes = (path.stat().st_size for path in compressed if os.access(path, os.R_OK))
    return any(total > _BYTES_WORTH_PROCESSES for total in accumulate(sizes))


def _on_threads(
    attempt: Callable[[str, Task], Outcome[Result]], tasks: Mapping[str, Task], threads: int
) -> Generator[Outcome[Result], None, None]:
    pool = ThreadPoolExecutor(threads, "pydiar")
    try:
        yield from _on_executor(attempt, tasks, pool, threads)
    finally:
        pool.shutdown(wait=False)  # Ctrl-C does not wait for the recordings under way.


def _on_processes(
    attempt: Callable[[str, Task], Outcome[Result]], tasks: Mapping[str, Task], processes: int
) -> Generator[Outcome[Result], None, None]:
    with closing(Workers()) as workers:
        yield from _on_threads(partial(workers.run, attempt), tasks, processes)


def _on_executor(
    attempt: Callable[[str, Task], Outcome[Result]],
    tasks: Mapping[str, Task],
    executor: Executor,
    workers: int,
) -> Generator[Outcome[Result], None, None]:
    """One killed process breaks a standard pool for good. `workers` of ours then do the rest."""
    pending: dict[Future[Outcome[Result]], str] = {}
    finished: SimpleQueue[Future[Outcome[Result]]] = SimpleQueue()
    left = dict(tasks)
    try:
        with suppress(BrokenExecutor):
            for recording, task in tasks.items():
                future = executor.submit(attempt, recording, task)
                pending[future] = recording
                future.add_done_callback(finished.put)
        while pending:
            future = finished.get()
            recording = pending.pop(future)
            try:
                outcome = future.result()
            except BrokenExecutor:
                continue
            except Exception as error:  # The executor's own, such as Dask's for a deadly task.
                outcome = _failed(recording, error)
            del left[recording]
            yield outcome
    finally:
        for future in pending:
            future.cancel()
    if left:
        yield from (_on_processes if can_start_processes() else _on_threads)(attempt, left, workers)


def _attempt(
    function: Callable[[str, Task], Result], caller: tuple[bytes, int], recording: str, task: Task
) -> Outcome[Result]:
    try:
        if caller == _this_process():
            return Outcome(recording, function(recording, task))
        with blas_threads(1), _held_warnings() as messages:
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
