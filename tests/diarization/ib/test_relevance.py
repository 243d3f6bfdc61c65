import bottleneck_oracle as oracle
import numpy as np
import pytest

from pydiar import _core
from pydiar.diarization.ib import relevance
from pydiar.diarization.ib.relevance import Stream, distributions, posteriors, segment


@pytest.mark.parametrize("seed", range(10))
def test_nearest_means_are_the_nearest(seed):
    rng = np.random.default_rng(seed)
    dimensions = rng.integers(1, 25)
    points = rng.standard_normal((rng.integers(1, 200), dimensions))
    means = rng.standard_normal((rng.integers(1, 80), dimensions))
    distances = np.square(points[:, None] - means).sum(axis=2)
    found = np.take_along_axis(distances, _core.nearest_means(points, means)[:, None], 1)
    assert found[:, 0] == pytest.approx(distances.min(axis=1), abs=1e-5)


def test_the_first_of_equal_means_wins_and_nan_stays_in_range():
    assert not _core.nearest_means(np.ones((3, 2)), np.ones((37, 2))).any()
    assert 0 <= _core.nearest_means(np.full((1, 2), np.nan), np.ones((37, 2)))[0] < 37


def test_segments_keep_within_stretches_of_speech():
    speech = np.repeat([False, True, False, True], [5, 520, 9, 30])
    assert np.bincount(segment(speech, 250)).tolist() == [260, 260, 30]


@pytest.mark.parametrize("soft", [False, True])
def test_posteriors_are_the_oracles(soft):
    rng = np.random.default_rng(0)
    features = np.repeat(rng.normal(3, [1, 10, 0.1], (120, 3)), 5, axis=0)
    speech = np.arange(600) % 200 < 173
    segments = segment(speech, 40)
    expected = oracle.frame_posteriors(features[speech], segments, soft)
    found = posteriors(Stream(features, soft=soft), speech, segments)
    assert found.expected(np.eye(segments.max() + 1))[found.rows] == pytest.approx(
        expected, abs=1e-4
    )
    labels = segments % 3
    assert distributions([found], labels)[0] == pytest.approx(
        np.array([expected[labels == k].mean(axis=0) for k in range(3)]), abs=1e-5
    )


def test_the_number_of_variables_is_bounded():
    speech = np.ones(4000, bool)
    segments = segment(speech, 2)
    stream = Stream(np.random.default_rng(0).standard_normal((4000, 2)))
    assert posteriors(stream, speech, segments).summed(segments).shape == (
        2000,
        relevance.MOST_VARIABLES,
    )
