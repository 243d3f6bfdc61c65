"""The default linker: average linkage on embeddings, cut where a merge is no longer probable."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pydiar._utils.arrays import Floats, Ints, slices, sums_by_label, unit
from pydiar.clustering.tree import Tree, cut, merge_similar
from pydiar.core.calibration import Calibration, pooling_weight
from pydiar.core.speakers import SpeakerTable
from pydiar.errors import InputError
from pydiar.linking.base import LinkOptions, Links

DEFAULT_THRESHOLD = 0.5
_ROWS_TO_CENTRE = 2000
_PRIOR_PEOPLE = 10
_ROWS_AT_ONCE = 1024  # They stay in the cache.


@dataclass(frozen=True)
class CalibratedLinker:
    options: LinkOptions
    needs_jfa = False
    threshold_kind: Literal["probability"] = "probability"

    def __post_init__(self) -> None:
        needed_log_ratio(self.options.threshold, 1)

    def link(self, table: SpeakerTable, cannot_link: Ints) -> Links:
        return link_by_probability(
            table.embeddings,
            table.seconds,
            _centre(table),
            cannot_link,
            threshold=self.options.threshold,
            people=self.options.people,
            jobs=self.options.jobs,
        )

    def tree(self, table: SpeakerTable, cannot_link: Ints) -> tuple[Tree, float]:
        calibration, threshold = _centre(table), self.options.threshold
        return probable_tree(table.embeddings, table.seconds, calibration, cannot_link, threshold)


def links_of(table: SpeakerTable, labels: Ints) -> Links:
    """Another linker's labels, with our confidence in them."""
    calibration, crowd = _centre(table), crowd_size(len(labels), int(labels.max()) + 1)
    evidence = calibration.evidence(table.seconds)
    return Links(labels, confidences(table.embeddings, evidence, labels, calibration, crowd))


def _centre(table: SpeakerTable) -> Calibration:
    return centre(table.embeddings, table.seconds, table.recordings, table.calibration)


def needed_log_ratio(threshold: float | None, people: float) -> float:
    """The more people there are, the less likely any two voices are one, before listening.

    A few return often, so they count as fewer; and a handful are no reason to expect a match.
    """
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    if not 0 < threshold < 1:
        raise InputError(f"the threshold is a probability between 0 and 1, not {threshold}")
    return float(np.log(threshold / (1 - threshold) * (9 + people / 6)))


def crowd_size(rows: int, found: int) -> float:
    """The people for the prior, if `found` were found. Where few return, a match is rarer."""
    return found * max((found + 2) / (rows - found + 2), 1)


def probability(log_ratio: Floats, people: float) -> Floats:
    """That two embeddings are one person's, in a collection of that many people."""
    return 0.5 + 0.5 * np.tanh((log_ratio - needed_log_ratio(0.5, people)) / 2)


