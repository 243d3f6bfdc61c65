import numpy as np
import pytest

from pydiar._utils.arrays import run_means, sums_by_label, unit
from pydiar.core.calibration import fidelity, pooling_weight
from pydiar.core.centroids import Centroids


def test_pooling_many_speakers_equals_a_loop():
    rng = np.random.default_rng(0)
    vectors, evidence = rng.standard_normal((3000, 5)), rng.random(3000)
    labels, expected = 2 * rng.integers(1, 40, 3000), np.zeros((79, 5))
    np.add.at(expected, labels, unit(vectors) * pooling_weight(evidence)[:, None])
    people = Centroids.of(vectors, evidence).pooled(labels)
    np.testing.assert_allclose(people.sums, expected, atol=1e-4)
    np.testing.assert_allclose(people.evidence, [evidence[labels == n].sum() for n in range(79)])


def test_a_pooled_embedding_has_the_sum_of_the_evidence():
    rng, evidence = np.random.default_rng(0), np.array([0.1, 0.3, 0.5, 2])
    person, *noises = unit(rng.standard_normal((5, 20_000)))
    vectors = person + noises / np.sqrt(evidence)[:, None]
    pooled = Centroids.of(vectors, evidence).pooled(np.zeros(4, int))
    assert unit(pooled.sums) @ person == pytest.approx(fidelity(pooled.evidence), abs=0.01)


def test_array_helpers_equal_loops():
    rows, labels = np.arange(14.0).reshape(7, 2), np.array([3, 0, 3, 1, 0, 3, 1])
    expected = [rows[labels == label].sum(axis=0) for label in range(4)]
    np.testing.assert_allclose(sums_by_label(rows, labels), expected)
    np.testing.assert_allclose(run_means(rows, 3), [[2, 3], [8, 9], [12, 13]])
