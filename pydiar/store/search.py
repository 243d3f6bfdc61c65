"""Finds passages by their words, their speaker, or both."""

from sqlite3 import Connection
from typing import NamedTuple

from pydiar.errors import InputError
from pydiar.store import identities
from pydiar.store.terms import terms

_LONGEST_QUERY = 1000


class Hit(NamedTuple):
    """A passage: a sentence or so, by one speaker."""

    recording: str
    start: float
    """In seconds, as is `end`."""
    end: float
    person: str | None
    """Their name, or else their id. None for words far from any turn."""
    text: str


def search(
    db: Connection, words: str, person: str | None, phrase: bool, limit: int | None
) -> list[Hit]:
    if len(words) > _LONGEST_QUERY:
        raise InputError(f"a search is at most {_LONGEST_QUERY} characters long")
    if not words.strip() and person is None:
        raise InputError("give words to search for, a person, or both")
    if limit is not None and not 0 <= limit < 2**63:
        raise InputError(f"the limit must be a number of hits, not {limit}")
    conditions: dict[str, object] = {}
    if person is not None:
        conditions["person = ?"] = identities.require(db, person)
    if words.strip():
        # Terms hold only letters and digits, so nothing between the quotes is FTS5's syntax.
        wanted = dict.fromkeys(filter(None, map(terms, [words] if phrase else words.split())))
        if not wanted:
            return []
        conditions["passage_index MATCH ?"] = " ".join(f'"{one}"' for one in wanted)
    matches = "passage_index CROSS JOIN passages ON passages.id = passage_index.rowid"
    rows = db.execute(
        "SELECT recordings.name AS title, start, end, person, people.name, text"
        f" FROM {matches if words.strip() else 'passages'}"
        " JOIN recordings ON recordings.id = passages.recording"
        " LEFT JOIN clusters ON clusters.recording = passages.recording AND label = speaker"
        f" LEFT JOIN people ON people.id = person WHERE {' AND '.join(conditions)}"
        " ORDER BY recordings.name, start, passages.id LIMIT ?",
        (*conditions.values(), -1 if limit is None else limit),
    )
    return [
        Hit(recording, start, end, identities.shown(number, name) if number else None, text)
        for recording, start, end, number, name, text in rows
    ]
