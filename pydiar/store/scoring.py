"""The linker's scorer, adapted to a store's people and to what its user has said of them."""

from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.centroids import Centroids
from pydiar.linking.calibrated import Known, own_logits
from pydiar.linking.scoring import MOST_PEOPLE, Candidates, Scorer
from pydiar.store import centroids, embeddings
from pydiar.store.queries import value

_MOST_LABELS = 200
"""Of each kind. The latest count."""
_HAS_EMBEDDING = (
    "EXISTS (SELECT 1 FROM clusters JOIN voiceprints ON cluster = clusters.id WHERE person = {})"
)


def known(db: Connection) -> Known:
    waiting = value(db, "SELECT count(*) FROM clusters WHERE person IS NULL")
    speakers = value(db, "SELECT count(*) FROM clusters") - waiting
    return Known(
        centroids.sample(db, MOST_PEOPLE), speakers, value(db, "SELECT count(*) FROM people")
    )


def scorer(db: Connection, people: Known | None = None) -> Scorer:
    """The store must hold embeddings. A caller who has read its `known` people gives them."""
    plain = Scorer.of(embeddings.calibration(db), *(people or known(db)))
    same, different = _confirmed(db, plain), _told_apart(db, plain)
    logits = np.r_[same, different]
    usable = np.isfinite(logits)
    return plain.with_labels(logits[usable], (np.arange(len(logits)) < len(same))[usable] * 1.0)


def for_a_clip(db: Connection) -> Scorer:
    """Someone who is looked for is as likely to be in the store as not, or likelier."""
    stored = known(db)
    usual = scorer(db, stored)
    return replace(usual, crowd=min(usual.crowd, max(stored.people, 1)))


def likeliest(db: Connection, scorer: Scorer, voices: Centroids, count: int) -> Candidates:
    return scorer.nearest(voices, centroids.everyone(db, voices.sums.shape[1]), count)


def _confirmed(db: Connection, scorer: Scorer) -> Floats:
    """The logits of the clusters whose person the user chose."""
    rows = db.execute(
        "SELECT person, seconds, vector FROM clusters JOIN voiceprints ON cluster = id"
        " WHERE pinned AND person IN (SELECT id FROM people WHERE corrected)"
        " ORDER BY id DESC LIMIT ?",
        (_MOST_LABELS,),
    ).fetchall()
    if not rows:
        return np.empty(0)
    people, seconds, vectors = zip(*rows, strict=True)
    own = centroids.of_clusters(db, seconds, vectors)
    return own_logits(scorer, own, centroids.of_people(db, np.array(people)))


def _told_apart(db: Connection, scorer: Scorer) -> Floats:
    """The logits of people who are marked apart, and of each named person's nearest other."""
    both = f"{_HAS_EMBEDDING.format('apart.person')} AND {_HAS_EMBEDDING.format('apart.other')}"
    query = f"SELECT person, other FROM apart WHERE {both} LIMIT ?"
    pairs = {*db.execute(query, (_MOST_LABELS,))}
    query = f"SELECT id FROM people WHERE name_key > '' AND {_HAS_EMBEDDING.format('people.id')}"
    named = np.array([person for (person,) in db.execute(f"{query} LIMIT ?", (_MOST_LABELS,))])
    if len(named) > 1:
        voices = centroids.of_people(db, named)
        nearest = scorer.nearest(voices, [(named, voices)], 2).people
        others = np.where(nearest[:, 0] == named, nearest[:, 1], nearest[:, 0])
        pairs |= {
            tuple(sorted(pair))
            for pair in zip(named.tolist(), others.tolist(), strict=True)
            if pair[1]
        }
    if not pairs:
        return np.empty(0)
    sides = (centroids.of_people(db, side) for side in np.array(sorted(pairs)).T)
    return scorer.logits(*scorer.pairs(*sides))
