import numpy as np
import pytest
from made_up import meeting, season, speakers, turns

import pydiar
from pydiar.results.types import Change

NEVER = 1 - 1e-15


@pytest.fixture
def split(store):
    """The voice of P1 also has the id P5."""
    pydiar.link(meeting("d", [1], noise=1), store=store, threshold=NEVER)
    assert store["d"].speakers == ("P5",)
    return store


def relink(store, *inputs, **options):
    return pydiar.link(inputs, store=store, relink=True, **options)


def test_nothing_changes_without_cause(store):
    before = turns(store)
    result = relink(store)
    assert (turns(result), list(result.changes)) == (before, [])


def test_the_id_with_most_talk_stays_and_the_other_is_retired(split):
    result = relink(split, meeting("e", [8, 1]))
    assert result.changes == [Change("d", "S1", "P5", "P1")]
    assert speakers(result)["e"] == ["P6", "P1"]
    assert "P5" not in [person.id for person in split.people.list()]


def test_a_name_outweighs_talk(split):
    split.people.name("P5", "Ada")
    assert {(one.before, one.after) for one in relink(split).changes} == {("P1", "Ada")}


def test_two_names_are_never_joined(split):
    split.people.name("P5", "Ada")
    split.people.name("P1", "Her twin")
    assert not relink(split).changes


def test_a_mixed_person_is_split_and_the_name_follows_most_of_the_talk(tmp_path):
    pydiar.link(
        [meeting(n, [p]) for n, p in zip("abc", [1, 2, 2], strict=True)], store=tmp_path, people=1
    )
    pydiar.Store(tmp_path).people.name("P1", "Ada")
    assert relink(tmp_path).changes == [Change("a", "S1", "Ada", "P2")]


def test_corrections_stay(store):
    store.people.assign("b", "new", speaker="P1")
    store.people.merge("P3", "P4")
    pydiar.link(meeting("d", [4, 3]), store=store)
    before = turns(store)
    assert turns(relink(store)) == before


def test_a_relink_does_not_make_someone_talk_over_themself(store):
    pydiar.link(meeting("d", [8, 1], at_once=True), store=store)
    store.people.assign("d", "new", speaker="S2")
    store.people.assign("d", "P1", speaker="S1")
    pydiar.link(meeting("e", [8, 1], at_once=True), store=store)
    result = relink(store)
    assert [len(result[name].speakers) for name in "de"] == [2, 2]


@pytest.mark.parametrize("seed", range(4))
def test_any_history_keeps_names_and_pins_and_reuses_no_id(tmp_path, seed):
    rng, store = np.random.default_rng(seed), pydiar.Store(tmp_path)
    retired, ids, pins, names = set(), set(), {}, set()
    for step, episode in enumerate(season(10, 6, cast=3)):
        pydiar.link(episode, store=store, threshold=rng.choice([0.5, NEVER]))
        person = rng.choice([one.id for one in store.people.list()])
        if step % 2:
            pins[episode.recording] = store.people.assign(episode.recording, person, speaker="S1")
        elif not any(one.name for one in store.people.list() if one.id == person):
            store.people.name(person, f"name {step}")
            names.add(f"name {step}")
        relink(store, people=rng.choice([None, 2, 9]))
        now = {one.id for one in store.people.list()}
        retired, ids = retired | (ids - now), now
        assert not retired & now
        assert {one.name for one in store.people.list()} - {None} == names
        for recording, pinned in pins.items():
            assert (recording, "S1") in [one[:2] for one in store.people.show(pinned)]
