"""Moving the boundaries between speakers, by Viterbi with a minimum duration."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log
from typing import TypeAlias

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, without_gaps
from pydiar.diarization.ib.relevance import Posteriors, distributions
from pydiar.models.gmm import train_gmm

SELF_LOOP = 0.9
PASSES = 4
_UNSEEN = 1e-5  # the probability, in all, of the variables that a speaker has not met
_MOST_COMPONENTS, _FRAMES_PER_COMPONENT = 16, 500
_LEAST_VARIANCE = 0.01  # of the stream's own

Costs: TypeAlias = list[tuple[Ints, Floats]]
"""Frame t costs speaker k the sum of `table[rows[t], k]` over these (rows, table) pairs."""


def kl_costs(streams: Sequence[Posteriors], weights: Floats, labels: Ints) -> Costs:
    """KL(frame || speaker) between combined posteriors, less what all speakers share."""
    speakers = np.tensordot(weights, distributions(streams, labels), 1)
    surprise = -np.log(speakers.T + _UNSEEN / speakers.shape[1])
    return [
        (stream.rows, weight * stream.expected(surprise))
        for stream, weight in zip(streams, weights, strict=True)
    ]


def gmm_costs(streams: Sequence[Floats], weights: Floats, labels: Ints) -> Costs:
    """Weighted negative log-likelihoods, under a mixture per speaker and standardised stream."""
    table = np.zeros((len(labels), labels.max() + 1), np.float32)
    for speaker, size in enumerate(np.bincount(labels).tolist()):
        components = min(1 + size // _FRAMES_PER_COMPONENT, _MOST_COMPONENTS)
        for points, weight in zip(streams, weights, strict=True):
            gmm = train_gmm(points[labels == speaker], components, iterations=3)
            gmm = replace(gmm, variances=np.maximum(gmm.variances, _LEAST_VARIANCE))
            table[:, speaker] -= weight * gmm.log_likelihoods(points)
    return [(np.arange(len(labels), dtype=np.int32), table)]


def realign(labels: Ints, costs: Callable[[Ints], Costs], shortest: int, least: int) -> Ints:
    """Alternates between modelling the speakers and decoding. At least `least` of them remain."""
    for _ in range(PASSES):
        count = int(labels.max()) + 1
        if count == 1:
            break
        change = log(SELF_LOOP * (count - 1) / (1 - SELF_LOOP))
        path = _core.cheapest_path(costs(labels), min(shortest, len(labels)), change)
        path = _with_enough_speakers(path, labels, min(least, count))
        if np.array_equal(path, labels):
            break
        labels = without_gaps(path)
    return labels


def _with_enough_speakers(path: Ints, before: Ints, least: int) -> Ints:
    """Gives the largest of the speakers that decoding lost their frames back."""
    sizes = np.bincount(before)
    while np.count_nonzero(present := np.bincount(path, minlength=len(sizes))) < least:
        lost = np.argmax(sizes * (present == 0))
        path[before == lost] = lost
    return path
