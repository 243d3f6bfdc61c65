"""Sorts inputs into known and new, and keeps each new summary as soon as it is finished."""

import os
import warnings
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from sqlite3 import Connection

from pydiar._utils.threads import map_ahead
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.folders import safe_id
from pydiar.io.sources import FileBytes
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Task
from pydiar.results.types import Diarization
from pydiar.store import digests, records
from pydiar.store.database import reading, value, writing


@dataclass
class Sorted:
    """All by the inputs' own ids."""

    new: dict[str, str] = field(default_factory=dict)
    """The digests of those that the store lacks."""
    unlinked: set[str] = field(default_factory=set)
    """Those digests, and any that an interrupted run left waiting."""
    failures: dict[str, str] = field(default_factory=dict)


def recipe(settings: Settings, task: Task | None) -> str:
    """Stands for the options that shaped a recording's turns; empty for the defaults."""
    if task is None:
        return ""
    chosen = settings.preset, settings.speakers, task.speech, task.turns
    return "" if chosen == ("fast", None, None, None) else f"{zlib.crc32(ascii(chosen).encode()):x}"


def sort_out(
    folder: Path,
    settings: Settings,
    tasks: Mapping[str, Task],
    ready: Mapping[str, Diarization],
    threads: int,
) -> Sorted:
    """Also notes where the files that moved are now."""
    paths = {name: task.source for name, task in tasks.items() if isinstance(task.source, Path)}
    paths |= {
        n: one.source.absolute() for n, one in ready.items() if _has_audio(one) and one.source
    }
    inputs = Sorted()
    found = _digests(folder, paths, inputs.failures, threads)
    found |= {name: digests.of_diarization(ready[name]) for name in ready.keys() - paths.keys()}
    found |= {
        n: digests.of_bytes(t.source) for n, t in tasks.items() if isinstance(t.source, FileBytes)
    }
    first: dict[str, str] = {}
    copies, otherwise, moves = [], [], {}
    with reading(folder) as db:
        for name, digest in sorted(found.items()):
            if (known := _holding(db, digest)) is None:
                if first.setdefault(digest, name) == name:
                    inputs.new[name] = digest
                    inputs.unlinked.add(digest)
                else:
                    copies.append(f"{name} is {first[digest]}")
                continue
            recording, state, stored_name, stored_path, stored_recipe = known
            if state == "waiting":
                inputs.unlinked.add(digest)
            if name in paths and os.fsencode(paths[name]) != stored_path:
                if digests.audio_of(db, recording) is None:
                    moves[recording] = os.fsencode(paths[name])
                elif name != stored_name:
                    copies.append(f"{name} is {stored_name}")
            if recipe(settings, tasks.get(name)) not in ("", stored_recipe):
                otherwise.append(stored_name)
    if moves:
        with writing(folder) as db:
            db.executemany("UPDATE recordings SET path = ?2 WHERE id = ?1", moves.items())
    _warn("copies of one recording are kept once", copies)
    _warn("stored with other options, and not done again until `pydiar store remove`", otherwise)
    return inputs


def keep(db: Connection, digest: str, recipe: str, one: Diarization) -> None:
    """It waits for its ids. If its file changed, the old version stands until then."""
    if _holding(db, digest):  # Another writer came first.
        return
    path = os.fsencode(one.source.absolute()) if one.source and _has_audio(one) else None
    name = value(db, "SELECT name FROM recordings WHERE path = ? AND state != 'sample'", path)
    if name is None:
        name = _free_name(db, one)
    elif overtaken := records.look_up(db, name, "waiting"):
        records.delete(db, [overtaken])
    records.insert(db, "waiting", name, digest, recipe, one)


def waiting_digests(db: Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT digest FROM recordings WHERE state = 'waiting'")]


def linked(db: Connection, wanted: Iterable[str]) -> list[int]:
    found = (_holding(db, digest) for digest in wanted)
    return [known[0] for known in found if known and known[1] == "linked"]


def _has_audio(one: Diarization) -> bool:
    return one.source is not None and os.path.exists(one.source)  # noqa: PTH110 - never raises


def _holding(db: Connection, digest: str) -> tuple[int, str, str, bytes | None, str] | None:
    query = "SELECT id, state, name, path, recipe FROM recordings WHERE digest = ? AND state != ?"
    return next(db.execute(query, (digest, "sample")), None)


def _digests(
    folder: Path, paths: Mapping[str, Path], failures: dict[str, str], threads: int
) -> dict[str, str]:
    with reading(folder) as db:
        before = {name: digests.remembered(db, path) for name, path in paths.items()}

    def look_at(name: str) -> digests.Seen | None:
        try:
            return digests.look_at(paths[name], before[name])
        except InputError as error:
            failures[name] = str(error)
            return None

    looks = zip(
        paths, map_ahead(look_at, paths, threads if None in before.values() else 1), strict=True
    )
    seen = {name: look for name, look in looks if look}
    if changed := {paths[name]: look for name, look in seen.items() if look != before[name]}:
        with writing(folder) as db:
            digests.remember(db, changed)
    return {name: look.digest for name, look in seen.items()}


def _free_name(db: Connection, one: Diarization) -> str:
    """Earlier ids never change, so the newcomer takes its folder's name, or else a number."""
    in_folder = [safe_id(f"{one.source.parent.name}_{one.recording}")] if one.source else []
    names = chain([one.recording], in_folder, (f"{one.recording}_{n}" for n in count(2)))
    return next(
        name
        for name in names
        if not (records.look_up(db, name) or records.look_up(db, name, "waiting"))
    )


def _warn(cause: str, names: list[str]) -> None:
    if names:
        warnings.warn(f"{cause}: {', '.join(names):.300}", PydiarWarning, stacklevel=5)
