"""Decides how many speak: cuts a recording into too many clusters, then merges them by voice."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pydiar.arrays import Floats, Ints, Mask
from pydiar.calibration import unit
from pydiar.diarization.refine import Clusters, Speech, clusters_of
from pydiar.diarization.space import POWER
from pydiar.linking.hierarchy import linkage
from pydiar.linking.tree import Tree, cut
from pydiar.timeline import FRAME_RATE

_SEGMENT_ROWS = 6
_MOST_SEGMENTS = 8000
"""Ward's method takes quadratic time, so a very long recording gets longer segments."""
_ODD_ROWS = 30
_LONG_ROWS = 750
_USUAL_ROWS, _MOMENT_ROWS = 1500, 400
_NOISE_POWER = 1.5 * POWER
"""A mean of n rows strays by this over n: more than POWER, since neighbours are alike."""

MERGE_WEIGHTS = np.array(
    [3.92, 7.08, -3.83, 6.72, 0.35, 8.84, 2.78, 0.93, 2.06, -4.41, -6.13, 5.97, 0.28, 1.36]
)
"""Turn `merge_cues` into the log odds of one speaker. bench/tune_fast.py fits them."""
_CAUTION = 0.2
"""The least log odds for a merge. Linking can mend a split, but never a merge."""


class Voices(NamedTuple):
    vectors: Floats
    """A voiceprint for each cluster."""
    unsteadiness: float
    """Of the background, from 0 to 1. The more it changes, the less the points' distance says."""


def countable(speakers: tuple[int, int], speech: Mask) -> tuple[int, int]:
    """The range, or its lower end alone where the speech is too short to prove more."""
    least, most = speakers
    return least, most if speech.sum() > 5 * FRAME_RATE else least


def over_cluster(speech: Speech, clusters: int, threads: int = 1) -> Ints:
    """Ward's method on segments of about a second, which never span a pause."""
    rows = len(speech.points)
    length = np.clip(rows // clusters, 1, max(_SEGMENT_ROWS, rows // _MOST_SEGMENTS))
    run, starts = np.cumsum(speech.after_pause) - 1, np.flatnonzero(speech.after_pause)
    lengths = np.diff(starts, append=rows)
    parts = -(-lengths // length)
    within = (np.arange(rows) - starts[run]) * parts[run] // lengths[run]
    segments: Ints = (np.cumsum(parts) - parts)[run] + within
    if segments[-1] == 0:
        return segments
    sizes = np.bincount(segments, speech.weights).astype(np.float32)
    firsts = np.flatnonzero(np.diff(segments, prepend=-1))
    ends = np.append(firsts[1:], rows)
    means = np.zeros((len(sizes), speech.points.shape[1]), np.float32)
    for offset in range(length):  # a row of every segment at a time, so nothing large is copied
        at = np.minimum(firsts + offset, rows - 1)
        shares = speech.weights[at] * (firsts + offset < ends) / sizes
        means += shares[:, None] * speech.points[at]
    tree = Tree(len(sizes), linkage(means, sizes=sizes, jobs=threads))
    return cut(tree, clusters=clusters)[segments]


def merge_cues(clusters: Clusters, voices: Voices, changes: Floats) -> Floats:
    """Clusters x clusters x cues. `changes` counts who follows whom, in speech and after pauses."""
    rows, products = clusters.rows, clusters.means @ clusters.means.T
    smaller, larger = np.minimum.outer(rows, rows), np.maximum.outer(rows, rows)
    noise = np.sqrt(np.add.outer(10 / (rows + 10), 10 / (rows + 10)))
    imbalance = np.log(larger / smaller)
    beyond_chance = np.diag(products) - _NOISE_POWER / rows
    gap = np.log(np.maximum(np.add.outer(beyond_chance, beyond_chance) - 2 * products, 1))

    # Alike voiceprints settle it, but not in a short clip, whose clusters share their background.
    cosine = (directions := unit(voices.vectors)) @ directions.T
    alike = np.maximum(cosine - 0.4, 0) * min(rows.sum() / _LONG_ROWS, 1)
    # An odd second or two is a speaker in a short clip, and a cough or a mimicry in a long one.
    oddness = min(rows.sum() / _LONG_ROWS, 1) * _below(_ODD_ROWS, smaller)
    # The longer a voice is heard, the odder its oddest moments, above all if some are replayed.
    oddness += 0.45 * np.log(np.clip(larger / _USUAL_ROWS, 1, 10)) * _below(_MOMENT_ROWS, smaller)
    # People hand over at pauses; two moods of one voice alternate anywhere.
    edges = changes.sum(axis=(1, 2)) - np.einsum("iik->i", changes) + 3
    shares = changes / np.where(rows[:, None] < rows, edges[:, None], edges)[..., None]

    shifting = np.array([np.ones_like(gap), noise, gap, cosine])
    steady = imbalance, alike, oddness, noise * gap, *shares.T
    return np.concatenate([shifting, steady, voices.unsteadiness * shifting]).T


def _below(limit: int, rows: Floats) -> Floats:
    """Falls smoothly from 1 to 0 as `rows` passes the limit."""
    return 1 / (1 + (rows / limit) ** 2)


class Merge(NamedTuple):
    groups: Ints
    """For each of the first clusters, the one that holds it before this merge."""
    pair: tuple[int, int]
    cues: Floats


def merges(speech: Speech, labels: Ints, voices: Voices) -> Iterator[Merge]:
    """The likeliest first, down to one cluster."""
    sums, rows = clusters_of(speech, labels)
    vectors, groups = unit(voices.vectors) * np.sqrt(rows)[:, None], np.arange(len(rows))
    changes = np.zeros((len(rows), len(rows), 2))
    np.add.at(changes, (labels[:-1], labels[1:], speech.after_pause[1:].astype(int)), 1)
    changes += changes.swapaxes(0, 1)
    while len(left := np.unique(groups)) > 1:
        clusters, own = Clusters(sums[left], rows[left]), voices._replace(vectors=vectors[left])
        cues = merge_cues(clusters, own, changes[left][:, left])
        odds = cues @ MERGE_WEIGHTS
        np.fill_diagonal(odds, -np.inf)
        first, second = np.unravel_index(odds.argmax(), odds.shape)
        kept, gone = int(left[first]), int(left[second])
        yield Merge(groups, (kept, gone), cues[first, second])
        groups = np.where(groups == gone, kept, groups)
        for values in sums, rows, vectors, changes, changes.swapaxes(0, 1):
            values[kept] += values[gone]


def merge_voices(speech: Speech, labels: Ints, voices: Voices, speakers: tuple[int, int]) -> Ints:
    least, most = speakers
    for made, merge in enumerate(merges(speech, labels, voices)):
        count = len(merge.groups) - made
        if count <= least or (count <= most and merge.cues @ MERGE_WEIGHTS < _CAUTION):
            return np.unique(merge.groups, return_inverse=True)[1][labels]
    return np.zeros_like(labels)
