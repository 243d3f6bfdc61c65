"""How far each recording's confusion moves with gain, padding and resampling."""

from collections.abc import Iterator, Sequence

import numpy as np
import soundfile
import soxr
from labelled_set import LabelledSet
from markdown_tables import percent, print_table

import pydiar

CHANGES = {
    "gain x2": {"gain": 2},
    "gain x0.3": {"gain": 0.3},
    "3 ms": {"padding_s": 0.003},
    "7 ms": {"padding_s": 0.007},
    "44.1 kHz": {"new_rate": 44_100},
}
NOTABLE = 0.03
LISTED_WHOLE = 20
"""Of a set with more recordings, only those that move notably are listed."""


def report(sets: Sequence[LabelledSet]) -> None:
    moves: list[float] = []

    def lines() -> Iterator[Sequence[str]]:
        for labelled in sets:
            for name, figures in confusions(labelled):
                moves.append(move := max(abs(figure - figures[0]) for figure in figures))
                if move > NOTABLE or len(labelled.reference) <= LISTED_WHOLE:
                    yield f"`{labelled.name}`", name, *map(percent, [*figures, move])

    columns = "set", "recording", "as it is", *CHANGES, "largest move"
    print_table("Steadiness: confusion before linking, %", columns, lines())
    notable = sum(move > NOTABLE for move in moves)
    print(f"\n{notable} of {len(moves)} recordings move by more than {percent(NOTABLE)} points.")


def confusions(labelled: LabelledSet) -> Iterator[tuple[str, list[float]]]:
    """Each recording's confusion as it is, and under each change."""
    for name, score in labelled.score(labelled.diarized).recordings.items():
        samples, rate = soundfile.read(labelled.diarized[name].source, dtype="float32")
        reference = {name: labelled.reference.get(name, [])}
        uem = labelled.uem and {name: labelled.uem[name]}
        figures = [score.confusion]
        for change in CHANGES.values():
            turns = diarize_changed(labelled, samples, rate, **change)
            figures.append(pydiar.score(reference, {name: turns}, uem=uem).confusion)
        yield name, figures


def diarize_changed(
    labelled: LabelledSet,
    samples: np.ndarray,
    rate: float,
    gain: float = 1,
    padding_s: float = 0,
    new_rate: float | None = None,
) -> list[pydiar.Turn]:
    """The turns, on the clock of the unchanged samples."""
    silence = np.zeros((round(padding_s * rate), *samples.shape[1:]), np.float32)
    samples = np.concatenate([silence, np.clip(gain * samples, -1, 1)])  # as a file would clip
    if new_rate:
        samples = soxr.resample(samples, rate, new_rate)
    turns = pydiar.diarize(samples, rate=new_rate or rate, **labelled.options)
    return [pydiar.Turn(start - padding_s, end - padding_s, who) for start, end, who in turns]
