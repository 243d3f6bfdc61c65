"""The audio is a tone with a pause at each whole second, and the turns are made up."""

import csv
import gc
import sys
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from made_up import meeting, said
from programs import require_package

import pydiar
from pydiar import InputError, Turn
from pydiar.cli import main
from pydiar.core.clip_config import ClipConfig
from pydiar.errors import SkippedInput
from pydiar.export import clips as module
from pydiar.export.cutting import cut, solo_stretches
from pydiar.export.dataset import plain_names
from pydiar.io.tracks import sound_of
from pydiar.store import database

TURNS = Turn(1, 24.6, "speaker0"), Turn(22.4, 31, "speaker1"), Turn(35, 36, "speaker0")


def tone(rate, seconds=40, hz=300):
    times = np.arange(seconds * rate) / rate
    return 0.3 * np.sin(2 * np.pi * hz * times) * (abs(times - times.round()) > 0.15)


def add(store, name, path, cast=(1, 2)):
    one = replace(meeting(name, cast), turns=TURNS, source=Path(path), sound=sound_of(Path(path)))
    pydiar.link(one, store=store)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # What the network makes of a tone is no part of these tests.
    monkeypatch.setattr(module, "solo_stretches", lambda t, x, *r: solo_stretches(t, x[:0], *r))
    made = pydiar.Store("index")
    soundfile.write("a.flac", np.column_stack([tone(44100)] * 2), 44100)
    soundfile.write("b.wav", tone(8000), 8000)
    add(made, "a", "a.flac")
    add(made, "test_1", "b.wav")
    return made


def files(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))


def test_clips_are_the_sources_own_samples_between_pauses_and_away_from_overlap(store):
    clips, _ = pydiar.clips(store, "out", max_seconds=8)
    assert files() == [*(clip.file_name for clip in clips), "cuts.jsonl", "metadata.csv"]
    for recording, source in ("a", "a.flac"), ("test_1", "b.wav"):
        whole, rate = soundfile.read(source, always_2d=True)
        for person, first, last in ("P1", 1, 21), ("P2", 25, 31):
            own = [clip for clip in clips if clip[1:3] == (person, recording)]
            assert own[0].start == pytest.approx(first, abs=0.15)
            assert own[-1].end == pytest.approx(last, abs=0.9)
            assert all(one.end == following.start for one, following in pairwise(own))
            for clip in own:
                samples, its_rate = soundfile.read(Path("out", clip.file_name))
                assert its_rate == rate and 2 <= len(samples) / rate <= 8
                assert not samples[:50].any() and not samples[-50:].any()
                span = slice(round(clip.start * rate), round(clip.end * rate))
                np.testing.assert_array_equal(samples, whole[span, 0])
    assert not [clip for clip in clips if clip.start < 25.1 and clip.end > 21.9]


def test_a_folder_of_tracks_has_the_highest_of_their_rates(store):
    Path("call").mkdir()
    soundfile.write("call/ann.wav", tone(22050), 22050)
    soundfile.write("call/bob.wav", np.zeros(8000), 8000)
    add(store, "call", "call")
    clip = next(clip for clip in pydiar.clips(store, "out").clips if clip.recording == "call")
    samples, rate = soundfile.read(Path("out", clip.file_name))
    assert rate == 22050 and len(samples) / rate == pytest.approx(clip.end - clip.start, abs=1e-4)
    assert np.abs(np.fft.rfft(samples[:rate])).argmax() == 300


def test_a_possible_second_voice_is_left_out():
    logits = np.full(250, -9.0)
    logits[125] = 0
    config = ClipConfig(overlap_logit=-1, possible_overlap_margin_seconds=1, padding_seconds=0.1)
    found = solo_stretches([Turn(0, 19, "a")], logits, 2000, config)
    assert found == [(0, 9, "a"), (11.08, 19.1, "a")]


def test_cuts_keep_as_much_as_any_choice_of_pauses():
    rng, config = np.random.default_rng(0), ClipConfig(shallow_cut_seconds=0.01)
    for _ in range(20):
        pauses = np.sort(rng.choice(np.arange(1, 30), 7, replace=False)).tolist()
        samples = rng.normal(size=(3000, 40))
        for pause in pauses:
            samples[100 * pause - 10 : 100 * pause + 10] = 0
        fitting = [(a, b) for a, b in combinations(pauses, 2) if 3 <= b - a <= 6]
        best = max(
            sum(b - a for a, b in some)
            for count in range(5)
            for some in combinations(fitting, count)
            if all(one[1] <= following[0] for one, following in pairwise(some))
        )
        found = cut(samples.ravel(), 4000, 2.9, 6.1, config)
        assert sum(b - a for a, b in found) == pytest.approx(100 * best, abs=9)
    assert cut(rng.normal(size=40000), 4000, 1, 5, config) == cut(
        samples[:0, 0], 4000, 1, 5, config
    )


def test_doubtful_clusters_and_forgotten_people_are_left_out(store):
    with database.writing(store.folder) as db:
        db.execute("UPDATE clusters SET confidence = 0.3 WHERE id = 1")
    store.people.forget("P2")

    def found(**options):
        return {clip[1:3] for clip in pydiar.clips(store, "out", **options).clips}

    assert found() == {("P1", "test_1")}
    assert found(min_confidence=0.2, person="p1") == {("P1", "a"), ("P1", "test_1")}
    with pytest.raises(InputError, match="forgotten"):
        found(person=["P1", "P2"])


