"""Single values, and the named facts about a store."""

import json
from sqlite3 import Connection, Cursor
from typing import Any

from pydiar.store.validation import from_json, require


def value(db: Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row, if there is one."""
    return next(db.execute(query, parameters), [None])[0]


def unchecked(db: Connection, query: str, *parameters: object) -> Cursor:
    """Rows whose values the caller only copies, or checks all at once."""
    cursor = db.execute(query, parameters)
    cursor.row_factory = None
    return cursor


def fact(db: Connection, name: str) -> str:
    """Empty if it was never set."""
    return str(_typed_fact(db, name, str))


def fact_fields(db: Connection, name: str) -> dict[str, Any]:
    """Empty if it was never set."""
    return dict(_typed_fact(db, name, dict))


def set_fact(db: Connection, name: str, content: str | dict[str, Any]) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(content, default=float)))


def _typed_fact(db: Connection, name: str, kind: type) -> Any:
    stored = value(db, "SELECT json FROM facts WHERE name = ?", name)
    content = from_json(stored, "facts") if stored else kind()
    require(isinstance(content, kind), "facts")
    return content
