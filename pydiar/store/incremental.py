"""Gives ids to the recordings that wait for them, and changes no earlier one."""

from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import Ints, logistic
from pydiar.core.centroids import Centroids
from pydiar.errors import InputError
from pydiar.linking import calibrated
from pydiar.linking.base import LinkOptions, Links
from pydiar.linking.collection import speaker_table
from pydiar.linking.scoring import Candidates, needed_logit
from pydiar.pipelines.pipeline import Pipeline
from pydiar.store import centroids, embeddings, history, identities, records, scoring
from pydiar.store.apart import among_newcomers

_CANDIDATES = 4


def require_addable(db: Connection, pipeline: Pipeline) -> None:
    options = pipeline.settings.linking
    height = pipeline.linker.threshold_kind == "height" and options.threshold is not None
    if centroids.exist(db) and (options.people or options.distance or height):
        raise InputError(
            "a number of people, a distance or a height can only cut a whole collection anew;"
            " leave it out to add to this store, or relink"
        )


def link_waiting(db: Connection, pipeline: Pipeline) -> None:
    waiting = records.in_state(db, "waiting")
    recordings = records.load(db, waiting)
    if (table := speaker_table(recordings)) is None:
        return
    require_addable(db, pipeline)
    speakers = Centroids.of(
        table.embeddings, embeddings.base_calibration(db).evidence(table.seconds)
    )
    ids = [cluster for one in waiting for cluster in records.embedded_clusters(db, one)]
    if centroids.exist(db):
        apart = np.concatenate([pipeline.cannot_link(recordings), among_newcomers(db, ids)])
        people, confidence = _join(db, pipeline.settings.linking, apart, speakers, table.recordings)
    else:
        people, confidence = _found(db, pipeline.link(recordings), speakers)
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


def _found(db: Connection, links: Links, speakers: Centroids) -> Links:
    """The first people of a store are those that linking without one would find."""
    groups = speakers.pooled(links.labels)
    people = np.array([identities.new_person(db) for _ in groups.evidence])
    centroids.add(db, people, groups)
    return Links(people[links.labels], links.confidence)


def _join(
    db: Connection, options: LinkOptions, apart: Ints, speakers: Centroids, recordings: Ints
) -> Links:
    """Links the newcomers among themselves, then each group of them to the likeliest person."""
    known = scoring.known(db)
    scorer = scoring.scorer(db, known)
    if len(speakers.evidence) > known.speakers:  # They say more of the collection than it does.
        scorer = calibrated.adapted(
            scorer.calibration, speakers, apart, recordings, known, scorer.bias
        )
    scorer = replace(scorer, growing=True)
    labels, among = calibrated.link(scorer, speakers, apart, options.threshold, options.jobs)
    groups = speakers.pooled(labels)
    candidates = scoring.likeliest(db, scorer, groups, _CANDIDATES)
    matched = _match(candidates, needed_logit(options.threshold), labels[apart])
    numbers = range(len(groups.evidence))
    people = np.array([matched.get(group) or identities.new_person(db) for group in numbers])

    centroids.add(db, people, groups)
    _rescore_lone(db, people, matched, candidates)
    linked = logistic(
        calibrated.own_logits(scorer, speakers, centroids.of_people(db, people).take(labels))
    )
    unlike = np.minimum(among, logistic(-candidates.logits[labels, 0]))
    alone = (np.bincount(labels) == 1) & [group not in matched for group in numbers]
    return Links(people[labels], np.where(alone[labels], unlike, linked))


def _rescore_lone(
    db: Connection, people: Ints, matched: dict[int, int], candidates: Candidates
) -> None:
    """The confidence of a cluster that was alone was that it is nobody else. Now it has a link."""
    chances = logistic(np.where(candidates.people == people[:, None], candidates.logits, -np.inf))
    db.executemany(
        "UPDATE clusters SET confidence = ?1 WHERE person = ?2 AND NOT pinned"
        " AND (SELECT count(*) FROM clusters WHERE person = ?2) = 1",
        [(float(chances[group].max()), person) for group, person in matched.items()],
    )


def _match(candidates: Candidates, needed: float, apart: Ints) -> dict[int, int]:
    """The surest matches first. Two groups that talk at once never get one person."""
    rivals = calibrated.rivals_of(apart)
    matched: dict[int, int] = {}
    groups, ranks = np.nonzero(candidates.logits >= needed)
    for index in np.argsort(-candidates.logits[groups, ranks], kind="stable"):
        group, person = int(groups[index]), int(candidates.people[groups[index], ranks[index]])
        if all(matched.get(rival) != person for rival in rivals[group]):
            matched.setdefault(group, person)
    return matched
