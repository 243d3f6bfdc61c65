"""The agglomerative Information Bottleneck, stopped by normalised mutual information."""

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, without_gaps
from pydiar.core.config import BottleneckConfig

WINDOW = 640
"""More rows than this are first clustered a window at a time, so that cost stays linear."""
_SURVIVING_SHARE = 4  # a window is reduced to one in this many


def cluster(
    conditionals: Floats,
    speakers: tuple[int, int],
    config: BottleneckConfig,
    soft_weight: float = 0.0,
) -> Ints:
    """A cluster number for each row of p(y | x), with p(x) uniform.

    Merging goes on while I(Y, C) / I(Y, X) stays at `least_nmi` or more, within `speakers`.
    That bar rises with `soft_weight`, the share of the rows that comes from soft streams.
    """
    least, most = speakers
    joint = conditionals / len(conditionals)
    labels: Ints = np.arange(len(joint))
    lost = 0.0
    while len(joint) > (window := max(WINDOW, _SURVIVING_SHARE * least)):
        survivors, loss = _reduce_windows(joint, window, config.beta)
        pooled = np.zeros((survivors.max() + 1, joint.shape[1]))
        np.add.at(pooled, survivors, joint)
        joint, labels, lost = pooled, survivors[labels], lost + loss
    pairs, losses = _core.bottleneck_merges(joint, config.beta)
    spare = 1 - config.least_nmi - config.nmi_per_soft_weight * soft_weight
    affordable = lost + np.cumsum(losses) <= spare * (lost + losses.sum()) + 1e-9
    count = min(max(len(joint) - int(affordable.sum()), least), most)
    return _cut(pairs, count)[labels]


def _reduce_windows(joint: Floats, window: int, beta: float) -> tuple[Ints, float]:
    """A cluster number for each row, and the information that is lost."""
    labels, clusters, lost = [], 0, 0.0
    for rows in np.array_split(joint, -(-len(joint) // window)):
        pairs, losses = _core.bottleneck_merges(rows, beta)
        count = -(-len(rows) // _SURVIVING_SHARE)
        labels.append(clusters + _cut(pairs, count))
        clusters += count
        lost += losses[: len(rows) - count].sum()
    return np.concatenate(labels), lost


def _cut(pairs: Ints, count: int) -> Ints:
    """The rows' labels when `count` clusters are left, numbered in order of appearance."""
    roots = list(range(len(pairs) + 1))
    for kept, absorbed in pairs[: max(len(roots) - count, 0)][::-1].tolist():
        roots[absorbed] = roots[kept]
    return without_gaps(np.array(roots))
