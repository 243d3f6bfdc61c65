"""How many speakers a recording can prove, and a first cut into more clusters than that."""

from math import isqrt

import numpy as np

from pydiar._utils.arrays import Ints, Mask, edges
from pydiar.clustering.hierarchy import linkage
from pydiar.clustering.tree import Tree, cut
from pydiar.core.timeline import FRAME_RATE
from pydiar.diarization.resegmentation import Speech

_SEGMENT_ROWS = 6
_SEGMENTS_PER_ROOT = 14
"""Ward's method takes quadratic time, so past 25 minutes the segments grow with the rows' root."""


def countable(speakers: tuple[int, int], speech: Mask) -> tuple[int, int]:
    """The range, or its lower end alone where the speech is too short to prove more."""
    least, most = speakers
    return least, most if speech.sum() > 5 * FRAME_RATE else least


def over_cluster(speech: Speech, clusters: int, threads: int = 1) -> Ints:
    """Ward's method on segments of about a second, which never span a pause."""
    rows = len(speech.points)
    length = min(max(rows // clusters, 1), max(_SEGMENT_ROWS, isqrt(rows) // _SEGMENTS_PER_ROOT))
    run, starts = np.cumsum(speech.after_pause) - 1, np.flatnonzero(speech.after_pause)
    lengths = np.bincount(run)
    parts = -(-lengths // length)
    within = (np.arange(rows) - starts[run]) * parts[run] // lengths[run]
    segments: Ints = (np.cumsum(parts) - parts)[run] + within
    if segments[-1] == 0:
        return segments
    sizes = np.bincount(segments, speech.weights).astype(np.float32)
    bounds = edges(segments, -1)
    firsts, ends = bounds[:-1], bounds[1:]
    means = np.zeros((len(sizes), speech.points.shape[1]), np.float32)
    for offset in range(length):  # a row of every segment at a time, so nothing large is copied
        at = np.minimum(firsts + offset, rows - 1)
        shares = speech.weights[at] * (firsts + offset < ends) / sizes
        means += shares[:, None] * speech.points[at]
    tree = Tree(len(sizes), linkage(means, sizes=sizes, jobs=threads))
    return cut(tree, clusters=clusters)[segments]
