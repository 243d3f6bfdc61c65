import numpy as np
import pytest
import soundfile
from programs import ffmpeg

from pydiar.io.audio import open_audio
from pydiar.io.tracks import sound_of

PICTURE = "-f", "lavfi", "-i", "color=s=32x32:r=2:d=5"


@pytest.fixture
def wav(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.1, (96_000, 2)), 48_000)
    return tmp_path / "a.wav"


def digest(name):
    """Which must be the same whether or not the audio was decoded first."""
    audio = open_audio(name)
    unread = audio.sound()
    audio.mono()
    assert audio.sound() == unread
    return unread.digest


@pytest.mark.parametrize(
    ("codec", "containers"), [("mp3", "mka mp4 wav"), ("m4a", "aac ts mkv"), ("opus", "webm")]
)
def test_lossy_sound_in_any_container(wav, codec, containers):
    ffmpeg("-i", wav, f"a.{codec}")
    for suffix in containers.split():
        ffmpeg("-i", f"a.{codec}", "-c", "copy", "-metadata", "title=x", f"b.{suffix}")
        assert digest(f"b.{suffix}") == digest(f"a.{codec}")
    ffmpeg("-i", f"a.{codec}", "-c", "copy", "-t", 1.9, f"cut.{codec}")
    assert len({digest(f"cut.{codec}"), digest(f"a.{codec}"), digest(wav)}) == 3


def test_cover_art_and_a_picture_do_not_count(wav):
    ffmpeg("-i", wav, "a.mp3")
    ffmpeg(*PICTURE, "-frames:v", 1, "cover.png")
    ffmpeg("-i", "a.mp3", "-i", "cover.png", "-map", 0, "-map", 1, "-c", "copy", "b.mp3")
    ffmpeg("-i", "a.mp3", *PICTURE, "-c:a", "copy", "-c:v", "mpeg4", "b.mkv")
    assert digest("a.mp3") == digest("b.mp3") == digest("b.mkv")


@pytest.mark.parametrize(
    "made", ["b.flac", "b.aiff", "-c:a alac b.m4a", "-c:a pcm_s24le b.wav", "b.wv"]
)
def test_lossless_sound_in_any_codec(wav, made):
    ffmpeg("-i", wav, *made.split())
    assert digest(made.split()[-1]) == digest(wav)


def test_one_sample_the_rate_and_a_late_start_all_count(wav):
    samples, rate = soundfile.read(wav, dtype="int16")
    soundfile.write("slow.wav", samples, 44_100)
    samples[50_000, 1] += 1
    soundfile.write("edited.wav", samples, rate)
    ffmpeg("-i", wav, "a.mp3")
    ffmpeg(*PICTURE, "-itsoffset", 3, "-i", "a.mp3", "-c:a", "copy", "-c:v", "mpeg4", "late.mkv")
    assert len({*map(digest, [wav, "slow.wav", "edited.wav", "a.mp3", "late.mkv"])}) == 5
    assert open_audio("late.mkv").sound().start == pytest.approx(3, abs=0.1)


def test_every_track_counts_whichever_are_read(wav, tmp_path):
    ffmpeg("-i", wav, "-i", wav, "-map", 0, "-map", 1, "-filter:a:1", "areverse", "a.mka")
    ffmpeg("-i", "a.mka", "-map", 0, "-c", "copy", "-disposition:a:1", "comment", "b.mka")
    ffmpeg("-i", "a.mka", "-map", "0:0", "-c", "copy", "c.mka")
    assert digest("a.mka") == digest("b.mka") != digest("c.mka")
    assert open_audio("a.mka", audio_track=2).sound().digest == digest("a.mka")


def test_a_folder_of_tracks_is_its_sounds_under_any_names(wav, tmp_path):
    for folder, same, other in ("x", "1.wav", "2.flac"), ("y", "b.flac", "a.wav"):
        (tmp_path / folder).mkdir()
        ffmpeg("-i", wav, f"{folder}/{same}", "-af", "areverse", f"{folder}/{other}")
    assert sound_of(tmp_path / "x") == sound_of(tmp_path / "y") != sound_of(wav)


@pytest.mark.parametrize("name", ["b.mp3", "b.flac"])
def test_audio_that_was_read_is_not_read_again(wav, tmp_path, name):
    ffmpeg("-i", wav, name)
    expected, audio = digest(name), open_audio(name)
    audio.mono()
    (tmp_path / name).unlink()
    assert audio.sound().digest == expected
