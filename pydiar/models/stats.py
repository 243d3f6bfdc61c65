"""What a background mixture sees in each cluster's frames (Baum-Welch statistics)."""

from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.models.gmm import Gmm


class Statistics(NamedTuple):
    """One row per cluster. The rows of clusters add up to that of their union."""

    counts: Floats
    """Clusters x components: how many frames each component took."""
    deviations: Floats
    """Clusters x components x dimensions: the sum of (frame - mean) / sigma over those frames."""


def channel(frames: Floats) -> Floats:
    """What is taken off a cluster's cepstra: their mean, which holds the microphone's colour."""
    mean: Floats = np.einsum("ij->j", np.asarray(frames, np.float32)) / max(len(frames), 1)
    return mean


def accumulate(ubm: Gmm, frames: Floats, labels: Ints, clusters: int) -> Statistics:
    """For each label from 0 to `clusters` - 1, the statistics of its frames less their mean."""
    if len(labels) != len(frames):
        raise ValueError(f"{len(labels)} labels for {len(frames)} frames")
    order = np.argsort(labels, kind="stable")
    edges = np.searchsorted(labels[order], np.arange(clusters + 1))
    offsets, scales = ubm.standardiser
    counts = np.empty((clusters, len(ubm.weights)), np.float32)
    deviations = np.empty((clusters, *ubm.means.shape), np.float32)
    for cluster in range(clusters):
        own = frames.take(order[edges[cluster] : edges[cluster + 1]], axis=0)
        moments = ubm.moments(own, order=1, shift=channel(own))
        counts[cluster] = moments[:, 0]
        deviations[cluster] = (moments[:, 1:] - moments[:, :1] * offsets) * scales
    return Statistics(counts, deviations)
