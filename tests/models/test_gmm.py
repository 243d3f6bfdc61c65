import jfa_oracles as oracle
import numpy as np
import pytest

from pydiar import _core
from pydiar.errors import InputError
from pydiar.models.gmm import Gmm, train_gmm


@pytest.mark.parametrize(
    ("components", "dimensions", "count"),
    [(1, 1, 1), (3, 2, 47), (17, 7, 49), (65, 30, 200), (512, 19, 300), (4, 3, 30_000)],
)
def test_moments_and_likelihoods_match_numpy(components, dimensions, count):
    rng = np.random.default_rng(components)
    gmm = oracle.random_gmm(rng, components, dimensions)
    frames = oracle.draw(rng, gmm, count)
    shares, likelihoods = oracle.posteriors(gmm, frames)
    x = frames - gmm.centre
    expected = shares.T @ np.column_stack([np.ones(count), x, x**2])
    assert np.linalg.norm(gmm.moments(frames, 2) - expected) < 1e-2 * np.linalg.norm(expected)
    np.testing.assert_allclose(gmm.log_likelihoods(frames), likelihoods, atol=3e-2)


def test_training_finds_clusters_far_from_the_origin():
    means = 5000 + np.array([[-9.0, 0], [0, 9], [9, 0]])
    truth = Gmm(np.array([0.2, 0.3, 0.5]), means, np.array([[1.0, 2], [2, 1], [1, 1]]))
    found = train_gmm(oracle.draw(np.random.default_rng(0), truth, 6000), 3, iterations=30)
    order = np.argsort(found.means[:, 0])
    np.testing.assert_allclose(found.weights[order], truth.weights, atol=0.02)
    np.testing.assert_allclose(found.means[order], truth.means, atol=0.15)
    np.testing.assert_allclose(found.variances[order], truth.variances, rtol=0.15)


def test_more_iterations_raise_the_likelihood():
    rng = np.random.default_rng(1)
    frames = oracle.draw(rng, oracle.random_gmm(rng, 8, 5), 2000)
    fits = [train_gmm(frames, 8, steps).log_likelihoods(frames).mean() for steps in range(6)]
    assert (np.diff(fits) > 0).all()


@pytest.mark.parametrize("frames", [np.zeros((50, 3)), np.ones((1, 3)), np.eye(3)])
def test_degenerate_data_gives_a_usable_mixture(frames):
    gmm = train_gmm(frames, 8)
    assert gmm.weights.sum() == pytest.approx(1)
    assert np.isfinite(gmm.log_likelihoods(frames)).all()


def test_no_frames_are_refused():
    with pytest.raises(InputError, match="no frames"):
        train_gmm(np.zeros((0, 3)), 2)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_an_impossible_frame_leaves_the_others_alone(value):
    gmm = oracle.random_gmm(np.random.default_rng(2), 5, 3)
    frames = np.zeros((3, 3), np.float32)
    frames[1] = value
    assert np.isfinite(gmm.log_likelihoods(frames)).tolist() == [True, False, True]
    assert gmm.moments(frames, 1)[:, 0].sum() == pytest.approx(2)


@pytest.mark.parametrize(
    "change",
    [
        {"frames": np.zeros(3)},
        {"frames": np.zeros((4, 2))},
        {"origin": np.zeros(2)},
        {"bias": np.zeros(0)},
        {"weights": np.zeros(12)},
        {"width": 8},
        {"width": -1},
    ],
)
def test_the_kernel_checks_its_arguments(change):
    good = {"frames": np.zeros((4, 3)), "origin": np.zeros(3), "weights": np.zeros((2, 6))}
    with pytest.raises(ValueError, match=r"must|needs|differ"):
        _core.mixture_moments(**(good | {"bias": np.zeros(2), "width": 4} | change))
