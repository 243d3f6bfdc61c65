"""Any stretch of a recording, in mono at 16 kHz and on the clock of its turns.

Files whose timestamps end where the recording does are read by seeking. In others, such as damaged
or chained ones, only decoding from the start tells the time.
"""

import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import av
import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.io import ffmpeg
from pydiar.io.audio_tracks import choose_tracks
from pydiar.io.containers import describe, opened
from pydiar.io.files import explained
from pydiar.io.headers import read_header
from pydiar.io.samples import Block, resampled
from pydiar.io.sources import files_of
from pydiar.io.tracks import open_recording

_SLACK_SECONDS = 0.25
_INDEX_BYTES = str(2**26)
"""20 hours of MP3. FFmpeg thins out a fuller index, and then lands far before the time."""
_WORTH_SEEKING = 10 * SAMPLE_RATE

_BlocksFrom = Callable[[int], Iterator[Block]]


class Seeker:
    """Holds the files open, since finding a time in MP3 takes a pass over all that comes before.

    Args:
        path: A file, or a folder of tracks.
        track: The audio track that the user picked, if any.
        duration: That of the recording as it was diarized, if known.
    """

    def __init__(self, path: Path, track: int | None, duration: float | None) -> None:
        self._name = str(path)
        with explained(path, "read"), ExitStack() as files:
            parts: list[_BlocksFrom] = []
            for file in files_of(path):
                header = read_header(file)
                for index in choose_tracks(str(file), describe(file, header), track)[0]:
                    container = files.enter_context(opened(file, header, indexmem=_INDEX_BYTES))
                    parts.append(partial(ffmpeg.decode_from, file, header, container, index))
            self.seeks = duration is not None and _end_at(parts, duration)
            self._files = files.pop_all() if self.seeks else ExitStack()
        if self.seeks:
            self._cursors = [_Cursor(partial(_mono, part), True) for part in parts]
        else:
            self._cursors = [_Cursor(lambda _: open_recording(path, track).mono_blocks(), False)]
        # The server drops a seeker that a response may still read, so nobody can close it then.
        self.close = weakref.finalize(self, _close, self._cursors, self._files)

    def read(self, first: int, count: int) -> Floats:
        """That many samples, with silence past the end. Reading on from the last call is cheap."""
        with explained(self._name, "read"):
            mix: Floats = np.mean([cursor.read(first, count) for cursor in self._cursors], axis=0)
        return mix


class _Cursor:
    """`blocks_from` takes a whole second, on which the samples of every rate fall."""

    def __init__(self, blocks_from: Callable[[int], Iterator[Floats]], seeks: bool) -> None:
        self._blocks_from, self._seeks = blocks_from, seeks
        self._blocks: Iterator[Floats] | None = None
        self._block: Floats = np.empty(0, np.float32)
        self._start = 0
        """Of that block."""

    def read(self, first: int, count: int) -> Floats:
        blocks, self._blocks = self._blocks, None  # After an error it starts afresh.
        far = self._seeks and first > self._start + len(self._block) + _WORTH_SEEKING
        if blocks is None or first < self._start or far:
            second = first // SAMPLE_RATE if self._seeks else 0
            blocks = self._blocks_from(second)
            self._start, self._block = second * SAMPLE_RATE, self._block[:0]
        samples = np.zeros(count, np.float32)
        while True:
            part = self._block[max(first - self._start, 0) : max(first + count - self._start, 0)]
            samples[max(self._start - first, 0) :][: len(part)] = part
            end = self._start + len(self._block)
            if end >= first + count or (block := next(blocks, None)) is None:
                self._blocks = blocks
                return samples
            self._start, self._block = end, block


def _close(cursors: list[_Cursor], files: ExitStack) -> None:
    cursors.clear()
    files.close()


def _mono(part: _BlocksFrom, second: int) -> Iterator[Floats]:
    return (block[:, 0] for block in resampled(part(second), 1))


def _end_at(parts: list[_BlocksFrom], duration: float) -> bool:
    """Whether the longest of them does, by its timestamps."""
    start, ends = max(int(duration) - 1, 0), [0.0]
    with suppress(av.FFmpegError):  # Some formats cannot seek.
        for part in parts:
            end = float(start)
            for samples, rate in part(start):
                if (end := end + len(samples) / rate) > duration + _SLACK_SECONDS:
                    return False
            ends.append(end)
        return max(ends) > duration - _SLACK_SECONDS
    return False
