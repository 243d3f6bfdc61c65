import csv
import io
import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from praatio import textgrid
from programs import ffmpeg, require
from pyannote.database.util import load_rttm

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.identity import Sound
from pydiar.io.rttm import read_rttm
from pydiar.results.types import Archive, Diarization

NAME = 'Zoë "Z", Roy'
TURNS = (Turn(0.5, 2.0, NAME), Turn(1.5, 2.75, "B"), Turn(3.0, 4.0, NAME))
ONE = Diarization("one", TURNS, 5.0, confidence={"B": np.float32(0.5)})
ARCHIVE = Archive({"one": ONE, "two": Diarization("two", TURNS[1:2], 5.0)})


def test_rttm_in_pyannote(tmp_path):
    archive = Archive({"one": replace(ONE, turns=(Turn(0.5, 2, "Zoë Roy"), TURNS[1]))})
    archive.write(tmp_path / "a.rttm")
    tracks = load_rttm(tmp_path / "a.rttm")["one"].itertracks(yield_label=True)
    assert [(*span, name) for span, _, name in tracks] == [(0.5, 2, "Zoë_Roy"), TURNS[1]]


def test_json(tmp_path):
    ARCHIVE.write(tmp_path / "a.JSON")
    recordings = json.loads((tmp_path / "a.JSON").read_bytes())["recordings"]
    assert list(recordings) == ["one", "two"]
    assert tuple(Turn(**turn) for turn in recordings["one"].pop("turns")) == TURNS
    assert recordings["one"] == {"source": None, "duration": 5, "confidence": {"B": 0.5}}


def test_csv_runs_no_formula(tmp_path):
    names = [NAME, "=1+1", "+1", "-1", "@SUM(1)", "\t=1", " =1"]
    Diarization("=a", tuple(Turn(0.5, 2, name) for name in names)).write(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0] == {"recording": "'=a", "start": "0.5", "end": "2.0", "speaker": NAME}
    assert [row["speaker"] for row in rows[1:]] == ["'" + name for name in names[1:]]


def test_audacity_labels(tmp_path):
    Diarization("a", (Turn(0.5, 2, "A\tB\nC"), TURNS[1])).write(tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "0.500\t2.000\tA B C\n1.500\t2.750\tB\n"


def test_textgrid_in_praatio(tmp_path):
    ONE.write(tmp_path / "a.TextGrid")
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=True)
    assert (grid.tierNames, grid.maxTimestamp) == ((NAME, "B"), 5)
    intervals = [tuple(entry) for entry in grid.getTier(NAME).entries]
    assert intervals == [(0, 0.5, ""), TURNS[0], (2, 3, ""), TURNS[2], (4, 5, "")]
    Diarization("silence", (), 2.0).write(tmp_path / "b.TextGrid")
    assert textgrid.openTextgrid(str(tmp_path / "b.TextGrid"), False).maxTimestamp == 2


def test_formats_of_one_recording_take_a_folder_for_many(tmp_path):
    with pytest.raises(InputError, match="name a folder"):
        ARCHIVE.write(tmp_path / "a.TextGrid")
    ARCHIVE.write(tmp_path / "out", "textgrid")
    Diarization("../up", TURNS).write(tmp_path / "out", "audacity")
    names = {path.name for path in tmp_path.rglob("*")}
    assert names == {"out", "one.TextGrid", "two.TextGrid", "..%2Fup.txt"}


@pytest.fixture
def kaldi(tmp_path):
    source = tmp_path / "it's $(a) b.flac"
    soundfile.write(source, np.zeros(40_000), 8000)
    turns = (*TURNS, Turn(4, 4.5, "B+"), Turn(4.5, 5, "B-a"))
    replace(ONE, source=source, turns=turns).write(tmp_path / "data", "kaldi")
    return tmp_path / "data"


def test_kaldi_folder_is_sorted_and_its_commands_run(kaldi):
    pairs = [line.split() for line in (kaldi / "utt2spk").read_bytes().splitlines()]
    assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
    lists = [line.split() for line in (kaldi / "spk2utt").read_bytes().splitlines()]
    assert pairs == [[utterance, name] for name, *all in lists for utterance in all]
    require("ffmpeg")
    command = (kaldi / "wav.scp").read_text().removeprefix("one ").removesuffix("|\n")
    wav = subprocess.run(command, shell=True, check=True, capture_output=True).stdout
    assert len(wav) == pytest.approx(5 * 32_000, abs=100)


