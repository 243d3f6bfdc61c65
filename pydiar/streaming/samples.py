"""The samples that a stream is fed, and the file that may keep them."""

import tempfile
import weakref
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pydiar._utils.arrays import Floats
from pydiar.errors import InputError
from pydiar.io.audio import Audio
from pydiar.io.files import explained
from pydiar.io.limits import MAX_CHANNELS, check_length
from pydiar.io.samples import BLOCK, Block, to_float

_NAME = "the stream's audio"


def checked_samples(samples: ArrayLike, channels: int) -> Floats:
    """A copy, as samples x channels: sound cards reuse their buffers. 0 channels allows any."""
    values = np.asarray(samples)
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2):
        raise InputError(
            f"samples must be real numbers of one or two dimensions, not {values.dtype} of shape"
            f" {values.shape}. For raw PCM bytes, give np.frombuffer(data, np.int16)"
        )
    values = values[:, None] if values.ndim == 1 else values
    if len(values) and not 1 <= values.shape[1] <= MAX_CHANNELS:
        raise InputError(f"samples must have time on their first axis, not shape {values.shape}")
    if len(values) and channels not in (0, values.shape[1]):
        raise InputError(f"samples have {values.shape[1]} channels, after {channels} before")
    if values.dtype.kind == "i" and values.itemsize == 8:  # From a list: no 64-bit audio exists.
        values = values / 2**15
    return np.array(to_float(values, "samples"), order="C")


class KeptAudio:
    """In a file that has no name, and is gone with this object or with the process."""

    def __init__(self, rate: float) -> None:
        self._rate, self._channels, self._length = rate, 1, 0
        with explained(_NAME, "kept"):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, samples: Floats) -> None:
        with explained(_NAME, "kept"):
            self._file.seek(self._length * samples[0].nbytes)
            self._file.write(samples.data)
        self._channels, self._length = samples.shape[1], self._length + len(samples)

    def audio(self) -> Audio:
        check_length(_NAME, self._length / self._rate)
        return Audio(_NAME, self._channels, self._blocks)

    def _blocks(self) -> Iterator[Block]:
        for start in range(0, self._length, BLOCK):
            samples = np.empty((min(BLOCK, self._length - start), self._channels), np.float32)
            self._file.seek(start * samples[0].nbytes)
            self._file.readinto(samples.data)
            yield Block(samples, self._rate)
