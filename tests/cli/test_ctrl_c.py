"""Ctrl-C ends a command whose work would never end. bench/test_ctrl_c.py measures how soon."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
import soundfile
from programs import posix_only

import pydiar
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.pipelines import inputs

pytestmark = posix_only

EXAMPLES = Path(__file__).parents[2] / "examples"

# Whichever thread opens a file called stuck, or has decoded one, stays there.
STUCK = """
import os, sys, time
import pydiar.cli, pydiar.io.audio

def stay(name):
    if os.path.basename(str(name)).startswith("stuck"):
        os.write(1, b"!")
        time.sleep(600)

if os.environ.get("STUCK_AT") == "open":
    sys.addaudithook(lambda event, details: event == "open" and stay(details[0]))
for method in "blocks", "mono_blocks":
    def blocks(audio, *rate, real=getattr(pydiar.io.audio.Audio, method)):
        stay(audio.name)
        return real(audio, *rate)
    setattr(pydiar.io.audio.Audio, method, blocks)
pydiar.cli.main()
"""

EARLIER = "SPEAKER earlier 1 0.000 1.000 <NA> <NA> S1 <NA> <NA>\n"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ctrl_c")
    samples = open_audio(EXAMPLES / "monday.mp3").mono()
    soundfile.write(folder / "first.wav", samples[:80_000], 16_000)
    soundfile.write(folder / "stuck.wav", samples[80_000:160_000], 16_000)
    for name in "ref.rttm", "stuck.rttm":
        (folder / name).write_text("SPEAKER stuck 1 0 4 <NA> <NA> A <NA> <NA>\n")
    (folder / "all.rttm").write_text(EARLIER)
    pydiar.link(folder / "stuck.wav", store=folder / "index")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*.*") if path.is_file()}


def interrupted(command, stuck_at="decoding"):
    """What it printed."""
    environment = os.environ | {"STUCK_AT": stuck_at, "TMPDIR": str(Path.cwd())}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    words = sys.executable, "-c", STUCK, *command.split()
    with subprocess.Popen(words, env=environment, **pipes) as process:
        try:
            assert process.stdout.read(1) == b"!", process.stderr.read()
            process.send_signal(signal.SIGINT)
            printed, messages = process.communicate(timeout=30)
        finally:
            process.kill()
    assert (process.returncode, messages.splitlines()[-1]) == (130, b"Interrupted.")
    assert b"Traceback" not in messages
    return printed.decode()


@pytest.mark.parametrize(
    ("command", "stuck_at"),
    [
        ("diarize stuck.wav -o all.rttm", "decoding"),
        ("beamform stuck.wav first.wav -o one.wav", "decoding"),
        ("train stuck.wav --reference ref.rttm -o own.npz", "decoding"),
        ("tune stuck.wav --reference ref.rttm --streams mfcc,fdlp -o own.toml", "decoding"),
        ("plot timeline stuck.wav -o plot.png", "decoding"),
        ("report --store index", "decoding"),
        ("store recompute --store index", "decoding"),
        ("people enroll Ada stuck.wav --store index", "decoding"),
        ("score ref.rttm stuck.rttm", "open"),
        ("attribute stuck.srt ref.rttm -o named.srt", "open"),
    ],
)
def test_nothing_is_changed_or_left_behind(command, stuck_at):
    before = contents()
    interrupted(command, stuck_at)
    assert contents() == before
    assert not list(Path().glob("pydiar-*"))


@pytest.mark.parametrize(("options", "stuck_at"), [("", "decoding"), ("--store new", "open")])
def test_other_threads_are_not_waited_for(options, stuck_at):
    shutil.copy("first.wav", "stuck_too.wav")
    interrupted(f"link stuck.wav stuck_too.wav --jobs 2 -o all.rttm {options}", stuck_at)
    assert Path("all.rttm").read_text() == EARLIER


def test_finished_recordings_are_written_beside_the_output():
    Path("all.partial.rttm").write_text(EARLIER)
    interrupted("link first.wav stuck.wav --jobs 1 -o all.rttm")
    assert Path("all.rttm").read_text() == Path("all.partial.rttm").read_text() == EARLIER
    assert list(read_rttm("all.partial1.rttm")) == ["first"]


def test_finished_recordings_are_printed():
    assert interrupted("diarize first.wav stuck.wav --jobs 1").startswith("SPEAKER first 1 ")


def test_a_store_goes_on_where_it_stopped():
    interrupted("link first.wav stuck.wav --jobs 1 --store new")
    Path("first.wav").unlink()
    assert list(pydiar.link("stuck.wav", store="new")) == ["first", "stuck"]


def test_python_gets_the_finished_recordings(monkeypatch):
    def summarize(settings, recording, task, real=inputs.summarize):
        if recording == "stuck":
            raise KeyboardInterrupt
        return real(settings, recording, task)

    monkeypatch.setattr(inputs, "summarize", summarize)
    with pytest.raises(pydiar.Interrupted) as caught:
        pydiar.link(["first.wav", "stuck.wav"], jobs=1)
    Path("first.wav").unlink()
    assert pydiar.link(caught.value.finished).people == ("P1",)


def test_waiting_for_another_writer_can_be_interrupted():
    people = pydiar.Store("index").people
    with closing(sqlite3.connect("index/store.sqlite", check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        giving_up = threading.Timer(30, other.rollback)
        giving_up.start()
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            people.name("P1", "Ada")
        giving_up.cancel()
        assert other.in_transaction
