"""Decides how many speak, by merging a draft's clusters while one voice is the likelier."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, without_gaps
from pydiar.core.calibration import unit
from pydiar.diarization.initial import Draft
from pydiar.diarization.resegmentation import clusters_of
from pydiar.diarization.whitening import POWER

MERGE_WEIGHTS = np.array(
    [3.92, 7.08, -3.83, 6.72, 0.35, 8.84, 2.78, 0.93, 2.06, -4.41, -6.13, 5.97, 0.28, 1.36]
)
"""Turn the cues in csrc/algorithms/speakers.cpp into log odds. bench/tune_fast.py fits them."""
_CAUTION = 0.2
"""The least log odds for a merge. Linking can mend a split, but never a merge."""
_NOISE_POWER = 1.5 * POWER
"""A mean of n rows strays by this over n: more than POWER, since neighbours are alike."""


class Merge(NamedTuple):
    groups: Ints
    """For each of the first clusters, the one that holds it before this merge."""
    pair: tuple[int, int]
    cues: Floats
    likely: bool


def merges(draft: Draft) -> Iterator[Merge]:
    """The likeliest first, down to one cluster."""
    labels, speech = draft.labels, draft.speech
    sums, rows = clusters_of(speech, labels)
    voices = unit(draft.cluster_voices()) * np.sqrt(rows)[:, None]
    changes = np.zeros((len(rows), len(rows), 2))
    np.add.at(changes, (labels[:-1], labels[1:], speech.after_pause[1:].astype(int)), 1)
    bonds = np.dstack([sums @ sums.T, voices @ voices.T, changes + changes.swapaxes(0, 1)])
    pairs, cues = _core.speaker_merges(bonds, rows, _NOISE_POWER, draft.unsteadiness, MERGE_WEIGHTS)
    groups = np.arange(len(rows))
    for (kept, gone), own in zip(pairs.tolist(), cues, strict=True):
        yield Merge(groups, (kept, gone), own, own @ MERGE_WEIGHTS >= _CAUTION)
        groups = np.where(groups == gone, kept, groups)


def merged(labels: Ints, offered: Iterable[Merge], speakers: tuple[int, int]) -> Ints:
    """The labels after every merge up to the first unlikely one, as far as `speakers` allows."""
    least, most = speakers
    for made, merge in enumerate(offered):
        count = len(merge.groups) - made
        if count <= least or (count <= most and not merge.likely):
            return without_gaps(merge.groups)[labels]
    return np.zeros_like(labels)


def merge_voices(draft: Draft, speakers: tuple[int, int]) -> Ints:
    return merged(draft.labels, merges(draft), speakers)
