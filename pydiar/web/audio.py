"""The store's audio as WAV that is decoded as it is asked for, so that bytes map to time."""

import re
import struct
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from starlette.responses import Response, StreamingResponse

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError
from pydiar.io.identity import stamp_of
from pydiar.io.seeking import Seeker
from pydiar.io.sound import to_16_bits
from pydiar.reporting.clips import levelled
from pydiar.store import digests, records
from pydiar.store.database import reading
from pydiar.store.queries import value

_MOST_OPEN = 8
_LONGEST_SECONDS = 18 * 3600
"""Of one response, which stays below 2 GiB."""
_LONGEST_CLIP_SECONDS = 30
_CHUNK_BYTES = 2**17
_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class MissingAudio(InputError):
    pass


class _Open(NamedTuple):
    seeker: Seeker
    seconds: float
    lock: Lock


class Audio:
    """Recordings are asked for by their number in the store, and never by a path."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        self._open: OrderedDict[tuple[object, ...], _Open] = OrderedDict()

    def prepare(self, recording: int) -> _Open:
        """Opens it, unless it is open and its file has not changed."""
        with reading(self._folder) as db:
            if not value(db, "SELECT 1 FROM recordings WHERE id = ?", recording):
                raise MissingAudio("the store has no such recording")
            one = records.load_turns(db, recording)
            key: tuple[object, ...] = ()
            with suppress(InputError):
                key = one.source, one.sound, one.duration, one.source and stamp_of(one.source)
            path = one.source if key in self._open else digests.audio_of(db, recording)
        if path is None:
            where = f"is no longer at {one.source}" if one.source else "is not known to the store"
            raise MissingAudio(
                f"the audio of {one.recording} {where}; `pydiar link` its file to play it again"
            )
        with self._lock:
            found = self._open.get(key)
        if found is None:
            seeker = Seeker(path, one.sound.track if one.sound else None, one.duration)
            seconds = one.duration or max((turn.end for turn in one), default=0)
            found = _Open(seeker, seconds, Lock())
        with self._lock:
            self._open[key] = found
            self._open.move_to_end(key)
            if len(self._open) > _MOST_OPEN:
                self._open.popitem(last=False)  # It closes once no response reads from it.
        return found

    def response(self, recording: int, start: float, end: float | None, ranges: str) -> Response:
        """From `start` on. A short stretch is a clip, and is brought to a standard level."""
        seeker, seconds, lock = self.prepare(recording)
        is_clip = end is not None and end - start <= _LONGEST_CLIP_SECONDS
        end = min(seconds if end is None else end, seconds, start + _LONGEST_SECONDS)
        origin, count = round(start * SAMPLE_RATE), max(round((end - start) * SAMPLE_RATE), 0)

        def read(first: int, samples: int) -> Floats:
            with lock:
                return seeker.read(origin + first, samples)

        if is_clip:
            clip = levelled(read(0, count))
            return _wav(lambda first, samples: clip[first : first + samples], count, ranges)
        return _wav(read, count, ranges)


def _wav(read: Callable[[int, int], Floats], count: int, ranges: str) -> Response:
    """A `Range` that is not one run of bytes is ignored, as RFC 9110 allows."""
    size = _HEADER.size + 2 * count
    first, stop, status, headers = 0, size, 200, {"Accept-Ranges": "bytes"}
    if (match := _RANGE.fullmatch(ranges)) and any(match.groups()):
        low, high = match.groups()
        first = int(low) if low else max(size - int(high), 0)
        stop = min(int(high) + 1, size) if low and high else size
        if first >= stop:
            return Response(None, 416, {"Content-Range": f"bytes */{size}"})
        status, headers["Content-Range"] = 206, f"bytes {first}-{stop - 1}/{size}"
    headers["Content-Length"] = str(stop - first)
    chunks = _bytes(read, count, first, stop)
    # The first is decoded now, while an error can still be the answer.
    return StreamingResponse(chain([next(chunks)], chunks), status, headers, "audio/wav")


def _bytes(
    read: Callable[[int, int], Floats], count: int, first: int, stop: int
) -> Iterator[bytes]:
    format = b"fmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16
    header = _HEADER.pack(b"RIFF", 36 + 2 * count, b"WAVE", *format, b"data", 2 * count)
    for start in range(first, stop, _CHUNK_BYTES):
        end = min(start + _CHUNK_BYTES, stop)
        low, high = (max(at - _HEADER.size, 0) for at in (start, end))
        samples = read(low // 2, (high + 1) // 2 - low // 2)
        coded = to_16_bits(samples).astype("<i2").tobytes()
        yield header[start:end] + coded[low % 2 :][: high - low]
