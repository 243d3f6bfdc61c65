"""What a file's own structure says of it, from which the decoder is chosen."""

import struct
from typing import BinaryIO, Literal, NamedTuple

from pydiar.io.sources import File, size_of

_EXTENSIBLE = 0xFFFE
_PLAIN_WAV_CODECS = {1, 3, 6, 7, _EXTENSIBLE}  # PCM, float, A-law, µ-law
_UNKNOWN_WAV_LENGTH = 0x7FFF0000  # Programs that write to a pipe put this much or more.
_LISTS = b"ffconcat version", b"#EXTM3U", b"[playlist]", b"<MPD", b"<CompositionPlaylist"


class Track(NamedTuple):
    """One of a file's audio tracks, as the file describes it."""

    rate: int
    """Zero if it cannot be decoded."""
    channels: int
    seconds: float
    """Zero if the file does not say."""
    layout: tuple[str, ...] = ()
    language: str = ""
    role: str = ""
    """What it is, if not the programme's own sound."""
    default: bool = False
    program: int = 0
    lossy: bool = False


class Header(NamedTuple):
    decoder: Literal["wav", "flac", "ffmpeg"] = "ffmpeg"
    """A module of this package. The first two take plain files that state their true length."""
    wrong_length: bool = False
    """A WAV file that does not."""
    stated_seconds: float = 0.0
    """The length that such a file states, if any."""
    layout: tuple[str, ...] = ()
    """What a WAV file says of its channels."""
    ogg: bool = False
    bare_aac: bool = False
    advice: str = ""
    """To add to the error, should the file prove unreadable."""


def read_header(source: File) -> Header:
    with source.open("rb") as file:
        start = file.read(1024)
        if start[:4] == b"fLaC":
            return Header("flac" if int.from_bytes(start[21:26]) % 2**36 else "ffmpeg")
        if start[:4] in (b"RIFF", b"RF64") and start[8:12] == b"WAVE":
            return _wav_header(file, size_of(source))
        if start[:4] == b"OggS":
            return Header(ogg=True)
        if start[:4] == b"NIST" and b"shorten" in start:
            return Header(advice="; convert this shortened SPHERE file with `sph2pipe -f wav`")
        if start[4:8] == b"ftyp":
            return Header(advice="; an MP4 file that is cut short may have lost its index")
        if b"\0" not in start and any(mark in start for mark in _LISTS):
            return Header(advice="; it is a playlist, and pydiar opens no file but the one given")
        if start[:3] == b"ID3":
            file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(start[9:5:-1])))
            start = file.read(2)
    return Header(bare_aac=int.from_bytes(start[:2]) & 0xFFF6 == 0xFFF0)


def masked_layout(mask: int, channels: int) -> tuple[str, ...]:
    """From a channel mask, as in WAV. Only the front and LFE matter here, and they come first."""
    names = [name for bit, name in enumerate(("FL", "FR", "FC", "LFE")) if mask >> bit & 1]
    return (*names, *[""] * channels)[:channels]


def _wav_header(file: BinaryIO, size: int) -> Header:
    codec = byte_rate = long_length = 0
    layout: tuple[str, ...] = ()
    position = 12
    while chunk := _chunk_at(file, position):
        name, length = chunk
        if name == b"fmt " and len(fields := file.read(24)) >= 12:
            codec, channels, _, byte_rate = struct.unpack_from("<HHII", fields)
            if codec == _EXTENSIBLE:
                layout = masked_layout(int.from_bytes(fields[20:], "little"), channels)
        elif name == b"ds64":
            long_length = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data":
            known = long_length > 0 or length < _UNKNOWN_WAV_LENGTH
            length = long_length or length
            end = position + 8 + length + length % 2
            following = _chunk_at(file, min(end, size))
            if following and following[0] == b"RIFF":
                return Header("wav", advice="; it is several WAV files end to end, so split it")
            if -1 <= size - end < 8 or (following and end + following[1] < size):
                return Header("wav" if codec in _PLAIN_WAV_CODECS else "ffmpeg", layout=layout)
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
