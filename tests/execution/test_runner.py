import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext

import corpus_work
import numpy as np
import pytest
from programs import posix_only

from pydiar._utils.blas import blas_threads
from pydiar.errors import InputError, PydiarWarning
from pydiar.execution.runner import collect, each_finished


def processes():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@pytest.fixture
def compressed(tmp_path):
    """So much audio that the work goes to processes."""
    for name in "a.mp3", "b.mp4", "c.FLAC":
        with (tmp_path / name).open("wb") as file:
            file.truncate(10**7)
    return [tmp_path / "a.mp3", tmp_path / "b.mp4"]


@pytest.fixture(params=["one job", "three jobs", "two jobs apart", "threads", "processes"])
def how(request, compressed):
    if "job" in request.param:
        jobs = {"one": 1, "two": 2, "three": 3}[request.param.split()[0]]
        yield {"jobs": jobs, "audio": compressed if "apart" in request.param else ()}
        return
    with ThreadPoolExecutor(2) if request.param == "threads" else processes() as executor:
        yield {"executor": executor}


def test_results_failures_and_warnings_are_the_same_everywhere(how):
    tasks = {"e": 8, "d": -2, "c": 0, "b": 5, "a": 2}
    with pytest.warns(PydiarWarning, match="b: is odd") as caught:
        results, failures = collect(each_finished(corpus_work.halve, tasks, **how))
    assert len(caught) == 1
    assert list(results.items()) == [("a", 1), ("b", 2), ("e", 4)]
    assert failures.pop("c").startswith("c: ZeroDivisionError")
    assert failures == {"d": "d: is negative"}


def test_blas_has_one_thread_in_each_call():
    np.dot(1.0, 1.0)
    with blas_threads(2):
        results, _ = collect(each_finished(corpus_work.blas_threads, {"a": 0, "b": 0}, jobs=2))
    assert set().union(*results.values()) <= {1}


@pytest.mark.parametrize("own_pool", [False, True])
def test_a_killed_worker_costs_only_the_task_that_kills_it_again(own_pool, compressed, tmp_path):
    lives = {"a": 0, "b": 1, "c": 9, "d": 0, "e": 0}
    tasks = {name: (tmp_path / name, deaths) for name, deaths in lives.items()}
    with processes() if own_pool else nullcontext() as executor:
        how = {"audio": compressed, "jobs": 2, "executor": executor}
        results, failures = collect(each_finished(corpus_work.die_at_first, tasks, **how))
    assert list(results) == ["a", "b", "d", "e"]
    assert list(failures) == ["c"]
    assert "died twice" in failures["c"]


def test_a_daemonic_process_uses_threads(compressed):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(corpus_work.processes_used, (compressed,)) == {pool.apply(os.getpid)}


def test_jobs_bounds_the_threads_and_uses_them():
    together = threading.Barrier(3, timeout=20)

    def work(recording, _):
        together.wait()
        return threading.get_ident()

    results, failures = collect(each_finished(work, dict.fromkeys("abcdefghi"), jobs=3))
    assert (len(set(results.values())), failures) == (3, {})


@posix_only
def test_ctrl_c_keeps_what_finished_and_starts_no_more():
    release, started, finished = threading.Event(), [], []

    def work(recording, _):
        started.append(recording)
        return recording == "a" or release.wait(20)

    with pytest.raises(KeyboardInterrupt):
        for outcome in each_finished(work, dict.fromkeys("abcdefgh"), jobs=2):
            finished.append(outcome.recording)
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    release.set()
    time.sleep(0.05)
    assert finished == ["a"]
    assert len(started) <= 3


@posix_only
def test_leaving_early_ends_the_processes(capfd, compressed):
    tasks = {"a": 0, **dict.fromkeys("bcdefghijkl", 600)}
    outcomes = each_finished(corpus_work.sleep, tasks, jobs=2, audio=compressed)
    worker = next(outcomes).result
    outcomes.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert not capfd.readouterr().err


def test_only_much_compressed_audio_needs_processes(compressed, tmp_path):
    assert os.getpid() not in corpus_work.processes_used(compressed)
    little = [tmp_path / "a.mp3", tmp_path / "c.FLAC", tmp_path / "gone.mp3"]
    assert corpus_work.processes_used(little) == {os.getpid()}


@pytest.mark.parametrize("jobs", [0, -1, 1.5, "2"])
def test_bad_jobs(jobs):
    with pytest.raises(InputError, match="jobs"):
        list(each_finished(corpus_work.halve, {}, jobs=jobs))


def test_progress_shows_on_a_terminal_only(capsys, monkeypatch):
    list(each_finished(corpus_work.halve, {"a": 2}, progress=True))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    list(each_finished(corpus_work.halve, {"a": 2}, progress=True))
    assert "1/1" in capsys.readouterr().err


def test_progress_that_is_neither_a_flag_nor_a_function_is_refused():
    with pytest.raises(InputError, match="progress"):
        list(each_finished(corpus_work.halve, {"a": 2}, progress="bar"))
