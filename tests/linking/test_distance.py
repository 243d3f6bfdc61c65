import subprocess
import sys

import jfa_oracles as oracle
import numpy as np
import pytest

from pydiar import _blas, _core
from pydiar.errors import InputError
from pydiar.linking import distance
from pydiar.linking.blas import inverses, mutual_products

OURS = {
    "cosine": lambda jfa, factors, counts, jobs=1: distance.cosine(factors, jobs),
    "kl": distance.symmetric_kl,
    "hotelling": distance.hotelling,
}


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(("rank", "clusters"), [(1, 5), (2, 0), (3, 1), (17, 101), (132, 9)])
def test_distances_match_the_papers_equations(name, rank, clusters):
    rng = np.random.default_rng(rank)
    jfa = oracle.random_jfa(rng, 64, 6, rank)
    factors, counts = oracle.random_clusters(rng, jfa, clusters)
    expected = oracle.condensed(name, jfa, factors, counts)
    np.testing.assert_allclose(OURS[name](jfa, factors, counts), expected, rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_hotelling_holds_when_clusters_have_no_sounds_in_common(seed):
    """Such covariances are so ill-conditioned that single precision alone costs up to 2e-4."""
    rng = np.random.default_rng(seed)
    jfa = oracle.random_jfa(rng, 32, 4, 40)
    factors, counts = oracle.random_clusters(rng, jfa, 30, evenness=0.05)
    expected = oracle.condensed("hotelling", jfa, factors, counts)
    np.testing.assert_allclose(distance.hotelling(jfa, factors, counts), expected, rtol=3e-4)


@pytest.mark.parametrize("name", OURS)
def test_twins_are_at_no_distance_and_empty_clusters_at_a_finite_one(name):
    rng = np.random.default_rng(0)
    jfa = oracle.random_jfa(rng)
    factors, counts = oracle.random_clusters(rng, jfa, 4)
    factors[1], counts[1], factors[2:], counts[2:] = factors[0], counts[0], 0, 0
    found = OURS[name](jfa, factors, counts)
    assert 0 <= found[0] < 1e-9
    assert np.isfinite(found).all()


@pytest.mark.parametrize("name", OURS)
def test_threads_change_nothing(name):
    rng = np.random.default_rng(1)
    jfa = oracle.random_jfa(rng, speaker_factors=20)
    clusters = oracle.random_clusters(rng, jfa, 400)
    np.testing.assert_array_equal(OURS[name](jfa, *clusters, 1), OURS[name](jfa, *clusters, 3))


def test_mutual_products_span_several_tiles():
    left, right = np.random.default_rng(2).normal(size=(2, 401, 7))
    expected = (left @ right.T + right @ left.T)[np.triu_indices(401, 1)] / 2
    np.testing.assert_allclose(mutual_products(left, right, 2), expected, atol=1e-12)


@pytest.mark.parametrize("name", ["kl", "hotelling"])
def test_covariances_that_cannot_fit_are_refused(name, monkeypatch):
    rng = np.random.default_rng(3)
    jfa = oracle.random_jfa(rng, speaker_factors=132)
    monkeypatch.setattr(distance, "memory_bytes", lambda: 5_000_000)
    with pytest.raises(InputError, match=r"100 clusters need .* use --distance cosine"):
        OURS[name](jfa, *oracle.random_clusters(rng, jfa, 100))


MEANS, SIZES, SQUARE = np.ones((2, 3)), np.full(2, 5.0), np.eye(3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: inverses(SQUARE),
        lambda: inverses(-SQUARE[None]),
        lambda: mutual_products(MEANS, SQUARE, 1),
        lambda: _core.mutual_products(MEANS[:, :0], MEANS[:, :0], _blas.routines, 1),
        lambda: _core.positive_inverses(SQUARE[None], SQUARE.__array_struct__),
        lambda: _core.hotelling(MEANS, SIZES[:1], [(SQUARE, 1)] * 2, 1),
        lambda: _core.hotelling(MEANS, SIZES, [(SQUARE, 1)], 1),
        lambda: _core.hotelling(MEANS, SIZES, [(SQUARE, 1)] * 3, 1),
        lambda: _core.hotelling(MEANS, SIZES, [(MEANS, 1)] * 2, 1),
        lambda: _core.hotelling(MEANS, SIZES, [(SQUARE, 0)] * 2, 1),
        lambda: _core.hotelling(MEANS, 0 * SIZES, [(SQUARE, 1)] * 2, 1),
    ],
)
def test_the_kernels_check_their_arguments(call):
    with pytest.raises(ValueError, match=r"must|not positive"):
        call()


def test_scipy_loads_only_once_a_kernel_needs_it():
    script = (
        "import sys, numpy; from pydiar.linking import distance; print('scipy' in sys.modules);"
        "distance.cosine(numpy.eye(2)); print('scipy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-P", "-c", script], text=True)
    assert printed.split() == ["False", "True"]
