"""Decoding with dr_flac, in little over half of libsndfile's time: sound FLAC files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import miniaudio
import numpy as np

from pydiar.io.headers import Header, Track, masked_layout
from pydiar.io.identity import Tap
from pydiar.io.samples import BLOCK, Block
from pydiar.io.sources import File, FileBytes

_CRC_PERIOD = 2**15 - 1
_FRONT_AND_LFE, _FEWEST_WITH_LFE = 0b1111, 6  # RFC 9639 takes six or more channels for 5.1 and up.


def describe(file: File, header: Header) -> list[Track]:
    rate, channels, samples = _stream_info(file)
    layout = masked_layout(_FRONT_AND_LFE, channels) if channels >= _FEWEST_WITH_LFE else ()
    return [Track(rate, channels, samples / max(rate, 1), layout)]


def decode(file: File, header: Header, track: int, tap: Tap) -> Iterator[Block]:
    rate, channels, total = _stream_info(file)
    done = 0
    if _checksums_hold(file):  # dr_flac would skip the damage without a word.
        with suppress(miniaudio.DecodeError):
            for part in _stream(file, rate, channels):
                samples = np.frombuffer(part, np.float32).reshape(-1, channels)
                done += len(samples)
                yield Block(samples, rate)
    if done < total:
        yield from _with_ffmpeg(file, header, done)


def _stream_info(file: File) -> tuple[int, int, int]:
    """The rate, the channels and the length, from the block that every FLAC file starts with."""
    with file.open("rb") as raw:
        fields = int.from_bytes(raw.read(26)[18:])
    return fields >> 44, (fields >> 41 & 7) + 1, fields % 2**36


def _stream(file: File, rate: int, channels: int) -> Iterator[Any]:
    """Nothing for a name that would mislead miniaudio, or that is not valid Unicode."""
    settings = miniaudio.SampleFormat.FLOAT32, channels, rate, BLOCK
    if isinstance(file, FileBytes):
        yield from miniaudio.stream_memory(file.data, *settings)
    elif file.suffix.lower() == ".flac" and (name := str(file.absolute())).isprintable():
        yield from miniaudio.stream_file(name, *settings)


def _checksums_hold(source: File) -> bool:
    """Checks all the frames at once, as fast as they can be read.

    A frame ends in its CRC, which makes its bits a multiple of (x + 1)(x^15 + x + 1). So is any
    run of frames, and so is the sum of its chunks of _CRC_PERIOD bytes, since x^_CRC_PERIOD = 1.
    """
    folded = np.zeros(_CRC_PERIOD, np.uint8)
    with source.open("rb") as file:
        file.seek(4)
        while metadata := file.read(4):
            file.seek(int.from_bytes(metadata[1:]), os.SEEK_CUR)
            if metadata[0] & 0x80:  # The last.
                break
        while chunk := file.read(_CRC_PERIOD):
            folded[: len(chunk)] ^= np.frombuffer(chunk, np.uint8)
    rest = int.from_bytes(folded.tobytes())
    if rest.bit_count() % 2:
        return False
    for step in (1 << power for power in reversed(range(15))):
        while high := rest >> 15 * step:  # x^(15 step) = x^step + 1
            rest ^= high << 15 * step ^ high << step ^ high
    return not rest


def _with_ffmpeg(file: File, header: Header, done: int) -> Iterator[Block]:
    """What follows the first `done` samples of a file that proved damaged or cut short."""
    from pydiar.io import ffmpeg

    for samples, rate in ffmpeg.decode(file, header, 0):
        if done < len(samples):
            yield Block(samples[done:], rate)
        done = max(done - len(samples), 0)
