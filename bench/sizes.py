"""Inputs of a chosen size. PYDIAR_BENCH_SCALE=0.01 shrinks them, to see that a benchmark runs."""

import math
import os
from itertools import cycle
from pathlib import Path

import soundfile

from pydiar.core.timeline import SAMPLE_RATE

SCALE = float(os.environ.get("PYDIAR_BENCH_SCALE", 1))


def scaled(count: int) -> int:
    return math.ceil(SCALE * count)


def joined(folder: Path, hours: float, path: Path, channels: slice = slice(1)) -> Path:
    """Writes the folder's whole recordings end to end, and round again, for at least that long."""
    files = sorted(folder.iterdir())
    count = len(range(soundfile.info(files[0]).channels)[channels])
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, count) as output:
        for file in cycle(files):
            output.write(soundfile.read(file, dtype="int16", always_2d=True)[0][:, channels])
            if output.frames >= SCALE * hours * 3600 * SAMPLE_RATE:
                break
    return path
