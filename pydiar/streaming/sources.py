"""Audio as it arrives: from standard input, a growing file, a device or an address."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event, Thread
from time import monotonic, sleep, time
from typing import IO, Any

import av
from av.container import InputContainer

from pydiar.errors import InputError
from pydiar.io.audio import open_audio
from pydiar.io.containers import sealed
from pydiar.io.ffmpeg import as_block
from pydiar.io.files import explained
from pydiar.io.samples import Block, resampled

_NAP_SECONDS = 0.05
_BLOCKS_AHEAD = 2000
_QUICK_START = {"analyzeduration": "200000", "max_probe_packets": "1", "fpsprobesize": "0"}
"""FFmpeg would otherwise hold back the first five seconds."""


@dataclass(frozen=True)
class Source:
    where: str
    """A path, an address, a device, or - for standard input."""
    wait: float
    """The seconds without new data after which a file or an address has ended."""
    format: str | None = None
    """FFmpeg's name for it."""
    rate: int | None = None
    """That of raw samples, or the one to ask of a device."""
    channels: int | None = None

    @property
    def name(self) -> str:
        """For messages, and so without an address's password or token."""
        if self.where == "-":
            return "standard input"
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", self.where) if self._is_address else self.where

    @property
    def _is_address(self) -> bool:
        return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+]+:", self.where)) and not self.path

    @property
    def path(self) -> Path | None:
        with suppress(OSError):
            if self.where != "-" and Path(self.where).exists():
                return Path(self.where)
        return None

    def blocks(self, stop: Event) -> Iterator[Block]:
        """All with the first one's rate and channels, until the source ends or `stop` is set."""
        if self.format or self.rate or self._is_address or self._is_arriving():
            return _read_ahead(self._alike, stop)
        audio = open_audio(self.where)
        blocks = (Block(samples, audio.own_rate) for samples in audio.blocks(audio.own_rate))
        return takewhile(lambda _: not stop.is_set(), blocks)

    def _is_arriving(self) -> bool:
        if (path := self.path) is None or not path.is_file():
            return self.where == "-" or bool(path and not path.is_dir())
        start = _start(path)
        # An MP4 file can be read in order only if it is made of fragments.
        return self._may_grow(path) and (start[4:8] != b"ftyp" or b"mvex" in start)

    def _may_grow(self, path: Path) -> bool:
        return path.is_file() and time() - path.stat().st_mtime < self.wait

    def _alike(self) -> Iterator[Block]:
        """A broadcast may change its format midway."""
        blocks = self._decoded()
        if (first := next(blocks, None)) is None:
            raise InputError(f"{self.name}: gave no audio")
        for samples in resampled(chain([first], blocks), first.samples.shape[1], int(first.rate)):
            yield Block(samples, first.rate)

    def _decoded(self) -> Iterator[Block]:
        try:
            with ExitStack() as stack:
                container = stack.enter_context(self._opened(stack))
                if not container.streams.audio:
                    raise InputError(f"{self.name}: has no audio track")
                for packet in container.demux(container.streams.audio[0]):
                    with suppress(av.InvalidDataError):  # One bad packet does not end a broadcast.
                        yield from (as_block(frame, self.name) for frame in packet.decode())
        except av.ExitError:
            raise InputError(f"{self.name}: sent nothing for {self.wait:g} s") from None
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"{self.name}: cannot be read ({error.strerror})") from None

    def _opened(self, stack: ExitStack) -> InputContainer:
        options, format = dict(_QUICK_START), self.format or ("s16le" if self.rate else None)
        if format and format not in av.formats_available:
            raise InputError(f"this FFmpeg has no input format {format!r}")
        if self.rate:
            options["sample_rate"] = str(self.rate)
        if self.channels:
            options["ch_layout"] = f"{self.channels}c"
        if self.where == "-":  # unbuffered, so that no lock is held at exit
            file: Any = _InOrder(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), 0)
        elif (path := self.path) and not (format and path.is_char_device()):
            raw = stack.enter_context(path.open("rb", buffering=0))
            file = _InOrder(raw, self.wait if self._may_grow(path) else 0)
            if not format and path.is_file() and _start(path)[8:12] == b"WAVE":
                options["ignore_length"] = "1"  # A growing file's header is out of date.
        else:
            return av.open(self.where, "r", format, container_options=options, timeout=self.wait)
        opened: InputContainer = av.open(file, "r", format, container_options=sealed() | options)
        return opened


def _start(path: Path) -> bytes:
    with explained(path, "read"), path.open("rb") as file:
        return file.read(2**16)


class _InOrder:
    """A file that cannot seek, and at its end waits to see whether it grows."""

    def __init__(self, file: IO[bytes], wait: float) -> None:
        self._file, self._wait, self._deadline = file, wait, monotonic() + wait

    def read(self, size: int) -> bytes:
        while not (data := self._file.read(size)) and monotonic() < self._deadline:
            sleep(_NAP_SECONDS)
        if data:
            self._deadline = monotonic() + self._wait
        return data


def _read_ahead(blocks: Callable[[], Iterator[Block]], stop: Event) -> Iterator[Block]:
    """In a thread: a microphone cannot wait for the diarizer, nor Ctrl-C for a silent source."""
    queue: Queue[Block | Exception | None] = Queue(_BLOCKS_AHEAD)
    gone = Event()

    def put(item: Block | Exception | None) -> bool:
        while not gone.is_set():
            with suppress(Full):
                queue.put(item, timeout=_NAP_SECONDS)
                return True
        return False

    def read() -> None:
        try:
            all(map(put, chain(blocks(), [None])))
        except Exception as error:
            put(error)

    def received() -> Iterator[Block | Exception | None]:
        while not stop.is_set():
            with suppress(Empty):
                yield queue.get(timeout=_NAP_SECONDS)
        yield from (queue.get() for _ in range(queue.qsize()))  # What has arrived is not lost.

    Thread(target=read, daemon=True).start()
    try:
        for item in received():
            if isinstance(item, Exception):
                raise item
            if item is None:
                return
            yield item
    finally:
        gone.set()
