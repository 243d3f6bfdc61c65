"""Progress, for the caller's function or as a bar on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from pydiar.errors import InputError

Progress: TypeAlias = bool | Callable[[int, int], object]
"""Whether to draw a bar, or a function to call with the steps that are done and their total."""
Report: TypeAlias = Callable[[str, int, int], None]
"""Takes the stage's name, how many of its steps are done, and how many it has."""


@contextmanager
def progress_bar(wanted: Progress) -> Iterator[Report]:
    if callable(wanted):
        yield _counted_across_stages(wanted)
        return
    if wanted not in (True, False, None):
        raise InputError(f"progress must be True, False or a function, not {wanted!r:.60}")
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield lambda stage, done, total: None
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def _counted_across_stages(callback: Callable[[int, int], object]) -> Report:
    """The count never falls: each stage adds its steps to the total, even one that comes again."""
    earlier, last = 0, ("", 0, 0)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal earlier, last
        if stage != last[0] or done < last[1]:
            earlier += last[2]
        last = stage, done, total
        callback(earlier + done, earlier + total)

    return report
