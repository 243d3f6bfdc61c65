"""The corrections that were made, and what it takes to undo them, the latest first.

A correction's *subjects* are the rows and names that it has to do with. Erasing one of them makes
the correction final, and with it each earlier one whose undoing would overwrite it.
"""

import json
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pydiar.errors import InputError
from pydiar.store import identities, records, snapshots, words
from pydiar.store.database import writing
from pydiar.store.queries import fact, value
from pydiar.store.snapshots import Row, RowChange
from pydiar.store.validation import from_json, require

_log = logging.getLogger(__name__)

_LATEST_TIME = 2**37  # Beyond the year 6000, and within what datetime holds.


class Correction(NamedTuple):
    """An entry of a store's history."""

    number: int
    """It rises with time, and is never used again."""
    time: datetime
    text: str
    """What it changed, in a sentence."""


@dataclass
class Entry:
    """A correction that is being made."""

    db: Connection
    text: str = ""


@contextmanager
def correcting(folder: Path) -> Iterator[Entry]:
    """A transaction that can be undone. The block sets the entry's text, which is then logged."""
    with writing(folder) as db:
        space = fact(db, "space")
        snapshots.watch(db)
        yield (entry := Entry(db))
        if changes := [*snapshots.changes(db)]:
            _record(db, entry.text, space, changes)
        else:
            entry.text = "Nothing changed: the store already says so."
    _log.info("%s", entry.text)


def corrections(db: Connection, most: int | None = None) -> list[Correction]:
    """The latest first."""
    query = "SELECT id, time, text FROM corrections ORDER BY id DESC LIMIT ?"
    rows = db.execute(query, (-1 if most is None else most,)).fetchall()
    require(all(when < _LATEST_TIME for _, when, _ in rows), "history")
    return [Correction(n, datetime.fromtimestamp(when, UTC), text) for n, when, text in rows]


def outdated_recordings(db: Connection) -> list[int]:
    """Those that undoing would leave without fitting embeddings, since the model has changed."""
    rows = db.execute(
        "SELECT DISTINCT key FROM overwritten JOIN corrections ON correction = id"
        " WHERE id = (SELECT max(id) FROM corrections) AND space != ?"
        " AND source = 'recordings' AND field = 'turns'",
        (fact(db, "space"),),
    )
    return [recording for (recording,) in rows]


def undo(db: Connection, number: int | None) -> Correction:
    """The latest correction, which must have that number if one is given."""
    latest = next(iter(corrections(db, 1)), None)
    if latest is None:
        raise InputError("there is no correction to undo")
    if number not in (None, latest.number):
        raise InputError(f"nothing was undone, since the latest correction is now: {latest.text}")
    earlier = _overwritten(db, latest.number)
    if value(db, "SELECT space FROM corrections WHERE id = ?", latest.number) != fact(db, "space"):
        earlier["voiceprints"].clear()
        for key, row in [*earlier["recordings"].items()]:
            if row.keys() == {"calibration"}:
                del earlier["recordings"][key]
            row.pop("calibration", None)
    people = snapshots.restore(db, earlier)
    for recording, row in earlier["recordings"].items():
        if "turns" in row and words.exist(db, recording):
            words.index(db, recording, records.load_turns(db, recording).turns)
    # Speech that goes back to a forgotten person may have been embedded meanwhile.
    db.executemany(
        "DELETE FROM voiceprints WHERE cluster IN (SELECT clusters.id FROM clusters"
        " JOIN people ON people.id = person WHERE person = ? AND forgotten)",
        zip(people),
    )
    identities.refresh(db, people)
    db.execute("DELETE FROM corrections WHERE id = ?", (latest.number,))
    return latest


def purge(db: Connection, recordings: Iterable[int] = (), people: Iterable[int] = ()) -> None:
    """Before those are erased. Whoever speaks in no other recording counts as erased too."""
    recordings, people = {*recordings}, {*people}
    if not (recordings or people) or not value(db, "SELECT 1 FROM corrections LIMIT 1"):
        return
    erased = {_subject("recordings", recording) for recording in recordings}
    in_them = "recording IN (SELECT value FROM json_each(?1))"
    rows = db.execute(
        f"SELECT person FROM clusters AS own WHERE {in_them} AND person AND NOT EXISTS"
        f" (SELECT 1 FROM clusters WHERE person = own.person AND NOT {in_them})",
        (json.dumps([*recordings]),),
    )
    for person in (people := people | {person for (person,) in rows}):
        key = value(db, "SELECT name_key FROM people WHERE id = ?", person)
        erased |= {_subject("people", person), _subject("name", key)}
    rows = db.execute(
        f"SELECT id FROM clusters WHERE {in_them} OR person IN (SELECT value FROM json_each(?2))",
        (json.dumps([*recordings]), json.dumps([*people])),
    )
    erased |= {_subject("clusters", cluster) for (cluster,) in rows}
    query = "SELECT id, changed, mentioned FROM corrections ORDER BY id DESC"
    for number, *lists in db.execute(query).fetchall():
        changed, mentioned = map(_subjects, lists)
        if erased & (changed | mentioned):
            erased |= changed
            db.execute("DELETE FROM corrections WHERE id = ?", (number,))


def _record(db: Connection, text: str, space: str, changes: Sequence[RowChange]) -> None:
    changed = {subject for change in changes for subject in _changed(change)}
    people = snapshots.owners(db, (one.key for one in changes if one.table == "voiceprints"))
    for table, key, *rows in changes:
        people |= {key} if table == "people" else set()
        people |= {row[n] for row in rows if row for n in ("person", "other") if row.get(n)}
    mentioned = {_subject("people", person) for person in people} - changed
    cursor = db.execute(
        "INSERT INTO corrections (time, text, space, changed, mentioned) VALUES (?, ?, ?, ?, ?)",
        (time.time(), text, space, json.dumps(sorted(changed)), json.dumps(sorted(mentioned))),
    )
    db.executemany(
        "INSERT INTO overwritten VALUES (?, ?, ?, ?, ?)",
        [
            (cursor.lastrowid, change.table, change.key, *pair)
            for change in changes
            for pair in change.overwritten.items() or [(None, None)]
        ],
    )


def _changed(change: RowChange) -> Iterator[str]:
    """Marking a person as corrected does not count, since it is in no earlier correction's way."""
    table, key, before, after = change
    if table != "people":
        yield _subject("clusters" if table == "voiceprints" else table, key)
    elif not (before and after) or before["name"] != after["name"]:
        yield _subject(table, key)
        names = (row["name_key"] for row in (before, after) if row)
        yield from (_subject("name", name) for name in names if name)


def _subject(kind: str, key: object) -> str:
    return f"{kind} {key or ''}"


def _subjects(stored: str) -> set[str]:
    subjects = from_json(stored, "history")
    require(isinstance(subjects, list) and all(type(one) is str for one in subjects), "history")
    return {*subjects}


def _overwritten(db: Connection, number: int) -> dict[str, dict[int, Row]]:
    earlier: dict[str, dict[int, Row]] = {table: {} for table in snapshots.KEYS}
    query = "SELECT source, key, field, value FROM overwritten WHERE correction = ?"
    for table, key, field, old in db.execute(query, (number,)):
        require(table in earlier, "history")
        row = earlier[table].setdefault(key, {})
        if field is not None:
            row[field] = old
    return earlier
