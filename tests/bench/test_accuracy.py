from types import SimpleNamespace

import accuracy
import numpy as np
import pytest
import solo_linking
import soundfile
import steadiness
from labelled_set import LabelledSet

import pydiar


def archive(**recordings):
    return pydiar.Archive(
        {
            name: pydiar.Diarization(name, tuple(pydiar.Turn(*turn) for turn in turns))
            for name, turns in recordings.items()
        }
    )


def labelled(folder, **reference):
    folder.mkdir()
    archive(**reference).write(folder / "ref.rttm")
    return LabelledSet(folder, {})


def test_a_recording_stands_for_its_main_speaker_and_silence_for_nobody():
    people = {"a": "Ann", "b": "Ann", "c": "Ann", "d": "Bob", "e": "Bob", "f": "Bob"}
    one = [(0, 9, "P1")]
    linked = archive(a=one, b=[(0, 2, "P2"), (2, 9, "P1")], c=[(0, 9, "P2")], d=one, e=[], f=[])
    assert solo_linking.pairs(people, linked) == "0.167 at 0.333 (2, 4)"


def test_pooling_weighs_sets_by_their_speech(tmp_path):
    sets = [
        labelled(tmp_path / "short", a=[(0, 10.5, "Ann")]),
        labelled(tmp_path / "long", a=[(0, 30.5, "Bob")]),
    ]
    results = [archive(a=[]), archive(a=[(0, 30.5, "P1")])]
    assert accuracy.pooled(sets, results) == ("25.0", "1 of 2")


@pytest.mark.parametrize("change", steadiness.CHANGES.values(), ids=steadiness.CHANGES)
def test_changed_audio_is_scored_on_the_original_clock(change, monkeypatch):
    def click(samples, rate):
        return [((at := samples.argmax() / rate), at + samples.max(), "S1")]

    monkeypatch.setattr(pydiar, "diarize", click)
    samples = (0.25 * np.hanning(41)).astype(np.float32)
    samples = np.pad(samples, 7980)
    (turn,) = steadiness.diarize_changed(SimpleNamespace(options={}), samples, 8000, **change)
    assert turn.start == pytest.approx(1, abs=1e-3)
    assert turn.duration == pytest.approx(0.25 * change.get("gain", 1), abs=1e-3)


def test_every_table_is_printed(tmp_path, request, monkeypatch, capsys):
    examples = request.config.rootpath / "examples"
    people = {"monday": "Ann", "tuesday": "Ann", "wednesday": "Bob"}
    labelled(folder := tmp_path / "set", **{name: [(0, 4, who)] for name, who in people.items()})
    (folder / "audio").mkdir()
    for name in people:
        samples, rate = soundfile.read(examples / f"{name}.mp3")
        soundfile.write(folder / f"audio/{name}.flac", samples[: 4 * rate], rate)
    sets = [word for kind in ("--voices", "--conversations") for word in (kind, str(folder))]
    monkeypatch.setattr("sys.argv", ["accuracy", *sets, "--steadiness", "--jobs", "1"])
    accuracy.main()
    printed = capsys.readouterr().out
    for part in "| all | 3 | 2 |", "| all | together |", "| pooled |", "of 3 recordings move":
        assert part in printed
    assert "| strangers, one source |" in printed
