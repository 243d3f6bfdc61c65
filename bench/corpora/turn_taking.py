"""Real turn-taking, from RTTM files, for simulated people to follow."""

from pathlib import Path

from numpy.random import Generator

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.rttm import read_rttm
from pydiar.results.display import talk_times

LEAST_TALK_S = 8.0
"""Of each participant in an excerpt."""


def read_patterns(path: Path) -> list[list[Turn]]:
    """Each recording's turns, from one RTTM file or from all those under a folder."""
    patterns: dict[str, list[Turn]] = {}
    files: dict[str, Path] = {}
    for file in sorted(path.rglob("[!.]*.rttm")) if path.is_dir() else [path]:
        for name, turns in read_rttm(file).items():
            if files.setdefault(name, file) != file:
                raise InputError(
                    f"{name} is in both {files[name]} and {file}; name a folder with one version"
                    " of the turns, such as AMI-diarization-setup/only_words/rttms"
                )
            patterns[name] = turns
    if not patterns:
        raise InputError(f"{path}: holds no turns in RTTM")
    return [patterns[name] for name in sorted(patterns)]


def pick_excerpt(patterns: list[list[Turn]], seconds: float, rng: Generator) -> list[Turn]:
    """A stretch that is at least half speech, with times from its start."""
    for _ in range(10_000):
        turns = patterns[rng.integers(len(patterns))]
        spare = max(turn.end for turn in turns) - seconds
        at = rng.uniform(0, max(spare, 0))
        moved = (Turn(max(a - at, 0), min(b - at, seconds - 1), who) for a, b, who in turns)
        excerpt = [turn for turn in moved if turn.duration >= 0.25]
        talk = talk_times(excerpt).values()
        if spare >= 0 and sum(talk) > seconds / 2 and min(talk) >= LEAST_TALK_S:
            return excerpt
    raise InputError(f"the turns have no usable stretch of {seconds:.0f} s")
