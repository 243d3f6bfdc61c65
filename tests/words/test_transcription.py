import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import meeting, said

import pydiar
from pydiar import InputError, PydiarError, Turn
from pydiar.cli import main
from pydiar.core.timeline import to_mask
from pydiar.errors import SkippedInput
from pydiar.io.rttm import read_rttm
from pydiar.io.tracks import sound_of
from pydiar.models import whisper
from pydiar.words import engine, speech

EXAMPLES = Path(__file__).parents[2] / "examples"
TURNS = [Turn(2, 4, "a"), Turn(4, 6, "b"), Turn(30, 33, "a"), Turn(50, 52, "b")]
SECONDS = [2, 3, 4, 5, 30, 31, 32, 50, 51]


def words(store, recording):
    return [(start, text, speaker) for start, _, text, speaker in store.transcript(recording).words]


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Second n of `one` and `two` holds the word n, also outside the turns. Each has 3 parts."""
    monkeypatch.setattr(speech, "_CHUNK_SECONDS", 3)
    made = pydiar.Store(tmp_path / "index")
    for name, seconds in ("one", 60), ("two", 61):
        samples = np.zeros((seconds, 16000), np.int16)
        samples[:, 8000:9600] = np.arange(seconds)[:, None]
        soundfile.write(path := tmp_path / f"{name}.wav", samples.ravel(), 16000)
        one = meeting(name, [1, 2])
        table = replace(one.speaker_table, speakers=("a", "b"))
        one = replace(
            one, turns=tuple(TURNS), source=path, speaker_table=table, sound=sound_of(path)
        )
        pydiar.link(one, store=made)
    return made


EXPECTED = [(n + 0.5, f"w{n}", "P1" if n in (2, 3, 30, 31, 32) else "P2") for n in SECONDS]


@pytest.mark.parametrize("chunk_seconds", [3, 300])
def test_only_the_turns_are_decoded_and_times_are_the_recordings(
    store, fake_whisper, monkeypatch, chunk_seconds
):
    monkeypatch.setattr(speech, "_CHUNK_SECONDS", chunk_seconds)
    steps = []
    batch = pydiar.transcribe(store, jobs=1, progress=lambda *step: steps.append(step))
    assert batch == (["one", "two"], {})
    assert words(store, "one") == words(store, "two") == EXPECTED
    assert sum(fake_whisper.seconds) == pytest.approx(2 * (9 + 6 * 0.4))
    assert steps == [(n, len(steps) - 1) for n in range(len(fake_whisper.seconds) + 1)]
    assert pydiar.transcribe(store) == ([], {})


def test_a_part_may_hold_several_chunks(store, fake_whisper, monkeypatch):
    monkeypatch.setattr("pydiar.words.transcription._MOST_PARTS", 2)
    with ThreadPoolExecutor(2) as pool:
        pydiar.transcribe(store, executor=pool)
    assert words(store, "one") == EXPECTED


def test_a_run_that_was_killed_goes_on_where_it_was(store, fake_whisper):
    def die_in_the_fifth():
        if len(fake_whisper.seconds) == 4:
            raise KeyboardInterrupt

    fake_whisper.before = die_in_the_fifth
    with pytest.raises(KeyboardInterrupt):
        pydiar.transcribe(store, jobs=1)
    assert (words(store, "one"), words(store, "two")) == (EXPECTED, [])
    fake_whisper.before = lambda: None
    assert pydiar.transcribe(store, jobs=1).done == ["two"]
    assert words(store, "two") == EXPECTED
    assert len(fake_whisper.seconds) == 6


def test_replace_spares_kept_transcripts_unless_they_are_named(store, fake_whisper):
    pydiar.attribute([said(2, "By hand.")], store, recording="two", keep=True)
    assert pydiar.transcribe(store).done == ["one"]
    assert pydiar.transcribe(store, replace=True).done == []
    assert pydiar.transcribe(store, whisper="small").done == []
    assert pydiar.transcribe(store, whisper="small", replace=True).done == ["one"]
    assert pydiar.transcribe(store, whisper="small", language="DE", replace=True).done == ["one"]
    assert store.search("hand")
    assert pydiar.transcribe(store, recordings=["two"], replace=True).done == ["two"]
    assert not store.search("hand")


def test_missing_audio_stops_no_other_recording(store, fake_whisper, tmp_path):
    pydiar.link(replace(meeting("silent", [1]), turns=()), store=store)
    (tmp_path / "one.wav").unlink()
    result = CliRunner().invoke(main, ["transcribe", "--store", str(store.folder)])
    assert result.exit_code == 1 and not result.stdout
    assert "Transcribed 2 recordings" in result.stderr and "one: its audio is gone" in result.stderr
    result = CliRunner().invoke(main, ["search", "--store", str(store.folder), "W4", "--json"])
    hit = {"recording": "two", "start": 4.5, "end": 5.6, "person": "P2", "text": "w4 w5"}
    assert json.loads(result.stdout) == [hit]
    assert "1 recording has no words yet" in result.stderr


@pytest.mark.parametrize("change", ["removed", "changed", "kept"])
def test_what_happens_to_a_recording_meanwhile(store, fake_whisper, tmp_path, change):
    def once():
        fake_whisper.before = lambda: None
        if change == "removed":
            store.remove("one")
        elif change == "changed":
            shutil.copy(tmp_path / "two.wav", tmp_path / "one.wav")
        else:
            pydiar.attribute([said(2, "By hand.")], store, recording="one", keep=True)

    fake_whisper.before = once
    with nullcontext() if change == "kept" else pytest.warns(SkippedInput, match=change):
        assert pydiar.transcribe(store, jobs=1).done == ["two"]
    assert [hit.recording for hit in store.search("w2")] == ["two"]


def test_a_window_that_loops_is_decoded_again(fake_whisper, monkeypatch):
    def segment(seek, start, ratio, text):
        word = SimpleNamespace(word=text, start=start, end=start + 1)
        return SimpleNamespace(seek=seek, start=start, compression_ratio=ratio, words=[word])

    def transcribe(samples, language, no_repeat_ngram_size=0, **_):
        first = [segment(0, 1, 1, " a"), segment(9, 20, 9, " la"), segment(30, 45, 1, " c")]
        again = [segment(0, 2, 1, f" {len(samples) / 16000:g}s{language}")]
        return again if no_repeat_ngram_size else first, SimpleNamespace(language="de")

    monkeypatch.setattr(fake_whisper, "transcribe", transcribe)
    found = engine.Whisper("tiny", None, "cpu", 1)(np.ones(60 * 16000, np.float32))
    assert [(one["word"], one["start"]) for one in found] == [(" a", 1), (" 25sde", 22), (" c", 45)]


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 200_000), st.integers(0, 300) | st.integers(0, 99_999))))
def test_chunks_cover_each_turn_once(frames):
    turns = [Turn(start / 100, (start + length) / 100, "a") for start, length in frames]
    chunks = speech.speech_chunks(turns)
    spans = [span for chunk in chunks for span in chunk]
    assert all(before[0] < before[1] <= after[0] for before, after in pairwise(spans))
    assert all(sum(b - a for a, b in chunk) <= 600 * 16000 for chunk in chunks)
    covered = to_mask([Turn(a / 16000, b / 16000, "") for a, b in spans], 300_000)
    assert covered[to_mask(turns, 300_000)].all()


def test_bad_models_are_refused_without_asking_the_hub(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(whisper, "_downloaded", None)
    Path("damaged").mkdir()
    Path("damaged/model.bin").write_bytes(b"")
    Path("other").mkdir()
    Path("other/config.json").write_text('{"model_type": "whisper"}')
    monkeypatch.setattr(whisper, "find_spec", lambda _: None)
    causes = {
        **dict.fromkeys(["", "huge", "index/typo", "./a/b", Path("a/b"), "one.wav"], "no folder"),
        "index": "holds no Whisper model",
        "damaged": "cannot be run as Whisper",
        "other": "pip install transformers torch",
    }
    for name, cause in causes.items():
        with pytest.raises(PydiarError, match=cause):
            pydiar.transcribe(store, whisper=name)


def test_a_failed_download_and_a_missing_extra_say_what_to_do(store, monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr("faster_whisper.download_model", offline)
    with pytest.raises(PydiarError, match=r"(?s)turbo: cannot be downloaded \(no route.*--whisper"):
        pydiar.transcribe(store)
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(PydiarError, match=r"\[transcribe\]"):
        pydiar.transcribe(store)


def test_real_words_are_the_same_here_and_on_a_dask_cluster(tiny_whisper, tmp_path, monkeypatch):
    from distributed import Client

    monkeypatch.setattr(speech, "_CHUNK_SECONDS", 15)
    here, truth = pydiar.Store(tmp_path / "here"), read_rttm(EXAMPLES / "ref.rttm")
    pydiar.link(EXAMPLES / "tuesday.mp3", store=here, turns={"tuesday": truth["tuesday"]}, people=2)
    there = pydiar.Store(shutil.copytree(here, tmp_path / "there"))
    with pytest.raises(InputError, match="no language 'english'"):
        pydiar.transcribe(here, whisper=tiny_whisper, language="English")
    pydiar.transcribe(here, whisper=tiny_whisper, jobs=2)
    assert [hit.person for hit in here.search("budget")] == ["P2"]
    assert [hit.person for hit in here.search("in that case", phrase=True)] == ["P2"]
    assert [hit.person for hit in here.search("top of the hill")] == ["P1"]
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with Client(n_workers=1, threads_per_worker=1, **local) as client:
        pydiar.transcribe(there, whisper=tiny_whisper, executor=client.get_executor(pure=False))
    assert there.transcript("tuesday").document == here.transcript("tuesday").document
