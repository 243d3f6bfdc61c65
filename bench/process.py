"""What a command or a function costs."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")

# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
"""


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.cpu_s:.2f} s of CPU, {self.wall_s:.2f} s in all, {self.peak_mb:.0f} MB"


def command_cost(*words: object) -> Cost:
    command = [sys.executable, "-c", _MEASURE, *map(str, words)]
    return Cost(*map(float, subprocess.check_output(command).split()))


def python_cost(*arguments: object) -> Cost:
    return command_cost(sys.executable, "-P", *arguments)


def pydiar_cost(*arguments: object) -> Cost:
    return python_cost("-m", "pydiar", *arguments)


def timed(function: Callable[[], Result]) -> tuple[Result, float]:
    """With its CPU seconds in this process."""
    start = time.process_time()
    return function(), time.process_time() - start
