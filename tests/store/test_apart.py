import shutil

import pytest
from made_up import meeting, speakers, turns

import pydiar
from pydiar.store import apart, database


def pairs(store):
    with database.reading(store.folder) as db:
        return apart.pairs(db)


@pytest.fixture
def twins(tmp_path):
    """P1 and P2 sound alike, and are in three recordings each."""
    store, first, second = pydiar.Store(tmp_path / "twins"), (1,) * 3 + (2,), (1,) * 3 + (3,)
    cast = zip("abcdef", [first] * 3 + [second] * 3, strict=True)
    pydiar.link([meeting(name, [who], noise=0.1) for name, who in cast], store=store, people=2)
    assert [one.recordings for one in store.people.list()] == [3, 3]
    return store, first, second


@pytest.mark.parametrize("options", [{"threshold": 1e-9}, {"people": 1}])
@pytest.mark.parametrize("per_side", [32, 0])
def test_a_relink_keeps_them_apart_until_that_is_undone(twins, monkeypatch, options, per_side):
    monkeypatch.setattr(apart, "_CLUSTERS_PER_SIDE", per_side)
    store, before = twins[0], turns(twins[0])
    store.people.apart("P2", "P1")
    assert turns(pydiar.link(store=store, relink=True, **options)) == before
    store.undo()
    assert len(pydiar.link(store=store, relink=True, **options).people) == 1


def test_a_relink_gives_newcomers_to_the_right_one_of_them(twins):
    store, first, second = twins
    store.people.apart("P1", "P2")
    new = meeting("g", [second, first], noise=0.1)
    assert speakers(pydiar.link(new, store=store, relink=True, people=1))["g"] == ["P2", "P1"]


def test_adding_does_not_take_their_two_voices_for_one(twins, tmp_path):
    store, first, second = twins
    new = meeting("g", [second, first], noise=0.1)
    unmarked = shutil.copytree(store, tmp_path / "unmarked")
    assert len(pydiar.link(new, store=unmarked, threshold=1e-3)["g"].speakers) == 1
    store.people.apart("P1", "P2")
    assert speakers(pydiar.link(new, store=store, threshold=1e-3))["g"] == ["P2", "P1"]


def test_pairs_follow_merges_and_new_people(store):
    store.people.apart("P1", "P4")
    store.people.merge("P3", "P4")
    assert pairs(store) == {(1, 3)}
    store.people.assign("a", "new", speaker="P2")
    store.people.forget("P1")
    assert pairs(store) == {(2, 5)}
