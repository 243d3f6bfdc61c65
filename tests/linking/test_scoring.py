from dataclasses import replace

import numpy as np
import pytest
from made_up import drawn

from pydiar import InputError, _core
from pydiar._utils.arrays import logistic, unit
from pydiar.clustering.tree import NO_PAIRS, merge_similar
from pydiar.linking.calibrated import merge_pairs, similarity_tree
from pydiar.linking.scoring import Scorer, crowd_of, needed_logit
from pydiar.linking.verification import same_person


def collection(calibration, count=40, shared=0.2):
    """Its speakers, and the scorer that is adapted to them."""
    rng = np.random.default_rng(count)
    people = np.arange(count) // 2
    speakers = drawn(calibration, people, rng.uniform(3, 90, count), shared=shared).centroids()
    return speakers, Scorer.of(calibration, speakers.pooled(people), count, people.max() + 1)


def every_pair(scorer, one, other):
    rows, columns = np.indices((len(one.evidence), len(other.evidence)))
    pairs = scorer.pairs(one.take(rows.ravel()), other.take(columns.ravel()))
    return scorer.logits(*pairs).reshape(rows.shape)


@pytest.mark.parametrize("count", [2, 7, 40])
def test_a_pair_scores_the_same_either_way_round(calibration, count):
    speakers, scorer = collection(calibration, count)
    logits = every_pair(scorer, speakers, speakers)
    assert np.isfinite(logits).all()
    np.testing.assert_allclose(logits, logits.T, atol=1e-4)


@pytest.mark.parametrize("count", [2, 40, 400])
def test_a_higher_cosine_is_likelier(calibration, count):
    speakers, scorer = collection(calibration, count)
    _, *sides = scorer.pairs(speakers.take([0]), speakers.take([1]))
    assert (np.diff(scorer.logits(np.linspace(0.1, 0.9, 17), *sides)) > 0).all()


def test_the_centred_cosine_equals_numpys(calibration):
    speakers, scorer = collection(calibration)
    centred = unit(unit(speakers.sums) - scorer.trust * scorer.mean)
    cosines, one, other = scorer.pairs(speakers.take(slice(20)), speakers.take(slice(20, 40)))
    assert scorer.features(cosines, one, other).shape == (20, len(calibration.weights))
    found = scorer._centred(cosines, one.commonness, other.commonness)
    np.testing.assert_allclose(found, np.vecdot(centred[:20], centred[20:]), atol=1e-5)


@pytest.mark.parametrize("offset", [0.3, 0.9])
def test_a_known_offset_of_every_embedding_changes_no_score(calibration, offset):
    def logits(table):
        speakers = table.centroids()
        return every_pair(Scorer.of(table.calibration, speakers, 30, 30), speakers, speakers)

    table = drawn(calibration, np.arange(30) // 2, 30, shared=0.2)
    moved = np.c_[np.sqrt(1 - offset) * unit(table.embeddings), np.full(30, np.sqrt(offset))]
    other = replace(table, embeddings=moved, calibration=calibration.with_offset(offset))
    np.testing.assert_allclose(logits(other), logits(table), atol=0.01)


def test_a_speaker_without_speech_is_nobody(calibration):
    speakers = drawn(calibration, [0, 0, 0], [0, 60, 60]).centroids()
    logits = every_pair(Scorer.of(calibration, speakers, 3, 2), speakers, speakers)
    assert (logits[0] == -np.inf).all()
    assert np.isfinite(logits[1:, 1:]).all()


def test_the_nearest_people_are_the_likeliest_whatever_the_parts(calibration):
    speakers, scorer = collection(calibration, 120)
    queries, people = speakers.take(slice(0, None, 2)), speakers.take(slice(1, None, 2))
    logits, ids = every_pair(scorer, queries, people), 100 + np.arange(60)
    for edges in [0, 60], [0, 0, 1, 25, 60]:
        parts = [(ids[part], people.take(part)) for part in map(slice, edges, edges[1:])]
        found = scorer.nearest(queries, parts, 3)
        np.testing.assert_array_equal(found.people[:, 0], ids[logits.argmax(axis=1)])
        theirs = np.take_along_axis(logits, found.people - 100, 1)
        np.testing.assert_allclose(found.logits, theirs, atol=1e-3)
        assert (np.diff(found.logits) <= 0).all()


def test_too_few_people_leave_impossible_candidates(calibration):
    speakers, scorer = collection(calibration)
    found = scorer.nearest(speakers, [(np.arange(2), speakers.take(slice(2)))], 4)
    assert np.isfinite(found.logits).tolist() == [[True, True, False, False]] * 40


def test_a_new_person_is_likelier_where_few_return(calibration):
    crowds = [crowd_of(calibration, 100, people) for people in (1, 10, 50, 100)]
    assert 0 < crowds[0] < crowds[1] < crowds[2] < crowds[3] < np.inf
    assert 0 < crowd_of(calibration, 0, 0) < np.inf


def test_labels_move_the_bias_as_far_as_they_prove(calibration):
    _, scorer = collection(calibration)
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, 4000)
    for truth in -2, 0, 1.5:
        same = 1.0 * (rng.random(4000) < logistic(logits + truth))
        assert scorer.with_labels(logits, same).bias == pytest.approx(truth, abs=0.2)
    assert scorer.with_labels(np.empty(0), np.empty(0)).bias == 0
    assert 0 < scorer.with_labels(np.array([-30.0]), np.ones(1)).bias < 1.01
    assert scorer.with_labels(np.full(50, 12.0), np.ones(50)).bias < 0.01


