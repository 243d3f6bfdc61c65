"""The multistream paper's tables: weights tuned on one corpus, speaker error on another.

python bench/multistream_tables.py TUNING/array TEST/array
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

from pydiar.core.timeline import to_mask, to_turns
from pydiar.diarization.ib.combination import FOUR_STREAMS, REALIGNERS, TWO_STREAMS, combine
from pydiar.diarization.ib.diarizer import diarize_streams
from pydiar.evaluation.metrics import score
from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.fitting.streams import STEPS, tune
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.pipelines.streams import StreamMixer


def streams_of(folder, name):
    tap = StreamMixer(open_audio(folder / "audio" / f"{name}.flac"), FOUR_STREAMS)
    cepstra = mfcc_of_blocks(tap.mono_blocks())
    return combine(FOUR_STREAMS).streams({"mfcc": cepstra, **tap.features(len(cepstra))}, name)


def speaker_error(truth, recordings, weights, realigner, told=False):
    found = {}
    for name, streams in recordings.items():
        chosen = [replace(streams[s], weight=weight) for s, weight in weights.items() if weight]
        speech = to_mask(truth[name], len(chosen[0].features))
        count = (len({turn.speaker for turn in truth[name]}),) * 2 if told else None
        found[name] = to_turns(diarize_streams(chosen, speech, count, realigner), "0123456789")
    return 100 * score(truth, found).confusion


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def main(tuning, test):
    truth = read_rttm(test / "ref.rttm")
    recordings, features_s = timed(lambda: {name: streams_of(test, name) for name in truth})
    _, clustering_s = timed(speaker_error, truth, recordings, FOUR_STREAMS, "kl")
    rows = [("MFCC alone", {"mfcc": 1})]
    for paper in TWO_STREAMS, FOUR_STREAMS:
        tuned = tune(tuning / "audio", tuning / "ref.rttm", streams=paper, jobs=1)
        oracle, tuning_s = timed(tune, test / "audio", test / "ref.rttm", streams=paper, jobs=1)
        raw, best = (one.grid[one.errors.argmin()] / STEPS for one in (tuned, oracle))
        rows += [
            ("the paper's", paper),
            ("raw", dict(zip(paper, raw, strict=True))),
            ("smoothed", tuned.weights),
            ("oracle", dict(zip(paper, best, strict=True))),
        ]
    print("| choice | weights |", " | ".join(REALIGNERS), "| kl, told the count |")
    for choice, weights in rows:
        errors = [speaker_error(truth, recordings, weights, r) for r in REALIGNERS]
        errors.append(speaker_error(truth, recordings, weights, "kl", told=True))
        shares = ", ".join(f"{weight:.2f}" for weight in weights.values())
        print(f"| {choice} | {shares} |", *(f"{error:.1f} |" for error in errors))
    once = features_s + clustering_s
    print(f"Tuning four streams: {tuning_s:.0f} CPU s, {tuning_s / once:.1f}x one diarization")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
