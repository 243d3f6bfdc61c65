"""Each person's centroid: their total evidence, then their sum of weighted embeddings.

Row `id % _BLOCK` of block `id // _BLOCK` is a person's, so all of them are read in few steps.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.centroids import Centroids
from pydiar.store.embeddings import base_calibration
from pydiar.store.queries import value
from pydiar.store.validation import require, to_blob, to_rows

_BLOCK = 256
_BLOCKS_AT_ONCE = 16


def exist(db: Connection) -> bool:
    return value(db, "SELECT 1 FROM pools LIMIT 1") is not None


def of_clusters(db: Connection, seconds: Sequence[float], vectors: Sequence[bytes]) -> Centroids:
    """From the columns of their embeddings."""
    return Centroids.of(to_rows(vectors), base_calibration(db).evidence(np.array(seconds)))


def add(db: Connection, people: Ints, more: Centroids) -> None:
    """Adds a centroid to each person's."""
    additions = np.column_stack(more)
    for block, chosen, offsets in _by_block(people):
        rows = _read(db, block, offsets.max() + 1, additions.shape[1])
        require(rows.shape[1] == additions.shape[1], "pools")
        np.add.at(rows, offsets, additions[chosen])
        _write(db, block, rows)


def rebuild(db: Connection, people: Iterable[int]) -> None:
    """From the embeddings that these people have now, with no trace of any that they had."""
    ids = np.array(sorted(set(people)), np.int64)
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
            add(db, present, of_clusters(db, seconds, vectors).pooled(labels))


def of_people(db: Connection, people: Ints) -> Centroids:
    """The centroids of people who have embeddings."""
    parts: dict[int, Floats] = {}
    for block, chosen, offsets in _by_block(people):
        rows = _read(db, block, 0, 0)
        require(offsets.max() < len(rows), "pools")
        parts.update(zip(chosen.tolist(), rows[offsets], strict=True))
    return _split(np.array([parts[index] for index in range(len(people))]))


def everyone(db: Connection, width: int) -> Iterator[tuple[Ints, Centroids]]:
    """Ids and centroids, a few thousand at a time. Those without embeddings have no evidence."""
    blocks = db.execute("SELECT block, people, rows FROM pools ORDER BY block")
    while some := list(islice(blocks, _BLOCKS_AT_ONCE)):
        parts = [to_rows([blob], count) for _, count, blob in some]
        require(all(part.shape[1] == 1 + width for part in parts), "pools")
        ids = np.concatenate([block * _BLOCK + np.arange(count) for block, count, _ in some])
        yield ids, _split(np.concatenate(parts))


def sample(db: Connection, most: int) -> Centroids:
    """Of about that many people, from all over the store."""
    blocks = [block for (block,) in db.execute("SELECT block FROM pools ORDER BY block")]
    chosen = blocks[:: len(blocks) // _BLOCKS_AT_ONCE + 1]
    parts = [_read(db, block, 0, 0) for block in chosen]
    require(len({part.shape[1] for part in parts}) == 1, "pools")
    rows = np.concatenate(parts)
    rows = rows[rows[:, 0] > 0]
    return _split(rows[:: len(rows) // most + 1])


def _split(rows: Floats) -> Centroids:
    require((rows[:, 0] >= 0).all(), "pools")
    return Centroids(rows[:, 0].astype(float), rows[:, 1:].astype(np.float32, copy=False))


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
