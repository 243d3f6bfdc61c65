"""Work for the tests of executors, in a module that other processes can import."""

import os
import time
import warnings

from threadpoolctl import threadpool_info

from pydiar.errors import InputError, PydiarWarning
from pydiar.execution.runner import each_finished


def halve(recording, number):
    if number < 0:
        raise InputError(f"{recording}: is negative")
    if number % 2:
        warnings.warn(f"{recording}: is odd", PydiarWarning, stacklevel=1)
    return 1 // bool(number) * number // 2


def blas_threads(recording, _):
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


def die(recording, _):
    os._exit(1)


def sleep(recording, seconds):
    time.sleep(seconds)
    return os.getpid()


def die_at_first(recording, task):
    tally, deaths = task
    with tally.open("ab") as file:
        file.write(b".")
    return tally.stat().st_size > deaths or os._exit(1)


def processes_used(audio):
    return {one.result for one in each_finished(sleep, {"a": 0, "b": 0}, audio=audio, jobs=2)}
