"""Who is in the store: their ids and names."""

import re
import unicodedata
from collections.abc import Iterable
from sqlite3 import Connection

from pydiar.errors import InputError
from pydiar.io.rttm import one_word
from pydiar.linking.collection import person_id
from pydiar.store import centroids
from pydiar.store.queries import value

NEW = "new"
"""Stands for a person who has no id yet."""
_LONGEST_NAME = 200


def count(db: Connection) -> int:
    return int(value(db, "SELECT count(*) FROM people"))


def guarded(db: Connection) -> set[int]:
    """Those whom the user named or corrected, and so knows to be different people."""
    return {row[0] for row in db.execute("SELECT id FROM people WHERE corrected OR name NOT NULL")}


def new_person(db: Connection) -> int:
    return int(db.execute("INSERT INTO people DEFAULT VALUES").lastrowid or 0)


def look_up(db: Connection, person: str) -> int | None:
    """By id or by name."""
    key = _key(person)
    number = int(key[1:]) if re.fullmatch(r"p[0-9]{1,15}", key) else None
    found: int | None = value(db, "SELECT id FROM people WHERE id = ? OR name_key = ?", number, key)
    return found


def require(db: Connection, person: str) -> int:
    if (number := look_up(db, person)) is None:
        raise InputError(f"the store has nobody called {person!r}; see `pydiar people list`")
    return number


def require_remembered(db: Connection, person: str) -> int:
    number = require(db, person)
    if value(db, "SELECT forgotten FROM people WHERE id = ?", number):
        raise InputError(f"{person} was forgotten, so can have neither a name nor an embedding")
    return number


def name_of(db: Connection, person: int) -> str | None:
    name: str | None = value(db, "SELECT name FROM people WHERE id = ?", person)
    return name


def shown(person: int, name: str | None) -> str:
    return name or person_id(person)


def set_name(db: Connection, person: int, name: str | None) -> None:
    name = unicodedata.normalize("NFC", " ".join((name or "").split())) or None
    if name is not None:
        if re.fullmatch(rf"[ps][0-9]+|{NEW}", _key(name)):
            raise InputError(f"{name!r} cannot be a name, since commands would take it for an id")
        if len(name) > _LONGEST_NAME or any(unicodedata.category(c) == "Cc" for c in name):
            raise InputError(f"a name is at most {_LONGEST_NAME} printable characters")
        if (other := look_up(db, name)) and other != person:
            both = f"{person_id(other)} {person_id(person)}"
            raise InputError(
                f"{person_id(other)} is already called {name!r}; if they are one person,"
                f" run `pydiar people merge {both}`"
            )
    db.execute(
        "UPDATE people SET name = ?, name_key = ? WHERE id = ?", (name, name and _key(name), person)
    )


def refresh(db: Connection, people: Iterable[int | None]) -> None:
    """After their clusters changed. One who is left with no cluster and no name leaves for good."""
    ids = {person for person in people if person is not None}
    centroids.rebuild(db, ids)
    erase_absent(db, [person for person in ids if name_of(db, person) is None])


def erase_absent(db: Connection, people: Iterable[int]) -> None:
    """Those of them who are left with no cluster go, even if they have a name."""
    db.executemany(
        "DELETE FROM people WHERE id = ?"
        " AND NOT EXISTS (SELECT 1 FROM clusters WHERE person = people.id)",
        zip(people),
    )


def _key(name: str) -> str:
    """Names that RTTM or a hasty typist would not tell apart are one name."""
    return one_word(unicodedata.normalize("NFC", str(name))).casefold()