def centre(
    vectors: Floats, seconds: Floats, recordings: Ints, calibration: Calibration
) -> Calibration:
    """Takes from the vectors, in place, what a collection's people share, such as a channel.

    Each person counts once, and few people count little, or a host's own voice would be taken.
    Returns the calibration for what is left. `recordings` numbers each row's.
    """
    sample = slice(None, None, len(vectors) // _ROWS_TO_CENTRE + 1)
    rough = calibration.adapted(vectors, recordings)
    labels = link_by_probability(vectors[sample], seconds[sample], rough, jobs=1).labels
    people = unit(pooled(vectors[sample], calibration.evidence(seconds[sample]), labels))
    trust = len(people) / (len(people) + _PRIOR_PEOPLE)
    shared = trust * people.mean(axis=0)
    for rows in slices(len(vectors), _ROWS_AT_ONCE):
        vectors[rows] = unit(vectors[rows]) - shared
    left = calibration.without(calibration.offset * (1 - (1 - trust) ** 2))
    left = left.adapted(vectors, recordings)
    return replace(left, offset=max(left.offset, 0))


def link_by_probability(
    vectors: Floats,
    seconds: Floats,
    calibration: Calibration,
    apart: Ints | None = None,
    *,
    threshold: float | None = None,
    people: int | None = None,
    jobs: int | None = None,
) -> Links:
    """The rows that `apart` pairs never share a person. `people` overrides the threshold."""
    evidence = calibration.evidence(np.asarray(seconds, float))
    weights = pooling_weight(evidence)
    if people is None:
        # A merge's score is the cosine of its two sides times about both their fidelities.
        floor = 0.7 * calibration.least_cosine(needed_log_ratio(threshold, len(vectors) / 10))
        tree = merge_similar(vectors, weights, floor, apart, unit=True, jobs=jobs)
        ratios, crowd = _log_ratios(tree, evidence, calibration, threshold)
        labels = cut(tree.only(np.flatnonzero(ratios >= needed_log_ratio(threshold, crowd))))
    else:
        tree = merge_similar(vectors, weights, apart=apart, unit=True, jobs=jobs)
        labels = cut(tree, clusters=people)
        crowd = crowd_size(len(labels), int(labels.max(initial=-1)) + 1)
    return Links(labels, confidences(vectors, evidence, labels, calibration, crowd))


def probable_tree(
    vectors: Floats,
    seconds: Floats,
    calibration: Calibration,
    apart: Ints,
    threshold: float | None,
) -> tuple[Tree, float]:
    """The whole tree, whose heights are the log odds against each merge, and where it is cut."""
    evidence = calibration.evidence(np.asarray(seconds, float))
    tree = merge_similar(vectors, pooling_weight(evidence), apart=apart, unit=True)
    ratios, people = _log_ratios(tree, evidence, calibration, threshold)
    order, even = np.argsort(-ratios, kind="stable"), needed_log_ratio(0.5, people)
    tree = tree.only(order)
    tree.heights[:] = even - ratios[order]
    return tree, even - needed_log_ratio(threshold, people)


def _log_ratios(
    tree: Tree, evidence: Floats, calibration: Calibration, threshold: float | None
) -> tuple[Floats, float]:
    """Of each merge or any stronger one above it, and the number of people for the prior.

    Two short clusters may prove little, and yet both belong to a person who is heard for hours.
    """
    sides = tree.sums_below(evidence)[tree.children]
    lengths = pooling_weight(sides) / tree.sums_below(pooling_weight(evidence))[tree.children]
    # Pooling averages noise away, but not the offset, which every pair has.
    cosines = calibration.offset + (-tree.heights - calibration.offset) / lengths.prod(axis=1)
    ratios = tree.most_above(calibration.log_ratio(cosines, *sides.T))
    people: float = tree.leaves
    for _ in range(3):  # the prior depends on how many people there turn out to be
        made = int((ratios >= needed_log_ratio(threshold, people)).sum())
        people = crowd_size(tree.leaves, tree.leaves - made)
    return ratios, people


def pooled(vectors: Floats, evidence: Floats, labels: Ints) -> Floats:
    """Each label's weighted sum of unit embeddings."""
    order, weights = np.argsort(labels, kind="stable"), pooling_weight(evidence).astype(np.float32)
    sums = np.zeros((labels.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    for some in slices(len(order), _ROWS_AT_ONCE):
        rows = order[some]
        lowest = labels[rows[0]]
        part = sums_by_label(unit(vectors[rows]) * weights[rows, None], labels[rows] - lowest)
        sums[lowest : lowest + len(part)] += part
    return sums


def confidences(
    vectors: Floats, evidence: Floats, labels: Ints, calibration: Calibration, crowd: float
) -> Floats:
    """Of each row against the other rows with its label, under the prior of `crowd` people."""
    sums, weights = pooled(vectors, evidence, labels), pooling_weight(evidence).astype(np.float32)
    cosines = np.empty(len(labels))
    for rows in slices(len(labels), _ROWS_AT_ONCE):
        own = unit(vectors[rows])
        others = unit(sums[labels[rows]] - weights[rows, None] * own)
        cosines[rows] = np.einsum("ij,ij->i", own, others)
    rest = np.maximum(np.bincount(labels, evidence)[labels] - evidence, 0)
    linked = probability(calibration.log_ratio(cosines, evidence, rest), crowd)
    return np.where(np.bincount(labels)[labels] > 1, linked, 1)
