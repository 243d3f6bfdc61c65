"""A set on disk: audio/*.flac, ref.rttm and perhaps all.uem. One name is one person throughout."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE, Turn
from pydiar.io.rttm import read_rttm, rttm_lines


class Recording(NamedTuple):
    name: str
    audio: Floats
    turns: list[Turn]
    rate: int = SAMPLE_RATE


Recordings = Iterator[Recording]


def write_set(folder: Path, recordings: Iterable[Recording], with_uem: bool = False) -> None:
    """The folder appears only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    reference, seconds = {}, {}
    with TemporaryDirectory(prefix=".building-", dir=folder.parent) as temporary:
        staged = Path(temporary) / folder.name
        (staged / "audio").mkdir(parents=True)
        for name, audio, turns, rate in recordings:
            soundfile.write(staged / f"audio/{name}.flac", np.clip(audio, -1, 1), rate, "PCM_16")
            seconds[name] = len(audio) / rate
            reference[name] = list(_within(turns, seconds[name]))
        (staged / "ref.rttm").write_text("".join(rttm_lines(reference)), "utf-8")
        if with_uem:
            regions = (f"{name} 1 0.000 {length:.3f}\n" for name, length in seconds.items())
            (staged / "all.uem").write_text("".join(regions), "utf-8")
        staged.rename(folder)
    print(f"{folder}: {len(seconds)} recordings, {sum(seconds.values()) / 60:.1f} minutes")


def _within(turns: Iterable[Turn], seconds: float) -> Iterator[Turn]:
    """Cut to the recording, with the start and the duration each rounded to a millisecond."""
    for turn in sorted(turns):
        start, end = max(turn.start, 0), min(turn.end, seconds)
        if end > start:
            yield Turn(round(start, 3), round(start, 3) + round(end - start, 3), turn.speaker)


def first_turns(folder: Path, count: int) -> dict[str, list[Turn]]:
    """The reference of a set's first recordings."""
    return dict(islice(read_rttm(folder / "ref.rttm").items(), count))
