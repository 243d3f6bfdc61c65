"""Decoding with dr_flac, in little over half of libsndfile's time: sound FLAC files."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from _miniaudio import ffi, lib  # The wrapper around these streams only 16 bits, and loads urllib.

from pydiar.errors import InputError
from pydiar.io.headers import Header
from pydiar.io.samples import BLOCK, Block

_CRC_PERIOD = 2**15 - 1


def describe(path: Path, header: Header) -> tuple[int, int, float]:
    with _opened(path) as flac:
        return flac.sampleRate, flac.channels, flac.totalPCMFrameCount / max(flac.sampleRate, 1)


def decode(path: Path, header: Header) -> Iterator[Block]:
    if not _checksums_hold(path):  # dr_flac would skip the damage without a word.
        yield from _with_ffmpeg(path, header, 0)
        return
    with _opened(path) as flac:
        for done in range(0, flac.totalPCMFrameCount, BLOCK):
            count = min(BLOCK, flac.totalPCMFrameCount - done)
            samples = np.empty((count, flac.channels), np.float32)
            target = ffi.from_buffer("float[]", samples)
            if lib.ma_dr_flac_read_pcm_frames_f32(flac, count, target) < count:
                yield from _with_ffmpeg(path, header, done)
                return
            yield Block(samples, flac.sampleRate)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if sys.platform == "win32":
        flac = lib.ma_dr_flac_open_file_w(str(path), ffi.NULL)
    else:
        flac = lib.ma_dr_flac_open_file(os.fsencode(path), ffi.NULL)
    if not flac:
        raise InputError(f"{path}: cannot be read as audio (its FLAC header is damaged)")
    try:
        yield flac
    finally:
        lib.ma_dr_flac_close(flac)


def _checksums_hold(path: Path) -> bool:
    """Checks all the frames at once, as fast as they can be read.

    A frame ends in its CRC, which makes its bits a multiple of (x + 1)(x^15 + x + 1). So is any
    run of frames, and so is the sum of its chunks of _CRC_PERIOD bytes, since x^_CRC_PERIOD = 1.
    """
    folded = np.zeros(_CRC_PERIOD, np.uint8)
    with path.open("rb") as file:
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


def _with_ffmpeg(path: Path, header: Header, done: int) -> Iterator[Block]:
    """What follows the first `done` samples of a file that proved damaged or cut short."""
    from pydiar.io import ffmpeg

    for samples, rate in ffmpeg.decode(path, header):
        if done < len(samples):
            yield Block(samples[done:], rate)
        done = max(done - len(samples), 0)
