"""The paper's linking: Ward's method on distances between speaker-factor posteriors."""

from collections.abc import Sequence

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar._utils.system import usable_jobs
from pydiar.clustering.tree import NO_PAIRS, Tree, cut, require_matrix_fits, ward
from pydiar.core.speakers import Voiceprints
from pydiar.errors import InputError
from pydiar.linking import distance as distances
from pydiar.models.jfa import Jfa

HEIGHTS = {"cosine": 0.83, "kl": 1e4, "hotelling": 5.6e7}
"""Where each distance's tree is cut by default. bench/paper_tables.py derives them."""
DEFAULT_DISTANCE = "cosine"
_BARRED = 1e90
"""So far that even diluted by every merge, it stays above its own square root."""


def link_by_ward(
    voiceprints: Sequence[Voiceprints],
    jfa: Jfa,
    distance: str = DEFAULT_DISTANCE,
    *,
    height: float | None = None,
    people: int | None = None,
    apart: Ints = NO_PAIRS,
    jobs: int | None = None,
) -> Ints:
    """A person's number for each row of the voiceprints.

    Rows of one recording may share one, as in the paper, but never the two that a row of `apart`
    names, even if that leaves more than `people`.
    """
    if height is not None and not height >= 0:
        raise InputError(f"the threshold is a height in the tree, from 0 up, not {height}")
    tree = dendrogram(voiceprints, jfa, distance, apart, jobs)
    if height is None and people is None:
        height = HEIGHTS[distance]
    return cut(tree, height=height, clusters=people)


def dendrogram(
    voiceprints: Sequence[Voiceprints],
    jfa: Jfa,
    distance: str,
    apart: Ints = NO_PAIRS,
    jobs: int | None = None,
) -> Tree:
    if distance not in HEIGHTS:
        raise InputError(f"the distance must be one of {', '.join(HEIGHTS)}, not {distance!r}")
    spoken = [one for one in voiceprints if one.speakers]
    require_matrix_fits(
        sum(len(one.speakers) for one in spoken),
        "link without --preset paper and --distance, which needs no matrix",
    )
    factors = _stacked([one.factors for one in spoken], jfa.rank)
    counts = _stacked([one.counts for one in spoken], len(jfa.ubm.weights))
    if distance == "cosine":
        condensed = distances.cosine(factors, usable_jobs(jobs))
    else:
        measure = distances.symmetric_kl if distance == "kl" else distances.hotelling
        condensed = measure(jfa, factors, counts, usable_jobs(jobs))
    low, high = np.sort(apart, axis=1).T
    condensed[low * (2 * len(factors) - low - 3) // 2 + high - 1] = _BARRED
    tree = ward(condensed, distances.frames_in(counts))
    return Tree(tree.leaves, tree.merges[tree.heights < _BARRED**0.5])


def _stacked(parts: Sequence[Floats | None], width: int) -> Floats:
    fitting = [part for part in parts if part is not None and part.shape[1] == width]
    if len(fitting) < len(parts):
        raise InputError(
            "the paper's distances need voiceprints that hold this model's speaker factors;"
            " diarize the recordings again with the model and preset that link them"
        )
    return np.concatenate([np.empty((0, width), np.float32), *fitting], dtype=np.float32)
