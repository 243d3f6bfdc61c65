"""Which stored recording a file holds. A file is read no more than it takes to tell.

An unchanged file is known by its size and times, a moved one by its bytes, and any other by its
sound. Format 1 knew a recording only by the SHA-256 of its whole file.
"""

import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from xxhash import xxh3_128

from pydiar._utils.progress import Progress
from pydiar._utils.system import usable_jobs
from pydiar._utils.threads import map_ahead
from pydiar.errors import InputError
from pydiar.execution.runner import each_finished
from pydiar.io.audio import open_audio
from pydiar.io.files import explained
from pydiar.io.folders import track_files
from pydiar.io.identity import Sound, stamp_of
from pydiar.io.tracks import sound_of
from pydiar.results.types import Diarization
from pydiar.store.database import is_writable, reading, writing
from pydiar.store.queries import value


class Seen(NamedTuple):
    """A file, or a folder of tracks."""

    stamp: str
    """While this stays the same, the file need not be read again."""
    content: str | None
    """The digest of its bytes."""
    digest: str | None
    """That of the stored recording that it holds, if it is known to hold one."""


def identify(
    folder: Path, paths: Mapping[str, Path], jobs: int | None, progress: Progress = False
) -> tuple[dict[str, Seen], dict[str, str]]:
    """What is known of each file without diarizing it, and why the others cannot be read."""
    with reading(folder) as db:
        before = {name: _remembered(db, path) for name, path in paths.items()}
        any_of_format1 = value(db, "SELECT 1 FROM recordings WHERE whole_file LIMIT 1")
    failures: dict[str, str] = {}

    def look_at(name: str) -> Seen | None:
        try:
            return _looked_at(paths[name], before[name], bool(any_of_format1))
        except InputError as error:
            failures[name] = str(error)
            return None

    threads = usable_jobs(jobs) if None in before.values() else 1
    looks = dict(zip(paths, map_ahead(look_at, paths, threads), strict=True))
    with reading(folder) as db:
        seen = {name: _with_digest(db, look) for name, look in looks.items() if look}
        unsure = {name: paths[name] for name in seen if _needs_sound(db, paths[name], seen[name])}
    if unsure and is_writable(folder):
        work = each_finished(_sound, unsure, audio=unsure.values(), jobs=jobs, progress=progress)
        sounds = {name: sound for name, sound, *_ in work if sound}
        with writing(folder) as db:
            for name, sound in sounds.items():
                upgrade(db, seen[name].digest, sound)
                seen[name] = _with_digest(db, seen[name]._replace(digest=sound.digest))
    changed = {paths[n]: one for n, one in seen.items() if one.digest and one != before[n]}
    if changed and is_writable(folder):
        with writing(folder) as db:
            for path, one in changed.items():
                remember(db, path, one)
    return seen, failures


def remember(db: Connection, path: Path, seen: Seen) -> None:
    query = "REPLACE INTO files (path, stamp, content, digest) VALUES (?, ?, ?, ?)"
    db.execute(query, (os.fsencode(path), *seen))


def upgrade(db: Connection, digest: str | None, sound: Sound) -> None:
    """From now on, the recording that format 1 knew by that digest is known by its sound."""
    db.execute(
        "UPDATE recordings SET digest = ?, sound_start = ?, whole_file = 0"
        " WHERE digest = ? AND whole_file",
        (sound.digest, sound.start, digest),
    )
    db.execute("UPDATE files SET digest = ? WHERE digest = ?", (sound.digest, digest))


def of_diarization(one: Diarization) -> str:
    """For one that has no audio to be known by."""
    turns = [(float(start), float(end)) for start, end, _ in one.turns]
    rest = one.speaker_table.embeddings.tobytes() if one.speaker_table and turns else one.recording
    return hashlib.sha256(repr((turns, rest)).encode()).hexdigest()[:32]


def audio_of(db: Connection, recording: int) -> Path | None:
    """A stored recording's file, if that still holds it."""
    query = "SELECT path, digest, whole_file FROM recordings WHERE id = ?"
    stored, digest, whole_file = db.execute(query, (recording,)).fetchone()
    if not stored:
        return None
    path = Path(os.fsdecode(stored))
    with suppress(InputError):
        seen = _with_digest(db, _looked_at(path, _remembered(db, path), whole_file))
        if (seen.digest or (not whole_file and sound_of(path).digest)) == digest:
            return path
    return None


def require_audio(db: Connection, recording: int) -> Path:
    if path := audio_of(db, recording):
        return path
    name = value(db, "SELECT name FROM recordings WHERE id = ?", recording)
    raise InputError(f"{name}: its audio is gone or changed; if it was moved, link it again")


def _remembered(db: Connection, path: Path) -> Seen | None:
    query = "SELECT stamp, content, digest FROM files WHERE path = ?"
    return next(map(Seen._make, db.execute(query, (os.fsencode(path),))), None)


def _looked_at(path: Path, before: Seen | None, as_format1: bool) -> Seen:
    """Its digest is only a candidate."""
    stamp = stamp_of(path)
    if before is not None and before.stamp == stamp:
        return before
    return Seen(stamp, _content(path), _hashed(path, hashlib.sha256) if as_format1 else None)


def _with_digest(db: Connection, seen: Seen) -> Seen:
    same_bytes = value(db, "SELECT digest FROM files WHERE content = ?", seen.content)
    held = "SELECT 1 FROM recordings WHERE digest = ?"
    digests = (one for one in (seen.digest, same_bytes) if one and value(db, held, one))
    return seen._replace(digest=next(digests, None))


def _needs_sound(db: Connection, path: Path, seen: Seen) -> bool:
    """A file that changed in place has most likely been tagged, and need not be diarized."""
    if seen.digest is None:
        return bool(value(db, "SELECT 1 FROM recordings WHERE path = ?", os.fsencode(path)))
    return bool(value(db, "SELECT 1 FROM recordings WHERE digest = ? AND whole_file", seen.digest))


def _sound(_name: str, path: Path) -> Sound:
    return sound_of(path)


def _content(path: Path) -> str:
    return _hashed(path, xxh3_128)


def _hashed(path: Path, hasher: Callable[..., Any]) -> str:
    digests = []
    with explained(path, "read"):
        for file in track_files(path):
            if not file.is_file() or not file.stat().st_size:
                open_audio(file)  # says what is wrong with it, where reading a pipe would never end
            with file.open("rb") as raw:
                digests.append(hashlib.file_digest(raw, hasher).digest())
    return str(hasher(b"".join(digests)).hexdigest()[:32])
