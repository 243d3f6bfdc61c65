"""Decoding with libsndfile: sound WAV files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from pydiar.errors import InputError
from pydiar.io.files import for_libsndfile
from pydiar.io.headers import Header, Track
from pydiar.io.identity import Tap
from pydiar.io.samples import BLOCK, Block, to_float
from pydiar.io.sources import File


def describe(file: File, header: Header) -> list[Track]:
    with _opened(file, header) as sound:
        return [
            Track(sound.samplerate, sound.channels, sound.frames / sound.samplerate, header.layout)
        ]


def decode(file: File, header: Header, track: int, tap: Tap) -> Iterator[Block]:
    with _opened(file, header) as sound:
        kind = "int16" if sound.subtype == "PCM_16" else "float32"
        while len(samples := sound.read(BLOCK, kind, always_2d=True)):
            yield Block(to_float(samples, str(file)), sound.samplerate)


@contextmanager
def _opened(file: File, header: Header) -> Iterator[soundfile.SoundFile]:
    try:
        with file.open("rb") as raw:
            handle = for_libsndfile(raw) if isinstance(file, Path) else raw
            with soundfile.SoundFile(handle, closefd=False) as sound:
                yield sound
    except soundfile.LibsndfileError as error:
        cause = f"({error.error_string}){header.advice}"
        raise InputError(f"{file}: cannot be read as audio {cause}") from None
