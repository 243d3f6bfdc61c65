"""What makes two files one recording: the same sound, whatever their tags and container.

Lossless audio is known by its samples. Lossy audio is known by its coded packets, since its samples
differ between versions of a decoder, and between containers that trim its ends differently.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128

from pydiar.io.files import explained
from pydiar.io.folders import track_files
from pydiar.io.samples import Block


class Sound(NamedTuple):
    digest: str
    start: float
    """When the first sample is due. A video's sound may start after its picture."""
    stamp: str | None = None
    """Of the file as it was read."""
    track: int | None = None
    """The audio track that the user picked, if any."""


class Tap:
    """Takes one track's digest from the audio that is being decoded anyway."""

    def __init__(self, coded: bool = False) -> None:
        self.hash = xxh3_128()
        self.coded = coded
        """Whether the decoder feeds `hash` its packets, in place of the samples."""
        self.start: float | None = None
        self._format: tuple[float, int] | None = None

    def add(self, block: Block) -> None:
        if self.coded:
            return
        if (format := (block.rate, block.samples.shape[1])) != self._format:
            self._format = format
            self.hash.update(f"{format[0]:g} {format[1]}".encode())
        self.hash.update(np.ascontiguousarray(block.samples, "<f4").data)

    def sound(self) -> Sound:
        """A copy that starts at another time has other turns, so is another recording."""
        start = max(self.start or 0, 0)
        return Sound(_digest([self.hash.hexdigest(), str(round(2 * start))]), start)


class Tapped:
    """A track's decoder, which knows the track's `sound` once it has been read to the end."""

    def __init__(self, decode: Callable[[Tap], Iterator[Block]], coded: bool) -> None:
        self._decode, self._coded = decode, coded
        self.sound: Sound | None = None

    def __call__(self) -> Iterator[Block]:
        tap = Tap(self._coded)
        for block in self._decode(tap):
            tap.add(block)
            yield block
        self.sound = tap.sound()


def together(sounds: Sequence[Sound]) -> Sound:
    """Of tracks that play side by side, in any order."""
    if len(sounds) == 1:
        return sounds[0]
    return Sound(_digest(sorted(one.digest for one in sounds)), min(one.start for one in sounds))


def stamp_of(path: Path) -> str:
    """The sizes and times of a file or a folder of tracks, which change whenever it does."""
    with explained(path, "read"):
        stats = map(Path.stat, track_files(path))
        return " ".join(f"{one.st_size}:{one.st_mtime_ns}:{one.st_ctime_ns}" for one in stats)


def _digest(parts: Sequence[str]) -> str:
    return xxh3_128(" ".join(parts).encode()).hexdigest()
