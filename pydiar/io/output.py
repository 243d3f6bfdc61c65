"""The one writer of outputs. It leaves a whole file or none, and destroys none of the user's."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeAlias

from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained
from pydiar.io.provenance import Kind, is_own, mark

Sources: TypeAlias = Iterable[PathLike | None]

_OF_A_STORE = re.compile(r"store\.sqlite(-\w+)?|(model|embedder)-[0-9a-f]{16}\.\w+", re.IGNORECASE)


def check_output(path: PathLike, kind: Kind, inputs: Sources = ()) -> None:
    """Refuses, before the work, what `whole_or_nothing` would refuse after it."""
    _check_replaceable([path], kind, inputs)
    with explained(path, "written"):
        if not is_stream(Path(path)):
            trial = _beside(_real(path))
            trial.touch(exist_ok=False)
            trial.unlink()


def check_folder(path: PathLike, names: Iterable[str], kind: Kind, inputs: Sources = ()) -> None:
    """Refuses, before the work, what `write_folder` would refuse after it."""
    with explained(path, "written"):
        folder = _real(path)
        _check_not_of_a_store(path)
        trial = _beside(folder / "_" if folder.exists() else folder)
        trial.mkdir()
        trial.rmdir()
    _check_replaceable([Path(path, name) for name in names], kind, inputs)


@contextmanager
def whole_or_nothing(path: PathLike, kind: Kind, inputs: Sources = ()) -> Iterator[BinaryIO]:
    """A binary file to write, which takes the place of `path` only if the block ends well.

    It replaces only an empty file or an earlier output of the same kind, and never an input.
    """
    _check_replaceable([path], kind, inputs)
    with explained(path, "written"):
        if is_stream(Path(path)):
            with Path(path).open("ab") as file:
                yield file
        else:
            with replacing(path) as temporary, _created(temporary, kind, Path(path)) as file:
                yield file


def write_text(path: PathLike, parts: Iterable[str], kind: Kind, inputs: Sources = ()) -> None:
    with whole_or_nothing(path, kind, inputs) as file:
        file.writelines(_encoded(parts))


def print_text(parts: Iterable[str]) -> None:
    """As UTF-8 whatever the locale, like a file."""
    sys.stdout.buffer.writelines(_encoded(parts))
    sys.stdout.buffer.flush()


def write_folder(
    path: PathLike, files: Mapping[str, Iterable[str]], kind: Kind, inputs: Sources = ()
) -> None:
    """Puts text files in a folder once all of them are whole. Other files in it stay."""
    check_folder(path, files, kind, inputs)
    with explained(path, "written"), ExitStack() as at_the_end:
        folder = _real(path)
        if not folder.exists():
            folder = at_the_end.enter_context(replacing(folder))
            folder.mkdir()
        for name, parts in files.items():
            temporary = at_the_end.enter_context(replacing(folder / name))
            with _created(temporary, kind, folder / name) as file:
                file.writelines(_encoded(parts))


@contextmanager
def whole_folder(path: PathLike, kind: Kind) -> Iterator[Path]:
    """An empty folder to fill, whose content replaces all in `path` if the block ends well.

    So `path` must hold nothing but earlier outputs of that kind. Hidden files in it stay.
    """
    check_folder(path, (), kind)
    with explained(path, "written"):
        if not (folder := _real(path)).exists():
            with replacing(folder) as new:
                new.mkdir()
                yield new
            return
        _own_files(Path(path), kind)
        # It may be the working directory or a mount point, so it stays itself.
        with TemporaryDirectory(".part", ".pydiar-", folder) as name:
            yield Path(name)
            for file in _own_files(Path(path), kind):
                file.unlink()
                if file.parent != Path(path):
                    with suppress(OSError):
                        file.parent.rmdir()
            for file in _own_files(Path(name), kind, checked=True):
                (target := folder / file.relative_to(name)).parent.mkdir(exist_ok=True)
                file.replace(target)


def _own_files(folder: Path, kind: Kind, checked: bool = False) -> list[Path]:
    files = []
    for entry in sorted(folder.glob("[!.]*")):
        if entry.is_dir() and not entry.is_symlink():
            files += _own_files(entry, kind, checked)
        elif checked or (_is_filled(entry) and not entry.is_symlink() and is_own(entry, kind)):
            files.append(entry)
        else:
            raise InputError(
                f"{entry}: would be lost, but is not such an output as pydiar left it;"
                " write to a new or empty folder"
            )
    return files


def _is_filled(path: Path) -> bool:
    return path.is_file() and not is_stream(path) and path.stat().st_size > 0


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A free name, whose file or folder becomes `path` if the block ends well. Unguarded."""
    target = _real(path)  # Through a symbolic link, which stays.
    temporary = _beside(target)
    try:
        yield temporary
        temporary.replace(target)
    except BaseException:
        shutil.rmtree(temporary, ignore_errors=True)
        with suppress(OSError):
            temporary.unlink()
        raise


def is_stream(path: Path) -> bool:
    """A pipe or a device, which must be written to and never replaced."""
    descriptor = str(path.parent) in ("/dev", "/dev/fd", "/proc/self/fd")
    return path.exists() and (descriptor or not path.is_file())


def _check_replaceable(paths: Collection[PathLike], kind: Kind, inputs: Sources) -> None:
    read = {_identity(source) for source in inputs if source is not None}
    for path in paths:
        with explained(path, "written"):
            target = Path(path)
            if target.is_dir():
                raise InputError(f"{path}: is a folder; name a file to write")
            if _identity(path) in read and (target.is_file() or not target.exists()):
                raise InputError(f"{path}: is also an input, and would be overwritten")
            _check_not_of_a_store(path)
            if target.exists() and not os.access(target, os.W_OK):
                raise InputError(f"{path}: cannot be written (it is read-only)")
            if _is_filled(target) and not is_own(target, kind):
                raise InputError(
                    f"{path}: would be overwritten, but is not such an output as pydiar left it;"
                    " delete it, or write to another place"
                )


def _check_not_of_a_store(path: PathLike) -> None:
    if _OF_A_STORE.fullmatch(name := _real(path).name):
        raise InputError(f"{path}: the name {name} belongs to a store's own file")


def _identity(path: PathLike) -> object:
    """Equal for all spellings of one file and all links to it, even before it exists."""
    try:
        status = Path(path).stat()
    except OSError:
        return _real(path)
    return (status.st_dev, status.st_ino) if status.st_ino else _real(path)


@contextmanager
def _created(temporary: Path, kind: Kind, target: Path) -> Iterator[BinaryIO]:
    with temporary.open("xb") as file:
        if target.exists():
            shutil.copymode(target, temporary)
        yield file
        file.flush()
        mark(temporary, kind)
        os.fsync(file.fileno())


def _encoded(parts: Iterable[str]) -> Iterator[bytes]:
    return (part.encode(errors="replace") for part in parts)


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links.


def _beside(target: Path) -> Path:
    return target.with_name(f".pydiar-{os.urandom(6).hex()}.part")
