"""Writes that leave a whole file or none, and the checks that come before the work."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuses an output file that is one of the inputs, or that cannot be written."""
    with explained(path, "written"):
        target = Path(path)
        if target.is_dir():
            raise InputError(f"{path}: is a folder; name a file to write")
        if target.is_file() and any(
            source is not None and Path(source).exists() and target.samefile(source)
            for source in inputs
        ):
            raise InputError(f"{path}: is also an input, and would be overwritten")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path}: cannot be written (it is read-only)")
        if not is_stream(target):
            trial = _beside(target.resolve())
            trial.touch(exist_ok=False)
            trial.unlink()


def check_folder(path: PathLike) -> None:
    """Refuses an output folder that cannot be made or written to."""
    with explained(path, "written"):
        trial = _draft_folder(Path(path))
        trial.mkdir()
        trial.rmdir()


@contextmanager
def whole_or_nothing(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file to write, which takes the place of `path` only if the block ends well."""
    check_output(path)
    with explained(path, "written"):
        if is_stream(Path(path)):
            with Path(path).open("ab") as file:
                yield file
            return
        target = Path(path).resolve()  # Through a symbolic link, which stays.
        draft = _beside(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, parts: Iterable[str]) -> None:
    with whole_or_nothing(path) as file:
        file.writelines(part.encode(errors="replace") for part in parts)


def print_text(parts: Iterable[str]) -> None:
    """As UTF-8 whatever the locale, like a file."""
    stream = sys.stdout.buffer
    stream.writelines(part.encode(errors="replace") for part in parts)
    stream.flush()


def write_folder(path: PathLike, files: Mapping[str, Iterable[str]]) -> None:
    """Puts text files in a folder once all of them are whole. Other files in it stay."""
    with explained(path, "written"):
        folder, draft = Path(path), _draft_folder(Path(path))
        draft.mkdir()
        try:
            for name, parts in files.items():
                write_text(draft / name, parts)
            if folder.exists():
                for name in files:
                    (draft / name).replace(folder / name)
            else:
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _draft_folder(folder: Path) -> Path:
    return _beside(folder / "_" if folder.exists() else folder)


def is_stream(path: Path) -> bool:
    """A pipe or a device, which must be written to and never replaced."""
    return path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


def _beside(target: Path) -> Path:
    return target.with_name(f".pydiar-{os.urandom(6).hex()}.part")
