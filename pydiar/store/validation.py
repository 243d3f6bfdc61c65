"""What a store may hold. It may be anyone's file, and SQLite keeps any value in any column."""

import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from pydiar._utils.arrays import Floats

MOST_UNPACKED_BYTES = 2**28  # of one recording: four million turns, or twice as many words
_LARGEST = 1e15


class Damaged(sqlite3.DataError):
    def __init__(self, what: str) -> None:
        super().__init__(f"it is damaged, in its {what}")


def require(condition: object, what: str) -> None:
    if not condition:
        raise Damaged(what)


def _label(value: object) -> bool:
    return type(value) is str and re.fullmatch("S[0-9]{1,9}", value) is not None


def _number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= _LARGEST


def _whole(value: Any) -> bool:
    return type(value) is int and 0 <= value <= _LARGEST


def _text(value: object) -> bool:
    return type(value) is str


def _blob(value: object) -> bool:
    return type(value) is bytes


def _path(value: object) -> bool:
    return type(value) is bytes and value != b"" and b"\0" not in value


def _or_null(check: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: value is None or check(value)


_CHECKS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("id", "recording", "cluster", "block", "people"), _whole),
    **dict.fromkeys(("talk", "seconds"), _number),
    **dict.fromkeys(("json", "stamp", "digest", "state"), _text),
    **dict.fromkeys(("turns", "vector", "rows"), _blob),
    **dict.fromkeys(("name", "recipe", "calibration", "content"), _or_null(_text)),
    **dict.fromkeys(("factors", "counts"), _or_null(_blob)),
    **dict.fromkeys(("start", "end"), _number),
    **dict.fromkeys(("title", "text"), _text),
    "segments": _blob,
    **dict.fromkeys(("other", "key"), _whole),
    **dict.fromkeys(("changed", "mentioned"), _text),
    "time": _number,
    "label": _label,
    "path": _or_null(_path),
    "person": _or_null(_whole),
    **dict.fromkeys(("duration", "confidence", "sound_start"), _or_null(_number)),
}


def checked_row(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> tuple[Any, ...]:
    """A row factory, which goes by the names of the columns."""
    for index, name, check in _checks(cursor.description):
        if not check(row[index]):
            raise Damaged(f"column {name}")
    return row


@lru_cache
def _checks(description: Sequence[Sequence[Any]]) -> list[tuple[int, str, Callable[[Any], bool]]]:
    return [(i, name, _CHECKS[name]) for i, (name, *_) in enumerate(description) if name in _CHECKS]


def from_json(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Damaged(what) from None


def unpacked(packed: bytes) -> bytes:
    """No more than the limit. What is cut there is no longer JSON."""
    return zlib.decompressobj().decompress(packed, MOST_UNPACKED_BYTES)


def to_blob(values: Floats) -> bytes:
    return values.astype("<f4").tobytes()


def to_rows(blobs: Sequence[bytes], each: int = 1) -> Floats:
    """Every blob holds `each` rows."""
    size = len(blobs[0])
    even = all(len(blob) == size for blob in blobs)
    require(even and size and each and size % (4 * each) == 0, "embeddings")
    values = np.frombuffer(b"".join(blobs), "<f4")
    require(float(np.vdot(values, values)) < _LARGEST**2, "embeddings")
    return values.reshape(len(blobs) * each, -1)
