"""Tells recordings apart by what they hold, wherever their files are."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pydiar.errors import InputError
from pydiar.io.audio import open_audio
from pydiar.io.files import explained
from pydiar.io.folders import track_files
from pydiar.io.sources import FileBytes
from pydiar.results.types import Diarization
from pydiar.store.database import value


class Seen(NamedTuple):
    stamp: str
    """While this stays the same, the file need not be read again."""
    digest: str


def remembered(db: Connection, path: Path) -> Seen | None:
    row = db.execute("SELECT stamp, digest FROM files WHERE path = ?", (os.fsencode(path),))
    return next(map(Seen._make, row), None)


def remember(db: Connection, files: Mapping[Path, Seen]) -> None:
    rows = [(os.fsencode(path), *seen) for path, seen in files.items()]
    db.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)


def look_at(path: Path, before: Seen | None) -> Seen:
    """A file, or a folder of tracks."""
    with explained(path, "read"):
        files = track_files(path)
        stamp = " ".join(
            f"{one.st_size}:{one.st_mtime_ns}:{one.st_ctime_ns}" for one in map(os.stat, files)
        )
        if before is not None and before.stamp == stamp:
            return before
        return Seen(stamp, _hashed(b"".join(map(_hashed_file, files))))


def of_bytes(file: FileBytes) -> str:
    """As for the same file on disk."""
    return _hashed(hashlib.sha256(file.data).digest())


def of_diarization(one: Diarization) -> str:
    """For one that has no audio to be known by."""
    turns = [(float(start), float(end)) for start, end, _ in one.turns]
    rest = one.speaker_table.embeddings.tobytes() if one.speaker_table and turns else one.recording
    return _hashed(repr((turns, rest)).encode())


def audio_of(db: Connection, recording: int) -> Path | None:
    """A stored recording's file, if that still holds it."""
    if stored := value(db, "SELECT path FROM recordings WHERE id = ?", recording):
        path = Path(os.fsdecode(stored))
        digest = value(db, "SELECT digest FROM recordings WHERE id = ?", recording)
        with suppress(InputError):
            return path if look_at(path, remembered(db, path)).digest == digest else None
    return None


def _hashed(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _hashed_file(path: Path) -> bytes:
    if not path.is_file() or not path.stat().st_size:
        open_audio(path)  # says what is wrong with it, where reading a pipe would never end
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
