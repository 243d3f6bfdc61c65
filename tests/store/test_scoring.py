"""The store's scorer: it is the batch's, and what a user says of people moves it."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import WIDTH, calibrations, drawn, recordings_of

import pydiar
from pydiar.evaluation.pairs import count_pairs
from pydiar.store import neighbours, scoring
from pydiar.store.database import reading

CALIBRATION = calibrations()["shipped fast"]
NEVER = 1 - 1e-15


def bias(store):
    with reading(store.folder) as db:
        return scoring.scorer(db).bias


def nearest(store):
    """The probability that the last two people, of whom nothing was said, are one."""
    with reading(store.folder) as db:
        return dict(neighbours.nearest(db, 1, people=[11])[11])[12]


def apart_at(folder, cosine):
    """A store of six pairs of speakers with that cosine, who all have an id of their own."""
    table, axes = drawn(CALIBRATION, np.arange(12), 30), np.eye(12, WIDTH, dtype=np.float32)
    axes[1::2] = cosine * axes[::2] + np.sqrt(1 - cosine**2) * axes[1::2]
    pydiar.link(recordings_of(replace(table, embeddings=axes)), store=folder, threshold=NEVER)
    return pydiar.Store(folder)


PAIRS = [(f"P{n}", f"P{n + 1}") for n in range(1, 11, 2)]


def test_a_store_without_labels_has_the_models_calibration(store):
    assert bias(store) == 0
    store.people.name("P1", "Ada")
    assert bias(store) == 0


def test_merges_that_the_linker_missed_make_it_bolder_until_they_are_undone(tmp_path):
    store, biases = apart_at(tmp_path, 0.15), [0]
    for pair in PAIRS:
        store.people.merge(*pair)
        biases.append(bias(store))
    assert biases == sorted(biases)
    assert biases[-1] > 1
    for _ in PAIRS:
        store.undo()
    assert bias(store) == 0


@pytest.mark.parametrize("label", ["apart", "names"])
def test_alike_people_who_differ_make_it_more_careful(tmp_path, label):
    store = apart_at(tmp_path, 0.8)
    before = nearest(store)
    for pair in PAIRS:
        if label == "apart":
            store.people.apart(*pair)
        else:
            for person in pair:
                store.people.name(person, f"Owner of {person}")
    assert bias(store) < -1
    assert nearest(store) < before


def test_labels_that_agree_with_the_linker_change_next_to_nothing(tmp_path):
    store = apart_at(tmp_path, 0.97)
    for pair in PAIRS[:2]:
        store.people.merge(*pair)
    store.people.apart("P5", "P7")
    assert abs(bias(store)) < 0.2


@pytest.mark.parametrize("relink", [False, True])
def test_the_bias_reaches_new_recordings_and_a_relink(tmp_path, monkeypatch, relink):
    store = apart_at(tmp_path, 0.15)
    for pair in PAIRS:
        store.people.merge(*pair)
    biases, logits = set(), scoring.Scorer.logits

    def noting(scorer, *pairs):
        biases.add(scorer.bias)
        return logits(scorer, *pairs)

    expected = bias(store)
    monkeypatch.setattr(scoring.Scorer, "logits", noting)
    (new,) = recordings_of(drawn(CALIBRATION, [0], 30))
    pydiar.link(replace(new, recording="new"), store=store, relink=relink)
    assert max(biases) == pytest.approx(expected, abs=0.3)


def test_a_merge_ends_the_doubt_of_those_who_were_alone(tmp_path):
    store = apart_at(tmp_path, 0.8)
    before = store["r0000"].confidence, store["r0001"].confidence
    assert before[0]["P1"] < 0.5
    store.people.merge("P1", "P2")
    assert store["r0000"].confidence == store["r0001"].confidence == {"P1": 1}
    store.undo()
    assert (store["r0000"].confidence, store["r0001"].confidence) == before


@pytest.mark.parametrize("name", ["shipped fast", "shipped neural"])
@pytest.mark.parametrize(("count", "people", "shared"), [(24, 1, 0), (45, 15, 0.1), (40, 40, 0.3)])
def test_a_store_grown_one_at_a_time_agrees_with_the_batch(name, tmp_path, count, people, shared):
    rng = np.random.default_rng(0)
    truth, seconds = rng.permutation(count) % people, rng.uniform(15, 60, count)
    recordings = [*recordings_of(drawn(calibrations()[name], truth, seconds, shared=shared))]
    for one in recordings:
        pydiar.link(one, store=tmp_path, only_new=True, jobs=1)
    archives = pydiar.link(recordings, jobs=1), pydiar.Store(tmp_path).archive()
    pairs = count_pairs(*([one.speakers[0] for one in archive.values()] for archive in archives))
    assert min(pairs.precision, pairs.recall) >= 0.95
