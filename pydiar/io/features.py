"""A user's own features, from an array, a NumPy file or an HTK parameter file."""

import os
import struct
from pathlib import Path
from tokenize import TokenError
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import FRAME_RATE
from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained

FeatureSource: TypeAlias = PathLike | ArrayLike

BAD_ARRAY = ValueError, TypeError, EOFError, OverflowError, SyntaxError, TokenError
"""What NumPy raises for a damaged file, whose header it parses as Python."""
_SLACK_SECONDS = 0.5  # tools differ in how they treat the ends
_HTK_HEADER = struct.Struct(">iiHH")  # rows, period in 100 ns, bytes per row, kind
_HTK_COMPRESSED, _HTK_CHECKSUM = 0o2000, 0o10000
_HTK_INTEGER_KINDS = (0, 5, 10)  # WAVEFORM, IREFC, DISCRETE


def read_features(source: FeatureSource, recording: str, frames: int) -> Floats:
    """One row for each of the recording's frames. A folder holds a file for each recording."""
    name, rate = f"{recording}: the features", float(FRAME_RATE)
    if isinstance(source, str | os.PathLike):
        path = _file_of(Path(source), recording)
        name = f"{path}: the features"
        with explained(path, "read"):
            rows, rate = (_read_npy(path), rate) if path.suffix == ".npy" else _read_htk(path)
    else:
        rows = np.asarray(source)
    if rows.dtype.kind not in "fiub" or rows.ndim not in (1, 2) or not rows.size:
        raise InputError(f"{name} must be rows of numbers, not {rows.dtype} of shape {rows.shape}")
    if not (np.abs(rows.astype(float)) < 1e30).all():
        raise InputError(f"{name} hold values that are NaN, infinite or absurdly large")
    if abs(len(rows) / rate - frames / FRAME_RATE) > _SLACK_SECONDS + 1 / rate:
        raise InputError(
            f"{name} last {len(rows) / rate:.2f} s at {rate:g} rows a second, "
            f"but the audio lasts {frames / FRAME_RATE:.2f} s"
        )
    wanted = np.minimum(((np.arange(frames) + 0.5) * rate / FRAME_RATE).astype(int), len(rows) - 1)
    return np.asarray(rows.reshape(len(rows), -1)[wanted], np.result_type(rows.dtype, np.float32))


def _file_of(path: Path, recording: str) -> Path:
    if not path.is_dir():
        return path
    for suffix in ".htk", ".npy":
        if (file := path / f"{recording}{suffix}").exists():
            return file
    raise InputError(f"{path}: holds neither {recording}.htk nor {recording}.npy")


def _read_npy(path: Path) -> Floats:
    try:
        return np.array(np.lib.format.open_memmap(path, "r"))
    except BAD_ARRAY as error:
        raise InputError(f"{path}: is not a NumPy array of numbers ({error})") from None


def _read_htk(path: Path) -> tuple[Floats, float]:
    """The rows, and how many there are a second."""
    with path.open("rb") as file:
        header = file.read(_HTK_HEADER.size).ljust(_HTK_HEADER.size, b"\0")
        count, period, width, kind = _HTK_HEADER.unpack(header)
        compressed = kind & _HTK_COMPRESSED
        spare = os.fstat(file.fileno()).st_size - _HTK_HEADER.size - count * width
        if (
            min(count - (4 if compressed else 0), period, width) <= 0
            or spare not in (0, 2 if kind & _HTK_CHECKSUM else 0)
            or width % (2 if compressed else 4)
            or kind & 0o77 in _HTK_INTEGER_KINDS
        ):
            raise InputError(f"{path}: is not a whole, big-endian HTK file of real-valued features")
        data = file.read(count * width)
    if not compressed:
        return np.frombuffer(data, ">f4").reshape(count, -1), 1e7 / period
    # A scale and an offset per column take the room of the first four rows.
    scale, offset = np.frombuffer(data[: 4 * width], ">f4").reshape(2, -1)
    with np.errstate(all="ignore"):
        return (np.frombuffer(data, ">i2").reshape(count, -1)[4:] + offset) / scale, 1e7 / period
