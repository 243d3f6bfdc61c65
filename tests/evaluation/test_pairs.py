from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm

from pydiar import InputError
from pydiar.evaluation.pairs import count_pairs, equal_error_rate, split_scores


def test_counts_agree_with_a_list_of_all_pairs():
    people, labels = np.random.default_rng(0).integers(6, size=(2, 50))
    pairs = list(combinations(range(50), 2))
    same = {(a, b) for a, b in pairs if people[a] == people[b]}
    linked = {(a, b) for a, b in pairs if labels[a] == labels[b]}
    counts = count_pairs(people, labels)
    assert counts == (len(same), len(linked), len(same & linked))
    assert counts.precision == len(same & linked) / len(linked)
    assert counts.recall == len(same & linked) / len(same)


@pytest.mark.parametrize(
    ("people", "labels", "precision", "recall"),
    [("aabb", "1234", 1, 0), ("aabb", "1111", 1 / 3, 1), ("abc", "112", 0, 1), ("", "", 1, 1)],
)
def test_extreme_labellings(people, labels, precision, recall):
    counts = count_pairs(people, labels)
    assert (counts.precision, counts.recall) == (precision, recall)


def test_split_scores_takes_each_pair_once():
    targets, non_targets = split_scores([[9, 1, 2], [1, 9, 3], [2, 3, 9]], ["a", "b", "a"])
    assert (targets.tolist(), non_targets.tolist()) == ([2], [1, 3])


def test_equal_error_rate_of_two_gaussians():
    random = np.random.default_rng(0)
    rate = equal_error_rate(random.normal(2, 1, 20_000), random.normal(0, 1, 100_000))
    assert rate == pytest.approx(norm.cdf(-1), abs=0.005)


@pytest.mark.parametrize(
    ("targets", "non_targets", "rate"),
    [([2, 3], [0, 1], 0), ([0, 1], [2, 3], 1), ([1, 1], [1], 0.5), ([1, 3, 4, 5], [0, 2], 0.25)],
)
def test_equal_error_rate_by_hand(targets, non_targets, rate):
    assert equal_error_rate(targets, non_targets) == pytest.approx(rate)


@pytest.mark.parametrize(("targets", "non_targets"), [([], [1]), ([1], []), ([np.nan], [1])])
def test_equal_error_rate_refuses_what_it_cannot_rank(targets, non_targets):
    with pytest.raises(InputError):
        equal_error_rate(targets, non_targets)
