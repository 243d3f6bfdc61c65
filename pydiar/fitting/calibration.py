"""Fits the linker's calibration to the decisions that it meets in labelled collections.

Each collection is also cut into smaller ones, down to one person alone and to people who all appear
once, since one calibration must serve a store from its first recording on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, logistic, sums_by_label
from pydiar.clustering.tree import Tree
from pydiar.core.calibration import Calibration
from pydiar.core.speakers import SpeakerTable
from pydiar.fitting.logistic import Examples, examples_of, joined, regression
from pydiar.linking import calibrated
from pydiar.linking.scoring import Scorer
from pydiar.linking.verification import lone_logits

_ROUNDS = 3
_LEAST_LOGIT = -5.0
"""Less likely pairs decide nothing."""
_RIDGE = 0.05
_MOST_SPEAKERS = 600
_PEOPLE, _SHARES = (1, 2, 4, 12), (0.05, 0.1, 0.25, 0.5)
_STORED_SHARES, _ADDED_SHARE = (0.0, 0.25, 0.5, 0.75), 0.25
_FULL_SECONDS = 20


class Labelled(NamedTuple):
    """A collection's speakers, as the diarizer found them."""

    table: SpeakerTable
    cannot_link: Ints
    people: Ints
    """Who each of them mostly is."""

    def only(self, chosen: Mask) -> "Labelled":
        numbers = np.where(chosen, chosen.cumsum() - 1, -1)[self.cannot_link]
        table = self.table.take(np.flatnonzero(chosen))
        return Labelled(table, numbers[(numbers >= 0).all(axis=1)], self.people[chosen])


def fit_calibration(start: Calibration, collections: Sequence[Labelled]) -> Calibration:
    """Each round adds the decisions that the last round's weights lead to."""
    fitted, met = start, []
    for number in range(_ROUNDS):
        met += [_cautious(one, start) for one in decisions(fitted, collections, number)]
        fitted = replace(fitted, weights=regression(joined(met), start.weights, _RIDGE))
    trials = joined(_trials(fitted, one) for one in collections)
    return replace(fitted, verification=regression(trials, start.verification, _RIDGE))


def _cautious(examples: Examples, calibration: Calibration) -> Examples:
    costs = examples.answers + (1 - examples.answers) * calibration.false_link_cost
    return examples._replace(answers=examples.answers / costs, weights=examples.weights * costs)


def decisions(
    calibration: Calibration, collections: Sequence[Labelled], seed: int = 0
) -> Iterator[Examples]:
    """Of linking parts of each collection, at once and as a store that grows."""
    rng = np.random.default_rng(seed)
    for whole in (_calibrated(one, calibration) for one in collections):
        for chosen in _parts(whole, rng):
            if not 0 < chosen.sum() <= _MOST_SPEAKERS:
                continue
            yield _merges(part := whole.only(chosen))
            arrivals = rng.random(part.table.recordings.max() + 1)[part.table.recordings]
            for now in np.quantile(arrivals, _STORED_SHARES):
                if (next_ones := (now < arrivals) & (arrivals <= now + _ADDED_SHARE)).any():
                    yield _matches(part.only(arrivals <= now), part.only(next_ones))


def _calibrated(whole: Labelled, calibration: Calibration) -> Labelled:
    own = replace(calibration, offset=whole.table.calibration.offset)
    return whole._replace(table=replace(whole.table, calibration=own))


def _parts(whole: Labelled, rng: Generator) -> Iterator[Mask]:
    people, recordings = whole.people, whole.table.recordings
    shrunk = min(1, 0.8 * _MOST_SPEAKERS / len(people))
    yield (rng.random(recordings.max() + 1) < shrunk)[recordings]
    for _, count in product(range(2), _PEOPLE):
        some = rng.permutation(people.max() + 1)[:count]
        yield np.isin(people, some) & (rng.random(len(people)) < 0.8)
    for _, share in product(range(2), _SHARES):
        yield (rng.random(recordings.max() + 1) < share * shrunk)[recordings]
    for share in 0.3, 1:
        order = rng.permutation(len(people))
        once = order[np.unique(people[order], return_index=True)[1]]
        yield np.isin(np.arange(len(people)), once) & (rng.random(len(people)) < share)


