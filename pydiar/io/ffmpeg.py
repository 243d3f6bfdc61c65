"""Decoding with PyAV: compressed audio, video, and files that are damaged or cut short."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard

from pydiar.errors import InputError
from pydiar.io import ogg
from pydiar.io.containers import describe as describe
from pydiar.io.containers import opened, stated_seconds
from pydiar.io.damage import Gap, lost_audio, warn_of
from pydiar.io.headers import Header
from pydiar.io.identity import Tap
from pydiar.io.limits import check_format, check_length
from pydiar.io.packets import tapped
from pydiar.io.samples import BLOCK, Block, to_float
from pydiar.io.sources import File

# Bare frames, one after another, without timestamps. Each starts with this byte.
_UNTIMED_FORMATS = {"mp3": 0xFF, "aac": 0xFF, "ac3": 0x0B, "eac3": 0x0B}
_GAPLESS_FORMATS = {*_UNTIMED_FORMATS, "flac"}  # These cannot hold a pause.
_JITTER_SECONDS = 0.02
_WARM_UP_SECONDS = 0.5  # After a seek, a codec lacks the frames that its first ones build on.
_SLACK_SECONDS = 0.25  # Codecs pad both ends.
# A larger step in the timestamps is a new clock. Forward, only in formats that allow one.
_STEP_BACK_SECONDS, _STEP_FORWARD_SECONDS = 1.0, 10.5

_Timed = tuple[float | None, av.AudioFrame]


class _Run(NamedTuple):
    """Frames that follow each other without a gap."""

    start: float
    block: Block
    position: int
    """Of the first packet, in bytes."""
    stride: int
    """The most bytes between two packets since the run before."""
    faults: int
    """How many packets had proved damaged by then."""


def decode(file: File, header: Header, track: int, tap: Tap | None = None) -> Iterator[Block]:
    """A track on the file's own clock, with silence for what is lost, and a warning of that."""
    clock, lost = 0.0, list[Gap]()
    for link in ogg.links(file) if header.ogg else [file]:
        try:
            with opened(link, header) as container:
                if track >= len(container.streams.audio):
                    continue
                reader = _Reader(
                    link, header, container, container.streams.audio[track], tap or Tap()
                )
                seconds, gaps = yield from reader.blocks(clock)
        except InputError:
            if link is file:
                raise
            seconds, gaps = 0, [Gap(0, 0, True)]
        lost += (Gap(clock + start, clock + end, True) for start, end, _ in gaps)
        clock += seconds
    if lost and not clock:
        raise InputError(f"{file}: none of its audio can be decoded{header.advice}")
    if lost:
        warn_of(file, lost)


def decode_from(
    file: File, header: Header, container: InputContainer, track: int, start: int
) -> Iterator[Block]:
    """A track from that second on, by its timestamps alone, with silence where they leave a gap."""
    if not start:  # Some formats cannot seek to their first packet.
        return decode(file, header, track)
    stream = container.streams.audio[track]
    return _Reader(file, header, container, stream, Tap()).blocks_from(start)


