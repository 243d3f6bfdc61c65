"""Reassigns every row of speech with an HMM whose states are the speakers."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, without_gaps
from pydiar._utils.threads import map_slices
from pydiar.diarization.whitening import POWER

_SCALE = 0.22
"""Neighbouring rows are far from independent, so each counts for this much."""
_DOUBT = 0.7
"""A small cluster's mean is mostly its own rows' noise, which must not count as a good fit."""
_CHANGE, _CHANGE_AFTER_PAUSE = 0.02, 0.5
_FEWEST_ROWS = 2
_ROUNDS = 2
_ROWS_AT_ONCE = 8192


class Speech(NamedTuple):
    """A recording's rows of speech, without the pauses."""

    points: Floats
    weights: Floats
    """1 where one person surely speaks, and little elsewhere."""
    after_pause: Mask


class Clusters(NamedTuple):
    sums: Floats
    rows: Floats

    @property
    def means(self) -> Floats:
        return self.sums / self.rows[:, None]


def clusters_of(speech: Speech, labels: Ints, threads: int = 1) -> Clusters:
    """The labels run from 0 without gaps."""
    every = np.arange(labels.max() + 1)[:, None]

    def sums_in(part: slice) -> Floats:
        sums: Floats = ((labels[part] == every) * speech.weights[part]) @ speech.points[part]
        return sums

    sums = reduce(np.add, map_slices(sums_in, len(labels), _ROWS_AT_ONCE, threads))
    return Clusters(sums, np.bincount(labels, speech.weights).astype(np.float32))


def refine(speech: Speech, labels: Ints, least: int, threads: int = 1) -> Ints:
    """Clusters that explain little die out, for as long as `least` remain."""
    if not labels.any():
        return labels
    for _ in range(_ROUNDS):
        clusters = clusters_of(speech, labels, threads)
        alive = clusters.rows >= min(_FEWEST_ROWS, clusters.rows.max())
        chosen = _decode(speech, Clusters(clusters.sums[alive], clusters.rows[alive]), threads)
        if np.count_nonzero(np.bincount(chosen)) < least:
            break
        labels = without_gaps(chosen)
    return labels


def _decode(speech: Speech, clusters: Clusters, threads: int) -> Ints:
    means, prior = clusters.means, np.sqrt(clusters.rows)
    bias = -np.square(means).sum(axis=1) / 2 - _DOUBT * POWER / clusters.rows

    def decoded(part: slice) -> Ints:
        scale = _SCALE * (1 + speech.weights[part]) / 2
        scores = (speech.points[part] @ means.T + bias) * scale[:, None]
        change = np.where(speech.after_pause[part], _CHANGE_AFTER_PAUSE, _CHANGE)
        labels: Ints = _core.state_posteriors(scores, change, prior / prior.sum()).argmax(axis=1)
        return labels

    return np.concatenate(list(map_slices(decoded, len(speech.points), _ROWS_AT_ONCE, threads)))
