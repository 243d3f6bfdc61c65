import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from pydiar.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
MONDAY = EXAMPLES / "monday.mp3"


def pydiar(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def column(rttm, index):
    return {line.split()[index] for line in rttm.splitlines()}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))  # --jobs writes to it.


def test_help_lists_the_commands_without_loading_the_library():
    command = [sys.executable, "-X", "importtime", "-m", "pydiar", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"attribute", "diarize", "link", "score"} < set(run.stdout.split())
    assert "click" in run.stderr
    assert "numpy" not in run.stderr


def test_link_is_the_same_for_any_jobs_and_order():
    one = pydiar("link", EXAMPLES, "--jobs", 1)
    assert (one.exit_code, one.stderr) == (0, "")
    assert column(one.stdout, 1) == {"monday", "tuesday", "wednesday"}
    pydiar("link", *sorted(EXAMPLES.glob("*.mp3"), reverse=True), "--jobs", 3, "-o", "all.rttm")
    assert Path("all.rttm").read_text() == one.stdout


def test_link_takes_another_tools_turns():
    result = pydiar("link", EXAMPLES, "--turns", EXAMPLES / "ref.rttm", "--people", 3, "-o", "a")
    assert result.exit_code == 0
    assert json.loads(pydiar("score", EXAMPLES / "ref.rttm", "a", "--json").stdout)["ar_der"] < 0.01


@pytest.mark.parametrize(("speakers", "allowed"), [("1", {1}), ("3-4", {3, 4})])
def test_diarize_honours_the_speakers(speakers, allowed):
    assert len(column(pydiar("diarize", MONDAY, "--speakers", speakers).stdout, 7)) in allowed


def test_tracks_and_streams_reach_the_library():
    Path("call").mkdir()
    for name in "left.mp3", "right.mp3":
        shutil.copy(MONDAY, Path("call", name))
    assert column(pydiar("diarize", "call", "--tracks").stdout, 1) == {"call"}
    assert "also an input" in pydiar("diarize", "call", "--tracks", "-o", "call/left.mp3").stderr
    assert "paper preset" in pydiar("link", MONDAY, "--preset", "fast", "--streams", "fdlp").stderr


@pytest.mark.parametrize("speakers", ["0", "6-2", "two", "2-"])
def test_bad_speakers(speakers):
    result = pydiar("diarize", MONDAY, "--speakers", speakers)
    assert result.exit_code == 2
    assert "a range such as 2-6" in result.stderr


@pytest.mark.parametrize("command", ["diarize", "link"])
def test_bad_files_are_listed_and_the_rest_kept(command):
    Path("notes.wav").write_text("not audio")
    result = pydiar(command, MONDAY, "notes.wav", "gone.flac", "--format", "json")
    assert result.exit_code == 1
    assert list(json.loads(result.stdout)["recordings"]) == ["monday"]
    gone, notes, summary = result.stderr.splitlines()
    assert "gone.flac: cannot be read (No such file" in gone
    assert "notes.wav: cannot be read as audio" in notes
    assert summary == "2 of 3 recordings failed."


def test_a_run_that_yields_nothing_leaves_the_earlier_output():
    pydiar("link", MONDAY, "-o", "all.rttm")
    earlier = Path("all.rttm").read_text()
    assert pydiar("link", "gone.flac", "-o", "all.rttm").exit_code == 1
    assert Path("all.rttm").read_text() == earlier


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("monday.mp3", "also an input"),
        ("speech.rttm", "also an input"),
        ("no/all.rttm", "cannot be written"),
        ("all.xlsx", "no known suffix"),
        ("all.TextGrid", "name a folder"),
    ],
)
def test_bad_outputs_are_refused_before_the_work(monkeypatch, output, cause):
    monkeypatch.setattr("pydiar.api.link", lambda *_, **__: pytest.fail("the work began"))
    shutil.copy(MONDAY, ".")
    shutil.copy(EXAMPLES / "ref.rttm", "speech.rttm")
    result = pydiar("link", ".", EXAMPLES, "--speech", "speech.rttm", "-o", output)
    assert result.exit_code == 1
    assert cause in result.stderr
