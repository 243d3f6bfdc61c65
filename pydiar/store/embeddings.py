"""The clusters' voiceprints, and the model and calibration that they belong to."""

import json
from dataclasses import asdict, fields
from functools import lru_cache
from sqlite3 import Connection

import numpy as np

from pydiar.core.calibration import Calibration
from pydiar.core.speakers import Voiceprints
from pydiar.errors import InputError
from pydiar.linking.linker import typical
from pydiar.store.database import fact, set_fact, value
from pydiar.store.validation import from_json, require, to_blob, to_rows

_RECORDINGS_TO_ADAPT_TO = 250


def fits(db: Connection, prints: Voiceprints) -> bool:
    """Whether these can be compared with the stored voiceprints."""
    size = value(db, "SELECT length(vector) FROM voiceprints LIMIT 1")
    return size is None or (prints.space, 4 * prints.vectors.shape[1]) == (fact(db, "space"), size)


def require_fit(db: Connection, prints: Voiceprints) -> None:
    if not fits(db, prints):
        raise InputError(
            "the store's voiceprints were made with another model; give that model and preset,"
            " or run `pydiar store recompute`, which keeps ids and names"
        )


def save(db: Connection, recording: int, prints: Voiceprints) -> None:
    """Gives each row to the recording's cluster of that label, unless its person is forgotten."""
    require_fit(db, prints)
    if value(db, "SELECT 1 FROM voiceprints LIMIT 1") is None:
        set_fact(db, "space", prints.space)
        db.execute("UPDATE recordings SET calibration = NULL WHERE calibration NOT NULL")
    calibration = json.dumps(asdict(prints.calibration), default=float)
    db.execute("UPDATE recordings SET calibration = ? WHERE id = ?", (calibration, recording))
    for row, label in enumerate(prints.speakers):
        parts = prints.vectors, prints.factors, prints.counts
        blobs = [None if part is None else to_blob(part[row]) for part in parts]
        db.execute(
            "REPLACE INTO voiceprints SELECT clusters.id, ?, ?, ?, ? FROM clusters"
            " LEFT JOIN people ON people.id = person"
            " WHERE recording = ? AND label = ? AND forgotten IS NOT 1",
            (float(prints.seconds[row]), *blobs, recording, label),
        )


def load(db: Connection, recording: int, space: str) -> Voiceprints | None:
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
    return Voiceprints(
        labels, to_rows(vectors), np.array(seconds), space, factors, counts, _parsed(stored)
    )


def base_calibration(db: Connection) -> Calibration:
    """Tells the evidence in a voiceprint, on which all recordings of one model agree."""
    return _parsed(value(db, "SELECT calibration FROM recordings WHERE calibration NOT NULL"))


def adapted_calibration(db: Connection) -> Calibration:
    """To a sample picked by content, which the order in which workers finished cannot change."""
    rows = db.execute(
        "SELECT recording, vector, calibration"
        " FROM (SELECT id, digest, calibration FROM recordings ORDER BY digest LIMIT ?)"
        " AS sample CROSS JOIN clusters ON recording = sample.id"
        " CROSS JOIN voiceprints ON cluster = clusters.id ORDER BY digest, clusters.id",
        (_RECORDINGS_TO_ADAPT_TO,),
    ).fetchall()
    if not rows:
        return base_calibration(db)
    recordings, vectors, stored = zip(*rows, strict=True)
    return typical([*map(_parsed, stored)]).adapted(to_rows(vectors), np.array(recordings))


@lru_cache(_RECORDINGS_TO_ADAPT_TO)
def _parsed(text: str | None) -> Calibration:
    stored = from_json(text or "{}", "calibration")
    require(isinstance(stored, dict), "calibration")
    known = {
        field.name: stored[field.name] for field in fields(Calibration) if field.name in stored
    }
    require(all(type(number) in (int, float) for number in known.values()), "calibration")
    require((calibration := Calibration(**known)).is_possible, "calibration")
    return calibration
