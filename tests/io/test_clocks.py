"""Joined, paused and drifting files, which are whole although their timestamps jump."""

import numpy as np
import pytest
import soundfile
from programs import ffmpeg
from signals import RATE, lag, sweep

from pydiar.errors import PydiarWarning
from pydiar.io.audio import open_audio

VIDEO = "-f lavfi -i testsrc=s=64x48:r=25:d={} -c:v mpeg4"
PAUSE = "-af asetpts='PTS+gte(T,3)*{}/TB'"


@pytest.fixture
def coded(tmp_path):
    soundfile.write(tmp_path / "original.wav", sweep(6), RATE)

    def code(suffix, *parts):
        """A file of the sweep for each part's options, joined as `cat` does."""
        path, data = tmp_path / f"a.{suffix}", b""
        for options in parts:
            ffmpeg("-i", tmp_path / "original.wav", *options.split(), path)
            data += path.read_bytes()
        path.write_bytes(data)
        return path

    return code


@pytest.mark.parametrize(
    ("suffix", "first", "second"),
    [
        ("ogg", "", "-ac 2 -ar 44100"),
        ("ogg", "-c:a libopus", "-c:a flac"),
        ("ogg", "-fflags bitexact", "-fflags bitexact"),  # one serial number for both
        ("opus", "-output_ts_offset 500", ""),  # a radio stream that was joined late
        ("ts", "-c:a aac -output_ts_offset 90000", "-c:a aac"),
        ("ts", "-c:a aac -output_ts_offset 20", "-c:a aac"),
        ("ts", "-c:a aac", "-c:a aac -output_ts_offset 500"),
        ("ts", f"{VIDEO.format(3)} -c:a aac", f"{VIDEO.format(3)} -c:a aac -output_ts_offset 99"),
        ("flac", "", ""),
        ("webm", "", ""),
    ],
)
def test_joined_files_follow_each_other(coded, suffix, first, second):
    samples = open_audio(
        coded(suffix, f"{first} -t 3", f"{second} -af atrim=3,asetpts=N/SR/TB")
    ).mono()
    assert len(samples) / RATE == pytest.approx(6, abs=0.3)
    assert lag(samples, sweep(6), 5) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize(
    ("suffix", "options", "late"),
    [
        ("webm", f"{PAUSE.format(20)} -live 1", 20),
        ("m4a", PAUSE.format(20), 20),
        ("ts", f"{PAUSE.format(5)} -c:a aac", 5),
        ("ts", f"{VIDEO.format(26)} {PAUSE.format(20)} -c:a aac", 20),
        ("mkv", f"{VIDEO.format(26)} {PAUSE.format(20)} -c:a aac", 20),
        ("mkv", "-af asetpts=PTS*1.02 -c:a aac", 0.1),
        ("wmv", f"{VIDEO.format(9)} -c:v wmv2 -ar 44100", 0),
    ],
)
def test_pauses_and_drift_keep_their_times_and_are_no_damage(coded, suffix, options, late):
    samples = open_audio(coded(suffix, options)).mono()
    assert lag(samples, sweep(6), 5) == pytest.approx(late, abs=0.1)


def test_a_length_that_was_guessed_from_the_bit_rate_is_no_promise():
    amr = b"#!AMR\n" + (b"\x04" + bytes(12)) * 100 + (b"\x3c" + bytes(31)) * 100
    assert len(open_audio(amr).mono()) == 4 * RATE


def test_ogg_without_a_closing_page_is_whole(coded):
    data = coded("opus", "").read_bytes()
    assert len(open_audio(data[: data.rindex(b"OggS")]).mono()) >= 5 * RATE


@pytest.mark.parametrize(
    ("suffix", "options"),
    [("mka", "-cluster_time_limit 500"), ("ts", "-c:a aac"), ("ac3", "-ar 48000"), ("ogg", "")],
)
def test_bytes_that_the_demuxer_skips_are_damage(coded, suffix, options):
    path = coded(suffix, f"-af aeval=val(0)+random(0)/9 -ac 1 {options}")
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) * 3 // 5] = bytes(len(data) * 3 // 5 - len(data) // 2)
    with pytest.warns(PydiarWarning, match=r"lost from [1-3]\.\d\d to [3-5]"):
        assert lag(open_audio(data).mono(), sweep(6), 5.3) == pytest.approx(0, abs=0.1)


def test_a_link_whose_headers_are_gone_is_reported(coded, tmp_path):
    first = coded("ogg", "").read_bytes()
    noise = np.random.default_rng(0).normal(0, 0.1, 30 * RATE)
    soundfile.write(tmp_path / "b.ogg", noise, RATE)
    with pytest.warns(PydiarWarning, match=r"lost from 6\.\d\d s on"):
        open_audio(first + (tmp_path / "b.ogg").read_bytes()[100:]).mono()
