import numpy as np
import pytest

from pydiar._utils.arrays import run_means, sums_by_label, unit
from pydiar.core.calibration import Calibration, fidelity, pooling_weight
from pydiar.linking.calibrated import centre, link_by_probability, pooled


def embeddings(people, seconds, shared=0.1, seed=0):
    """Drawn as the calibration describes them, with `shared` of their power in common."""
    rng = np.random.default_rng(seed)
    common, *own = unit(rng.standard_normal((people.max() + 2, 132)))
    truth = fidelity(Calibration().evidence(seconds))[:, None]
    noise = unit(rng.standard_normal((len(people), 132)))
    voices = truth * np.array(own)[people] + np.sqrt(1 - truth**2) * noise
    return (np.sqrt(shared) * common + np.sqrt(1 - shared) * voices).astype(np.float32)


def linked(vectors, seconds, recordings):
    calibration = centre(vectors, seconds, recordings, Calibration())
    return link_by_probability(vectors, seconds, calibration)


@pytest.mark.parametrize("shared", [0.1, 0.5])
def test_a_shared_channel_merges_no_strangers(shared):
    people, seconds = np.arange(120) % 30, np.full(120, 90.0)
    links = linked(embeddings(people, seconds, shared), seconds, np.arange(120) // 3)
    np.testing.assert_array_equal(links.labels, people)


@pytest.mark.parametrize("hosts", [1, 2])
def test_the_hosts_of_every_episode_stay_whole(hosts):
    people, seconds = np.arange(100) % hosts, np.full(100, 200.0)
    links = linked(embeddings(people, seconds), seconds, np.arange(100) // hosts)
    np.testing.assert_array_equal(links.labels, people)


def test_more_speech_gives_more_confidence_and_none_gives_no_link():
    seconds = np.array([100, 100, 100, 15, 0.0])
    links = linked(embeddings(np.zeros(5, int), seconds), seconds, np.arange(5))
    assert links.labels.tolist() == [0, 0, 0, 0, 1]
    assert 0.5 < links.confidence[3] < links.confidence[:3].min()


def test_a_higher_threshold_never_finds_fewer_people():
    rng = np.random.default_rng(1)
    people, seconds = rng.integers(40, size=150), rng.lognormal(2.5, 1, 150)
    vectors = embeddings(people, seconds)
    counts = [
        link_by_probability(vectors, seconds, Calibration(), threshold=threshold).labels.max()
        for threshold in (0.01, 0.5, 0.9999)
    ]
    assert counts[0] < counts[1] < counts[2]


def test_a_links_confidence_is_the_threshold_at_which_it_breaks():
    """Among people who appear once, where the prior counts far more of them than there are."""
    rng = np.random.default_rng(0)
    vectors, seconds = np.eye(61, dtype=np.float32)[:60], rng.uniform(40, 80, 60)
    vectors[1, :2] = 0.55, np.sqrt(1 - 0.55**2)

    def links(threshold):
        return link_by_probability(vectors, seconds, Calibration(), threshold=threshold)

    confidence = links(0.01).confidence[0]
    assert 0.05 < confidence < 0.95
    assert links(confidence - 0.03).labels[1] == 0
    assert links(confidence + 0.03).labels[1] == 1


def test_pooling_many_rows_equals_a_loop():
    rng = np.random.default_rng(0)
    vectors, evidence = rng.standard_normal((3000, 5)), rng.random(3000)
    labels, expected = 2 * rng.integers(1, 40, 3000), np.zeros((79, 5))
    np.add.at(expected, labels, unit(vectors) * pooling_weight(evidence)[:, None])
    np.testing.assert_allclose(pooled(vectors, evidence, labels), expected, atol=1e-4)


def test_array_helpers_equal_loops():
    rows, labels = np.arange(14.0).reshape(7, 2), np.array([3, 0, 3, 1, 0, 3, 1])
    expected = [rows[labels == label].sum(axis=0) for label in range(4)]
    np.testing.assert_allclose(sums_by_label(rows, labels), expected)
    np.testing.assert_allclose(run_means(rows, 3), [[2, 3], [8, 9], [12, 13]])
