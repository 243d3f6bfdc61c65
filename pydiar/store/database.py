"""The SQLite file. Every change is one transaction, so a kill leaves all of it or none."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from sqlite3 import Connection
from threading import Lock
from typing import Any
from weakref import WeakSet

from pydiar.errors import InputError, PydiarError
from pydiar.io.files import explained
from pydiar.store import migration, schema
from pydiar.store.queries import value
from pydiar.store.validation import checked_row, require

FILE = "store.sqlite"
_PATIENCE_S, _NAP_S = 120, 0.1
_UNWRITABLE = {
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
}
_copying = Lock()
_patience_s: ContextVar[float] = ContextVar("patience")


class Busy(PydiarError):
    """Another process holds the store for longer than this one waits."""


class _Interruptible(Connection):
    """Waits for a lock in short naps, since SQLite's own waiting ignores Ctrl-C."""

    def __init__(self, path: Path | str) -> None:
        super().__init__(path, timeout=_NAP_S, isolation_level=None, uri=isinstance(path, str))
        self.row_factory = checked_row
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def close(self) -> None:
        """A half-read cursor, which an error's traceback keeps alive, would keep its lock too."""
        for cursor in list(self._cursors):
            cursor.close()
        super().close()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        deadline = time.monotonic() + _patience_s.get(_PATIENCE_S)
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


def exists(folder: Path) -> bool:
    with explained(folder, "read"):
        return (folder / FILE).is_file()


def is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and os.access(folder / FILE, os.W_OK)


@contextmanager
def reading(folder: Path) -> Iterator[Connection]:
    """A store of an older format that cannot be written is migrated in memory."""
    with _connected(folder, or_a_copy=True) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(folder: Path) -> Iterator[Connection]:
    """Waits for any other writer, and commits if the block ends well."""
    with _connected(folder) as db:
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """For a lock, within this block and thread."""
    token = _patience_s.set(seconds)
    try:
        yield
    finally:
        _patience_s.reset(token)


def scrub(folder: Path) -> None:
    """Rewrites the file: deleting zeroes a row, but not copies left when its page was split."""
    with waiting_at_most(_PATIENCE_S), _connected(folder) as db:
        db.execute("VACUUM")


@contextmanager
def _connected(folder: Path, or_a_copy: bool = False) -> Iterator[Connection]:
    if not exists(folder):
        raise InputError(f"{folder}: is not a store; `pydiar link --store` makes one")
    try:
        with closing(_opened(folder, or_a_copy)) as db:
            yield db
    except (sqlite3.DatabaseError, zlib.error) as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
            raise Busy(f"{folder}: the store is busy with another command; try again") from error
        raise PydiarError(f"{folder}: the store cannot be used ({error})") from error
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!r} is not valid text") from None


def _opened(folder: Path, or_a_copy: bool) -> Connection:
    db = _Interruptible(folder.absolute() / FILE)
    try:
        for setting in "foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY":
            db.execute(f"PRAGMA {setting}")
        _bring_up_to_date(db, folder)
    except BaseException as error:
        db.close()
        if not or_a_copy or getattr(error, "sqlite_errorcode", 0) & 0xFF not in _UNWRITABLE:
            raise
        with _copying:
            status = (folder / FILE).stat()
            return _Interruptible(_migrated_copy(folder, status.st_size, status.st_mtime_ns).name)
    return db


class _Copy:
    """A database in memory, which lasts while this or any other connection to it does."""

    def __init__(self) -> None:
        self.name = f"file:pydiar-{os.urandom(8).hex()}?mode=memory&cache=shared"
        self.db = sqlite3.connect(self.name, uri=True, check_same_thread=False)

    def __del__(self) -> None:
        self.db.close()


@lru_cache(maxsize=1)
def _migrated_copy(folder: Path, _size: int, _modified: int) -> _Copy:
    copy = _Copy()
    with closing(_Interruptible(folder.absolute() / FILE)) as original:
        original.backup(copy.db)
    with closing(_Interruptible(copy.name)) as db:
        _bring_up_to_date(db, folder)
    return copy


def _bring_up_to_date(db: Connection, folder: Path) -> None:
    if _checked_format(db, folder) < schema.FORMAT:
        db.execute("BEGIN IMMEDIATE")
        migration.migrate(db, _checked_format(db, folder))  # Another process may have come first.
        db.execute("COMMIT")


def _checked_format(db: Connection, folder: Path) -> int:
    """Zero for an empty file."""
    if not value(db, "PRAGMA schema_version"):
        return 0
    if value(db, "PRAGMA application_id") != schema.APPLICATION:
        raise InputError(f"{folder / FILE}: is another program's database")
    found: int = value(db, "PRAGMA user_version")
    if found > schema.FORMAT:
        raise InputError(
            f"{folder}: the store has format {found}, and this version reads up to format"
            f" {schema.FORMAT}; upgrade pydiar"
        )
    # A trigger, or a view in a table's place, would run the file's own SQL.
    parts = set(db.execute("SELECT type, name FROM sqlite_master"))
    tables = {("table", name) for name in schema.tables(found)}
    require(found > 0 and tables <= parts and all(kind != "trigger" for kind, _ in parts), "tables")
    index = value(db, "SELECT sql FROM sqlite_master WHERE name = 'passage_index'")
    require(index in (None, schema.FULL_TEXT_INDEX), "tables")  # Another may read from a view.
    return found
