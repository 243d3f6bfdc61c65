"""Reassigns every window of speech with an HMM whose states are the speakers."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, squared_distances, without_gaps
from pydiar._utils.threads import map_slices
from pydiar.core.config import ResegmentationConfig
from pydiar.diarization.whitening import POWER

_FEWEST_WINDOWS = 2
_SMALLEST_WINDOWS = 3, 25
"""A second of odd sound may be a speaker in a short clip. In a long one it is a cough."""
_WINDOWS_AT_ONCE = 8192


class Speech(NamedTuple):
    """A recording's windows of speech, without the pauses."""

    vectors: Floats
    weights: Floats
    """1 where one person surely speaks, and little elsewhere."""
    after_pause: Mask


class Clusters(NamedTuple):
    sums: Floats
    sizes: Floats
    """The sum of their windows' weights."""

    @property
    def means(self) -> Floats:
        return self.sums / self.sizes[:, None]


def clusters_of(speech: Speech, labels: Ints, threads: int = 1) -> Clusters:
    """The labels run from 0 without gaps."""
    every = np.arange(labels.max() + 1)[:, None]

    def sums_in(part: slice) -> Floats:
        sums: Floats = ((labels[part] == every) * speech.weights[part]) @ speech.vectors[part]
        return sums

    sums = reduce(np.add, map_slices(sums_in, len(labels), _WINDOWS_AT_ONCE, threads))
    return Clusters(sums, np.bincount(labels, speech.weights).astype(np.float32))


def without_small(speech: Speech, labels: Ints, smallest_share: float, least: int) -> Ints:
    """A cluster too small to be a speaker joins the one that it sounds most like."""
    sizes = np.bincount(labels, speech.weights)
    enough = np.clip(smallest_share * sizes.sum(), *_SMALLEST_WINDOWS) if smallest_share else 0
    if (count := max(int((sizes >= enough).sum()), least)) >= len(sizes):
        return labels
    kept = np.argsort(-sizes, kind="stable")[:count]
    nearest: Ints = squared_distances(clusters_of(speech, labels).means)[:, kept].argmin(axis=1)
    return nearest[labels]


def resegment(
    speech: Speech, labels: Ints, config: ResegmentationConfig, least: int, threads: int = 1
) -> Ints:
    """Clusters that explain little die out, for as long as `least` remain."""
    if not labels.any():
        return labels
    for _ in range(config.rounds):
        sums, sizes = clusters_of(speech, labels, threads)
        alive = sizes >= min(_FEWEST_WINDOWS, sizes.max())
        chosen = decode(speech, Clusters(sums[alive], sizes[alive]), config, threads)
        if np.count_nonzero(np.bincount(chosen)) < least:
            break
        labels = without_gaps(chosen)
    return labels


def decode(speech: Speech, clusters: Clusters, config: ResegmentationConfig, threads: int) -> Ints:
    means, prior = clusters.means, np.sqrt(clusters.sizes)
    bias = -np.square(means).sum(axis=1) / 2 - config.small_cluster_penalty * POWER / clusters.sizes
    changes = config.change_probability_after_pause, config.change_probability

    def decoded(part: slice) -> Ints:
        scale = config.acoustic_scale * (1 + speech.weights[part]) / 2
        scores = (speech.vectors[part] @ means.T + bias) * scale[:, None]
        change = np.where(speech.after_pause[part], *changes)
        labels: Ints = _core.state_posteriors(scores, change, prior / prior.sum()).argmax(axis=1)
        return labels

    return np.concatenate(list(map_slices(decoded, len(speech.vectors), _WINDOWS_AT_ONCE, threads)))
