from concurrent.futures import ThreadPoolExecutor

import corpus_work
import numpy as np
import pytest

from pydiar._utils.blas import blas_threads


def threads():
    return corpus_work.blas_threads("", np)


@pytest.mark.parametrize("first_to_leave", [0, 1])
def test_limits_from_two_threads_hold_until_both_have_left(first_to_leave):
    if (before := threads()) <= {1}:
        pytest.skip("BLAS has one thread to begin with")
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        calls = [(thread, blas_threads(1)) for thread in (one, other)]
        for thread, limit in calls:
            thread.submit(limit.__enter__).result()
        thread, limit = calls.pop(first_to_leave)
        thread.submit(limit.__exit__, None, None, None).result()
        ((thread, limit),) = calls
        assert thread.submit(threads).result() == {1}
        thread.submit(limit.__exit__, None, None, None).result()
        assert threads() == one.submit(threads).result() == other.submit(threads).result() == before
