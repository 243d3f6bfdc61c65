import bottleneck_oracle as oracle
import numpy as np
import pytest

from pydiar import _core
from pydiar.core.config import BottleneckConfig
from pydiar.diarization.ib import bottleneck

CONFIG = BottleneckConfig()


def grouped_rows(rng, groups, rows, columns=40):
    """Rows that each favour their group's columns, and those groups."""
    truth = rng.integers(groups, size=rows)
    favoured = np.arange(columns) % groups == truth[:, None]
    counts = rng.gamma(np.where(favoured, 5, 0.2))
    return counts / counts.sum(axis=1, keepdims=True), truth


@pytest.mark.parametrize("seed", range(12))
def test_merges_and_losses_are_the_oracles(seed):
    rng = np.random.default_rng(seed)
    rows = rng.dirichlet(np.full(rng.integers(2, 70), rng.choice([0.3, 3])), rng.integers(1, 90))
    beta = rng.choice([1.5, 10, 1000])
    pairs, losses = _core.bottleneck_merges(rows / len(rows), beta)
    expected, informations = oracle.merges(rows, beta)
    assert np.array_equal(pairs, expected)
    assert losses == pytest.approx(-np.diff(informations), abs=1e-12)


def test_merges_follow_differences_that_float32_cannot_hold():
    rng = np.random.default_rng(0)
    rows = rng.dirichlet(np.ones(30)) * (1 + 1e-4 * rng.standard_normal((24, 30)))
    rows /= rows.sum(axis=1, keepdims=True)
    assert np.array_equal(_core.bottleneck_merges(rows / 24, 1e12)[0], oracle.merges(rows, 1e12)[0])


def test_stops_at_the_last_count_that_keeps_enough_information():
    rows = np.random.default_rng(1).dirichlet(np.full(50, 0.2), 40)
    informations = oracle.merges(rows, CONFIG.beta)[1]
    expected = 41 - np.count_nonzero(informations / informations[0] >= CONFIG.least_nmi)
    assert 1 < expected < 40
    assert bottleneck.cluster(rows, (1, 40), CONFIG).max() + 1 == expected
    assert bottleneck.cluster(rows, (1, 40), CONFIG, soft_weight=0.3).max() + 1 > expected
    assert bottleneck.cluster(rows, (1, expected - 1), CONFIG).max() + 1 == expected - 1
    assert bottleneck.cluster(rows, (expected + 3, 40), CONFIG).max() + 1 == expected + 3


def test_windows_find_the_same_groups(monkeypatch):
    monkeypatch.setattr(bottleneck, "WINDOW", 40)
    rows, truth = grouped_rows(np.random.default_rng(2), 5, 700)
    assert len(set(zip(bottleneck.cluster(rows, (5, 5), CONFIG), truth, strict=True))) == 5
    assert bottleneck.cluster(rows, (60, 60), CONFIG).max() + 1 == 60


def test_equal_rows_are_one_cluster():
    assert not bottleneck.cluster(np.full((30, 7), 1 / 7), (1, 10), CONFIG).any()


@pytest.mark.parametrize("joint", [np.ones(3), np.ones((0, 3)), [[np.nan]], [[-0.1, 0.5]]])
def test_refuses_what_is_no_distribution(joint):
    with pytest.raises(ValueError, match="joint"):
        _core.bottleneck_merges(joint, 10)