def test_text_comes_from_the_words_within_a_clip(store):
    words = said(2.05, "=1+1 " + " ".join(f"w{n}" for n in range(3, 20)))
    whole = {"start": 26, "end": 29, "text": "All, of it."}
    pydiar.attribute([words, whole], store, recording="a", keep=True)
    pydiar.attribute([whole | {"start": 2}], store, recording="test_1", keep=True)
    clips, _ = pydiar.clips(store, "out", max_seconds=8)
    assert (
        " ".join(clip.text for clip in clips if clip[1:3] == ("P1", "a")).strip() == words["text"]
    )
    assert [clip.text for clip in clips if clip[1:3] == ("P2", "a")] == ["All, of it."]
    assert not any(clip.text for clip in clips if clip.recording == "test_1")
    store.people.name("P1", "=cmd|' /c ../calc'!A0")
    pydiar.clips(store, "out")
    with Path("out/metadata.csv").open(newline="") as file:
        head, *rows = csv.reader(file)
    assert head == ["file_name", "person", "recording", "start", "end", "text"]
    assert not [cell for row in rows for cell in row if cell.startswith("=")]
    assert sorted(entry.name for entry in Path("out").iterdir()) == [
        "P2",
        "cmd_c_calc_A0",
        "cuts.jsonl",
        "metadata.csv",
    ]


def test_names_become_plain_and_stay_distinct():
    names = ["..", "/", "a/b", "A b", "NUL", "-x", "Zoë 李", "é" * 200, "dev", "latest", "__x"]
    spelled = ["unnamed", "unnamed_2", "a_b_2", "A_b", "NUL_", "x", "Zoë_李", "é" * 60, "Dev"]
    assert [*map(plain_names(names).get, names)] == [*spelled, "latest", "x_2"]


def test_earlier_clips_are_replaced_whole_and_nothing_else_is(store, monkeypatch):
    pydiar.clips(store, "out")
    store.people.name("P2", "Bob")
    for file in Path("out").rglob("*.*"):  # As on a file system without extended attributes.
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content)
    result = CliRunner().invoke(main, "clips --store index --person bob -o out")
    assert "Wrote 2 clips of 1 person" in result.stderr
    assert sorted(entry.name for entry in Path("out").iterdir()) == [
        "Bob",
        "cuts.jsonl",
        "metadata.csv",
    ]
    before = files()
    for options, cause in [
        ({"min_seconds": 30, "max_seconds": 40}, "nobody asked for speaks"),
        ({"min_seconds": 20}, "cannot last"),
        ({"max_seconds": float("nan")}, "cannot last"),
        ({"min_confidence": 50}, "from 0 to 1"),
        ({"person": "Ada"}, "nobody called"),
    ]:
        for folder in "out", "new":
            with pytest.raises(InputError, match=cause):
                pydiar.clips(store, folder, **options)
    Path("b.wav").rename("out/Bob/mine.wav")
    for folder in "out", "index", ".":
        with pytest.raises(InputError, match="would be lost"):
            pydiar.clips(store, folder)
    Path("out/Bob/mine.wav").unlink()
    with pytest.raises(InputError, match="left as it was: test_1: its audio is gone"):
        pydiar.clips(store, "out")
    assert files() == before and not Path("new").exists()


def test_a_recording_that_fails_midway_leaves_no_clip(store, monkeypatch):
    def failing(path, *rest, write=module.write_sound, **options):
        if path.parent.name == "P2" and path.name.startswith("a_"):
            raise InputError("a: the disk is full")
        write(path, *rest, **options)

    monkeypatch.setattr(module, "write_sound", failing)
    with pytest.warns(SkippedInput, match="disk is full"):
        clips, failures = pydiar.clips(store, "out")
    assert [*failures] == ["a"] and files()[:-2] == [clip.file_name for clip in clips]


@pytest.mark.filterwarnings("ignore")
def test_hugging_face_and_lhotse_read_it(store, tmp_path, monkeypatch):
    require_package("datasets")
    require_package("lhotse")
    import datasets
    import lhotse

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)  # or it reports each load
    # It imports torchcodec, which only decoding would use.
    monkeypatch.setitem(sys.modules, "torchcodec.encoders", Mock())
    store.people.name("P1", "dev")
    pydiar.attribute([said(26.05, "Hello, 世界.")], store, recording="a", keep=True)
    clips, _ = pydiar.clips(store, "out")
    loaded = datasets.load_dataset("audiofolder", data_dir="out", cache_dir=str(tmp_path / "hf"))
    gc.collect()  # It leaves the metadata open.
    assert list(loaded) == ["train"]
    rows = loaded["train"].cast_column("audio", datasets.Audio(decode=False))
    cuts = lhotse.load_manifest("out/cuts.jsonl")
    lhotse.validate(cuts, read_data=True)
    assert "Hello, 世界." in [clip.text for clip in clips]
    for clip, row, one in zip(clips, rows, cuts, strict=True):
        assert Path(row["audio"]["path"]).samefile(Path("out", clip.file_name))
        assert (row["person"], row["recording"], row["start"], row["end"]) == clip[1:5]
        assert (row["text"] or "") == (one.supervisions[0].text or "") == clip.text
        assert one.supervisions[0].speaker == clip.person
        assert one.load_audio().shape == (1, clip.samples)
