"""Sorts one run's inputs into known and new, and keeps each new one as soon as it is finished."""

import logging
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pydiar._utils.progress import Progress
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.folders import safe_id
from pydiar.io.identity import stamp_of
from pydiar.pipelines.options import Options
from pydiar.pipelines.pipeline import Pipeline, Task
from pydiar.results.types import Diarization
from pydiar.store import digests, extraction, recipes, records, settings
from pydiar.store.database import is_writable, reading, writing
from pydiar.store.queries import value

_log = logging.getLogger(__name__)


class _Held(NamedTuple):
    """A stored recording."""

    id: int
    state: str
    name: str
    path: bytes | None
    reported: bool


class Ingest:
    """Everything is by the inputs' own ids, which the store may change."""

    def __init__(
        self,
        folder: Path,
        pipeline: Pipeline,
        given: Options,
        inputs: Mapping[str, Task | Diarization],
        replace: bool,
    ) -> None:
        self._folder, self._pipeline, self._given = folder, pipeline, given
        self._inputs, self._replace = inputs, replace
        self._seen: dict[str, digests.Seen] = {}
        self._copies: list[str] = []
        self._otherwise: list[str] = []
        self.failures: dict[str, str] = {}
        self.unreported: set[str] = set()
        """The digests of the inputs that no finished run has yet returned as new."""

    def sort_out(self, progress: Progress) -> list[str]:
        """The inputs that need storing, as far as is known before they are diarized."""
        paths = {
            name: path
            for name, one in self._inputs.items()
            if (path := _file_of(one)) and not (isinstance(one, Diarization) and one.sound)
        }
        jobs = self._pipeline.settings.linking.jobs
        self._seen, self.failures = digests.identify(self._folder, paths, jobs, progress)
        new, moves, first = [], dict[int, bytes](), dict[str | None, str]()
        with reading(self._folder) as db:
            for name in sorted(self._inputs.keys() - self.failures.keys()):
                one, seen = self._inputs[name], self._seen.get(name)
                digest = seen.digest if seen else None if isinstance(one, Task) else _digest(one)
                held = _holding(db, digest, _file_of(one))
                if digest and held and not self._is_redone(db, name, held):
                    moves |= self._recognised(db, name, digest, held)
                elif seen and first.setdefault(seen.content or name, name) != name:
                    self._copies.append(f"{name} is {first[seen.content]}")
                else:
                    new.append(name)
        if moves and is_writable(self._folder):
            with writing(self._folder) as db:
                _move(db, moves)
        return new

    def look_for_format1(self, one: Diarization) -> None:
        """Before `keep`, and outside its transaction, since this may read audio."""
        if one.sound:
            extraction.upgrade_lookalikes(self._folder, self._pipeline, one, one.sound)

    def keep(self, db: Connection, name: str, one: Diarization) -> None:
        """It waits for its ids. A recording that it replaces stands until then."""
        digest, path, given = _digest(one), _file_of(one), self._inputs[name]
        held = _holding(db, digest, path)
        if held and held.state == "waiting" and self._outranks(db, name, held):
            self._copies.append(f"{held.name} is {name}")
            records.delete(db, [held.id])
            held = None
        if held and not self._is_redone(db, name, held):
            _move(db, self._recognised(db, name, digest, held))
        elif stored_name := self._make_room(db, name, one, held):
            if isinstance(given, Task):
                recipe = recipes.of_task(self._pipeline.settings, given)
            else:
                recipe = recipes.of_diarization(one)
            records.insert(db, "waiting", stored_name, digest, recipe, one)
            self.unreported.add(digest)
        if path and one.sound and one.sound.stamp and name not in self.failures:
            seen = self._seen.get(name)
            content = seen.content if seen and seen.stamp == one.sound.stamp else None
            digests.remember(db, path, digests.Seen(one.sound.stamp, content, digest))

    def warn(self) -> None:
        again = "stored with other options, and done again only with --replace"
        for cause, names in (
            ("copies of one recording are kept once", self._copies),
            (again, self._otherwise),
        ):
            if names:
                message = f"{cause}: {', '.join(sorted(names)):.300}"
                warnings.warn(message, PydiarWarning, stacklevel=4)

    def _recognised(self, db: Connection, name: str, digest: str, held: _Held) -> dict[int, bytes]:
        """Returns the recording's new path, if its file has moved."""
        if not held.reported:
            self.unreported.add(digest)
        if options := self._other_options(db, name, held):
            self._otherwise.append(f"{held.name} ({', '.join(options)})")
        if (path := _file_of(self._inputs[name])) and os.fsencode(path) != held.path:
            if digests.audio_of(db, held.id) is None:
                return {held.id: os.fsencode(path)}
            if name != held.name:
                self._copies.append(f"{name} is {held.name}")
        return {}

    def _is_redone(self, db: Connection, name: str, held: _Held) -> bool:
        return self._replace and bool(self._other_options(db, name, held))

    def _other_options(self, db: Connection, name: str, held: _Held) -> list[str]:
        one = self._inputs[name]
        if isinstance(one, Diarization):
            if one.confidence:  # It was linked, which may have joined its speakers.
                return []
            now, old = recipes.of_turns(one.turns), recipes.stored(db, held.id)
            same = now.items() <= old.items()
            same = same or now == recipes.of_turns(records.load_turns(db, held.id).turns)
            return [] if same else ["turns"]
        if not (any(self._given.values()) or one.speech is not None or one.turns is not None):
            return []
        old = recipes.stored(db, held.id)
        options = recipes.differences(old, self._pipeline.settings, one, self._given)
        return options or ([] if settings.fits(db, self._pipeline) else ["model"])

    def _outranks(self, db: Connection, name: str, held: _Held) -> bool:
        """Of two copies in one run the first by name is kept, whichever finished first."""
        rival = self._inputs.get(held.name)
        is_rival = (
            rival is not None and (path := _file_of(rival)) and os.fsencode(path) == held.path
        )
        return bool(is_rival) and name < held.name and not records.look_up(db, held.name)

    def _make_room(
        self, db: Connection, name: str, one: Diarization, redone: _Held | None
    ) -> str | None:
        """Returns its id in the store, or None if it is refused."""
        path = _file_of(one)
        old = redone or _holding_path(db, path)
        if old is None:
            return _free_name(db, one.recording, path.parent.name if path else None)
        if not self._replace:
            _vacate(db, old.path)
            free = _free_name(db, one.recording, None)
            _log.info("%s: is no longer %s, which stays; it is added as %s", path, old.name, free)
            return free
        linked = records.look_up(db, old.name)
        if linked and records.has_a_forgotten_person(db, linked):
            self.failures[name] = (
                f"{old.name}: replacing it could store a forgotten person's voice again;"
                " if you mean to, `pydiar store remove` it first"
            )
            return None
        if old.state == "waiting":
            records.delete(db, [old.id])
        return old.name


