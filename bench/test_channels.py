"""The default preset on several channels, beside itself on one. Needs bench/scenes.py."""

import numpy as np
import pytest
import soundfile
from process import pydiar_cost
from yardstick import yardstick

import pydiar
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.io.folders import find_recordings
from pydiar.io.tracks import open_recording

ROOMS = "array", "ring", "swap", "walk", "behind", "spaced"
MIXED = "tracks", "call", "conference", "loudspeaker", "panned", "effects", "film"


def describe(score):
    parts = score.miss, score.false_alarm, score.confusion, score.wr_der
    return " | ".join(f"{100 * part:.1f}" for part in parts)


@pytest.mark.parametrize("scene", [*ROOMS, *MIXED])
def test_error(corpora, scene):
    """In a room the other side is the first microphone; elsewhere it is the mix."""
    folder = corpora / scene
    if not folder.is_dir():
        pytest.skip("run bench/scenes.py $PYDIAR_CORPORA")
    every, one = {}, {}
    for name, path in find_recordings(folder / "audio", scene == "tracks").items():
        audio = np.vstack(list(open_recording(path).blocks()))
        mono = audio[:, 0] if scene in ROOMS else audio.mean(axis=1)
        for found, samples in (every, audio), (one, mono):
            found[name] = pydiar.diarize(samples, rate=SAMPLE_RATE, jobs=1).turns
    every, one = (pydiar.score(folder / "ref.rttm", found) for found in (every, one))
    print(f"| `{scene}` | {describe(one)} | {describe(every)} |")


def linked(audio, output):
    """CPU seconds and peak megabytes."""
    seconds, _, megabytes = pydiar_cost("link", audio, "-o", output, "--jobs", "1")
    return seconds, megabytes


def test_speed_on_array(benchmark, corpora, tmp_path):
    folder, output = corpora / "array", tmp_path / "all.rttm"
    seconds, megabytes = benchmark.pedantic(linked, (folder / "audio", output))
    yardsticks = seconds / yardstick((folder / "audio").iterdir(), 1)
    benchmark.extra_info.update(yardsticks=yardsticks, megabytes=megabytes)
    ar_der = pydiar.score(folder / "ref.rttm", output).ar_der
    print(f"{yardsticks:.1f} yardsticks, {megabytes:.0f} MB, arDER {ar_der:.1%}")


def test_memory(corpora, tmp_path):
    """An hour of eight channels is 1,840 MB of samples."""
    short = corpora / "array" / "audio" / "array_000.flac"
    with soundfile.SoundFile(long := tmp_path / "hour.wav", "w", SAMPLE_RATE, 8) as file:
        for _ in range(6):
            for block in soundfile.blocks(short, 2**18, dtype="int16"):
                file.write(block)
    peaks = [linked(path, tmp_path / "out.rttm")[1] for path in (short, long)]
    print(f"10 minutes: {peaks[0]:.0f} MB; an hour: {peaks[1]:.0f} MB")
