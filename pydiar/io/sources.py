"""Where audio comes from: a path, or a file's bytes, which are read in the same way."""

import io
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path, PurePath
from typing import IO, Any, Literal, TypeAlias

from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained
from pydiar.io.folders import find_recordings, safe_id, track_files
from pydiar.io.limits import MAX_BYTES_IN_MEMORY

UNNAMED = "audio"
"""The id of samples, and of bytes that come without a file name."""

_READ_AT_ONCE = 2**24


@dataclass(frozen=True, eq=False)
class FileBytes:
    """A whole file in memory, with as much of a `Path` as the readers use."""

    data: bytes = field(repr=False)
    name: str = ""

    def __str__(self) -> str:
        return self.name or "the given bytes"

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix

    def open(self, _mode: Literal["rb"], buffering: int = -1) -> io.BytesIO:
        return io.BytesIO(self.data)


File: TypeAlias = Path | FileBytes
FileSource: TypeAlias = PathLike | bytes | bytearray | memoryview | IO[bytes] | FileBytes
"""A path, a file's bytes, or an open binary file."""
FileSources: TypeAlias = FileSource | Iterable[FileSource]


def is_file(source: object) -> bool:
    """Whether it is a `FileSource`. A view of numbers wider than a byte is samples."""
    if isinstance(source, memoryview):
        return source.itemsize == 1
    kinds = str, os.PathLike, bytes, bytearray, FileBytes
    return isinstance(source, kinds) or hasattr(source, "read")


def as_file(source: Any) -> File:
    """An open file is read from its start, and is left open and where it was."""
    if isinstance(source, FileBytes):
        return source
    if isinstance(source, str | os.PathLike):
        if not os.fspath(source):
            raise InputError("expected the path of a file or folder, not ''")
        return Path(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return FileBytes(bytes(source))
    name = getattr(source, "name", "")
    name = os.fspath(name) if isinstance(name, str | PurePath) and name != "<stdin>" else ""
    if getattr(source, "closed", False):
        raise InputError(f"{name or 'the given file'}: is closed")
    with suppress(OSError, AttributeError):  # A file on disk need not be held in memory.
        plain = type(source) in (io.BufferedReader, io.FileIO) and Path(name).is_file()
        if plain and os.path.samestat(os.fstat(source.fileno()), Path(name).stat()):
            return Path(name)
    with explained(name or "the given file", "read"):
        return FileBytes(_contents(source, name or "the given file"), name)


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else len(file.data)


def find_sources(inputs: FileSources, tracks: bool = False) -> dict[str, File]:
    """As `find_recordings`, but bytes and open files count too. They take ids that are free."""
    given: Iterable[Any] = [inputs] if is_file(inputs) else inputs  # type: ignore[assignment]
    read = [as_file(one) if is_file(one) else one for one in given]
    paths = [one for one in read if not isinstance(one, FileBytes)]
    found: dict[str, File] = dict(find_recordings(paths, tracks))
    for one in read:
        if isinstance(one, FileBytes):
            stem = safe_id(PurePath(one.name).stem or UNNAMED)
            names = chain([stem], (f"{stem}_{number}" for number in count(2)))
            found[next(name for name in names if name not in found)] = one
    return dict(sorted(found.items()))


def named_after(sources: Mapping[str, File], recordings: Collection[str]) -> Mapping[str, File]:
    """One file without a name takes the id of the one recording that labels are given for."""
    match [*sources.values()], [*recordings]:
        case [FileBytes(name="") as only], [recording]:
            return {recording: only}
    return sources


def files_of(source: File) -> Sequence[File]:
    """The tracks in a folder that is one recording. Anything else stands for itself."""
    return track_files(source) if isinstance(source, Path) else [source]


def on_disk(sources: Iterable[File]) -> list[Path]:
    """Every file that reading them opens."""
    return [file for one in sources for file in files_of(one) if isinstance(file, Path)]


def _contents(file: IO[bytes], name: str) -> bytes:
    if isinstance(file, io.TextIOBase) or not isinstance(file.read(0), bytes):
        raise InputError(f'{name}: is open as text; open it with "rb"')
    position = file.tell() if hasattr(file, "seekable") and file.seekable() else None
    held = io.BytesIO()
    try:
        if position:
            file.seek(0)
        while part := file.read(_READ_AT_ONCE):
            if held.tell() + len(part) > MAX_BYTES_IN_MEMORY:
                limit = f"{MAX_BYTES_IN_MEMORY / 2**30:g} GiB"
                raise InputError(f"{name}: is larger than the limit of {limit}; give its path")
            held.write(part)
    finally:
        if position is not None:
            file.seek(position)
    return held.getvalue()