def _merges(part: Labelled) -> Examples:
    speakers, shares = part.table.centroids(), _shares(part, part.people.max() + 1)
    scorer = calibrated.adapted(
        part.table.calibration, speakers, part.cannot_link, part.table.recordings
    )
    tree = calibrated.similarity_tree(scorer, speakers, part.cannot_link, jobs=1)
    pairs = calibrated.merge_pairs(scorer, speakers, tree)
    logits = scorer.logits(*pairs)
    sizes, seconds = (
        tree.sums_below(v)[tree.children] for v in (np.ones(tree.leaves), shares.sum(1))
    )
    same = _core.merge_products(shares, tree.children)[:, 0] / seconds.prod(axis=1)
    met = (logits > _LEAST_LOGIT) & _with_settled_sides(tree, logits)
    weights = np.sqrt(sizes.prod(axis=1))
    return examples_of(scorer.features(*pairs)[met], same[met], weights[met], scorer.prior)


def _matches(part: Labelled, rest: Labelled) -> Examples:
    calibration, speakers = part.table.calibration, part.table.centroids()
    scorer = calibrated.adapted(calibration, speakers, part.cannot_link, part.table.recordings)
    shares = _shares(part, max(part.people.max(), rest.people.max()) + 1)
    labels = calibrated.link(scorer, speakers, part.cannot_link, jobs=1).labels
    people, theirs = speakers.pooled(labels), sums_by_label(shares, labels)
    scorer = replace(Scorer.of(calibration, people, len(labels), len(theirs)), growing=True)
    newcomers = rest.table.centroids()
    found = scorer.nearest(newcomers, [(np.arange(len(theirs)), people)], 1)
    best, logits = found.people[:, 0], found.logits[:, 0]
    same = theirs[best, rest.people] / theirs.sum(axis=1)[best]
    features, met = (
        scorer.features(*scorer.pairs(newcomers, people.take(best))),
        logits > _LEAST_LOGIT,
    )
    weights = np.sqrt(np.bincount(labels))[best]
    return examples_of(features[met], same[met], weights[met], scorer.prior)


def _shares(part: Labelled, people: int) -> Floats:
    """Speakers x people: the seconds that count for each."""
    seconds = part.table.seconds.clip(0.1, _FULL_SECONDS)
    shares: Floats = (part.people[:, None] == np.arange(people)) * seconds[:, None]
    return shares


def _with_settled_sides(tree: Tree, logits: Floats) -> Mask:
    """The merges of which each side is one person to the linker."""
    whole = np.r_[np.ones(tree.leaves, bool), tree.most_above(logits) >= 0]
    settled: Mask = whole[tree.children].all(axis=1)
    return settled


def _trials(calibration: Calibration, whole: Labelled) -> Examples:
    """Pairs of speakers from two recordings. Targets weigh as much in all as non-targets."""
    table = _calibrated(whole, calibration).table
    one, other = np.triu_indices(min(len(recordings := table.recordings), _MOST_SPEAKERS // 2), 1)
    logits = lone_logits(table, one, other)
    usable = (recordings[one] != recordings[other]) & np.isfinite(logits)
    same = (whole.people[one] == whole.people[other])[usable]
    counts = np.bincount(same, minlength=2)
    weights = counts.min() / counts[same.astype(int)]
    return examples_of(np.column_stack([np.ones(len(same)), logits[usable]]), same * 1.0, weights)


def reliability(calibration: Calibration, collections: Sequence[Labelled]) -> tuple[Floats, Floats]:
    """For each decision, the probability that the linker gives it, and how true it is."""
    examples = joined(decisions(calibration, collections))
    if examples is None:
        return np.empty(0), np.empty(0)
    logits = examples.features @ np.array(calibration.weights) + examples.offsets
    return logistic(logits), examples.answers
