"""The default linker, on embeddings that are drawn from each shipped calibration."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import drawn

from pydiar._utils.arrays import by_first_appearance
from pydiar.clustering.tree import NO_PAIRS, cut
from pydiar.core.calibration import Calibration
from pydiar.core.centroids import Centroids
from pydiar.linking import calibrated
from pydiar.linking.base import LinkOptions
from pydiar.linking.calibrated import CalibratedLinker
from pydiar.linking.scoring import Scorer


def linked(table, cannot_link=NO_PAIRS, **options):
    return CalibratedLinker(LinkOptions(jobs=1, **options)).link(table, cannot_link)


def crowd(calibration, seed, count=90):
    """Speakers of a second to a minute, so that many links are uncertain."""
    rng = np.random.default_rng(seed)
    people = rng.integers(count // 3, size=count)
    return drawn(calibration, people, rng.lognormal(2, 1, count), shared=0.1, seed=seed), people


@pytest.mark.parametrize("shared", [0.1, 0.5])
def test_a_shared_channel_merges_no_strangers(calibration, shared):
    people = np.arange(120) % 30
    links = linked(drawn(calibration, people, 90, shared=shared, each=3))
    np.testing.assert_array_equal(links.labels, people)


@pytest.mark.parametrize("shared", [0, 0.3])
def test_people_who_all_appear_once_stay_apart(calibration, shared):
    people = np.arange(56)
    np.testing.assert_array_equal(linked(drawn(calibration, people, 20, shared=shared))[0], people)


@pytest.mark.parametrize("episodes", [2, 5, 50])
@pytest.mark.parametrize("hosts", [1, 2])
def test_the_hosts_of_every_episode_stay_whole(calibration, hosts, episodes):
    people = np.arange(hosts * episodes) % hosts
    links = linked(drawn(calibration, people, 200, shared=0.1, each=hosts))
    np.testing.assert_array_equal(links.labels, people)


def test_more_speech_gives_more_confidence_and_none_gives_no_link(calibration):
    links = linked(drawn(calibration, [0] * 5, [100, 100, 100, 8, 0], shared=0.1))
    assert links.labels.tolist() == [0, 0, 0, 0, 1]
    assert 0.5 < links.confidence[3] < links.confidence[:3].min()


def test_a_higher_threshold_never_finds_fewer_people(calibration):
    table, _ = crowd(calibration, 1)
    counts = [linked(table, threshold=p).labels.max() for p in (1e-3, 0.1, 0.5, 0.9, 0.9999)]
    assert counts == sorted(counts)
    assert counts[0] < counts[2] < counts[4]


def near_pair(calibration):
    """Sixty strangers, of whom the first two are just too unlike to be linked."""
    table = drawn(calibration, np.arange(60), 60)
    for cosine in np.arange(0.95, 0, -0.01):
        vectors = np.eye(60, dtype=np.float32)
        vectors[1, :2] = cosine, np.sqrt(1 - cosine**2)
        if linked(table := replace(table, embeddings=vectors)).labels[1]:
            return table
    raise AssertionError("even strangers are linked")


def test_a_links_confidence_is_the_threshold_at_which_it_breaks(calibration):
    table = near_pair(calibration)
    confidence = linked(table, threshold=0.05).confidence[0]
    assert 0.1 < confidence < 0.9
    assert linked(table, threshold=confidence - 0.03).labels[1] == 0
    assert linked(table, threshold=confidence + 0.03).labels[1] == 1


def test_someone_alone_is_only_as_sure_as_their_nearest_other_is_unlikely(calibration):
    table = near_pair(calibration)
    alone, together = linked(table).confidence, linked(table, threshold=0.05).confidence
    assert alone[:2] == pytest.approx(1 - together[:2], abs=0.02)
    assert alone[0] < alone[2:].min() <= alone.max() < 1


class BySpeech(Scorer):
    """Takes any two for one person, once they have enough speech between them."""

    def logits(self, cosines, one, other):
        return one.evidence + other.evidence - 1 + 0 * cosines


def test_a_weak_pair_does_not_split_a_person_who_speaks_for_long(monkeypatch):
    """Two short speakers merge first, on too little speech to count, and then join a long one."""
    voice, *noises = np.eye(12, dtype=np.float32)
    vectors = np.array([voice, voice, *(voice + 0.75 * noise for noise in noises)])
    speakers = Centroids.of(vectors, np.array([0.1, 0.1] + [3] * 11))
    scorer = BySpeech(Calibration(), 0 * voice, 0, 1)
    assert sorted(calibrated.similarity_tree(scorer, speakers, NO_PAIRS).children[0]) == [0, 1]
    monkeypatch.setattr(calibrated, "_PEOPLE_COMPARED_EXACTLY", 0)  # The tree alone decides.
    assert calibrated.link(scorer, speakers.take(slice(2))).labels.tolist() == [0, 1]
    assert calibrated.link(scorer, speakers).labels.tolist() == [0] * 13


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_recordings_changes_nothing(calibration, seed):
    table, _ = crowd(calibration, seed)
    order = np.random.default_rng(seed).permutation(len(table.speakers))
    shuffled = replace(table, embeddings=table.embeddings[order], seconds=table.seconds[order])
    one, other = linked(table), linked(shuffled)
    np.testing.assert_array_equal(by_first_appearance(one.labels[order]), other.labels)
    np.testing.assert_allclose(one.confidence[order], other.confidence, atol=1e-3)


@pytest.mark.parametrize("options", [{}, {"threshold": 1e-6}, {"people": 1}])
@pytest.mark.parametrize("seed", range(4))
def test_a_cannot_link_pair_never_shares_a_person(calibration, seed, options):
    table, people = crowd(calibration, seed)
    pairs = np.transpose(np.triu_indices(len(people), 1))
    chances = np.where(people[pairs[:, 0]] == people[pairs[:, 1]], 0.4, 0.02)
    pairs = pairs[np.random.default_rng(seed).random(len(pairs)) < chances]
    free, bound = (linked(table, some, **options).labels[pairs] for some in (NO_PAIRS, pairs))
    assert (free[:, 0] == free[:, 1]).any()
    assert (bound[:, 0] != bound[:, 1]).all()


@pytest.mark.parametrize("seed", range(4))
def test_no_two_people_are_left_who_are_probably_one(calibration, seed):
    table, _ = crowd(calibration, seed)
    speakers = table.centroids()
    scorer = calibrated.adapted(calibration, speakers)
    people = speakers.pooled(calibrated.link(scorer, speakers).labels)
    one, other = np.triu_indices(len(people.evidence), 1)
    assert scorer.logits(*scorer.pairs(people.take(one), people.take(other))).max() < 0


def test_a_number_of_people_is_honoured(calibration):
    table, _ = crowd(calibration, 0)
    for count in 1, 7, 90:
        links = linked(table, people=count)
        assert links.labels.max() + 1 == count
        assert ((links.confidence >= 0) & (links.confidence <= 1)).all()


def test_the_tree_is_cut_where_a_clear_collection_is_linked(calibration):
    people = np.arange(40) % 10
    tree, height = CalibratedLinker(LinkOptions()).tree(drawn(calibration, people, 90), NO_PAIRS)
    assert (np.diff(tree.heights) >= 0).all()
    np.testing.assert_array_equal(cut(tree, height=height), people)


def test_a_collection_too_large_to_compare_everyone_is_linked_too(calibration, monkeypatch):
    monkeypatch.setattr(calibrated, "_SPEAKERS_TO_ADAPT_TO", 50)
    monkeypatch.setattr(calibrated, "_PEOPLE_COMPARED_EXACTLY", 10)
    people = by_first_appearance(np.random.default_rng(0).integers(100, size=300))
    np.testing.assert_array_equal(linked(drawn(calibration, people, 90, shared=0.2))[0], people)
