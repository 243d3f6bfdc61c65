"""In overlap, the second speaker is chosen by acoustic similarity and neighbouring turns."""

import numpy as np

from pydiar._utils.arrays import Floats, Ints, slices, squared_distances
from pydiar.core.config import OverlapConfig
from pydiar.diarization.resegmentation import Clusters, Speech, clusters_of

_NEARBY_WINDOWS = 6
_TAPER = np.array([1, 2, 3, 2, 1], np.float32) / 9
_WINDOWS_AT_ONCE = 4096


def second_speakers(speech: Speech, labels: Ints, logits: Floats, config: OverlapConfig) -> Ints:
    """A label or -1 for each window. `logits` are the VAD network's, that two speak."""
    second = np.full(len(labels), -1)
    if not labels.any():
        return second
    clusters = clusters_of(speech, labels)
    candidates = np.flatnonzero(logits > config.least_logit)
    for part in slices(len(candidates), _WINDOWS_AT_ONCE):
        some = candidates[part]
        scores = overlap_features(speech, clusters, labels, logits, some) @ np.array(config.weights)
        scores[np.arange(len(some)), labels[some]] = -np.inf
        # A wrong guess is no worse than none, so it need only be likelier than no overlap at all.
        worthwhile = scores.max(axis=1) > -logits[some]
        second[some] = np.where(worthwhile, scores.argmax(axis=1), -1)
    return second


def overlap_features(
    speech: Speech, clusters: Clusters, labels: Ints, logits: Floats, windows: Ints
) -> Floats:
    """Windows x speakers x features."""
    offsets = np.arange(-_NEARBY_WINDOWS, _NEARBY_WINDOWS + 1)
    around, distance = np.clip(windows[:, None] + offsets, 0, len(labels) - 1), abs(offsets)
    means, leader, index = clusters.means, labels[windows], np.arange(len(windows))

    # How far the sound lies along the way from its leading speaker to each other one.
    sound = np.einsum("ijk,j->ik", speech.vectors[around[:, distance <= 2]], _TAPER)
    fit = sound @ means.T - (means @ means.T)[leader]
    gaps = squared_distances(means)[leader]
    pull = np.clip((fit - fit[index, leader][:, None]) / (gaps + 1e-3), -0.5, 0.6)

    leads_nearby = np.zeros_like(pull)
    for column in np.argsort(-distance):
        nearness = 1 - distance[column] / (_NEARBY_WINDOWS + 1)
        leads_nearby[index, labels[around[:, column]]] = nearness
    share = np.log(clusters.sizes / clusters.sizes.sum() + 0.01)
    features = 1, logits[windows, None], pull, leads_nearby, share
    return np.stack(np.broadcast_arrays(*features), axis=-1)
