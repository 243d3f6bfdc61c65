"""Beamforming beside SciPy, and the long-term streams in yardsticks."""

import json

import numpy as np
import pytest
import soundfile
import spatial_oracle
from process import timed
from yardstick import kaldi_mfcc_seconds

from pydiar import _core
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.multichannel.beamform import PAPER
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.pipelines.streams import StreamMixer


@pytest.fixture(scope="module")
def array(corpora):
    """Ten minutes of eight channels."""
    path = corpora / "array" / "audio" / "array_000.flac"
    return soundfile.read(path, dtype="float32")[0]


def test_beamforming(benchmark, array, monkeypatch):
    """The peer is batched float32 SciPy, and gets our peak tracking for nothing."""

    def run():
        return np.concatenate([*ChannelMixer.of().mono_blocks(open_audio(array, SAMPLE_RATE))])

    ours = benchmark.pedantic(run, rounds=3)
    monkeypatch.setattr(_core, "gcc_phat", spatial_oracle.gcc_phat)
    monkeypatch.setattr(_core, "delay_and_sum", spatial_oracle.delay_and_sum)
    (theirs, first), (_, second) = timed(run), timed(run)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.999
    seconds, hours = benchmark.stats["min"], len(array) / SAMPLE_RATE / 3600
    print(f"{seconds / hours:.1f} s per hour, {min(first, second) / seconds:.1f}x SciPy")


@pytest.mark.parametrize("stream", ["fdlp", "modulation"])
def test_long_term_stream(benchmark, array, stream):
    audio = open_audio(array[:, 0].copy(), SAMPLE_RATE)
    benchmark.pedantic(
        lambda: list(StreamMixer(ChannelMixer.of(), audio, [stream]).mono_blocks()), rounds=3
    )
    yardsticks = benchmark.stats["min"] / kaldi_mfcc_seconds(array[:, 0].tolist())
    benchmark.extra_info["yardsticks"] = yardsticks
    print(f"{stream}: {yardsticks:.2f} yardsticks")


def test_delays_follow_the_geometry(corpora):
    """Over the windows that one speaker, and no other, fills."""
    folder = corpora / "ring"
    if not folder.is_dir():
        pytest.skip("run bench/scenes.py $PYDIAR_CORPORA")
    arrivals, errors = json.loads((folder / "delays.json").read_text()), []
    for name, turns in read_rttm(folder / "ref.rttm").items():
        mixes = ChannelMixer.of().mixes(open_audio(folder / "audio" / f"{name}.flac"))
        beams = (mix.beam for mix in mixes)
        delays = np.hstack([beam.delays for beam in beams]).T
        reference = np.abs(delays).sum(axis=0).argmin()
        for index, found in enumerate(delays):
            start, end = (
                (index + 0.5) * PAPER.hop + np.array([-0.5, 0.5]) * PAPER.window
            ) / SAMPLE_RATE
            active = [turn for turn in turns if turn.start < end and turn.end > start]
            if len(active) == 1 and active[0].start <= start and active[0].end >= end:
                true = np.array(arrivals[name][active[0].speaker])
                errors.append(np.delete(np.abs(found - (true - true[reference])), reference))
    right = np.array(errors) <= 1
    print(f"within a sample: {right.mean():.1%}, all seven: {right.all(axis=1).mean():.1%}")
