"""Decoding with PyAV: compressed audio, video, and files that are damaged or cut short."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard

from pydiar.errors import InputError, PydiarWarning
from pydiar.io.headers import Header
from pydiar.io.limits import check_format, check_length
from pydiar.io.samples import BLOCK, Block, to_float

# Tags need not be UTF-8. From version 19 PyAV allows for that, and refuses the option.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_UNTIMED_FORMATS = {"mp3", "aac"}  # Bare frames, one after another, without timestamps.
_JITTER_SECONDS = 0.02
_SLACK_SECONDS = 0.25  # Codecs pad both ends.
_MOST_GAPS_LISTED = 5

_Timed = tuple[float, av.AudioFrame]


def describe(path: Path, header: Header) -> tuple[int, int, float]:
    with _opened(path, header) as (container, stream):
        codec = stream.codec_context
        return codec.sample_rate, codec.channels, _stated_seconds(container, stream)


def decode(path: Path, header: Header) -> Iterator[Block]:
    """The audio on the file's own clock, with silence for what is lost, and a warning of that."""
    name = str(path)
    with _opened(path, header) as (container, stream):
        stated = header.stated_seconds or _stated_seconds(container, stream)
        if container.format.name in _UNTIMED_FORMATS:
            frames = _frames_by_bytes(container, stream, path)
        else:
            frames = _frames_by_timestamp(container, stream)
        gaps: list[tuple[float, float]] = []
        clock = 0.0
        for start, block in _gathered(frames, name):
            check_length(name, start)
            if start > clock + _JITTER_SECONDS:
                yield from _silence(start - clock, block)
                # A video's sound may start late, and any codec's a little.
                if clock or (len(container.streams) == 1 and start > _SLACK_SECONDS):
                    gaps.append((clock, start))
                clock = start
            clock += len(block.samples) / block.rate
            yield block
    lost = [f"{start:.2f} to {end:.2f} s" for start, end in gaps[:_MOST_GAPS_LISTED]]
    if len(gaps) > len(lost):
        lost.append(f"{len(gaps) - len(lost)} more places")
    if stated > clock + _SLACK_SECONDS:
        lost.append(f"{clock:.2f} to {stated:.2f} s")
    elif header.unfinished:
        lost.append(f"{clock:.2f} s on")
    if lost and not clock:
        raise InputError(f"{name}: none of its audio can be decoded{header.advice}")
    if lost:
        message = f"{name}: is damaged or cut short; audio is lost from {', '.join(lost)}"
        warnings.warn(message, PydiarWarning, stacklevel=2)


@contextmanager
def _opened(path: Path, header: Header) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    # A playlist in disguise must not reach the network, nor a colon in a name pick a protocol.
    options = {"protocol_whitelist": "file"}
    if header.wrong_length:
        options["ignore_length"] = "1"
    if header.bare_aac:
        options["fflags"] = "noparse"  # The parser would hide how many damaged bytes were skipped.
    try:
        with av.open(f"file:{path}", container_options=options, **_LENIENT_TAGS) as file:
            stream = file.streams.best("audio")
            if not isinstance(stream, av.AudioStream):
                raise InputError(f"{path}: has no audio track")
            if stream.codec_context is None or not stream.codec_context.sample_rate:
                raise InputError(f"{path}: is not audio that can be decoded{header.advice}")
            if stream.codec_context.name == "flac":
                stream.codec_context.options = {"err_detect": "crccheck+explode"}
            for other in file.streams:
                if other is not stream:
                    other.discard = Discard.all
            yield file, stream
    except av.FFmpegError as error:
        cause = f"({error.strerror}){header.advice}"
        raise InputError(f"{path}: cannot be read as audio or video {cause}") from None


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    elif tag := re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d\.\d+)", stream.metadata.get("DURATION", "")):
        seconds = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
        seconds -= (container.start_time or 0) / av.time_base  # Matroska tags a track's end.
    else:
        seconds = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    # FFmpeg may only have guessed it from the first bit rate, unless it exceeds that guess.
    if container.format.name in _UNTIMED_FORMATS:
        bits = seconds * (stream.codec_context.bit_rate or 0)
        return seconds if bits > 8.1 * (container.size or 0) else 0
    return seconds


