"""A real Dask cluster, of separate processes on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from programs import posix_only

from pydiar.cli import main
from pydiar.errors import PydiarError
from pydiar.execution.dask import dask_executor

EXAMPLES = Path(__file__).parents[2] / "examples"
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
DIE_IN_SECOND_TASK = """
import os, distributed

class Doom(distributed.WorkerPlugin):
    begun = 0

    def transition(self, key, start, finish, **details):
        self.begun += finish == "executing"
        if self.begun == 2:
            os.kill(os.getpid(), 9)

async def dask_setup(worker):
    await worker.plugin_add(Doom())
"""


@pytest.fixture
def dask(tmp_path):
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=environment))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def address(dask, tmp_path):
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
    while scheduler.poll() is None:
        try:
            return json.loads((tmp_path / "scheduler.json").read_text())["address"]
        except (FileNotFoundError, json.JSONDecodeError):
            time.sleep(0.05)
    pytest.fail("the scheduler did not start")


@posix_only
def test_a_killed_worker_costs_nothing_but_time(dask, address, tmp_path):
    worker = "worker", address, "--no-nanny", "--nthreads", "1"
    (tmp_path / "doom.py").write_text(DIE_IN_SECOND_TASK)
    doomed = dask(*worker, "--preload", "doom.py")
    listening = []

    def replace_it():
        doomed.wait()
        listening.extend(
            one for one in psutil.Process().net_connections() if one.status == "LISTEN"
        )
        dask(*worker)

    relief = threading.Thread(target=replace_it, daemon=True)
    relief.start()
    remote = CliRunner().invoke(main, ["link", str(EXAMPLES), "--scheduler", address])
    assert (remote.exit_code, remote.stderr) == (0, "")
    assert doomed.poll() == -signal.SIGKILL
    relief.join()
    assert not listening
    assert remote.stdout == CliRunner().invoke(main, ["link", str(EXAMPLES)]).stdout
    assert {line.split()[1] for line in remote.stdout.splitlines()} == {
        "monday",
        "tuesday",
        "wednesday",
    }


def test_without_dask_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PydiarError, match=r'pip install "\.\[dask\]"'), dask_executor("unused"):
        pass


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "http://127.0.0.1:{}"])
def test_no_scheduler_is_one_line(form, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = form.format(deaf.getsockname()[1])
        run = subprocess.run(
            [sys.executable, "-m", "pydiar", "link", EXAMPLES, "--scheduler", address],
            env={**os.environ, "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    [line] = run.stderr.splitlines()
    assert line.startswith(f"Error: {address}: no Dask scheduler answers")
