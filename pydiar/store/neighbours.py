"""Which people a voice is most like. Reviewing takes all its scores from here."""

import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import logistic
from pydiar.store import centroids, scoring


class Neighbour(NamedTuple):
    person: int
    probability: float
    """That the voice is theirs."""


def nearest(
    db: Connection, count: int, *, people: Sequence[int] = (), clusters: Sequence[int] = ()
) -> dict[int, list[Neighbour]]:
    """For each of those people, or else of those clusters, the `count` likeliest other people.

    The likeliest comes first. A voice that has no embedding is left out.
    """
    wanted = "IN (SELECT value FROM json_each(?))"
    if people:
        embedded = "SELECT 1 FROM clusters JOIN voiceprints ON cluster = clusters.id"
        query = f"SELECT id, id FROM people WHERE id {wanted} AND EXISTS ({embedded}"
        query += " WHERE person = people.id)"
    else:
        query = "SELECT id, person, seconds, vector FROM clusters JOIN voiceprints ON cluster = id"
        query += f" WHERE id {wanted}"
    rows = db.execute(query, (json.dumps([*(people or clusters)]),)).fetchall()
    if not (rows and centroids.exist(db)):
        return {}
    keys, owners, *stored = zip(*rows, strict=True)
    if people:
        voices = centroids.of_people(db, np.array(keys))
    else:
        voices = centroids.of_clusters(db, *stored)
    found = scoring.likeliest(db, scoring.scorer(db), voices, count + 1)
    chances, is_someone = logistic(found.logits), np.isfinite(found.logits)
    return {
        key: [
            Neighbour(person, chance)
            for person, chance in zip(others[real].tolist(), odds[real].tolist(), strict=True)
            if person != own
        ][:count]
        for key, own, others, odds, real in zip(
            keys, owners, found.people, chances, is_someone, strict=True
        )
    }
