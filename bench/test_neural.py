"""The neural preset's command beside senko's figures, which version 0.2.2 gave on seed 0.

PYDIAR_CORPORA=... PYDIAR_EMBEDDER=campplus.onnx pytest bench/test_neural.py -s
"""

import os
from itertools import cycle

import pytest
import soundfile
from process import pydiar_cost
from sizes import joined
from yardstick import yardstick

import pydiar
from pydiar.io.rttm import read_rttm

SENKO_YARDSTICKS = 55
SENKO_WR_DER = {"meet8": 0.164, "meet56ch": 0.157, "long": 0.172, "shows": 0.040}


@pytest.fixture
def link(benchmark, tmp_path):
    """Runs the command on one core, and returns its RTTM, CPU seconds and peak megabytes."""
    if "PYDIAR_EMBEDDER" not in os.environ:
        pytest.skip("set PYDIAR_EMBEDDER to CAM++ in ONNX")

    def run(audio):
        output = tmp_path / "out.rttm"
        options = "-j1", "-o", output, "--embedder", os.environ["PYDIAR_EMBEDDER"]
        cost = pydiar_cost("link", audio, *options)
        return output, cost.cpu_s, cost.peak_mb

    return lambda audio: benchmark.pedantic(run, (audio,))


@pytest.mark.parametrize("name", SENKO_WR_DER)
def test_a_set(link, corpora, name):
    folder = corpora / name
    output, seconds, _ = link(folder / "audio")
    score = pydiar.score(folder / "ref.rttm", output, uem=folder / "all.uem")
    truth, found = (
        {recording: len({turn.speaker for turn in turns}) for recording, turns in rttm.items()}
        for rttm in (read_rttm(folder / "ref.rttm"), read_rttm(output))
    )
    right = len(truth.items() & found.items())
    cost = seconds / yardstick((folder / "audio").iterdir(), sample=2)
    print(
        f"\n{name}: miss {score.miss:.1%}, false alarm {score.false_alarm:.1%},"
        f" confusion {score.confusion:.1%}, wrDER {score.wr_der:.1%}, arDER {score.ar_der:.1%},"
        f" right count {right}/{len(truth)}, {seconds:.1f} s, {cost:.1f} yardsticks;"
        f" senko: wrDER {SENKO_WR_DER[name]:.1%}, about {SENKO_YARDSTICKS} yardsticks"
    )


def test_one_hour(link, corpora, tmp_path):
    folder = corpora / "long"
    output, seconds, peak = link(hour := joined(folder / "audio", 1, tmp_path / "hour.flac"))
    truth, at = [], 0
    for name, turns in cycle(sorted(read_rttm(folder / "ref.rttm").items())):
        truth += [(start + at, end + at, speaker) for start, end, speaker in turns]
        at += soundfile.info(folder / f"audio/{name}.flac").duration
        if at >= soundfile.info(hour).duration:
            break
    error = pydiar.score({"hour": truth}, output).wr_der
    cost = seconds / yardstick([hour])
    print(f"\none hour: {seconds:.1f} s, {cost:.1f} yardsticks, {peak:.0f} MB, {error:.1%}")


def test_ten_hours(link, corpora, tmp_path):
    _, seconds, peak = link(joined(corpora / "long/audio", 10, tmp_path / "day.wav"))
    print(f"\nten hours: {seconds:.1f} s, {peak:.0f} MB")
