"""The queue, on scores that each test sets, so that no model decides."""

import pytest
from made_up import meeting, speakers

import pydiar
from pydiar import InputError
from pydiar.store import review
from pydiar.store.database import reading, writing
from pydiar.store.neighbours import Neighbour, nearest
from pydiar.store.review import Queue, answer
from pydiar.store.totals import Totals


@pytest.fixture
def alike(monkeypatch):
    """The probability that two people are one, by their numbers."""
    chances = {}

    def scripted(db, count, people):
        return {
            one: [Neighbour(sum(pair) - one, p) for pair, p in chances.items() if one in pair]
            for one in people
        }

    monkeypatch.setattr(review, "nearest", scripted)
    return chances


def doubt(store, **confidences):
    """Of each recording's first cluster. All others are sure."""
    with writing(store.folder) as db:
        db.execute("UPDATE clusters SET confidence = 1")
        db.executemany(
            "UPDATE clusters SET confidence = ?2"
            " WHERE label = 'S1' AND recording = (SELECT id FROM recordings WHERE name = ?1)",
            confidences.items(),
        )


def asked(store, queue, more=False):
    with reading(store.folder) as db:
        queue.update(db, more)
        return queue.questions(db, 100)[0]


def keys(store, queue):
    return [one.key for one in asked(store, queue)]


def test_the_order_is_by_the_talk_time_that_is_likely_to_be_fixed(store, alike):
    doubt(store, b=0.6)
    alike.update({(1, 2): 0.3, (3, 4): 0.5, (1, 3): 0.1, (2, 3): 0.001})
    found = asked(store, Queue())
    assert [one.key for one in found] == [(1, 2), (3, 4), (3,), (1, 3)]
    assert [one.gain for one in found] == pytest.approx([36, 30, 24, 6])


def test_answers_settle_other_questions_and_undoing_brings_them_back(store, alike):
    doubt(store)
    alike.update({(3, 4): 0.9, (2, 3): 0.8, (2, 4): 0.7})
    queue = Queue()
    answer(store.people, asked(store, queue)[2], False)
    assert keys(store, queue) == [(3, 4), (2, 3)]
    answer(store.people, asked(store, queue)[0], True)
    assert keys(store, queue) == []  # P3 is P4, who is not P2.
    store.undo()
    store.undo()
    assert keys(store, queue) == [(3, 4), (2, 3), (2, 4)]


def test_what_the_store_knows_is_not_asked(store, alike):
    pydiar.link(meeting("d", [8, 9], at_once=True), store=store)
    doubt(store, c=0.5)
    alike.update({(5, 6): 0.9, (3, 4): 0.8, (1, 2): 0.2})
    queue = Queue()
    assert keys(store, queue) == [(3, 4), (5,), (1, 2)]
    store.people.name("P3", "Ada")
    store.people.name("P4", "Bob")
    store.people.forget("P2")
    assert keys(store, queue) == []


@pytest.mark.parametrize("doubted", [{"c": 0.5}, {"a": 0.5, "c": 0.5}])
@pytest.mark.parametrize("same", [True, False])
def test_one_link_is_one_question_and_is_asked_once(tmp_path, alike, doubted, same):
    store, queue = pydiar.Store(tmp_path), Queue()
    pydiar.link([meeting("a", [1]), meeting("c", [1])], store=store, people=1)
    doubt(store, **doubted)
    (question,) = asked(store, queue)
    answer(store.people, question, same)
    alike.update({} if same else {(1, 2): 0.9})
    assert keys(store, queue) == []
    assert speakers(store) == {"a": ["P1"], "c": ["P1" if same else "P2"]}


def test_a_merge_does_not_settle_a_doubtful_link(store, alike):
    doubt(store, b=0.5)
    store.people.merge("P1", "P4")
    (question,) = asked(store, Queue())
    store.people.assign("b", "P2", speaker="S1")
    with pytest.raises(InputError, match="no longer P1's"):
        answer(store.people, question, True)


def test_a_large_store_is_compared_in_steps_from_those_who_talk_most(store, alike, monkeypatch):
    monkeypatch.setattr(review, "_COMPARISONS_AT_ONCE", 8)
    doubt(store)
    alike.update({(1, 2): 0.1, (3, 4): 0.9})
    queue = Queue()
    assert (keys(store, queue), queue.waiting) == ([(1, 2)], {3, 4})
    assert (len(asked(store, queue, more=True)), queue.waiting) == (2, set())


def test_totals_follow_any_change(store):
    totals = Totals()

    def changed(*suspects):
        with reading(store.folder) as db:
            found, fresh = totals.refresh(db, suspects), Totals()
            fresh.refresh(db, ())
        assert totals == fresh
        return found

    assert (changed(), changed(1)) == ({1, 2, 3, 4}, set())
    store.people.assign("b", "P4", speaker="P3")
    store.people.assign("a", "new", time=(0, 1))
    assert changed(3) == {1, 3, 4, 5}
    store.remove("b")
    assert changed() == {1, 4}


def test_nearest_leaves_out_a_voice_itself_and_whoever_has_none(store):
    pydiar.link(meeting("d", [3]), store=store, threshold=1 - 1e-15)
    store.people.forget("P2")
    with reading(store.folder) as db:
        by_person, by_cluster = nearest(db, 9, people=[2, 5]), nearest(db, 1, clusters=[4])
    assert [*by_person] == [5]
    assert (by_person[5][0].person, len(by_person[5])) == (3, 3)
    assert [one.person for one in by_cluster[4]] == [5]
