"""Real processes that are killed, run out of disk, or write at once."""

import os
import select
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
import soundfile
from made_up import turns
from programs import posix_only

import pydiar
from pydiar.store import settings

pytestmark = posix_only

# Forks a writer for each line it reads, so that no kill is spent on Python's start.
FORKER = """
import os, resource, sys, pydiar.api, pydiar.store
pydiar.diarize(sys.argv[1])
for line in sys.stdin:
    inputs, store, limit = line.rstrip().split("\\t")
    if not (pid := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (int(limit), int(limit)))
            pydiar.link(inputs, store=store, jobs=1)
        except pydiar.PydiarError:
            os._exit(3)
        os._exit(0)
    print(pid, flush=True)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # The pid stays ours until the next line.
    print("ended", flush=True)
    sys.stdin.readline()
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
"""


class Writer:
    def __init__(self, clip):
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", FORKER, clip],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )

    def start(self, inputs, store, limit=2**40):
        self.process.stdin.write(f"{inputs}\t{store}\t{limit}\n".encode())
        self.pid = int(self.process.stdout.readline())

    def finish(self, kill_after=None):
        if not select.select([self.process.stdout], [], [], kill_after)[0]:
            os.kill(self.pid, signal.SIGKILL)
        self.process.stdout.readline()
        self.process.stdin.write(b"\n")
        return int(self.process.stdout.readline())


@pytest.fixture(scope="module")
def clips(decoded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for path in decoded.iterdir():
        samples, rate = soundfile.read(path)
        for part in range(3):
            half = folder / ("odd" if part % 2 else "even")
            half.mkdir(exist_ok=True)
            soundfile.write(
                half / f"{path.stem}{part}.wav", samples[part * 5 * rate :][: 6 * rate], rate
            )
    return folder


@pytest.fixture(scope="module")
def writers(clips):
    pair = [Writer(clips / "even" / "monday0.wav") for _ in range(2)]
    yield pair
    for writer in pair:
        writer.process.communicate()


@pytest.fixture(scope="module")
def unbroken(clips):
    return turns(pydiar.link(clips))


def kept(store):
    """The recordings in a store's file, which must be sound."""
    if not (store / "store.sqlite").exists():
        return set()
    with closing(sqlite3.connect(store / "store.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
            return set()
        return {name for (name,) in db.execute("SELECT name FROM recordings")}


def test_fifty_kills_lose_nothing(writers, clips, unbroken, tmp_path):
    writer, rng = writers[0], np.random.default_rng(0)
    writer.start(clips, tmp_path / "timed")
    started = time.monotonic()
    assert writer.finish() == 0
    whole, kills, partial = time.monotonic() - started, 0, 0
    while kills < 50:
        store, before, status = tmp_path / f"after{kills}-{rng.integers(2**40)}", set(), None
        while status != 0:
            writer.start(clips, store)
            status = writer.finish(rng.uniform(0, whole / 2) if kills < 50 else None)
            assert status in (0, -signal.SIGKILL)
            earlier, before = before, kept(store)
            assert earlier <= before
            kills += status != 0
            partial += 0 < len(before) < len(unbroken)
        assert turns(pydiar.Store(store)) == unbroken
    assert partial


def test_a_full_disk_keeps_what_was_finished(writers, clips, unbroken, tmp_path):
    writer, counts = writers[0], []
    writer.start(clips, tmp_path, 2**20)  # Too little for the store's copy of its model.
    assert writer.finish() == 3
    assert [file.name for file in tmp_path.iterdir()] == ["store.sqlite"]
    settings.copied_into(tmp_path, settings.pipeline_of(tmp_path, {}))
    for limit in range(8192, 2**22, 12288):
        writer.start(clips, tmp_path, limit)
        status = writer.finish()
        assert status in (0, 3)
        counts.append(len(kept(tmp_path)))
        if status == 0:
            break
    assert counts == sorted(counts)
    assert len(set(counts)) > 2
    assert turns(pydiar.Store(tmp_path)) == unbroken


def test_two_writers_of_the_same_recordings(writers, clips, unbroken, tmp_path):
    for writer in writers:
        writer.start(clips, tmp_path / "s")
    assert [writer.finish() for writer in writers] == [0, 0]
    assert turns(pydiar.Store(tmp_path / "s")) == unbroken


def test_two_writers_of_different_recordings(writers, clips, unbroken, tmp_path):
    for writer, half in zip(writers, ("odd", "even"), strict=True):
        writer.start(clips / half, tmp_path / "s")
    assert [writer.finish() for writer in writers] == [0, 0]
    assert kept(tmp_path / "s") == set(pydiar.Store(tmp_path / "s")) == set(unbroken)
