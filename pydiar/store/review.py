"""The questions that are worth asking of a store, by the talk time that each is likely to fix."""

import heapq
from collections.abc import Iterator, Set
from sqlite3 import Connection
from typing import NamedTuple

from pydiar.errors import InputError
from pydiar.linking.collection import person_id, talking_at_once
from pydiar.store import apart, records
from pydiar.store.database import reading
from pydiar.store.neighbours import nearest
from pydiar.store.people import People
from pydiar.store.queries import fact
from pydiar.store.totals import Totals

_WORTH_ASKING = 0.01
"""The least chance of a mistake."""
_NEIGHBOURS = 8
_COMPARISONS_AT_ONCE = 2**21
"""Of one person with another. Up to 1,448 people, one step compares them all."""
_MOST_KEPT = 10_000
"""Of each kind of question."""


class Question(NamedTuple):
    """Whether `other` is `person` too or, with no other, whether a `cluster` of theirs is."""

    person: int
    other: int | None
    cluster: int | None
    same: float = 0
    """The probability that it is."""
    seconds: float = 0
    """The talk time that is wrong if the store is."""

    @property
    def gain(self) -> float:
        """The talk time that an answer is expected to fix."""
        return self.seconds * (self.same if self.cluster is None else 1 - self.same)

    @property
    def key(self) -> tuple[int, ...]:
        return (self.cluster,) if self.cluster else tuple(sorted((self.person, self.other or 0)))


class Queue:
    """Follows a store through changes by any process, and compares again only who has changed.

    A large store is compared a step at a time, those who talk most first.
    """

    def __init__(self) -> None:
        self.skipped: set[tuple[int, ...]] = set()
        """The keys of questions to leave out."""
        self.waiting: set[int] = set()
        """The people who have yet to be compared."""
        self._space: str | None = None
        self._totals = Totals()
        self._asked: list[Question] = []
        self._pairs: dict[tuple[int, ...], Question] = {}

    def update(self, db: Connection, more: bool = False) -> None:
        """Takes a step over the people who changed, or with `more` over all who wait."""
        if self._space != (space := fact(db, "space")):
            self._space, self._totals, self._pairs, self.waiting = space, Totals(), {}, set()
        asked = (person for one in self._asked for person in (one.person, one.other) if person)
        changed = self._totals.refresh(db, asked)
        stale = [key for key in self._pairs if not changed.isdisjoint(key)]
        for key in stale:
            del self._pairs[key]
        due = {person for person in changed.union(*stale) if person in self._totals}
        self.waiting -= changed
        self.waiting |= due
        step = _COMPARISONS_AT_ONCE // (len(self._totals) or 1) or 1
        people = heapq.nlargest(step, self.waiting if more else due, key=self._talk)
        for person, neighbours in nearest(db, _NEIGHBOURS, people=people).items():
            for other, same in neighbours:
                if same >= _WORTH_ASKING and other in self._totals:
                    larger, smaller = sorted((person, other), key=lambda p: (-self._talk(p), p))
                    question = Question(larger, smaller, None, same, self._talk(smaller))
                    self._pairs[question.key] = question
        self.waiting.difference_update(people)
        if len(self._pairs) > _MOST_KEPT:
            best = heapq.nlargest(_MOST_KEPT, self._pairs.values(), key=lambda one: one.gain)
            self._pairs = {one.key: one for one in best}

    def questions(self, db: Connection, most: int) -> tuple[list[Question], int]:
        """The first ones and about how many there are, in the transaction of an `update`."""
        marked = apart.pairs(db)
        named = {person for (person,) in db.execute("SELECT id FROM people WHERE name_key > ''")}
        forgotten = {person for (person,) in db.execute("SELECT id FROM people WHERE forgotten")}
        pairs = (
            one
            for key, one in self._pairs.items()
            if key not in marked and not named.issuperset(key) and forgotten.isdisjoint(key)
        )
        found = [
            one for one in (*pairs, *self._links(db, forgotten)) if one.key not in self.skipped
        ]
        first: list[Question] = []
        count = len(found)
        for one in sorted(found, key=lambda one: (-one.gain, one.key)):
            if len(first) == most:
                break
            if one.other and _talk_at_once(db, one.person, one.other):
                del self._pairs[one.key]
                count -= 1
            else:
                first.append(one)
        self._asked = first
        return first, count

    def _talk(self, person: int) -> float:
        return self._totals[person].talk

    def _links(self, db: Connection, forgotten: Set[int]) -> Iterator[Question]:
        """Two clusters that have only each other are one question."""
        kin = "FROM clusters AS kin WHERE kin.person = clusters.person AND kin.id != clusters.id"
        rows = db.execute(
            "SELECT id, person, talk, confidence FROM clusters WHERE confidence < ?"
            f" AND EXISTS (SELECT 1 {kin}) ORDER BY (1 - confidence) * talk DESC LIMIT ?",
            (1 - _WORTH_ASKING, _MOST_KEPT // 10 + len(self.skipped)),
        )
        for cluster, person, talk, same in rows.fetchall():
            if person in forgotten or person not in self._totals:
                continue
            total, count, _ = self._totals[person]
            if count == 2:
                twin, twin_talk, twin_same = db.execute(
                    "SELECT id, talk, confidence FROM clusters WHERE person = ? AND id != ?",
                    (person, cluster),
                ).fetchone()
                is_doubted = twin_same is not None and twin_same < 1 - _WORTH_ASKING
                if is_doubted and (twin_talk, -twin) < (talk, -cluster):
                    continue
            yield Question(person, None, cluster, same, min(talk, total - talk))


def answer(people: People, question: Question, same: bool) -> None:
    """Makes the correction that the answer stands for."""
    person = person_id(question.person)
    if question.other:
        (people.merge if same else people.apart)(person, person_id(question.other))
        return
    with reading(people.folder) as db:
        found = db.execute(
            "SELECT name, label FROM clusters JOIN recordings ON recordings.id = recording"
            " WHERE clusters.id = ? AND person = ? AND +state = 'linked'",
            (question.cluster, question.person),
        ).fetchone()
    if found is None:
        raise InputError(f"that speech is no longer {person}'s, so nothing was changed")
    people.assign(found[0], person if same else "new", speaker=found[1])


def typical_clusters(
    db: Connection, person: int, most: int, unless: int | None = None
) -> list[int]:
    """Those to know a person's voice by, the best first."""
    rows = db.execute(
        "SELECT clusters.id FROM clusters JOIN recordings ON recordings.id = recording"
        " WHERE person = ? AND clusters.id IS NOT ?"
        " ORDER BY path IS NULL, talk * coalesce(confidence, 1) DESC, clusters.id LIMIT ?",
        (person, unless, most),
    )
    return [cluster for (cluster,) in rows]


def _talk_at_once(db: Connection, one: int, other: int) -> bool:
    theirs = "SELECT recording FROM clusters WHERE person = ?"
    for (recording,) in db.execute(f"{theirs} INTERSECT {theirs}", (one, other)):
        person = {cluster.label: cluster.person for cluster in records.clusters(db, recording)}
        pairs = talking_at_once(records.load_turns(db, recording).turns)
        if any({person[a], person[b]} == {one, other} for a, b in pairs):
            return True
    return False
