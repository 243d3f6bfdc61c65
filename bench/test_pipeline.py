"""The default preset's command, start-up included. Run with -s to see the figures."""

import shutil
from itertools import cycle, islice

import numpy as np
import pytest
import soundfile
from process import command_cost, pydiar_cost, python_cost
from sizes import joined, scaled
from test_decoding import ENCODINGS, FFMPEG
from yardstick import kaldi_mfcc_seconds, yardstick

from pydiar.core.timeline import SAMPLE_RATE
from pydiar.features.mfcc import mfcc


@pytest.fixture(scope="module")
def meetings(corpora):
    return corpora / "meet56ch/audio"


@pytest.fixture
def cost(benchmark):
    return lambda *arguments: benchmark.pedantic(pydiar_cost, arguments, rounds=1)


def test_mfcc(benchmark, meetings):
    samples = soundfile.read(min(meetings.iterdir()), dtype="float32")[0]
    peer = min(kaldi_mfcc_seconds(samples.tolist()) for _ in range(3))
    benchmark(mfcc, samples)
    ours = benchmark.stats["min"]
    print(f"\nMFCC of 5 min: {ours:.4f} s against kaldi-native-fbank's {peer:.3f} s")


def test_link(cost, meetings):
    one, unit = cost("link", meetings, "--jobs", 1), yardstick(meetings.iterdir())
    two = pydiar_cost("link", meetings, "--jobs", 2)
    print(f"\n{one}, {one.cpu_s / unit:.2f} yardsticks of {unit:.1f} s; two cores: {two}")


@pytest.mark.parametrize("layout", ["meetings", "one file", "two microphones"])
@pytest.mark.parametrize("kind", ["mp3", "mp4"])
def test_compressed(cost, corpora, meetings, tmp_path, kind, layout):
    """ffmpeg always decodes the hour as one file, so that its start-up counts once."""
    source = corpora / "array/audio" if layout == "two microphones" else meetings
    opposite = slice(None, None, 4)  # Two microphones of the ring.
    original, path = joined(source, 1, tmp_path / "hour.flac", opposite), tmp_path / f"hour.{kind}"
    command_cost(*FFMPEG, "-i", original, *ENCODINGS[kind], path)
    to_nowhere = "-vn", "-ac", 1, "-ar", 16000, "-f", "null", "-"
    decoding = min(command_cost(*FFMPEG, "-i", path, *to_nowhere) for _ in range(3))
    if layout == "meetings":
        (path := tmp_path / "meetings").mkdir()
        for one in sorted(meetings.iterdir())[: scaled(12)]:
            command_cost(*FFMPEG, "-i", one, *ENCODINGS[kind], path / f"{one.stem}.{kind}")
    arguments = "diarize", path, "-j", 1
    ours = min(cost(*arguments), pydiar_cost(*arguments), pydiar_cost(*arguments))
    unit = yardstick(sorted(meetings.iterdir())[: scaled(12)])
    beyond = (ours.cpu_s - decoding.cpu_s) / unit
    print(f"\n1 h of {kind}, {layout}: {ours}; ffmpeg {decoding.cpu_s:.1f} s; {beyond:.2f} more")


def test_one_long_file(cost, meetings, tmp_path):
    hour, ten = (joined(meetings, hours, tmp_path / f"{hours}.flac") for hours in (1, 10))
    short, long = pydiar_cost("diarize", hour, "-j", 1), cost("diarize", ten, "-j", 1)
    short_two, long_two = (pydiar_cost("diarize", path, "-j", 2) for path in (hour, ten))
    print(f"\n1 h: {short}\non two cores: {short_two}\n10 h: {long}\non two cores: {long_two}")


def test_many_short_clips(cost, meetings, tmp_path):
    for name in "clips", "whole":
        (tmp_path / name).mkdir()
    for number, path in enumerate(islice(cycle(sorted(meetings.iterdir())), scaled(67))):
        shutil.copy(path, tmp_path / f"whole/{number}.flac")
        for index, clip in enumerate(np.split(soundfile.read(path, dtype="int16")[0], 30)):
            soundfile.write(tmp_path / f"clips/{number}_{index}.flac", clip, SAMPLE_RATE)
    clips = cost("link", tmp_path / "clips", "-j", 1)
    whole = pydiar_cost("link", tmp_path / "whole", "-j", 1)
    print(f"\n{30 * scaled(67):,} clips of 10 s: {clips}\nthe same audio in whole files: {whole}")


def test_start_up(cost, meetings, tmp_path):
    def best(*arguments):
        return min(python_cost(*arguments).wall_s for _ in range(5))

    clip, samples = tmp_path / "clip.flac", soundfile.read(min(meetings.iterdir()))[0]
    soundfile.write(clip, samples[: 30 * SAMPLE_RATE], SAMPLE_RATE)
    cost("diarize", clip)
    ours, floor = best("-m", "pydiar", "diarize", clip), best("-c", "import numpy, soundfile")
    helping = best("-m", "pydiar", "--help")
    print(f"\n30 s clip {ours:.3f} s, importing {floor:.3f} s, --help {helping:.3f} s")
