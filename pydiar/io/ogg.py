"""Ogg's pages (RFC 3533), as far as FFmpeg does not follow them."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from pydiar.io.sources import File, FileBytes, size_of

_PAGE = b"OggS\0"
_FIRST_PAGE = _PAGE + b"\2"
_HEADER_BYTES, _LARGEST_PAGE = 27, 65_307
_READ_AT_ONCE = 2**20


def links(file: File) -> Iterator[File]:
    """The files that a chained one is made of. Each may have its own codec, rate and clock."""
    with file.open("rb") as raw:
        starts, expected = [], None
        for position in _first_pages(raw):
            if position != expected:  # The first pages of one link's streams come together.
                starts.append(position)
            expected = position + _page_size(raw, position)
        if len(starts) < 2:
            yield file
            return
        for start, end in zip(starts, [*starts[1:], size_of(file)], strict=True):
            raw.seek(start)
            yield FileBytes(raw.read(end - start), str(file))


def ends_early(file: File, last_read: int | None) -> bool:
    """Whether its last page is partial, or lies well past the position that was read last.

    The mark of a last page tells nothing, since many recorders never write one.
    """
    with file.open("rb") as raw:
        size = raw.seek(0, os.SEEK_END)
        start = raw.seek(max(size - _LARGEST_PAGE, 0))
        last = start + raw.read().rfind(_PAGE)
        unread = last_read is not None and last > last_read + _LARGEST_PAGE
        return last < start or unread or last + _page_size(raw, last) > size


def _page_size(raw: BinaryIO, position: int) -> int:
    raw.seek(position + _HEADER_BYTES - 1)
    segments = int.from_bytes(raw.read(1))
    return _HEADER_BYTES + segments + sum(raw.read(segments))


def _first_pages(raw: BinaryIO) -> Iterator[int]:
    for offset in range(0, raw.seek(0, os.SEEK_END), _READ_AT_ONCE):
        raw.seek(offset)
        part, at = raw.read(_READ_AT_ONCE + len(_FIRST_PAGE) - 1), -1
        while (at := part.find(_FIRST_PAGE, at + 1)) >= 0:
            yield offset + at