@pytest.mark.filterwarnings("ignore")
def test_supervisions_and_kaldi_folder_in_lhotse(tmp_path, kaldi):
    lhotse = pytest.importorskip("lhotse", reason="lhotse needs torch")
    for name in "a.jsonl", "a.jsonl.gz":
        ONE.write(tmp_path / name)
        found = lhotse.load_manifest(tmp_path / name)
        assert tuple((one.start, one.end, one.speaker) for one in found) == TURNS
    recordings, supervisions, _ = lhotse.load_kaldi_data_dir(kaldi, 16_000)
    assert recordings["one"].duration == 5
    assert sorted((one.start, one.end) for one in supervisions)[:3] == [t[:2] for t in TURNS]


def test_what_cannot_be_written_leaves_nothing(tmp_path):
    causes = {("a.xlsx", None): "known suffix", ("a", "xml"): "no format", ("a", "kaldi"): "audio"}
    for (name, format), cause in causes.items():
        with pytest.raises(InputError, match=cause):
            ARCHIVE.write(tmp_path / name, format)
    assert not list(tmp_path.iterdir())


def test_similar_names_stay_apart(tmp_path):
    names = [
        "Ann Marie",
        "Ann_Marie",
        "Ann-Marie",
        "Ann  Marie",
        "Ann_Marie_2",
        "Zo\u00eb",
        "Zoe\u0308",
    ]
    turns = tuple(Turn(n, n + 1, name) for n, name in enumerate(names))
    both = Archive(
        {id: Diarization(id, turns, 9, tmp_path / "x.wav") for id in ("a b", "a_b", "A_b")}
    )
    both.write(tmp_path / "data", "kaldi")
    found = read_rttm(tmp_path / "data" / "rttm")
    assert [len({turn.speaker for turn in one}) for one in found.values()] == [7] * 3
    assert found["a_b"][1].speaker == "Ann_Marie"
    assert len((tmp_path / "data" / "spk2utt").read_text().splitlines()) == 7
    both.write(tmp_path / "labels", "audacity")
    files = {file.name.lower(): file.read_text() for file in (tmp_path / "labels").iterdir()}
    assert [len({line[12:] for line in text.splitlines()}) for text in files.values()] == [7] * 3


def test_unlinked_speakers_and_silence_in_a_kaldi_folder(tmp_path):
    spoken = {"a": (Turn(0, 1, "S1"), Turn(2, 2, "S2")), "b": (Turn(0, 1, "S1"),), "c": ()}
    source = tmp_path / "x.wav"
    Archive({n: Diarization(n, t, 3, source) for n, t in spoken.items()}).write(tmp_path, "kaldi")

    def keys(name):
        return [line.split()[0] for line in (tmp_path / name).read_text().splitlines()]

    assert keys("spk2utt") == ["a_S1", "b_S1"]
    assert keys("wav.scp") == keys("reco2dur") == ["a", "b"]
    with pytest.raises(InputError, match="nobody speaks"):
        Diarization("c", (), 3, source).write(tmp_path / "none", "kaldi")


@pytest.mark.parametrize(
    ("source", "track", "loud"),
    [("two.mkv", None, [2, 4]), ("two.mkv", 2, [4]), ("tracks", None, [0, 1])],
)
def test_kaldis_audio_has_the_tracks_and_the_clock_of_the_turns(tmp_path, source, track, loud):
    (tmp_path / "tracks").mkdir()
    first, second = (tmp_path / "tracks" / f"{n}.wav" for n in (1, 2))
    soundfile.write(first, np.repeat([0.5, 0], 16000), 16000)
    soundfile.write(second, np.repeat([0, 0.5], 16000), 16000)
    late = "-itsoffset", 2, "-i", first, "-itsoffset", 3, "-i", second
    maps = "-map", 0, "-map", 1, "-map", 2, "-c:v", "mpeg4", "-c:a", "flac"
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:r=2:d=5", *late, *maps, tmp_path / "two.mkv")
    one = replace(ONE, source=tmp_path / source, sound=Sound("", 0, track=track))
    one.write(tmp_path / "data", "kaldi")
    command = (tmp_path / "data" / "wav.scp").read_text().removeprefix("one ").removesuffix("|\n")
    wav = subprocess.run(command, shell=True, check=True, capture_output=True).stdout
    assert np.flatnonzero(soundfile.read(io.BytesIO(wav))[0][8000::16000] > 0.1).tolist() == loud
