import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from made_up import meeting, said

import pydiar
from pydiar.cli import main
from pydiar.errors import SkippedInput

SRT = "1\n00:01:01,000 --> 00:01:03,000\nFrom subtitles.\n"


def run(line, status=0, **options):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pydiar.link([meeting(name, [1, 2]) for name in "abcd"], store="index")
    files = {
        "a.json": json.dumps({"segments": [said(1, "From Whisper.")]}),
        "a.srt": SRT,
        "a.txt": "From Whisper.",
        "2020/b.en.SRT": SRT,
        "2020/b.info.json": '{"title": "A downloader\'s notes"}',
        "._c.srt": "\0",
    }
    Path("texts/2020").mkdir(parents=True)
    for name, text in files.items():
        Path("texts", name).write_text(text)
    return pydiar.Store("index")


def test_a_folder_is_kept_and_written(store):
    result = run("attribute texts index --keep")
    lines = "== a ==\n[0:01] P1: From Whisper.\n\n== b ==\n[1:01] P2: From subtitles.\n"
    assert result.stdout == lines
    assert "b.info.json, a.srt" in result.stderr
    assert run("search --store index from").stdout == (
        "a [0:01] P1: From Whisper.\nb [1:01] P2: From subtitles.\n"
    )
    for _ in range(2):  # The second run does not take the first one's output for input.
        run("attribute texts index -o texts/named --format json")
    assert sorted(file.name for file in Path("texts/named").iterdir()) == ["a.json", "b.json"]


def test_without_keep_the_store_stays_as_it_is(store):
    store.archive().write("all.rttm")
    for turns in store, "all.rttm", store.archive():
        assert pydiar.attribute_all("texts", turns, "all.md") == (["a", "b"], {})
    assert not store.search("from")


def test_a_bad_transcript_stops_no_other(store):
    bad = {"c.json": '{"segments": [', "e.srt": SRT, "d.en.vtt": "WEBVTT", "d.de.vtt": "WEBVTT"}
    for name, text in bad.items():
        Path("texts", name).write_text(text)
    with pytest.warns(SkippedInput):
        done, failures = pydiar.attribute_all("texts", store, keep=True)
    assert done == ["a", "b"] and len(failures) == 3
    errors = run("attribute texts index -o all.docx", 1).stderr
    for cause in "c.json, line 1", "no recording 'e'", "are both of d":
        assert cause in errors
    assert Path("all.docx").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("attribute texts index --keep -o all.srt", "srt holds one recording"),
        ("attribute texts index --keep --format docx", "name a file"),
        ("attribute texts/a.json index --keep --format docx", "name a file"),
        ("attribute texts index --keep -o texts --format json", "also an input"),
        ("attribute texts index --keep -o texts/a.txt", "would be overwritten"),
        ("attribute index index --keep", "holds no JSON"),
        ("attribute texts all.rttm --keep", "only a store"),
        ("attribute texts/a.json a.wav --keep", "only a store"),
    ],
)
def test_refusals_come_before_any_word_is_kept(store, line, cause):
    assert cause in run(line, 1).stderr
    assert not store.search("from")


def test_audio_from_standard_input():
    audio = (Path(__file__).parents[2] / "examples/monday.mp3").read_bytes()
    assert run("attribute texts/a.json -", input=audio).stdout == "[0:01] S1: From Whisper.\n"
    assert "not a folder" in run("attribute texts index --recording a", 2).stderr
