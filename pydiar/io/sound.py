"""Writing one channel of audio."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError
from pydiar.io.files import PathLike, for_libsndfile
from pydiar.io.output import Sources, whole_or_nothing
from pydiar.io.provenance import Kind

_LONGEST_WAV = 2**31 - 64  # samples of 16 bits


def write_sound(
    path: PathLike,
    blocks: Iterable[Floats],
    inputs: Sources = (),
    rate: int = SAMPLE_RATE,
    output: Kind = "audio",
) -> None:
    """As 16-bit WAV or FLAC, by the suffix. Values beyond ±1 are clipped."""
    kind = Path(path).suffix[1:].upper()
    if kind not in ("WAV", "FLAC"):
        raise InputError(f"{path}: audio is written as .wav or .flac")
    try:
        with (
            whole_or_nothing(path, output, inputs) as file,
            soundfile.SoundFile(
                for_libsndfile(file), "w", rate, 1, "PCM_16", format=kind, closefd=False
            ) as sound,
        ):
            # By this a later run knows that it may replace the file.
            sound.software = "pydiar" if output == "audio" else f"pydiar {output}"
            for block in blocks:
                if kind == "WAV" and sound.frames + len(block) > _LONGEST_WAV:
                    raise InputError(f"{path}: WAV holds at most 37 hours; write .flac")
                sound.write(to_16_bits(block))
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: cannot be written ({error.error_string})") from None


def to_16_bits(samples: Floats) -> Ints:
    """libsndfile takes longer over this than the beamformer does over its work."""
    whole: Ints = np.rint(samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)
    return whole
