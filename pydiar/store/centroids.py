"""Each person's centroid: their total evidence, then their sum of weighted embeddings.

Row `id % _BLOCK` of block `id // _BLOCK` is a person's, so all of them are read in few steps.
"""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, slices, unit
from pydiar.core.calibration import Calibration
from pydiar.linking.calibrated import pooled
from pydiar.store.embeddings import base_calibration
from pydiar.store.validation import require, to_blob, to_rows

_BLOCK = 256
_QUERIES_AT_ONCE = 128


class Candidates(NamedTuple):
    """One row per query, the likeliest person first."""

    people: Ints
    log_ratios: Floats
    """Minus infinity where there are no more people."""


def centroids_of(vectors: Floats, evidence: Floats, labels: Ints) -> Floats:
    """A centroid for each label."""
    return np.column_stack([np.bincount(labels, evidence), pooled(vectors, evidence, labels)])


def add(db: Connection, people: Ints, additions: Floats) -> Floats:
    """Adds a centroid to each person's, and returns what theirs then are."""
    totals = np.empty_like(additions)
    for block, chosen, offsets in _by_block(people):
        rows = _read(db, block, offsets.max() + 1, additions.shape[1])
        require(rows.shape[1] == additions.shape[1], "pools")
        np.add.at(rows, offsets, additions[chosen])
        totals[chosen] = rows[offsets]
        _write(db, block, rows)
    return totals


def rebuild(db: Connection, people: Iterable[int]) -> None:
    """From the embeddings that these people have now, with no trace of any that they had."""
    ids = np.array(sorted(set(people)), np.int64)
    calibration = base_calibration(db)
    for block, chosen, offsets in _by_block(ids):
        rows = _read(db, block, 0, 0)
        rows[offsets[offsets < len(rows)]] = 0
        _write(db, block, rows)
        stored = db.execute(
            "SELECT person, seconds, vector FROM clusters JOIN voiceprints ON cluster = id"
            f" WHERE person IN ({','.join('?' * len(offsets))})",
            ids[chosen].tolist(),
        ).fetchall()
        if stored:
            owners, seconds, vectors = zip(*stored, strict=True)
            present, labels = np.unique(owners, return_inverse=True)
            evidence = calibration.evidence(np.array(seconds))
            add(db, present, centroids_of(to_rows(vectors), evidence, labels))


def of_people(db: Connection, people: Ints) -> Floats:
    """The centroids of people who have embeddings."""
    parts: dict[int, Floats] = {}
    for block, chosen, offsets in _by_block(people):
        rows = _read(db, block, 0, 0)
        require(offsets.max() < len(rows), "pools")
        parts.update(zip(chosen.tolist(), rows[offsets], strict=True))
    return np.array([parts[index] for index in range(len(people))])


def likeliest(db: Connection, queries: Floats, calibration: Calibration, count: int) -> Candidates:
    """For each of these centroids, the `count` people it most likely belongs to."""
    people = np.zeros((len(queries), count), np.int64)
    log_ratios = np.full(people.shape, -np.inf)
    for some in slices(len(queries), _QUERIES_AT_ONCE):
        ids, ratios = _log_ratios(db, queries[some], calibration)
        for rank in range(min(count, len(ids))):
            best = np.arange(len(ratios)), ratios.argmax(axis=1)
            people[some, rank], log_ratios[some, rank] = ids[best[1]], ratios[best]
            ratios[best] = -np.inf
    return Candidates(people, log_ratios)


def _log_ratios(db: Connection, queries: Floats, calibration: Calibration) -> tuple[Ints, Floats]:
    directions = unit(queries[:, 1:])
    ids, evidence, cosines = [np.empty(0, np.int64)], [np.empty(0, np.float32)], [directions[:, :0]]
    for block, count, blob in db.execute("SELECT block, people, rows FROM pools ORDER BY block"):
        rows = to_rows([blob], count)
        require(rows.shape[1] == queries.shape[1], "pools")
        present, sums = np.flatnonzero(rows[:, 0]), rows[:, 1:]
        lengths = np.sqrt(np.maximum(np.vecdot(sums, sums)[present], 1e-30))
        ids.append(block * _BLOCK + present)
        evidence.append(rows[present, 0])
        cosines.append((sums @ directions.T)[present].T / lengths)
    own = queries[:, :1].astype(np.float32)
    return np.hstack(ids), calibration.log_ratio(np.hstack(cosines), own, np.hstack(evidence))


def _by_block(people: Ints) -> Iterator[tuple[int, Ints, Ints]]:
    """Each block, which of the people it holds, and in which rows."""
    blocks, offsets = np.divmod(people, _BLOCK)
    for block in np.unique(blocks).tolist():
        chosen = np.flatnonzero(blocks == block)
        yield block, chosen, offsets[chosen]


def _read(db: Connection, block: int, least_rows: int, width: int) -> Floats:
    rows = np.zeros((0, width), np.float32)
    for count, blob in db.execute("SELECT people, rows FROM pools WHERE block = ?", (block,)):
        rows = to_rows([blob], count)
    return np.pad(rows, ((0, max(least_rows - len(rows), 0)), (0, 0)))


def _write(db: Connection, block: int, rows: Floats) -> None:
    if rows.any():
        db.execute(
            "INSERT INTO pools VALUES (?, ?, ?)"
            " ON CONFLICT (block) DO UPDATE SET people = excluded.people, rows = excluded.rows",
            (block, len(rows), to_blob(rows)),
        )
    else:
        db.execute("DELETE FROM pools WHERE block = ?", (block,))
