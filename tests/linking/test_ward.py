from dataclasses import replace

import jfa_oracles as oracle
import numpy as np
import pytest

from pydiar.clustering import tree
from pydiar.core.speakers import Voiceprints
from pydiar.errors import InputError
from pydiar.linking.ward import HEIGHTS, dendrogram, link_by_ward

JFA = oracle.random_jfa(np.random.default_rng(0), speaker_factors=20)
CASTS = [[0, 1], [], [1, 2, 2], [3, 0]]
TRUTH = [person for cast in CASTS for person in cast]


def recording(cast, seed):
    voices = np.random.default_rng(0).normal(size=(4, JFA.rank))
    rng = np.random.default_rng(seed)
    factors = voices[cast] + 0.1 * rng.normal(size=(len(cast), JFA.rank))
    counts = rng.uniform(50, 150, (len(cast), 16))
    names = tuple(map(str, range(len(cast))))
    return Voiceprints(names, factors, counts.sum(axis=1) / 100, "test", factors, counts)


COLLECTION = [recording(cast, seed) for seed, cast in enumerate(CASTS, 1)]


@pytest.mark.parametrize("distance", HEIGHTS)
def test_people_are_found_by_their_number_or_by_a_height(distance):
    assert link_by_ward(COLLECTION, JFA, distance, people=4).tolist() == TRUTH
    height = dendrogram(COLLECTION, JFA, distance).heights[2:4].mean()
    assert link_by_ward(COLLECTION, JFA, distance, height=height).tolist() == TRUTH
    assert link_by_ward(COLLECTION, JFA, distance, height=0).tolist() == list(range(7))


def test_a_number_of_people_overrides_the_default_height():
    assert link_by_ward(COLLECTION, JFA).tolist() != [0] * 7
    assert link_by_ward(COLLECTION, JFA, people=1).tolist() == [0] * 7


@pytest.mark.parametrize("distance", HEIGHTS)
def test_rows_kept_apart_never_merge(distance):
    labels = link_by_ward(COLLECTION, JFA, distance, people=5, apart=np.array([[4, 3]]))
    assert labels.tolist() == [0, 1, 1, 2, 3, 4, 0]
    rng = np.random.default_rng(0)
    for _ in range(20):
        apart = np.array([rng.choice(7, 2, replace=False) for _ in range(4)])
        labels = link_by_ward(COLLECTION, JFA, distance, people=1, apart=apart)
        assert (labels[apart[:, 0]] != labels[apart[:, 1]]).all()
        assert labels.max() <= 2  # four pairs can keep only three groups from each other


@pytest.mark.parametrize("distance", HEIGHTS)
def test_nobody_and_one_speaker(distance):
    assert link_by_ward([], JFA, distance).tolist() == []
    assert link_by_ward([recording([], 0), recording([1], 0)], JFA, distance).tolist() == [0]


@pytest.mark.parametrize(
    ("collection", "options", "message"),
    [
        (COLLECTION, {"distance": "euclidean"}, "one of cosine, kl, hotelling"),
        (COLLECTION, {"height": np.nan}, "from 0 up"),
        ([replace(COLLECTION[0], counts=None)], {}, "this model's speaker factors"),
        ([replace(COLLECTION[0], factors=np.ones((2, 7)))], {}, "this model's speaker factors"),
    ],
)
def test_bad_input_is_refused(collection, options, message):
    with pytest.raises(InputError, match=message):
        link_by_ward(collection, JFA, **options)


def test_a_matrix_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(tree, "memory_bytes", lambda: 100)
    with pytest.raises(InputError, match="without --preset paper"):
        link_by_ward(COLLECTION, JFA)
