"""Fits the default diarizer's MERGE_WEIGHTS and OVERLAP_WEIGHTS on labelled sets.

python bench/tune_fast.py SET_FOLDER...
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pydiar._utils.arrays import Floats, Mask
from pydiar.core.timeline import SAMPLE_RATE, Turn, to_mask
from pydiar.diarization import counting, merging, overlap
from pydiar.diarization.initial import MOST_CLUSTERS, draft
from pydiar.diarization.resegmentation import clusters_of, refine
from pydiar.embedding.windows import ROW
from pydiar.features.frontend import Heard, hear
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.models.model import load_model
from pydiar.vad.binarize import speech_frames

CLIP_S = 20, 45

Examples = list[tuple[Floats, Mask, Floats]]
"""Cues, the right answers and their weights."""


def logistic_regression(examples: Examples) -> Floats:
    cues, answers, weights = map(np.concatenate, zip(*examples, strict=True))
    fitted, ridge = np.zeros(cues.shape[1]), 0.05 * np.eye(cues.shape[1])
    for _ in range(25):
        p = 0.5 + 0.5 * np.tanh(cues @ fitted / 2)
        curvature = (cues.T * (weights * p * (1 - p))) @ cues + ridge
        fitted -= np.linalg.solve(curvature, cues.T @ (weights * (p - answers)) + ridge @ fitted)
    return fitted.round(2)


def talking(turns: list[Turn], frames: int) -> Mask:
    """Rows x speakers."""
    names = sorted({turn.speaker for turn in turns})
    masks = [to_mask([t for t in turns if t.speaker == name], frames + ROW) for name in names]
    return np.transpose(masks)[ROW // 2 :: ROW]


def fit(recordings: Iterable[tuple[Heard, list[Turn]]]) -> tuple[Floats, Floats]:
    model, merges, overlaps = load_model(), [], []
    for heard, turns in recordings:
        speech = speech_frames(heard.odds, len(heard.cepstra))
        if counting.countable((1, 2), speech) == (1, 1):
            continue
        drafted = draft(model, heard, speech, 1)
        rows, rows_of_speech, odds, labels, *_ = drafted
        truth = talking(turns, len(speech))[rows]
        alone = truth & (truth.sum(axis=1, keepdims=True) == 1)
        offered = list(merging.merges(drafted))
        for groups, pair, cues, _ in offered:
            small, large = sorted((groups[labels] == side for side in pair), key=np.sum)
            talk = alone[small].sum(axis=0)
            same = talk.argmax() == alone[large].sum(axis=0).argmax()
            nobodys = talk.max() < 0.4 * small.sum()
            weight = np.sqrt(10 * small.mean())  # between counting speakers and counting seconds
            merges.append((cues[None], np.array([same or nobodys]), np.array([weight])))
        final = merging.merged(labels, offered, (1, MOST_CLUSTERS))
        if not final.any():
            continue
        final = refine(rows_of_speech, final, 1)
        clusters = clusters_of(rows_of_speech, final)
        speakers = np.arange(len(clusters.rows))
        who = [alone[final == speaker].sum(axis=0).argmax() for speaker in speakers]
        heard_two = np.flatnonzero(odds > overlap.LEAST_ODDS)
        cues = overlap.overlap_cues(rows_of_speech, clusters, final, odds, heard_two)
        right = truth[heard_two][:, who] & (truth[heard_two].sum(axis=1, keepdims=True) > 1)
        others = speakers != final[heard_two, None]
        overlaps.append((cues[others], right[others], np.ones(others.sum())))
    return logistic_regression(merges), logistic_regression(overlaps)


def heard_in(folder: Path) -> Iterator[tuple[Heard, list[Turn]]]:
    """Each recording, and clips of its opening, since one setting must serve any length."""
    reference = read_rttm(folder / "ref.rttm")
    for index, path in enumerate(sorted((folder / "audio").iterdir())):
        samples, clip_s = open_audio(path).mono(), CLIP_S[index % len(CLIP_S)]
        yield hear([samples], load_model().activity), reference[path.stem]
        if len(samples) > 3 * clip_s * SAMPLE_RATE:
            clip = hear([samples[: clip_s * SAMPLE_RATE]], load_model().activity)
            yield clip, reference[path.stem]


if __name__ == "__main__":
    weights = fit(heard for folder in sys.argv[1:] for heard in heard_in(Path(folder)))
    print("MERGE_WEIGHTS", weights[0].tolist(), "\nOVERLAP_WEIGHTS", weights[1].tolist())
