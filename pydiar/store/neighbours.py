"""Which people a voice is most like. Reviewing takes all its scores from here."""

import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from pydiar.linking.calibrated import probability
from pydiar.store import centroids, embeddings, identities
from pydiar.store.validation import to_rows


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
    if not (rows := db.execute(query, (json.dumps([*(people or clusters)]),)).fetchall()):
        return {}
    keys, owners, *stored = zip(*rows, strict=True)
    if people:
        voices = centroids.of_people(db, np.array(keys))
    else:
        evidence = embeddings.base_calibration(db).evidence(np.array(stored[0]))
        voices = centroids.centroids_of(to_rows(stored[1]), evidence, np.arange(len(keys)))
    found = centroids.likeliest(db, voices, embeddings.adapted_calibration(db), count + 1)
    chances = probability(found.log_ratios, identities.count(db))
    is_someone = np.isfinite(found.log_ratios)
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
