"""Decoding with libsndfile: sound WAV files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from pydiar.errors import InputError
from pydiar.io.files import for_libsndfile
from pydiar.io.headers import Header
from pydiar.io.samples import BLOCK, Block, to_float


def describe(path: Path, header: Header) -> tuple[int, int, float]:
    with _opened(path) as file:
        return file.samplerate, file.channels, file.frames / file.samplerate


def decode(path: Path, header: Header) -> Iterator[Block]:
    with _opened(path) as file:
        kind = "int16" if file.subtype == "PCM_16" else "float32"
        while len(samples := file.read(BLOCK, kind, always_2d=True)):
            yield Block(to_float(samples, str(path)), file.samplerate)


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with (
            path.open("rb") as raw,
            soundfile.SoundFile(for_libsndfile(raw), closefd=False) as file,
        ):
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: cannot be read as audio ({error.error_string})") from None
