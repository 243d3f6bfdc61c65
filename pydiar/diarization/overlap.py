"""Finds who else speaks where two do."""

import numpy as np

from pydiar._utils.arrays import Floats, Ints, slices
from pydiar.diarization.resegmentation import Clusters, Speech, clusters_of

OVERLAP_WEIGHTS = np.array([-2.99, 0.3, 6.67, 1.88, -0.01])
"""Turn `overlap_cues` into the log odds that a speaker talks too. bench/tune_fast.py fits them."""

LEAST_ODDS = -2.5
_NEARBY_ROWS = 6
_TAPER = np.array([1, 2, 3, 2, 1], np.float32) / 9
_ROWS_AT_ONCE = 4096


def second_speakers(speech: Speech, labels: Ints, odds: Floats) -> Ints:
    """A label or -1 for each row. `odds` are the network's, that two speak."""
    second = np.full(len(labels), -1)
    if not labels.any():
        return second
    clusters = clusters_of(speech, labels)
    candidates = np.flatnonzero(odds > LEAST_ODDS)
    for part in slices(len(candidates), _ROWS_AT_ONCE):
        rows = candidates[part]
        scores = overlap_cues(speech, clusters, labels, odds, rows) @ OVERLAP_WEIGHTS
        scores[np.arange(len(rows)), labels[rows]] = -np.inf
        # A wrong guess is no worse than none, so it need only be likelier than no overlap at all.
        worthwhile = scores.max(axis=1) > -odds[rows]
        second[rows] = np.where(worthwhile, scores.argmax(axis=1), -1)
    return second


def overlap_cues(
    speech: Speech, clusters: Clusters, labels: Ints, odds: Floats, rows: Ints
) -> Floats:
    """Rows x speakers x cues."""
    around = np.clip(rows[:, None] + np.arange(-_NEARBY_ROWS, _NEARBY_ROWS + 1), 0, len(labels) - 1)
    distance = abs(np.arange(-_NEARBY_ROWS, _NEARBY_ROWS + 1))
    means, leader, index = clusters.means, labels[rows], np.arange(len(rows))

    # How far the sound lies along the way from its leading speaker to each other one.
    close = around[:, distance <= 2]
    fit = np.einsum("ijk,j->ik", speech.points[close], _TAPER) @ means.T - (means @ means.T)[leader]
    gaps = np.square(means[:, None] - means).sum(axis=2)[leader]
    pull = np.clip((fit - fit[index, leader][:, None]) / (gaps + 1e-3), -0.5, 0.6)

    leads_nearby = np.zeros_like(pull)
    for column in np.argsort(-distance):
        leads_nearby[index, labels[around[:, column]]] = 1 - distance[column] / (_NEARBY_ROWS + 1)
    share = np.log(clusters.rows / clusters.rows.sum() + 0.01)
    return np.stack(np.broadcast_arrays(1, odds[rows, None], pull, leads_nearby, share), axis=-1)
