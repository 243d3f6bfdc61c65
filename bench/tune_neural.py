"""Fits the neural preset's MERGE_WEIGHTS on labelled sets, whole and as half-minute clips.

python bench/tune_neural.py EMBEDDER SET_FOLDER...
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tune_fast import logistic_regression, talking

from pydiar.core.timeline import SAMPLE_RATE
from pydiar.diarization.initial import draft
from pydiar.diarization.neural_merging import merges
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.models.model import load_model
from pydiar.pipelines.neural import choose, load_networks
from pydiar.pipelines.neural_listener import NeuralListener
from pydiar.vad.binarize import speech_frames

CLIP_S = 30


def examples(networks, samples, turns) -> Iterator[tuple]:
    model, listener = load_model(), NeuralListener(networks)
    heard = listener.hear([samples], model.activity)
    speech = speech_frames(heard.odds, len(heard.cepstra))
    if not speech.any():
        return
    drafted = draft(model, heard, speech, 1)
    truth = talking(turns, len(speech))[drafted.rows]
    alone = truth & (truth.sum(axis=1, keepdims=True) == 1)
    for groups, pair, cues, _ in merges(drafted, listener.local, listener.sample):
        small, large = sorted((groups[drafted.labels] == side for side in pair), key=np.sum)
        talk = alone[small].sum(axis=0)
        right = talk.argmax() == alone[large].sum(axis=0).argmax() or talk.max() < 0.3 * small.sum()
        yield cues[None], np.array([right]), np.sqrt([np.clip(small.sum(), 10, 200) / 40])


if __name__ == "__main__":
    networks, found = load_networks(choose(sys.argv[1], None)), []
    for folder in map(Path, sys.argv[2:]):
        reference = read_rttm(folder / "ref.rttm")
        for path in sorted((folder / "audio").iterdir()):
            samples = open_audio(path).mono()
            for length in None, CLIP_S * SAMPLE_RATE:
                found += examples(networks, samples[:length], reference[path.stem])
    print("MERGE_WEIGHTS", logistic_regression(found).tolist())
