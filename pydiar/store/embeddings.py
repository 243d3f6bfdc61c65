"""The clusters' embeddings, and the model and calibration that they belong to."""

import json
from dataclasses import asdict, replace
from functools import lru_cache
from sqlite3 import Connection

import numpy as np

from pydiar.core.calibration import Calibration
from pydiar.core.config import updated
from pydiar.core.speakers import JfaStats, SpeakerTable, typical
from pydiar.errors import InputError
from pydiar.store.queries import fact, set_fact, value
from pydiar.store.validation import Damaged, from_json, require, to_blob, to_rows

_RECORDINGS_TO_SAMPLE = 250


def exist(db: Connection) -> bool:
    return value(db, "SELECT 1 FROM voiceprints LIMIT 1") is not None


def fits(db: Connection, space_id: str) -> bool:
    """Whether embeddings of that space can be compared with the stored ones."""
    return not exist(db) or fact(db, "space") == space_id


def require_fit(db: Connection, space_id: str) -> None:
    if not fits(db, space_id):
        raise InputError(
            "the store's embeddings were made with another model; leave out --model, --preset and"
            " --embedder, or run `pydiar store recompute` with them, which keeps ids and names"
        )


def save(db: Connection, recording: int, table: SpeakerTable) -> None:
    """Gives each embedding to the cluster of its label, unless its person is forgotten."""
    require_fit(db, table.space_id)
    size = value(db, "SELECT length(vector) FROM voiceprints LIMIT 1")
    if size not in (None, 4 * table.embeddings.shape[1]):
        raise InputError("the store's embeddings have another length, so are another model's")
    if table.jfa:
        set_fact(db, "jfa", table.jfa.model_id)
    if size is None:
        set_fact(db, "space", table.space_id)
        db.execute("UPDATE recordings SET calibration = NULL WHERE calibration NOT NULL")
    calibration = json.dumps(asdict(table.calibration), default=float)
    db.execute("UPDATE recordings SET calibration = ? WHERE id = ?", (calibration, recording))
    for row, label in enumerate(table.speakers):
        parts = table.embeddings, *(table.jfa[:2] if table.jfa else (None, None))
        blobs = [None if part is None else to_blob(part[row]) for part in parts]
        db.execute(
            "REPLACE INTO voiceprints SELECT clusters.id, ?, ?, ?, ? FROM clusters"
            " LEFT JOIN people ON people.id = person"
            " WHERE recording = ? AND label = ? AND forgotten IS NOT 1",
            (float(table.seconds[row]), *blobs, recording, label),
        )


def load(db: Connection, recording: int, space_id: str, jfa_id: str) -> SpeakerTable | None:
    rows = db.execute(
        "SELECT label, seconds, vector, factors, counts FROM clusters"
        " JOIN voiceprints ON cluster = id WHERE recording = ? ORDER BY id",
        (recording,),
    ).fetchall()
    if not rows:
        return None
    labels, seconds, vectors, *posterior = zip(*rows, strict=True)
    factors, counts = (None if None in blobs else to_rows(blobs) for blobs in posterior)
    stored = value(db, "SELECT calibration FROM recordings WHERE id = ?", recording)
    jfa = None if factors is None or counts is None else JfaStats(factors, counts, jfa_id)
    return SpeakerTable(labels, to_rows(vectors), np.array(seconds), space_id, _parsed(stored), jfa)


def base_calibration(db: Connection) -> Calibration:
    """Tells the evidence in an embedding, on which all recordings of one model agree."""
    return _parsed(value(db, "SELECT calibration FROM recordings WHERE calibration NOT NULL"))


def calibration(db: Connection) -> Calibration:
    """The latest weights, with the typical offset of a sample that is picked by content."""
    some = "SELECT calibration FROM recordings WHERE calibration NOT NULL ORDER BY"
    rows = db.execute(f"{some} digest LIMIT ?", (_RECORDINGS_TO_SAMPLE,))
    offset = typical([_parsed(text) for (text,) in rows] or [Calibration()]).offset
    return replace(_parsed(value(db, f"{some} id DESC LIMIT 1")), offset=offset)


@lru_cache(_RECORDINGS_TO_SAMPLE)
def _parsed(text: str | None) -> Calibration:
    try:
        parsed = updated(Calibration(), from_json(text or "{}", "calibration"))
    except ValueError:
        raise Damaged("calibration") from None
    require(parsed.is_possible, "calibration")
    return parsed
