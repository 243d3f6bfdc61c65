"""What a file's own structure says of it, from which the decoder is chosen."""

import struct
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

_PLAIN_WAV_CODECS = {1, 3, 6, 7, 0xFFFE}  # PCM, float, A-law, µ-law, extensible
_UNKNOWN_WAV_LENGTH = 0x7FFF0000  # Programs that write to a pipe put this much or more.
_LARGEST_OGG_PAGE = 65_307


class Header(NamedTuple):
    decoder: Literal["wav", "flac", "ffmpeg"] = "ffmpeg"
    """A module of this package. The first two take plain files that state their true length."""
    wrong_length: bool = False
    """A WAV file that does not."""
    stated_seconds: float = 0.0
    """The length that such a file states, if any."""
    unfinished: bool = False
    """An Ogg file without its closing page."""
    bare_aac: bool = False
    advice: str = ""
    """To add to the error, should the file prove unreadable."""


def read_header(path: Path) -> Header:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(1024)
        if start[:4] == b"fLaC":
            return Header("flac" if int.from_bytes(start[21:26]) % 2**36 else "ffmpeg")
        if start[:4] in (b"RIFF", b"RF64") and start[8:12] == b"WAVE":
            return _wav_header(file, size)
        if start[:4] == b"OggS":
            return Header(unfinished=not _ends_with_closing_page(file, size))
        if start[:4] == b"NIST" and b"shorten" in start:
            return Header(advice="; convert this shortened SPHERE file with `sph2pipe -f wav`")
        if start[4:8] == b"ftyp":
            return Header(advice="; an MP4 file that is cut short may have lost its index")
        if start[:3] == b"ID3":
            file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(start[9:5:-1])))
            start = file.read(2)
    return Header(bare_aac=int.from_bytes(start[:2]) & 0xFFF6 == 0xFFF0)


def _wav_header(file: BinaryIO, size: int) -> Header:
    codec = byte_rate = long_length = 0
    position = 12
    while chunk := _chunk_at(file, position):
        name, length = chunk
        if name == b"fmt " and len(fields := file.read(12)) == 12:
            codec, _, _, byte_rate = struct.unpack("<HHII", fields)
        elif name == b"ds64":
            long_length = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data":
            known = long_length > 0 or length < _UNKNOWN_WAV_LENGTH
            length = long_length or length
            end = position + 8 + length + length % 2
            following = _chunk_at(file, min(end, size))
            if -1 <= size - end < 8 or (following and end + following[1] < size):
                return Header("wav" if codec in _PLAIN_WAV_CODECS else "ffmpeg")
            stated = length / byte_rate if byte_rate and known else 0.0
            return Header(wrong_length=True, stated_seconds=stated)
        position += 8 + length + length % 2
    return Header()


def _chunk_at(file: BinaryIO, position: int) -> tuple[bytes, int] | None:
    file.seek(position)
    head = file.read(8)
    if len(head) < 8 or not all(32 <= byte < 127 for byte in head[:4]):
        return None
    return head[:4], int.from_bytes(head[4:], "little")


def _ends_with_closing_page(file: BinaryIO, size: int) -> bool:
    file.seek(max(size - _LARGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27 or not page[5] & 4:
        return False
    segments = page[27 : 27 + page[26]]
    return len(page) >= 27 + page[26] + sum(segments)
