import pickle

import jfa_oracles as oracle
import numpy as np
import pytest

from pydiar.errors import InputError
from pydiar.linking.blas import inverses
from pydiar.models.jfa import Jfa
from pydiar.models.model import load_model
from pydiar.models.stats import Statistics, accumulate
from pydiar.models.subspace import Subspace


def test_statistics_are_kept_apart_by_label():
    rng = np.random.default_rng(0)
    ubm = oracle.random_gmm(rng, 24, 19)
    frames, labels = oracle.draw(rng, ubm, 900), rng.choice([-1, 0, 1, 3], 900)
    found = accumulate(ubm, frames, labels, 5)
    for label in range(5):
        counts, deviations = oracle.statistics(ubm, frames[labels == label])
        np.testing.assert_allclose(found.counts[label], counts, atol=2e-2)
        np.testing.assert_allclose(found.deviations[label], deviations, atol=4e-2)


@pytest.mark.parametrize(("rank", "clusters"), [(1, 1), (5, 140), (33, 7), (132, 3)])
def test_posteriors_match_numpy(rank, clusters):
    rng = np.random.default_rng(rank)
    jfa = oracle.random_jfa(rng, 16, 19, rank, 3)
    frames = oracle.draw(rng, jfa.ubm, 2000)
    statistics = jfa.statistics(frames, rng.integers(0, clusters, 2000), clusters)
    expected = [oracle.factors(jfa, *row) for row in zip(*statistics, strict=True)]
    errors = np.linalg.norm(jfa.factors(statistics) - expected, axis=1)
    assert (errors <= 3e-3 * np.linalg.norm(expected, axis=1)).all()
    exact = Subspace(np.concatenate([jfa.speaker_loadings, jfa.session_loadings], axis=2))
    np.testing.assert_allclose(exact.means(statistics)[:, :rank], expected, atol=1e-4)
    precisions = [oracle.precision(jfa.speaker_loadings, row) for row in statistics.counts]
    np.testing.assert_allclose(
        inverses(jfa.precisions(statistics.counts)), np.linalg.inv(precisions), atol=1e-6
    )


def test_a_word_and_an_hour_keep_their_digits_side_by_side():
    rng, jfa = np.random.default_rng(0), load_model().jfa
    counts = np.outer([30, 360_000], jfa.ubm.weights) * rng.exponential(size=(2, 512))
    deviations = counts[..., None] * (jfa.speaker_loadings @ rng.standard_normal(jfa.rank))
    for found, *own in zip(
        jfa.factors(Statistics(counts, deviations)), counts, deviations, strict=True
    ):
        expected = oracle.factors(jfa, *own)
        assert np.linalg.norm(found - expected) < 5e-3 * np.linalg.norm(expected)


def test_a_microphone_that_shifts_the_mfccs_changes_nothing():
    rng = np.random.default_rng(4)
    jfa = oracle.random_jfa(rng)
    frames, labels = oracle.draw(rng, jfa.ubm, 600), np.arange(600) // 300
    shifted = frames + rng.normal(scale=20, size=(2, 6))[labels]
    one, other = (jfa.factors(jfa.statistics(x, labels, 2)) for x in (frames, shifted))
    np.testing.assert_allclose(one, other, atol=1e-3)


def test_a_model_survives_pickling_without_its_tables():
    rng = np.random.default_rng(6)
    jfa = oracle.random_jfa(rng)
    statistics, size = (
        jfa.statistics(oracle.draw(rng, jfa.ubm, 99), np.zeros(99, int), 1),
        len(pickle.dumps(jfa)),
    )
    factors = jfa.factors(statistics)
    assert len(pickle.dumps(jfa)) == size
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(jfa)).factors(statistics), factors)


def test_no_speech_gives_the_prior():
    jfa = oracle.random_jfa(np.random.default_rng(1))
    nothing = np.zeros((0, 6), np.float32), np.zeros(0, int)
    assert jfa.factors(jfa.statistics(*nothing, 0)).shape == (0, 5)
    statistics = jfa.statistics(*nothing, 1)
    assert not jfa.factors(statistics).any()
    np.testing.assert_array_equal(jfa.precisions(statistics.counts)[0], np.eye(5))


def test_storing_hardly_changes_the_factors(tmp_path):
    rng = np.random.default_rng(2)
    jfa = oracle.random_jfa(rng)
    np.savez(tmp_path / "model.npz", **jfa.to_arrays())
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        loaded = Jfa.from_arrays(arrays)
    frames = oracle.draw(rng, jfa.ubm, 500, jfa.speaker_loadings @ np.ones(5))
    one, other = (m.factors(m.statistics(frames, np.zeros(500, int), 1)) for m in (jfa, loaded))
    np.testing.assert_allclose(one, other, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("means", None, "no array 'means'"),
        ("means", lambda a: a[1:], "shapes"),
        ("weights", lambda a: a[0], "shapes"),
        ("weights", lambda a: a.astype(str), "finite numbers"),
        ("variances", np.negative, "positive"),
        ("speaker_loadings", lambda a: a[..., 0], "shapes"),
        ("speaker_loadings", lambda a: a[..., :0], "finite numbers"),
        ("session_loadings", lambda a: a * np.nan, "finite numbers"),
    ],
)
def test_damaged_arrays_are_refused(name, spoil, message):
    arrays = oracle.random_jfa(np.random.default_rng(3)).to_arrays()
    good = arrays.pop(name)
    with pytest.raises(InputError, match=message):
        Jfa.from_arrays(arrays | ({name: spoil(good)} if spoil else {}))