class _Reader:
    """Of one track, once."""

    def __init__(
        self,
        file: File,
        header: Header,
        container: InputContainer,
        stream: av.AudioStream,
        tap: Tap,
    ) -> None:
        self._tap = tap
        self._file, self._header, self._container, self._stream = file, header, container, stream
        self._name, self._format = str(file), container.format.name
        self._packets_read = self._faults = self._position = self._stride = 0
        if stream.codec_context is None:
            raise InputError(f"{file}: is not audio that can be decoded{header.advice}")
        if stream.codec_context.name == "flac":
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        for other in container.streams:
            if other is not stream:
                other.discard = Discard.all

    def blocks(self, earlier: float) -> Generator[Block, None, tuple[float, list[Gap]]]:
        """Returns their length and what is lost. `earlier` seconds count towards the limit."""
        untimed = self._format in _UNTIMED_FORMATS
        runs = self._runs(self._frames_by_bytes() if untimed else self._frames_by_timestamp())
        gaps, clock, faults = list[Gap](), 0.0, 0
        for run in self._on_one_clock(runs):
            check_length(self._name, earlier + run.start)
            if run.start > clock + _JITTER_SECONDS:
                yield from _silence(run.start - clock, run.block)
                # A video's sound may start late, and any codec's a little.
                if clock or (len(self._container.streams) == 1 and run.start > _SLACK_SECONDS):
                    certain = run.faults > faults or self._format in _GAPLESS_FORMATS
                    gaps.append(Gap(clock, run.start, certain))
                clock = run.start
            clock, faults = clock + len(run.block.samples) / run.block.rate, run.faults
            yield run.block
        sound = clock - sum(gap.end - gap.start for gap in gaps)
        stated = self._header.stated_seconds or stated_seconds(self._container, self._stream)
        whole = 0 < self._stream.frames <= self._packets_read and self._faults == faults
        if stated > clock + _SLACK_SECONDS and not whole:
            gaps.append(Gap(clock, stated, self._format != "avi"))  # It counts empty chunks too.
        elif self._ends_early() if clock else self._faults:
            gaps.append(Gap(clock, 0, True))
        return clock, lost_audio(self._file, self._header, gaps, sound)

    def blocks_from(self, start: float) -> Iterator[Block]:
        origin = self._container.start_time or 0
        self._container.seek(origin + round((start - _WARM_UP_SECONDS) * av.time_base))
        clock, slack = start, 0.0
        for time, (samples, rate), *_ in self._runs(self._frames_by_timestamp()):
            if abs(time - clock) > slack:
                check_length(self._name, time)
                yield from _silence(time - clock, Block(samples, rate))
                samples, clock = samples[max(round((clock - time) * rate), 0) :], max(time, clock)
            if len(samples):
                clock, slack = clock + len(samples) / rate, _JITTER_SECONDS
                yield Block(samples, rate)

    def _ends_early(self) -> bool:
        alone = len(self._container.streams) == 1
        return self._header.ogg and ogg.ends_early(self._file, self._position if alone else None)

    def _on_one_clock(self, runs: Iterator[_Run]) -> Iterator[_Run]:
        """Where the timestamps start anew, as in a broadcast or joined files, the sound goes on."""
        may_jump = self._container.format.flags & Flags.ts_discont.value
        shift = former = end = seconds = 0.0
        for run in runs:
            step = run.start + shift - end
            if seconds and abs(step) > _STEP_BACK_SECONDS:
                # Damage, or a video that goes on in silence, fills a true gap with bytes.
                filled = 4 * run.stride * seconds > step * (run.position - run.stride)
                if abs(run.start + former - end) < _SLACK_SECONDS:  # Only one timestamp was wrong.
                    shift = former
                elif step < 0 or (may_jump and step > _STEP_FORWARD_SECONDS and not filled):
                    shift, former = shift - step, shift
            length = len(run.block.samples) / run.block.rate
            end, seconds = run.start + shift + length, seconds + length
            yield run._replace(start=run.start + shift)

    def _packets(self) -> "Iterator[tuple[av.Packet[av.AudioStream], list[av.AudioFrame]]]":
        """Each packet with its frames, of which a damaged one has none."""
        decode_packet = self._stream.codec_context.decode
        try:
            for packet in tapped(self._container, [self._stream], [self._tap]):
                if position := packet.pos:
                    self._stride = max(self._stride, position - self._position)
                    self._position = position
                    self._packets_read += 1
                self._faults += packet.is_corrupt
                try:
                    yield packet, decode_packet(packet)
                except av.FFmpegError:
                    self._faults += 1
        except (av.InvalidDataError, av.EOFError):
            self._faults += 1  # The rest is unreadable.

    def _frames_by_timestamp(self) -> Iterator[_Timed]:
        origin = (self._container.start_time or 0) / av.time_base
        tick = float(self._stream.time_base or 0)
        opens_flac = self._format == "flac"
        for packet, frames in self._packets():
            # After early damage the parser joins the first frames, and dates them by the last.
            # Byte five, the first frame's number, tells that from an excerpt, which starts late.
            if opens_flac and bytes(packet)[4:5] == b"\0":
                origin = 0
                yield from ((None, frame) for frame in frames)
            else:
                for frame in frames:
                    yield None if (pts := frame.pts) is None else pts * tick - origin, frame
            opens_flac = False

    def _frames_by_bytes(self) -> Iterator[_Timed]:
        """Only its size tells how long a damaged stretch lasted: exact at a constant bit rate."""
        clock = good_seconds = 0.0
        good_bytes = expected = 0
        first, last_rate = _UNTIMED_FORMATS[self._format], self._stream.codec_context.sample_rate
        for packet, frames in self._packets():
            size, position = packet.size, packet.pos or expected
            if not frames or (size and memoryview(packet)[0] != first):  # The decoder skips zeros.
                continue
            rate = frames[0].sample_rate
            if position > expected and good_bytes and not _is_tag(self._file, expected):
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

    def _runs(self, frames: Iterator[_Timed]) -> Iterator[_Run]:
        queue = av.AudioFifo()
        start = end = 0.0
        count, state = 0, (0, 0, 0)
        for time, frame in frames:
            if time is None:
                time = end
            frame.pts = None  # The queue would refuse rounded timestamps.
            follows = end - _STEP_BACK_SECONDS <= time <= end + _JITTER_SECONDS
            if count and (count >= BLOCK or not follows):
                yield _Run(start, _drained(queue, self._name), *state)
                count = 0
            try:
                queue.write(frame)
            except ValueError:  # The rate or the channels changed.
                if count:
                    yield _Run(start, _drained(queue, self._name), *state)
                queue, count = av.AudioFifo(), 0
                queue.write(frame)
            if not count:
                start = end = time
                state, self._stride = (self._position, self._stride, self._faults), 0
            samples = frame.samples
            count += samples
            end += samples / frame.sample_rate
        if count:
            yield _Run(start, _drained(queue, self._name), *state)


def _is_tag(file: File, position: int) -> bool:
    """Tags lie between files that were joined, and take no time."""
    with file.open("rb") as raw:
        raw.seek(position)
        return raw.read(3) in (b"ID3", b"TAG", b"APE", b"LYR")


def _drained(queue: av.AudioFifo, name: str) -> Block:
    frame = queue.read()
    assert frame is not None
    return as_block(frame, name)


def as_block(frame: av.AudioFrame, name: str) -> Block:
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
