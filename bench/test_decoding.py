"""Reading a five-minute recording to mono at 16 kHz, beside the ffmpeg command."""

import subprocess

import pytest
import soundfile
from yardstick import yardstick

from pydiar.io.audio import open_audio

FFMPEG = "ffmpeg", "-nostdin", "-v", "error", "-threads", "1"
VIDEO = "-f", "lavfi", "-i", "color=s=64x64:r=25", "-shortest", "-c:v", "mpeg4"
ENCODINGS = {
    "wav": (),
    "flac": (),
    "mp3": ("-ar", "44100", "-ac", "2", "-b:a", "128k", "-compression_level", "9"),
    "mp4": (*VIDEO, "-ar", "48000", "-ac", "2", "-aac_coder", "fast"),
}


@pytest.fixture(scope="module")
def original(corpora):
    return min((corpora / "meet56ch/audio").iterdir())


@pytest.fixture(scope="module", params=ENCODINGS)
def path(request, original, tmp_path_factory):
    if original.suffix == f".{request.param}":
        return original
    path = tmp_path_factory.mktemp("decoding") / f"meeting.{request.param}"
    subprocess.run([*FFMPEG, "-i", original, *ENCODINGS[request.param], path], check=True)
    return path


def with_pydiar(path):
    return sum(map(len, open_audio(path).mono_blocks()))


def with_pydiar_by_channel(path):
    return sum(map(len, open_audio(path).blocks()))


def with_ffmpeg(path):
    to_nowhere = "-vn", "-ac", "1", "-ar", "16000", "-f", "null", "-"
    subprocess.run([*FFMPEG, "-i", path, *to_nowhere], check=True)


@pytest.mark.parametrize("decode", [with_pydiar, with_pydiar_by_channel, with_ffmpeg])
def test_decoding(benchmark, path, decode):
    benchmark.group = f"decoding {path.suffix}"
    benchmark.pedantic(decode, (path,), rounds=3)


def test_libsndfile(benchmark, original):
    benchmark.group = f"decoding {original.suffix}"
    benchmark.pedantic(soundfile.read, (original,), {"dtype": "float32"}, rounds=3)


def test_the_yardstick(benchmark, original):
    benchmark.group = "yardstick of that recording"
    benchmark.extra_info["seconds"] = benchmark.pedantic(yardstick, ([original],))
