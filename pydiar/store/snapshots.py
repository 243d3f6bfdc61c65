"""The values that a transaction overwrites, and putting them back.

Temporary triggers note each row before it changes, so no correction can forget one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from pydiar.store.queries import unchecked, value
from pydiar.store.validation import require

KEYS = {
    "people": "id",
    "recordings": "id",
    "clusters": "id",
    "voiceprints": "cluster",
    "apart": "id",
}
"""The tables that corrections change, each before those that refer to it, and their keys."""

Row = dict[str, Any]


class RowChange(NamedTuple):
    table: str
    key: int
    before: Row | None
    after: Row | None

    @property
    def overwritten(self) -> Row:
        """All of a deleted row, with its key. Nothing of a new one."""
        before, after = self.before or {}, self.after
        return {name: old for name, old in before.items() if after is None or after[name] != old}


def watch(db: Connection) -> None:
    """For as long as the connection lasts."""
    db.execute("PRAGMA recursive_triggers = ON")  # Or REPLACE would delete unseen.
    for table, key in KEYS.items():
        columns = _columns(db, table)
        db.execute(f"CREATE TEMP TABLE old_{table} (existed, {', '.join(columns)})")
        old = f"VALUES (1, {', '.join(f'old.{name}' for name in columns)})"
        new = f"(existed, {key}) VALUES (0, new.{key})"
        for event, noted in ("UPDATE", old), ("DELETE", old), ("INSERT", new):
            db.execute(
                f"CREATE TEMP TRIGGER on_{event}_{table} AFTER {event} ON main.{table}"
                f" BEGIN INSERT INTO old_{table} {noted}; END"
            )


def changes(db: Connection) -> Iterator[RowChange]:
    """The rows that differ from what they were when `watch` was called."""
    for table, key in KEYS.items():
        columns = _columns(db, table)
        first: dict[int, Row | None] = {}
        for existed, *values in unchecked(db, f"SELECT * FROM old_{table} ORDER BY rowid"):
            row = dict(zip(columns, values, strict=True))
            first.setdefault(row[key], row if existed else None)
        query = f"SELECT * FROM {table} WHERE {key} IN (SELECT {key} FROM old_{table})"
        rows = (dict(zip(columns, values, strict=True)) for values in unchecked(db, query))
        now = {row[key]: row for row in rows}
        for number, before in first.items():
            if before != now.get(number):
                yield RowChange(table, number, before, now.get(number))


def restore(db: Connection, earlier: dict[str, dict[int, Row]]) -> set[int]:
    """Puts back, by table and key, what `RowChange.overwritten` gave.

    Returns the people whose clusters or embeddings may have changed. No person is deleted here,
    since a recording that was added meanwhile may be theirs.
    """
    for table in KEYS:
        known = {*_columns(db, table)}
        require(all(row.keys() <= known for row in earlier[table].values()), "history")
    clusters = [*earlier["clusters"], *earlier["voiceprints"]]
    rows = [*earlier["clusters"].values(), *earlier["apart"].values()]
    named = {row.get(column) for row in rows for column in ("person", "other")} - {None}
    people = {*earlier["people"], *named, *owners(db, clusters)}
    require(all(type(person) is int for person in people), "history")
    # A relink may have retired some of them.
    db.executemany("INSERT OR IGNORE INTO people (id) VALUES (?)", zip(people))
    for person, row in earlier["people"].items():
        if not row or "name_key" in row:  # A name may go back from one person to another.
            db.execute("UPDATE people SET name_key = NULL WHERE id = ?", (person,))
    for person, row in earlier["people"].items():
        _update(db, "people", person, row or {"name": None, "corrected": 0})
    tables = [table for table in KEYS if table != "people"]
    for table in reversed(tables):
        new = [key for key, row in earlier[table].items() if not row]
        db.executemany(f"DELETE FROM {table} WHERE {KEYS[table]} = ?", zip(new))
    for table in tables:
        for key, row in earlier[table].items():
            if KEYS[table] in row:
                values = f"({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
                db.execute(f"INSERT INTO {table} {values} ON CONFLICT DO NOTHING", [*row.values()])
            elif row:
                _update(db, table, key, row)
    return {person for person in people if person is not None}


def owners(db: Connection, clusters: Iterable[int]) -> set[int]:
    query = "SELECT person FROM clusters WHERE id = ?"
    return {value(db, query, cluster) for cluster in clusters} - {None}


def _update(db: Connection, table: str, key: int, row: Row) -> None:
    settings = ", ".join(f"{name} = ?" for name in row)
    db.execute(f"UPDATE {table} SET {settings} WHERE {KEYS[table]} = ?", [*row.values(), key])


def _columns(db: Connection, table: str) -> Sequence[str]:
    """These names come from the file and go into SQL, so they must be plain words."""
    names = [name for _, name, *_ in unchecked(db, f"PRAGMA main.table_info({table})")]
    require(all(re.fullmatch("[a-z_0-9]+", name) for name in names), "tables")
    return names
