"""Opening the user's files, with errors that name the file and the cause."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from pydiar.errors import InputError
from pydiar.io.limits import MAX_TEXT_BYTES

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def explained(path: PathLike, action: str) -> Iterator[None]:
    """Turns the system's errors into ours."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be {action} ({error.strerror or error})") from None


def for_libsndfile(file: BinaryIO) -> int | str:
    """soundfile refuses names that are not valid Unicode, and on Windows cannot use descriptors."""
    return file.name if sys.platform == "win32" else file.fileno()


def read_text(path: PathLike, keep_stray_bytes: bool = False) -> str:
    """A UTF-8 file's text, with any kind of line end made a newline.

    Bytes that are not UTF-8 are an error, or are kept as lone surrogates.
    """
    errors = "surrogateescape" if keep_stray_bytes else "strict"
    with explained(path, "read"), Path(path).open(encoding="utf-8-sig", errors=errors) as file:
        try:
            size = os.fstat(file.fileno()).st_size  # Zero for a pipe.
            text = "" if size > MAX_TEXT_BYTES else file.read(size or MAX_TEXT_BYTES + 1)
        except UnicodeDecodeError:
            text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8")
    if max(size, len(text)) > MAX_TEXT_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    return text
