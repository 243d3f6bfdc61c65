"""The pairs of people whom the user knows to be different."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import Ints
from pydiar.store.neighbours import nearest
from pydiar.store.queries import value

_CLUSTERS_PER_SIDE = 32
"""Keeps the cannot-link pairs of two people from growing with the square of their clusters."""


def pairs(db: Connection) -> set[tuple[int, int]]:
    """The lower id first."""
    return set(db.execute("SELECT person, other FROM apart"))


def rivals(db: Connection, person: int) -> set[int]:
    query = (
        "SELECT other FROM apart WHERE person = ?1 UNION SELECT person FROM apart WHERE other = ?1"
    )
    return {other for (other,) in db.execute(query, (person,))}


def add(db: Connection, person: int, others: Iterable[int]) -> None:
    """Of the others, those who are still in the store and not forgotten."""
    db.executemany(
        "INSERT OR IGNORE INTO apart (person, other) SELECT min(?1, id), max(?1, id) FROM people"
        " WHERE id = ?2 AND id != ?1 AND NOT forgotten",
        [(person, other) for other in sorted(others)],
    )


def clear(db: Connection, person: int) -> None:
    db.execute("DELETE FROM apart WHERE person = ?1 OR other = ?1", (person,))


def cannot_link(db: Connection, people: Sequence[int], weights: Sequence[float]) -> Ints:
    """Pairs of indices, for clusters that have those people. Each person's weightiest count."""
    members: defaultdict[int, list[int]] = defaultdict(list)
    if known := sorted(pairs(db)):
        for index in sorted(range(len(people)), key=lambda index: -weights[index]):
            members[people[index]].append(index)
    sides = ([members[person][:_CLUSTERS_PER_SIDE] for person in pair] for pair in known)
    return np.array([pair for both in sides for pair in product(*both)], np.int64).reshape(-1, 2)


def among_newcomers(db: Connection, clusters: Sequence[int]) -> Ints:
    """Two new clusters that most likely belong to people who differ must not be taken for one."""
    found = nearest(db, 1, clusters=clusters) if value(db, "SELECT 1 FROM apart LIMIT 1") else {}
    best = [next(iter(found.get(cluster, ())), (0, 0.0)) for cluster in clusters]
    people = [person if chance > 0.5 else 0 for person, chance in best]
    return cannot_link(db, people, [chance for _, chance in best])