def test_two_clips_alone_are_told_apart_same_person(calibration):
    table, first = drawn(calibration, np.arange(40) // 2, 30), np.arange(0, 38, 2)
    assert same_person(table, first, first + 1).min() > 0.5
    assert same_person(table, first, first + 2).max() < 0.5


@pytest.mark.parametrize("threshold", [0, 1, -0.5, np.nan])
def test_a_threshold_must_be_a_probability(threshold):
    with pytest.raises(InputError, match="probability"):
        needed_logit(threshold)


def sides(tree):
    """The leaves on each side of each merge."""
    below = [[leaf] for leaf in range(tree.leaves)]
    for one, other in tree.children:
        below.append(below[one] + below[other])
        yield below[one], below[other]


@pytest.mark.parametrize(("leaves", "width"), [(1, 4), (2, 1), (9, 3), (200, 37)])
@pytest.mark.parametrize("floor", [-np.inf, 0.5])
def test_merge_products_equal_numpy(leaves, width, floor):
    vectors = np.random.default_rng(leaves).standard_normal((leaves, width), np.float32)
    tree, before = merge_similar(vectors, np.ones(leaves), floor), vectors.copy()
    sums = [
        (vectors[one].sum(0, float), vectors[other].sum(0, float)) for one, other in sides(tree)
    ]
    expected = np.reshape([[a @ b, a @ a, b @ b] for a, b in sums], (-1, 3))
    found = _core.merge_products(vectors, tree.children)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3)
    np.testing.assert_array_equal(vectors, before)


@pytest.mark.parametrize("children", [[[0, 3]], [[-1, 1]], [[0, 1], [2, 4]], [[0, 1, 2]], [0, 1]])
def test_merge_products_refuse_what_is_no_tree(children):
    with pytest.raises(ValueError, match=r"earlier nodes|merges x 2"):
        _core.merge_products(np.ones((3, 2), np.float32), np.array(children))


def test_a_merge_is_scored_as_the_pair_of_its_sides(calibration):
    speakers, scorer = collection(calibration)
    tree = similarity_tree(scorer, speakers, NO_PAIRS)

    def pooled(leaves):
        return speakers.take(leaves).pooled(np.zeros(len(leaves), int))

    expected = [scorer.logits(*scorer.pairs(*map(pooled, two)))[0] for two in sides(tree)]
    found = scorer.logits(*merge_pairs(scorer, speakers, tree))
    np.testing.assert_allclose(found, expected, atol=1e-3)
