"""The multistream paper's tables: weights tuned on one corpus, speaker error on another.

python bench/multistream_tables.py TUNING/array TEST/array
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from markdown_tables import percent, print_table
from process import timed

from pydiar.core.timeline import to_mask, to_turns
from pydiar.diarization.ib.combination import FOUR_STREAMS, REALIGNERS, TWO_STREAMS, combine
from pydiar.diarization.ib.diarizer import diarize_streams
from pydiar.evaluation.metrics import score
from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.fitting.streams import STEPS, tune
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.models.model import load_model
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.pipelines.streams import StreamMixer

CONFIG = load_model().configs["paper"]


def streams_of(folder, name):
    audio = open_audio(folder / "audio" / f"{name}.flac")
    mixer = StreamMixer(ChannelMixer.of(), audio, FOUR_STREAMS)
    mfcc = mfcc_of_blocks(mixer.mono_blocks())
    return combine(FOUR_STREAMS).streams({"mfcc": mfcc, **mixer.extras(len(mfcc))}, name)


def speaker_error(truth, recordings, weights, realigner, told=False):
    found = {}
    for name, streams in recordings.items():
        chosen = [replace(streams[s], weight=weight) for s, weight in weights.items() if weight]
        speech = to_mask(truth[name], len(chosen[0].features))
        count = (len({turn.speaker for turn in truth[name]}),) * 2 if told else None
        labels = diarize_streams(chosen, speech, CONFIG, count, realigner)
        found[name] = to_turns(labels, "0123456789")
    return percent(score(truth, found).confusion)


def main(tuning, test):
    truth = read_rttm(test / "ref.rttm")
    recordings, features_s = timed(lambda: {name: streams_of(test, name) for name in truth})
    _, clustering_s = timed(lambda: speaker_error(truth, recordings, FOUR_STREAMS, "kl"))
    choices = [("MFCC alone", {"mfcc": 1})]
    for paper in TWO_STREAMS, FOUR_STREAMS:
        tune_on = partial(tune, streams=paper, jobs=1)
        tuned = tune_on(tuning / "audio", tuning / "ref.rttm")
        oracle, tuning_s = timed(partial(tune_on, test / "audio", test / "ref.rttm"))
        raw, best = (one.grid[one.errors.argmin()] / STEPS for one in (tuned, oracle))
        choices += [
            ("the paper's", paper),
            ("raw", dict(zip(paper, raw, strict=True))),
            ("smoothed", tuned.weights),
            ("oracle", dict(zip(paper, best, strict=True))),
        ]

    def line(choice, weights):
        errors = [speaker_error(truth, recordings, weights, r) for r in REALIGNERS]
        errors.append(speaker_error(truth, recordings, weights, "kl", told=True))
        return choice, ", ".join(f"{weight:.2f}" for weight in weights.values()), *errors

    columns = "choice", "weights", *REALIGNERS, "kl, told the count"
    print_table("Speaker error, %", columns, (line(*choice) for choice in choices))
    once = features_s + clustering_s
    print(f"\nTuning four streams: {tuning_s:.0f} CPU s, {tuning_s / once:.1f}x one diarization")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
