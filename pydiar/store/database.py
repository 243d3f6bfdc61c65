"""The SQLite file. Every change is one transaction, so a kill leaves all of it or none."""

import json
import re
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any
from weakref import WeakSet

from pydiar.errors import InputError, PydiarError
from pydiar.io.files import explained
from pydiar.store.validation import checked_row, from_json, require

FILE = "store.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"pydr")
_PATIENCE_S, _NAP_S = 120, 0.1

# docs/archive.md describes each column.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'linked', 'sample')),
    name TEXT, digest TEXT NOT NULL, path BLOB, recipe TEXT, duration REAL, turns BLOB NOT NULL,
    calibration TEXT,
    UNIQUE (state, name)
);
CREATE INDEX recordings_by_digest ON recordings (digest);
CREATE INDEX recordings_by_path ON recordings (path);
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, name_key TEXT UNIQUE,
    corrected INTEGER NOT NULL DEFAULT 0, forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE clusters (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    label TEXT NOT NULL, talk REAL NOT NULL,
    person INTEGER REFERENCES people, confidence REAL, pinned INTEGER NOT NULL DEFAULT 0,
    UNIQUE (recording, label)
);
CREATE INDEX clusters_by_person ON clusters (person);
CREATE TABLE voiceprints (
    cluster INTEGER PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    seconds REAL NOT NULL, vector BLOB NOT NULL, factors BLOB, counts BLOB
);
CREATE TABLE pools (block INTEGER PRIMARY KEY, people INTEGER NOT NULL, rows BLOB NOT NULL)
"""


class _Interruptible(Connection):
    """Waits for a lock in short naps, since SQLite's own waiting is deaf to Ctrl-C."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, timeout=_NAP_S, isolation_level=None)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def close(self) -> None:
        """A half-read cursor, which an error's traceback keeps alive, would keep its lock too."""
        for cursor in list(self._cursors):
            cursor.close()
        super().close()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            try:
                self._cursors.add(cursor := super().execute(sql, parameters))
                return cursor
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise


def create(folder: Path) -> None:
    """Makes a store that only its owner can read, unless there is one."""
    with explained(folder, "made a store"):
        if not (folder / FILE).exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            (folder / FILE).touch(0o600)  # SQLite gives its journal the same mode.


@contextmanager
def reading(folder: Path) -> Iterator[Connection]:
    with _connected(folder) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(folder: Path) -> Iterator[Connection]:
    """Waits for any other writer, and commits if the block ends well."""
    with _connected(folder) as db:
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


def scrub(folder: Path) -> None:
    """Rewrites the file: deleting zeroes a row, but not copies left when its page was split."""
    with _connected(folder) as db:
        db.execute("VACUUM")


def value(db: Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row, if there is one."""
    return next(db.execute(query, parameters), [None])[0]


def fact(db: Connection, name: str) -> str:
    """Empty if it was never set."""
    content = from_json(value(db, "SELECT json FROM facts WHERE name = ?", name) or '""', "facts")
    require(isinstance(content, str), "facts")
    return str(content)


def set_fact(db: Connection, name: str, content: str) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(content)))


@contextmanager
def _connected(folder: Path) -> Iterator[Connection]:
    with explained(folder, "read"):
        if not (folder / FILE).is_file():
            raise InputError(f"{folder}: is not a store; `pydiar link --store` makes one")
    try:
        with closing(_Interruptible(folder / FILE)) as db:
            _check_format(db, folder)
            for setting in "foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY":
                db.execute(f"PRAGMA {setting}")
            db.row_factory = checked_row
            yield db
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise PydiarError(f"{folder}: the store cannot be used ({error})") from error
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!r} is not valid text") from None


def _check_format(db: Connection, folder: Path) -> None:
    if not value(db, "PRAGMA schema_version"):
        db.execute("BEGIN IMMEDIATE")
        if not value(db, "PRAGMA schema_version"):  # Another process may have come first.
            for statement in _SCHEMA.split(";"):
                db.execute(statement)
        db.execute("COMMIT")
    if value(db, "PRAGMA application_id") != _APPLICATION:
        raise InputError(f"{folder / FILE}: is another program's database")
    if (found := value(db, "PRAGMA user_version")) > FORMAT:
        raise InputError(
            f"{folder}: the store has format {found}, and this version reads format {FORMAT};"
            " upgrade pydiar"
        )
    # A trigger, or a view in a table's place, would run the file's own SQL.
    parts = set(db.execute("SELECT type, name FROM sqlite_master"))
    tables = {("table", name) for name in re.findall(r"CREATE TABLE (\w+)", _SCHEMA)}
    require(tables <= parts and all(kind != "trigger" for kind, _ in parts), "tables")