def _packets(
    container: InputContainer, stream: av.AudioStream
) -> "Iterator[tuple[av.Packet[av.AudioStream], list[av.AudioFrame]]]":
    """Each packet with its frames, of which a damaged one has none."""
    decode_packet = stream.codec_context.decode
    try:
        for packet in container.demux(stream):
            try:
                yield packet, decode_packet(packet)
            except av.FFmpegError:
                yield packet, []
    except (av.InvalidDataError, av.EOFError):
        return  # The rest is unreadable; the caller compares with the stated length.


def _frames_by_timestamp(container: InputContainer, stream: av.AudioStream) -> Iterator[_Timed]:
    origin = (container.start_time or 0) / av.time_base
    tick = float(stream.time_base or 0)
    opens_flac = container.format.name == "flac"
    for packet, frames in _packets(container, stream):
        # After early damage the parser joins the first frames, and dates them by the last. Their
        # fifth byte, the first frame's number, tells that from an excerpt, which does start late.
        if opens_flac and bytes(packet)[4:5] == b"\0":
            origin = 0
            yield from ((0, frame) for frame in frames)
        else:
            for frame in frames:
                yield (frame.pts or 0) * tick - origin, frame
        opens_flac = False


def _frames_by_bytes(
    container: InputContainer, stream: av.AudioStream, path: Path
) -> Iterator[_Timed]:
    """Only its size tells how long a damaged stretch lasted: exactly, at a constant bit rate."""
    clock = good_seconds = 0.0
    good_bytes = expected = 0
    last_rate = stream.codec_context.sample_rate
    for packet, frames in _packets(container, stream):
        size, position = packet.size, packet.pos or expected
        if not frames or (size and memoryview(packet)[0] != 0xFF):  # The decoder skips zeros.
            continue
        rate = frames[0].sample_rate
        if position > expected and good_bytes and not _is_tag(path, expected):
            if rate != last_rate:  # Damage that looked like a frame.
                last_rate = rate
                continue
            clock += (position - expected) * good_seconds / good_bytes
        for frame in frames:
            seconds = frame.samples / rate
            yield clock, frame
            clock += seconds
            good_seconds += seconds
        good_bytes += size
        expected, last_rate = position + size, rate


def _is_tag(path: Path, position: int) -> bool:
    """Tags lie between files that were joined, and take no time."""
    with path.open("rb") as file:
        file.seek(position)
        return file.read(3) in (b"ID3", b"TAG", b"APE")


def _gathered(frames: Iterator[_Timed], name: str) -> Iterator[tuple[float, Block]]:
    """Runs of frames that follow each other without a gap, as blocks with their start times."""
    queue = av.AudioFifo()
    start = end = 0.0
    count = 0
    for time, frame in frames:
        frame.pts = None  # The queue would refuse rounded timestamps.
        if count and (count >= BLOCK or time > end + _JITTER_SECONDS):
            yield start, _drained(queue, name)
            count = 0
        try:
            queue.write(frame)
        except ValueError:  # The rate or the channels changed.
            if count:
                yield start, _drained(queue, name)
            queue, count = av.AudioFifo(), 0
            queue.write(frame)
        if not count:
            start = end = time
        samples = frame.samples
        count += samples
        end += samples / frame.sample_rate
    if count:
        yield start, _drained(queue, name)


def _drained(queue: av.AudioFifo, name: str) -> Block:
    frame = queue.read()
    assert frame is not None
    channels = frame.layout.nb_channels
    check_format(name, frame.sample_rate, channels)
    values = frame.to_ndarray()
    samples = values.T if frame.format.is_planar else values.reshape(-1, channels)
    return Block(to_float(samples, name), frame.sample_rate)


def _silence(seconds: float, like: Block) -> Iterator[Block]:
    count = round(seconds * like.rate)
    for done in range(0, count, BLOCK):
        shape = min(BLOCK, count - done), like.samples.shape[1]
        yield Block(np.zeros(shape, np.float32), like.rate)
