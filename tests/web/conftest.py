from dataclasses import replace
from threading import Thread

import numpy as np
import pytest
import soundfile
from made_up import meeting

import pydiar
from pydiar.io.tracks import sound_of
from pydiar.web.server import Server


@pytest.fixture
def add(tmp_path):
    """Adds a made-up meeting, with noise for its audio, whose speakers all get new ids."""

    def added(name, cast, seconds=60):
        one, path = meeting(name, cast, seconds=seconds, noise=0.1), tmp_path / f"{name}.flac"
        noise = np.random.default_rng([*name.encode()]).integers(-99, 99, int(one.duration) * 16000)
        soundfile.write(path, noise.astype(np.int16), 16000)
        one = replace(one, source=path, sound=sound_of(path))
        pydiar.link(one, store=tmp_path / "index", threshold=1 - 1e-15)

    return added


@pytest.fixture
def store(add, tmp_path):
    """P1 and P2 are in a. Their voices are P3 and P4 in b, and P5 has P2's in c."""
    add("a", [1, 2])
    add("b", [1, 2], seconds=50)
    add("c", [2], seconds=30)
    made = pydiar.Store(tmp_path / "index")
    assert len(made.people.list()) == 5
    return made


@pytest.fixture
def server(store):
    running = Server(store)
    thread = Thread(target=running.run)
    thread.start()
    yield running
    running.stop()
    thread.join()