def take_unreported(db: Connection, wanted: set[str]) -> list[int]:
    """The linked recordings with those digests that no other run has returned as new."""
    query = "SELECT id FROM recordings WHERE digest = ? AND +state = 'linked' AND NOT reported"
    found = [recording for digest in wanted for (recording,) in db.execute(query, (digest,))]
    db.executemany("UPDATE recordings SET reported = 1 WHERE id = ?", zip(found))
    return found


def _digest(one: Diarization) -> str:
    return one.sound.digest if one.sound else digests.of_diarization(one)


def _file_of(one: Task | Diarization) -> Path | None:
    if isinstance(one, Task):
        return one.source if isinstance(one.source, Path) else None
    with suppress(InputError):  # The file may have gone or changed since it was diarized.
        stamp = one.source and stamp_of(one.source)
        if one.source and (one.sound is None or one.sound.stamp in (None, stamp)):
            return one.source.absolute()
    return None


def _held(db: Connection, condition: str, *parameters: object) -> _Held | None:
    columns = "id, state, name, path, reported"
    query = f"SELECT {columns} FROM recordings WHERE state != 'sample' AND {condition}"
    return next(map(_Held._make, db.execute(query, parameters)), None)


def _holding(db: Connection, digest: str | None, path: Path | None) -> _Held | None:
    """Format 1 may hold one sound twice, and a recording that is done again waits beside itself."""
    order = "ORDER BY path IS ? DESC, state DESC"
    return _held(db, f"digest = ? {order}", digest, path and os.fsencode(path))


def _holding_path(db: Connection, path: Path | None) -> _Held | None:
    return _held(db, "path = ? ORDER BY state DESC", path and os.fsencode(path))


def _move(db: Connection, moves: Mapping[int, bytes]) -> None:
    for path in moves.values():
        _vacate(db, path)
    db.executemany("UPDATE recordings SET path = ?2 WHERE id = ?1", moves.items())


def _vacate(db: Connection, path: bytes | None) -> None:
    """That file now holds other sound, which must not pass for theirs."""
    db.execute("UPDATE recordings SET path = NULL WHERE path = ? AND state != 'sample'", (path,))


def _free_name(db: Connection, name: str, folder: str | None) -> str:
    """Earlier ids never change, so the newcomer takes its folder's name, or else a number."""
    in_folder = [safe_id(f"{folder}_{name}")] if folder else []
    names = chain([name], in_folder, (f"{name}_{number}" for number in count(2)))
    taken = "SELECT 1 FROM recordings WHERE state IN ('linked', 'waiting') AND name = ?"
    return next(one for one in names if not value(db, taken, one))
