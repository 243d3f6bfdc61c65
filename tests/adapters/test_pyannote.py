"""The interfaces are those of pyannote.audio 4.2, and of WhisperX 3.8."""

import io
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from programs import ffmpeg, require_package
from pyannote.core import Annotation

import pydiar
from pydiar import InputError
from pydiar.io.audio import open_audio

MONDAY = Path(__file__).parents[2] / "examples/monday.mp3"


@pytest.fixture(scope="module")
def pipeline():
    return pydiar.PyannotePipeline(jobs=1).to("cpu")


@pytest.fixture(scope="module")
def samples():
    return open_audio(MONDAY).mono()


def turns(annotation):
    return [(turn.start, turn.end, who) for turn, _, who in annotation.itertracks(yield_label=True)]


def test_every_kind_of_file_gives_the_turns_of_diarize(pipeline, samples):
    one = pydiar.diarize(samples, rate=16000)
    labels = {name: f"SPEAKER_{number:02}" for number, name in enumerate(one.speakers)}
    second = np.stack([np.zeros_like(samples), samples])
    files = {
        "monday": str(MONDAY),
        "stream": io.BytesIO(MONDAY.read_bytes()),
        "mine": {"audio": MONDAY.read_bytes(), "uri": "mine"},
        "waveform": {"waveform": samples[None], "sample_rate": 16000},
        "right": {"waveform": second, "sample_rate": 16000, "channel": 1, "uri": "right"},
    }
    for uri, (_, output) in zip(files, pipeline(list(files.values())), strict=True):
        assert isinstance(output, Annotation) and output.uri == uri
        assert turns(output.speaker_diarization) == [(a, b, labels[who]) for a, b, who in one]
    assert not output.exclusive_speaker_diarization.get_overlap()
    assert output.serialize()["diarization"][0]["speaker"] == "SPEAKER_00"
    assert output.to_rttm().startswith("SPEAKER right 1 ")
    np.testing.assert_array_equal(output.speaker_embeddings, one.speaker_table.embeddings)
    assert not pipeline(files["right"] | {"channel": 0})


def test_counts_of_speakers(pipeline):
    steps = []
    output, embeddings = pipeline(
        MONDAY, 3, max_speakers=1, return_embeddings=True, hook=lambda *_, **k: steps.append(k)
    )
    assert len(output.labels()) == len(embeddings) == 3
    assert steps[-1]["completed"] == steps[-1]["total"]
    assert len(pipeline(MONDAY, min_speakers=4).labels()) >= 4
    assert len(pipeline(MONDAY, max_speakers=1).labels()) == 1


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        (np.zeros(99), {}, "give a file"),
        ({"waveform": np.zeros((1, 99))}, {}, "rate"),
        ({"audio": MONDAY, "channel": 1}, {}, "no channel 1"),
        (MONDAY, {"min_speakers": 3, "max_speakers": 2}, "speakers must be"),
    ],
)
def test_bad_calls(pipeline, file, options, cause):
    with pytest.raises(InputError, match=cause):
        pipeline(file, **options)


def test_times_count_from_the_first_sample_of_a_video(pipeline, tmp_path):
    picture = "-f", "lavfi", "-i", "color=s=16x16:r=2:d=9"
    ffmpeg(*picture, "-itsoffset", 4, "-i", MONDAY, "-c:v", "mpeg4", film := tmp_path / "late.mp4")
    assert pydiar.diarize(film).turns[0].start > 4
    assert turns(pipeline(film))[0][0] < 1


def test_whisperx_assigns_words_from_it(pipeline, samples, monkeypatch):
    require_package("whisperx")
    # WhisperX imports pyannote.audio for a model that is never loaded here.
    monkeypatch.setitem(sys.modules, "pyannote.audio", SimpleNamespace(Pipeline=None))
    import whisperx
    from whisperx.diarize import DiarizationPipeline

    table, embeddings = pipeline.whisperx(samples, num_speakers=2, return_embeddings=True)
    theirs = DiarizationPipeline.__new__(DiarizationPipeline)
    theirs.model, progress = pipeline, []
    same = theirs(samples, 2, return_embeddings=True, progress_callback=progress.append)
    assert table.equals(same[0]) and embeddings == same[1] and progress[-1] == 100
    assert table.equals(pipeline.whisperx(MONDAY.read_bytes(), num_speakers=2))

    words = [{"word": "x", "start": at, "end": at + 0.5} for at in (4, 14, 24, 34)]
    result = {"segments": [{"start": 4, "end": 35, "text": "x x x x", "words": words}]}
    result = whisperx.assign_word_speakers(table, result, embeddings)
    assert [word["speaker"] for word in words] == ["SPEAKER_00", "SPEAKER_01"] * 2
    assert list(result["speaker_embeddings"]) == ["SPEAKER_00", "SPEAKER_01"]
    silence = pipeline.whisperx(np.zeros(16000, np.float32))
    assert silence.empty and whisperx.assign_word_speakers(silence, result) is result
