"""One reader for every kind of audio: blocks of float32 samples at 16 kHz."""

import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from os import PathLike as OsPath
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydiar._utils.arrays import Floats
from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained
from pydiar.io.headers import read_header
from pydiar.io.limits import check_format, check_length
from pydiar.io.samples import BLOCK, Block, resampled, to_float

AudioSource: TypeAlias = PathLike | ArrayLike

_SAMPLES = "samples"


@dataclass(frozen=True)
class Audio:
    """A recording that can be read any number of times. Blocks vary in size; none is empty."""

    name: str
    """For messages: the path, or "samples"."""
    channels: int
    _decode: Callable[[], Iterator[Block]]

    def blocks(self) -> Iterator[Floats]:
        """Arrays of shape (samples, channels)."""
        return self._read(self.channels)

    def mono_blocks(self) -> Iterator[Floats]:
        """Arrays of shape (samples,)."""
        return (block[:, 0] for block in self._read(1))

    def mono(self) -> Floats:
        """All of it at once, which takes 230 MB an hour."""
        return np.concatenate([np.empty(0, np.float32), *self.mono_blocks()])

    def _read(self, channels: int) -> Iterator[Floats]:
        with explained(self.name, "read"):
            yield from filter(len, resampled(self._decode(), channels))


def open_audio(source: AudioSource, rate: float | None = None) -> Audio:
    """Opens an audio or video file, or samples at `rate` with their channels on either axis."""
    if not isinstance(source, str | OsPath):
        return _open_samples(np.asarray(source), rate)
    if rate is not None:
        raise InputError(f"{source}: rate= is for samples; a file states its own")
    with explained(source, "read"):
        return _open_file(Path(source))


def _open_file(path: Path) -> Audio:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise InputError(f"{path}: is {kind}, not an audio file")
    if not status.st_size:
        raise InputError(f"{path}: is empty (zero bytes)")
    header = read_header(path)
    decoder = import_module(f"pydiar.io.{header.decoder}")  # Each loads a library of its own.
    rate, channels, seconds = decoder.describe(path, header)
    check_format(str(path), rate, channels)
    check_length(str(path), seconds)
    return Audio(str(path), channels, partial(decoder.decode, path, header))


def _open_samples(samples: NDArray[Any], rate: float | None) -> Audio:
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise InputError(
            "audio must be a path, or real numbers of one or two dimensions, "
            f"not {samples.dtype} of shape {samples.shape}"
        )
    if rate is None:
        raise InputError("samples need their rate, as in rate=16000")
    if samples.ndim == 1:
        samples = samples[:, None]
    elif 0 < samples.shape[0] < samples.shape[1] or not samples.shape[1]:
        samples = samples.T
    check_format(_SAMPLES, rate, samples.shape[1])
    check_length(_SAMPLES, len(samples) / rate)
    return Audio(_SAMPLES, samples.shape[1], partial(_sliced, samples, rate))


def _sliced(samples: NDArray[Any], rate: float) -> Iterator[Block]:
    for start in range(0, len(samples), BLOCK):
        part = samples[start : start + BLOCK]
        if part.dtype.kind == "i" and part.itemsize == 8:  # From a list: no 64-bit audio exists.
            part = part / 2**15
        yield Block(to_float(part, _SAMPLES), rate)
