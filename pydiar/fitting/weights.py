"""Fits the diarizer's two logistic models: which clusters to merge, and who else speaks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pydiar._utils.arrays import Ints, Mask, sums_by_label
from pydiar._utils.threads import map_ahead
from pydiar.clustering.greedy import Merge
from pydiar.core.config import Config
from pydiar.core.timeline import WINDOW
from pydiar.diarization.diarizer import ClusteringDiarizer
from pydiar.diarization.initial import InitialClusters
from pydiar.diarization.overlap import overlap_features
from pydiar.diarization.resegmentation import clusters_of
from pydiar.fitting.logistic import Examples, examples_of, joined, regression
from pydiar.fitting.sets import LabelledSet, Recording, opening
from pydiar.vad.base import Vad

_RIDGE = 0.1
_OPENING_SECONDS = 16, 32, 48
_NOBODYS = 0.4
"""A cluster with less than this share from any one speaker may as well be merged."""


def fit_weights(
    diarizer: ClusteringDiarizer, vad: Vad, sets: Sequence[LabelledSet], threads: int
) -> Config:
    """A small set counts for more than its size, so that a large one does not decide alone."""
    config, name = diarizer.config, diarizer.merger.weights_name
    merges: list[Examples] = []
    overlaps: list[Examples] = []
    usual = np.mean([len(one.recordings) for one in sets])
    for one in sets:
        weight = np.sqrt(usual / max(len(one.recordings), 1))
        for found in map_ahead(lambda r: _examples(diarizer, vad, r), _with_openings(one), threads):
            for kept, examples in zip((merges, overlaps), found, strict=False):
                kept.append(examples._replace(weights=weight * examples.weights))
    weights = regression(joined(merges), getattr(config.clustering, name), _RIDGE)
    overlap = regression(joined(overlaps), config.overlap.weights, _RIDGE)
    return replace(
        config,
        clustering=replace(config.clustering, **{name: weights}),  # type: ignore[arg-type]
        overlap=replace(config.overlap, weights=overlap),
    )


def _with_openings(labelled: LabelledSet) -> Iterator[Recording]:
    for number, whole in enumerate(labelled.recordings.values()):
        yield whole
        if part := opening(whole, _OPENING_SECONDS[number % len(_OPENING_SECONDS)]):
            yield part


def _examples(diarizer: ClusteringDiarizer, vad: Vad, one: Recording) -> list[Examples]:
    speech = diarizer.new_speech(one.features, vad(one.features))[0]
    if (initial := diarizer.initial(one.features, speech, one.job)) is None:
        return []
    talking = one.talking(sorted({turn.speaker for turn in one.turns}))
    truth = talking.take(initial.windows * WINDOW + WINDOW // 2, axis=0, mode="clip")
    merges = list(diarizer.merger(initial, one.features, one.job))
    if not merges:
        return []
    found = [_of_merges(initial.labels, merges, truth)]
    if (leading := diarizer.leading(initial, iter(merges), one.job)).any():
        found.append(_of_overlap(initial, leading, truth, diarizer.config.overlap.least_logit))
    return found


def _alone(labels: Ints, truth: Mask) -> Ints:
    """Labels x speakers: the windows in which that speaker talks alone."""
    alone = truth & (truth.sum(axis=1, keepdims=True) == 1)
    return sums_by_label(alone.astype(float), labels).astype(int)


def _of_merges(labels: Ints, merges: Sequence[Merge], truth: Mask) -> Examples:
    talk, sizes = _alone(labels, truth), np.bincount(labels)
    answers, weights = [], []
    for kept, absorbed, *_ in merges:
        small, large = sorted((kept, absorbed), key=sizes.__getitem__)
        same = talk[small].argmax() == talk[large].argmax()
        answers.append(same or talk[small].max() < _NOBODYS * sizes[small])
        # Between counting speakers and counting seconds.
        weights.append(np.sqrt(10 * sizes[small] / len(labels)))
        talk[kept] += talk[absorbed]
        sizes[kept] += sizes[absorbed]
    features = np.array([merge.features for merge in merges])
    return examples_of(features, np.array(answers, float), np.array(weights))


def _of_overlap(
    initial: InitialClusters, leading: Ints, truth: Mask, least_logit: float
) -> Examples:
    speech, logits = initial.speech, initial.overlap_logits
    windows, who = np.flatnonzero(logits > least_logit), _alone(leading, truth).argmax(axis=1)
    features = overlap_features(speech, clusters_of(speech, leading), leading, logits, windows)
    right = truth[windows][:, who] & (truth[windows].sum(axis=1, keepdims=True) > 1)
    others = np.arange(len(who)) != leading[windows, None]
    return examples_of(features[others], right[others] * 1.0, np.ones(others.sum()))
