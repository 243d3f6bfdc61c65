from dataclasses import replace
from types import SimpleNamespace

import jfa_oracles as oracle
import numpy as np
import pytest

from pydiar.clustering import tree
from pydiar.core.config import LinkingConfig
from pydiar.core.speakers import JfaStats, SpeakerTable
from pydiar.errors import InputError
from pydiar.linking.base import DISTANCES, LinkOptions
from pydiar.linking.ward import WardLinker, dendrogram

JFA = oracle.random_jfa(np.random.default_rng(0), speaker_factors=20)
CASTS = [[0, 1], [], [1, 2, 2], [3, 0]]
TRUTH = [person for cast in CASTS for person in cast]


def recording(cast, seed):
    true_factors = np.random.default_rng(0).normal(size=(4, JFA.rank))
    rng = np.random.default_rng(seed)
    factors = true_factors[cast] + 0.1 * rng.normal(size=(len(cast), JFA.rank))
    counts = rng.uniform(50, 150, (len(cast), 16))
    names = tuple(map(str, range(len(cast))))
    stats = JfaStats(factors, counts, "own")
    return SpeakerTable(names, factors, counts.sum(axis=1) / 100, "test", jfa=stats)


def link_by_ward(tables, distance=None, height=None, people=None, cannot_link=tree.NO_PAIRS):
    model, options = SimpleNamespace(jfa=JFA, jfa_id="own"), LinkOptions(height, people, distance)
    linker = WardLinker(model, LinkingConfig(), options, constrained=True)
    return linker.link(SpeakerTable.concat(tables, with_jfa=True), cannot_link).labels


COLLECTION = [recording(cast, seed) for seed, cast in enumerate(CASTS, 1)]


@pytest.mark.parametrize("distance", DISTANCES)
def test_people_are_found_by_their_number_or_by_a_height(distance):
    assert link_by_ward(COLLECTION, distance, people=4).tolist() == TRUTH
    height = (
        dendrogram(SpeakerTable.concat(COLLECTION, True).jfa, JFA, distance).heights[2:4].mean()
    )
    assert link_by_ward(COLLECTION, distance, height=height).tolist() == TRUTH
    assert link_by_ward(COLLECTION, distance, height=0).tolist() == list(range(7))


def test_a_number_of_people_overrides_the_default_height():
    assert link_by_ward(COLLECTION).tolist() != [0] * 7
    assert link_by_ward(COLLECTION, people=1).tolist() == [0] * 7


@pytest.mark.parametrize("distance", DISTANCES)
def test_cannot_link_pairs_never_merge(distance):
    labels = link_by_ward(COLLECTION, distance, people=5, cannot_link=np.array([[4, 3]]))
    assert labels.tolist() == [0, 1, 1, 2, 3, 4, 0]
    rng = np.random.default_rng(0)
    for _ in range(20):
        cannot_link = np.array([rng.choice(7, 2, replace=False) for _ in range(4)])
        labels = link_by_ward(COLLECTION, distance, people=1, cannot_link=cannot_link)
        assert (labels[cannot_link[:, 0]] != labels[cannot_link[:, 1]]).all()
        assert labels.max() <= 2  # four pairs can keep only three groups from each other


@pytest.mark.parametrize("distance", DISTANCES)
def test_one_speaker(distance):
    assert link_by_ward([recording([], 0), recording([1], 0)], distance).tolist() == [0]


@pytest.mark.parametrize(
    ("collection", "options", "message"),
    [
        (COLLECTION, {"distance": "euclidean"}, "one of cosine, kl, hotelling"),
        (COLLECTION, {"height": np.nan}, "from 0 up"),
        ([replace(COLLECTION[0], jfa=None), COLLECTION[2]], {}, "this model's speaker factors"),
        (
            [replace(COLLECTION[0], jfa=COLLECTION[0].jfa._replace(model_id="other"))],
            {},
            "this model's speaker factors",
        ),
    ],
)
def test_bad_input_is_refused(collection, options, message):
    with pytest.raises(InputError, match=message):
        link_by_ward(collection, **options)


def test_a_matrix_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(tree, "memory_bytes", lambda: 100)
    with pytest.raises(InputError, match="without --preset paper"):
        link_by_ward(COLLECTION)
