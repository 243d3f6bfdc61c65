"""Several cores for one recording."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`. The caller makes the items, and does their work too when the others are busy."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads - 1)
    try:
        for item in items:
            if sum(not future.done() for future in pending) < 2 * (threads - 1):
                pending.append(pool.submit(function, item))
            else:
                pending.append(Future())
                pending[-1].set_result(function(item))
            while pending and pending[0].done():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C waits for no item.


def map_slices(
    function: Callable[[slice], Result], count: int, most: int, threads: int
) -> Iterator[Result]:
    """Over even slices of `count` rows, at most `most` long. The threads never change them."""
    parts = -(-count // most)
    slices = (slice(count * k // parts, count * (k + 1) // parts) for k in range(parts))
    return map_ahead(function, slices, min(threads, parts))
