"""The default linker: average linkage on embeddings, cut where a merge is no longer probable.

The scorer adapts to the people that are found, so linking and adapting alternate.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, by_first_appearance, logistic, slices, unit
from pydiar.clustering.tree import NO_PAIRS, Tree, cut, merge_similar
from pydiar.core.calibration import Calibration, pooling_weight
from pydiar.core.centroids import Centroids
from pydiar.core.speakers import SpeakerTable
from pydiar.linking.base import LinkOptions, Links
from pydiar.linking.scoring import Candidates, Scorer, Side, crowd_of, needed_logit

_SPEAKERS_TO_ADAPT_TO = 2000
_PEOPLE_COMPARED_EXACTLY = 5000
"""Up to so many, every two people are scored, whatever the tree did."""
_CANDIDATES = 3
_AT_ONCE = 4096


class Known(NamedTuple):
    """The people of a store."""

    sample: Centroids
    speakers: int
    people: int


@dataclass(frozen=True)
class CalibratedLinker:
    options: LinkOptions
    needs_jfa = False
    threshold_kind: Literal["probability"] = "probability"

    def __post_init__(self) -> None:
        needed_logit(self.options.threshold)

    def link(self, table: SpeakerTable, cannot_link: Ints) -> Links:
        speakers, options = table.centroids(), self.options
        scorer = adapted(
            table.calibration, speakers, cannot_link, table.recordings, bias=options.bias
        )
        if options.people is None:
            return link(scorer, speakers, cannot_link, options.threshold, options.jobs)
        tree = similarity_tree(scorer, speakers, cannot_link, jobs=options.jobs)
        return links_of(table, cut(tree, clusters=options.people))

    def tree(self, table: SpeakerTable, cannot_link: Ints) -> tuple[Tree, float]:
        """Its heights are the logits against each merge."""
        speakers = table.centroids()
        scorer = adapted(table.calibration, speakers, cannot_link, table.recordings)
        tree = similarity_tree(scorer, speakers, cannot_link)
        logits = tree.most_above(scorer.logits(*merge_pairs(scorer, speakers, tree))).clip(-30)
        tree = tree.only(order := np.argsort(-logits, kind="stable"))
        tree.heights[:] = -logits[order]
        return tree, -needed_logit(self.options.threshold)


def adapted(
    calibration: Calibration,
    speakers: Centroids,
    cannot_link: Ints = NO_PAIRS,
    recordings: Ints | None = None,
    known: Known | None = None,
    bias: float = 0.0,
) -> Scorer:
    """To the people that these speakers turn out to be, beside any who are `known` already."""
    count, stride = len(speakers.evidence), len(speakers.evidence) // _SPEAKERS_TO_ADAPT_TO + 1
    sample = speakers.take(slice(None, None, stride))
    pairs = cannot_link if stride == 1 else NO_PAIRS
    others, their_speakers, their_count = known or (sample.take(slice(0)), 0, 0)

    def scorer(people: Centroids, found: int) -> Scorer:
        made = Scorer.of(
            calibration, others.then(people), their_speakers + count, their_count + found
        )
        return replace(made, bias=bias)

    current = scorer(sample.take(slice(0)), (count + 1) // 2)
    labels = _by_tree(current, sample, pairs, 0.0, 1)[0]
    if recordings is not None and _overrules_the_diarizer(labels, recordings[::stride]):
        # A line that everyone shares has passed for one voice, so begin with its mean taken off.
        labels = _by_tree(scorer(sample, (count + 1) // 2), sample, pairs, 0.0, 1)[0]
    current = scorer(sample.pooled(labels), labels.max(initial=-1) + 1)
    labels = _by_tree(current, sample, pairs, 0.0, 1)[0]
    return scorer(sample.pooled(labels), labels.max(initial=-1) + 1)


def _overrules_the_diarizer(labels: Ints, recordings: Ints) -> bool:
    """Whether far more speakers of one recording were joined than it ever splits by mistake."""
    joined = np.count_nonzero((np.diff(labels) == 0) & (np.diff(recordings) == 0))
    return bool(joined >= max(len(labels) / 4, 3))


def link(
    scorer: Scorer,
    speakers: Centroids,
    cannot_link: Ints = NO_PAIRS,
    threshold: float | None = None,
    jobs: int | None = None,
) -> Links:
    needed = needed_logit(threshold)
    labels, refused = _by_tree(scorer, speakers, cannot_link, needed, jobs)
    own = own_logits(scorer, speakers, speakers.pooled(labels).take(labels))
    # A strong merge brings along all that lies below it, even a speaker who does not fit.
    misfits = (own < needed) & (np.bincount(labels)[labels] > 2)
    labels = by_first_appearance(np.where(misfits, len(labels) + np.arange(len(labels)), labels))
    if labels.max(initial=0) < _PEOPLE_COMPARED_EXACTLY:
        labels, refused = _settled(scorer, speakers, labels, cannot_link, needed)
    return _links(scorer, speakers, labels, np.where(misfits, np.maximum(own, refused), refused))


def links_of(table: SpeakerTable, labels: Ints) -> Links:
    """Labels that were found in another way, with our confidence in them."""
    speakers = table.centroids()
    people = speakers.pooled(labels)
    scorer = Scorer.of(table.calibration, people, len(labels), len(people.evidence))
    return _links(scorer, speakers, labels, _nearest_others(scorer, people).logits[labels, 0])


def own_logits(scorer: Scorer, speakers: Centroids, people: Centroids) -> Floats:
    """Of each speaker against the rest of their person, who is at the same place in `people`."""
    logits = np.empty(len(speakers.evidence))
    for some in slices(len(logits), _AT_ONCE):
        own = speakers.take(some)
        logits[some] = scorer.logits(*scorer.pairs(own, people.take(some).without(own)))
    return logits


def similarity_tree(
    scorer: Scorer,
    speakers: Centroids,
    cannot_link: Ints,
    floor: float = -np.inf,
    jobs: int | None = None,
) -> Tree:
    """Average linkage on the centred embeddings."""
    vectors, shared = np.empty_like(speakers.sums), scorer.trust * scorer.mean
    for some in slices(len(vectors), _AT_ONCE):
        vectors[some] = unit(speakers.sums[some]) - shared
    weights = pooling_weight(speakers.evidence)
    return merge_similar(vectors, weights, floor, cannot_link, unit=True, jobs=jobs)


def merge_pairs(scorer: Scorer, speakers: Centroids, tree: Tree) -> tuple[Floats, Side, Side]:
    """The two sides of each merge, as `Scorer.logits` takes them."""
    products, *squares = _core.merge_products(speakers.sums, tree.children).T
    lengths = np.sqrt(np.maximum(squares, 1e-30))
    evidence = tree.sums_below(speakers.evidence)[tree.children.T]
    commonness = tree.sums_below(speakers.sums @ scorer.mean)[tree.children.T] / lengths
    one, other = map(Side, evidence, commonness)
    return products / lengths.prod(axis=0), one, other


def rivals_of(cannot_link: Ints) -> defaultdict[int, set[int]]:
    """For each side of those pairs, whom it may not be linked to."""
    rivals: defaultdict[int, set[int]] = defaultdict(set)
    for one, other in cannot_link.tolist():
        rivals[one].add(other)
        rivals[other].add(one)
    return rivals


def _by_tree(
    scorer: Scorer, speakers: Centroids, cannot_link: Ints, needed: float, jobs: int | None
) -> tuple[Ints, Floats]:
    """Each speaker's person, and the logit of the first merge that the tree offered them."""
    count = len(speakers.evidence)
    tree = similarity_tree(scorer, speakers, cannot_link, _floor(scorer, speakers, needed), jobs)
    pairs = merge_pairs(scorer, speakers, tree)
    while True:
        # Two short speakers may prove little, and yet both belong to a person who talks for hours.
        logits = scorer.logits(*pairs)
        made = np.flatnonzero(tree.most_above(logits) >= needed)
        crowd = crowd_of(scorer.calibration, count, count - len(made))
        if count <= _SPEAKERS_TO_ADAPT_TO or abs(np.log(crowd / scorer.crowd)) < 0.1:
            break
        scorer = replace(scorer, crowd=np.sqrt(crowd * scorer.crowd))
    offered = np.full(count + len(logits), -np.inf)
    offered[tree.children] = logits[:, None]
    return cut(tree.only(made)), offered[:count]


