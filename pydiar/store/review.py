"""The links that are most worth reviewing: made but unsure, or not made but plausible."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.linking.calibrated import probability
from pydiar.linking.collection import talking_at_once
from pydiar.store import centroids, embeddings, identities, records
from pydiar.store.validation import to_rows

_WORTH_ASKING = 0.1
"""The least chance of a mistake."""
_PEOPLE_COMPARED = 2000


class ReviewItem(NamedTuple):
    """Whether a cluster is its `person`'s or, with no cluster, whether `other` is `person`."""

    same: float
    """The probability that it is."""
    person: int
    other: int | None
    """For a cluster: whose else it may be."""
    cluster: int | None = None

    @property
    def risk(self) -> float:
        return self.same if self.cluster is None else 1 - self.same


def review_items(db: Connection, most: int) -> list[ReviewItem]:
    """The likeliest mistakes first."""
    found = [*_unsure_links(db, most), *_near_misses(db, most)]
    return sorted(found, key=lambda item: -item.risk)[:most]


def _unsure_links(db: Connection, most: int) -> Iterator[ReviewItem]:
    rows = db.execute(
        "SELECT id, person, confidence, seconds, vector,"
        " (SELECT count(*) FROM clusters AS kin WHERE kin.person = clusters.person)"
        " FROM clusters JOIN voiceprints ON cluster = id WHERE confidence < ? AND NOT pinned"
        " ORDER BY round(confidence, 4), talk LIMIT ?",
        (1 - _WORTH_ASKING, 2 * most),
    ).fetchall()
    if not rows:
        return
    clusters, people, confidence, seconds, vectors, kin = zip(*rows, strict=True)
    evidence = embeddings.base_calibration(db).evidence(np.array(seconds))
    own = centroids.centroids_of(to_rows(vectors), evidence, np.arange(len(rows)))
    others, chances = _runners_up(db, own, np.array(people))
    for row, person in enumerate(people):
        # Two clusters that have only each other are one item.
        if kin[row] > 2 or (kin[row] == 2 and person not in people[:row]):
            other = int(others[row]) if chances[row] >= _WORTH_ASKING else None
            yield ReviewItem(confidence[row], person, other, clusters[row])


def _near_misses(db: Connection, most: int) -> Iterator[ReviewItem]:
    rows = db.execute(
        "SELECT person FROM clusters WHERE person AND id IN (SELECT cluster FROM voiceprints)"
        " GROUP BY person ORDER BY sum(talk) DESC LIMIT ?",
        (_PEOPLE_COMPARED,),
    )
    people = np.array([person for (person,) in rows], np.int64)
    if len(people) < 2:
        return
    others, chances = _runners_up(db, centroids.of_people(db, people), people)
    guarded = identities.guarded(db)
    asked: set[tuple[int, int]] = set()
    for row in np.argsort(-chances, kind="stable"):
        if chances[row] < _WORTH_ASKING or len(asked) == most:
            break
        one, other = sorted((int(people[row]), int(others[row])))
        if (
            (one, other) not in asked
            and not {one, other} <= guarded
            and not _talk_at_once(db, one, other)
        ):
            asked.add((one, other))
            yield ReviewItem(float(chances[row]), one, other)


def _runners_up(db: Connection, pooled: Floats, people: Ints) -> tuple[Ints, Floats]:
    """For each centroid, the likeliest person other than its own, and the probability."""
    candidates = centroids.likeliest(db, pooled, embeddings.adapted_calibration(db), 2)
    other = np.arange(len(people)), (candidates.people[:, 0] == people).astype(int)
    return candidates.people[other], probability(candidates.log_ratios[other], identities.count(db))


def _talk_at_once(db: Connection, one: int, other: int) -> bool:
    theirs = "SELECT recording FROM clusters WHERE person = ?"
    for (recording,) in db.execute(f"{theirs} INTERSECT {theirs}", (one, other)):
        person = {cluster.label: cluster.person for cluster in records.clusters(db, recording)}
        pairs = talking_at_once(records.load_turns(db, recording).turns)
        if any({person[a], person[b]} == {one, other} for a, b in pairs):
            return True
    return False
