"""Gives ids to the recordings that wait for them, and changes no earlier one."""

from collections import defaultdict
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import Floats, Ints, unit
from pydiar.core.calibration import pooling_weight
from pydiar.errors import InputError
from pydiar.linking.base import Links
from pydiar.linking.calibrated import (
    link_by_probability,
    needed_log_ratio,
    probability,
)
from pydiar.pipelines.pipeline import Pipeline
from pydiar.store import centroids, embeddings, history, identities, records
from pydiar.store.apart import among_newcomers
from pydiar.store.queries import value

_CANDIDATES = 4
_LENIENCY = 3
"""Divides the prior odds against a match. Linking all at once makes a weak link where later
recordings bear it out, and these are not here yet. Tuned on the development sets."""


def require_addable(db: Connection, pipeline: Pipeline) -> None:
    options = pipeline.settings.linking
    height = pipeline.linker.threshold_kind == "height" and options.threshold is not None
    if _has_centroids(db) and (options.people or options.distance or height):
        raise InputError(
            "a number of people, a distance or a height can only cut a whole collection anew;"
            " leave it out to add to this store, or relink"
        )


def link_waiting(db: Connection, pipeline: Pipeline) -> None:
    waiting = records.in_state(db, "waiting")
    recordings = records.load(db, waiting)
    if not (table := [one.speaker_table for one in recordings if one.speaker_table]):
        return
    require_addable(db, pipeline)
    vectors = np.concatenate([one.embeddings for one in table])
    seconds = np.concatenate([one.seconds for one in table])
    ids = [cluster for one in waiting for cluster in records.embedded_clusters(db, one)]
    if _has_centroids(db):
        apart = np.concatenate([pipeline.cannot_link(recordings), among_newcomers(db, ids)])
        people, confidence = _join(db, pipeline, apart, vectors, seconds)
    else:
        people, confidence = _found(db, pipeline.link(recordings), vectors, seconds)
    db.executemany(
        "UPDATE clusters SET person = ?, confidence = ? WHERE id = ?",
        zip(people.tolist(), confidence.tolist(), ids, strict=True),
    )


def admit_waiting(db: Connection) -> None:
    """Once they are linked, they join the collection."""
    # A cluster is still without a person only if it lost its embedding while it waited.
    for (cluster,) in db.execute("SELECT id FROM clusters WHERE person IS NULL").fetchall():
        query = "UPDATE clusters SET person = ?, confidence = 1 WHERE id = ?"
        db.execute(query, (identities.new_person(db), cluster))
    # Only now do replaced recordings go, so that their people were there to be matched.
    for old in (replaced := records.replaced(db)):
        records.pass_on_words(db, old)
    history.purge(db, replaced)
    records.delete(db, replaced)
    db.execute("UPDATE recordings SET state = 'linked' WHERE state = 'waiting'")


def _has_centroids(db: Connection) -> bool:
    return value(db, "SELECT 1 FROM pools LIMIT 1") is not None


def _found(db: Connection, links: Links, vectors: Floats, seconds: Floats) -> Links:
    """The first people of a store are those that linking without one would find."""
    evidence = embeddings.base_calibration(db).evidence(seconds)
    groups = centroids.centroids_of(vectors, evidence, links.labels)
    people = np.array([identities.new_person(db) for _ in groups])
    centroids.add(db, people, groups)
    return Links(people[links.labels], links.confidence)


def _join(
    db: Connection,
    pipeline: Pipeline,
    apart: Ints,
    vectors: Floats,
    seconds: Floats,
) -> Links:
    """Links the newcomers among themselves, then each group of them to the likeliest person."""
    options = pipeline.settings.linking
    calibration, known = embeddings.adapted_calibration(db), identities.count(db)
    evidence = calibration.evidence(seconds)
    # Linking sees only the newcomers, and must be as wary as if it saw the known people too.
    wary = needed_log_ratio(options.threshold, known + len(vectors))
    odds = np.exp(wary - needed_log_ratio(0.5, len(vectors)))
    threshold = min(odds / (1 + odds), 1 - 1e-12)
    labels = link_by_probability(
        vectors,
        seconds,
        calibration,
        apart,
        threshold=threshold,
        jobs=options.jobs,
    ).labels
    groups = centroids.centroids_of(vectors, evidence, labels)
    candidates = centroids.likeliest(db, groups, calibration, _CANDIDATES)
    crowd = (known + len(groups)) / _LENIENCY
    needed = needed_log_ratio(options.threshold, crowd)
    matched = _match(candidates, needed, labels[apart])
    people = np.array(
        [matched.get(group) or identities.new_person(db) for group in range(len(groups))]
    )

    totals, own = centroids.add(db, people, groups)[labels], unit(vectors)
    others = unit(totals[:, 1:] - pooling_weight(evidence)[:, None] * own)
    rest = np.maximum(totals[:, 0] - evidence, 0)
    ratios = calibration.log_ratio(np.vecdot(own, others), evidence, rest)
    alone = (np.bincount(labels) == 1) & [group not in matched for group in range(len(groups))]
    return Links(people[labels], np.where(alone[labels], 1, probability(ratios, crowd)))


def _match(candidates: centroids.Candidates, needed: float, apart: Ints) -> dict[int, int]:
    """The surest matches first. Two groups that talk at once never get one person."""
    rivals = defaultdict(list)
    for one, other in apart.tolist():
        rivals[one].append(other)
        rivals[other].append(one)
    matched: dict[int, int] = {}
    groups, ranks = np.nonzero(candidates.log_ratios >= needed)
    for index in np.argsort(-candidates.log_ratios[groups, ranks], kind="stable"):
        group, person = int(groups[index]), int(candidates.people[groups[index], ranks[index]])
        if all(matched.get(rival) != person for rival in rivals[group]):
            matched.setdefault(group, person)
    return matched