def _floor(scorer: Scorer, speakers: Centroids, needed: float) -> float:
    """No merge below this mean cosine is probable. Stopping there saves a large run most."""
    least = scorer.least_cosine(float(np.median(speakers.evidence)), needed)
    return 0.6 * least if least > 0 else -1.0


def _nearest_others(scorer: Scorer, people: Centroids) -> Candidates:
    numbers = np.arange(len(people.evidence))
    found = scorer.nearest(people, [(numbers, people)], _CANDIDATES + 1)
    logits = np.where(found.people == numbers[:, None], -np.inf, found.logits)
    order = np.argsort(-logits, axis=1, kind="stable")[:, :-1]
    return Candidates(
        np.take_along_axis(found.people, order, 1), np.take_along_axis(logits, order, 1)
    )


def _settled(
    scorer: Scorer, speakers: Centroids, labels: Ints, cannot_link: Ints, needed: float
) -> tuple[Ints, Floats]:
    """Merges people until no two are probably one. Also gives each speaker's best logit left."""
    while True:
        people = speakers.pooled(labels)
        others, logits = _nearest_others(scorer, people)
        rivals = rivals_of(labels[cannot_link])
        for person, barred in rivals.items():
            logits[person, np.isin(others[person], list(barred))] = -np.inf
        persons, ranks = np.nonzero(logits >= needed)
        if not len(persons):
            return labels, logits.max(axis=1)[labels]
        owners, grown = np.arange(len(others)), set()
        for index in np.argsort(-logits[persons, ranks], kind="stable"):
            pair = int(persons[index]), int(others[persons[index], ranks[index]])
            small, large = sorted(pair, key=lambda person: (people.evidence[person], person))
            # A side that has changed is scored again first, unless it took in a smaller one.
            if owners[[small, large]].tolist() == [small, large] and not (
                small in grown or small in rivals[large]
            ):
                owners[small] = large
                grown.add(large)
                rivals[large] |= rivals[small]
        labels = by_first_appearance(owners[labels])


def _links(scorer: Scorer, speakers: Centroids, labels: Ints, refused: Floats) -> Links:
    own = own_logits(scorer, speakers, speakers.pooled(labels).take(labels))
    return Links(labels, logistic(np.where(np.bincount(labels)[labels] > 1, own, -refused)))
