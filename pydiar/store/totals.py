"""Each person's talk time, kept in memory and brought up to date without reading all of it."""

import json
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from pydiar.store.queries import unchecked, value
from pydiar.store.validation import require

_PRIME = 2**31 - 1
_CHECKSUM = f"total((id * 1000003 + talk * 1000) % {_PRIME} * (person % {_PRIME}) % {_PRIME})"
"""Of clusters with their people and talk times. It adds up, and is exact for four million."""


class Total(NamedTuple):
    talk: float
    clusters: int
    checksum: float


class Totals(dict[int, Total]):
    """By person."""

    def __init__(self) -> None:
        self._checksum, self._highest = 0.0, 0

    def refresh(self, db: Connection, suspects: Iterable[int]) -> set[int]:
        """Returns whose clusters changed. That is quick if only suspects and new people's did."""
        checksum = value(db, f"SELECT {_CHECKSUM} FROM clusters")
        if checksum == self._checksum:
            return set()
        suspects = [*suspects]
        some = "IN (SELECT value FROM json_each(?)) OR person > ?"
        changed = self._read(db, suspects, some, json.dumps(suspects), self._highest)
        if checksum != self._checksum:
            changed |= self._read(db, [*self], "NOT NULL")
            self._checksum = checksum
        return changed

    def _read(self, db: Connection, known: list[int], which: str, *parameters: object) -> set[int]:
        query = f"SELECT person, total(talk), count(*), {_CHECKSUM} FROM clusters"
        rows = unchecked(db, f"{query} WHERE person {which} GROUP BY person", *parameters)
        fresh = {row[0]: row[1:] for row in rows}
        changed = {person for person in {*known, *fresh} if self.get(person) != fresh.get(person)}
        for person in changed:
            if person in self:
                self._checksum -= self.pop(person).checksum
            if person in fresh:
                total = Total._make(fresh[person])
                require(type(person) is int and 0 <= total.talk < 1e15, "clusters")
                self[person], self._highest = total, max(person, self._highest)
                self._checksum += total.checksum
        return changed
