"""Error rates of a diarization against a reference, within and across recordings."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from operator import itemgetter
from os import PathLike as OsPath
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Ints
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.files import PathLike
from pydiar.io.limits import MAX_HOURS
from pydiar.io.rttm import read_uem
from pydiar.results.types import Turns, turns_by_recording

Regions: TypeAlias = PathLike | Mapping[str, Iterable[tuple[float, float]]]
"""A UEM path, or (start, end) regions by recording."""

_TICKS = 1e6  # The kernel counts microseconds.
_FOREVER = 1e9


class Sums(NamedTuple):
    """What the rates are ratios of: `Tally` in csrc/algorithms/scoring.hpp."""

    scored: float
    missed: float
    false_alarm: float
    confused: float
    confused_across: float
    reference: float
    hypothesis: float
    covered: float
    pure: float
    covered_across: float
    pure_across: float
    jaccard: float
    speakers: float


@dataclass(frozen=True)
class Score:
    """The result of `score`. Rates are fractions, and `score[recording]` is one recording's."""

    scored_seconds: float
    """The reference speaker time that is scored. Two people at once count twice."""
    miss: float
    """Reference speaker time that the hypothesis lacks, as a share of `scored_seconds`."""
    false_alarm: float
    """Hypothesis speaker time that the reference lacks, likewise."""
    confusion: float
    """Time that is given to the wrong speaker, likewise."""
    wr_der: float
    """Within-recording DER, the sum of those three: speakers are mapped in each recording."""
    ar_der: float
    """Across-recording DER: one mapping of speakers serves the whole collection."""
    purity: float
    """The share of each hypothesis speaker's time that their main reference speaker has."""
    coverage: float
    """The share of each reference speaker's time that their main hypothesis speaker has."""
    jer: float
    """The Jaccard error rate, averaged over each recording's reference speakers."""
    ar_purity: float
    """Purity, with speakers taken over the whole collection."""
    ar_coverage: float
    """Coverage, likewise."""
    recordings: Mapping[str, "Score"] = field(default_factory=dict, repr=False)
    """Each recording's own score."""

    def __getitem__(self, recording: str) -> "Score":
        return self.recordings[recording]

    def to_dict(self) -> dict[str, float]:
        """The totals, without each recording's score.

        Returns:
            Each figure by its name.
        """
        return {name: value for name, value in vars(self).items() if name != "recordings"}


def score(
    reference: Turns,
    hypothesis: Turns,
    *,
    uem: Regions | None = None,
    collar: float = 0.25,
    skip_overlap: bool = False,
) -> Score:
    """Scores as NIST's md-eval does, except that false alarms outside the reference count.

    A recording that the hypothesis lacks is all missed. A warning names any other that is
    unmatched.

    Args:
        reference: The true turns.
        hypothesis: The turns to score.
        uem: The regions to score. By default, everything.
        collar: The seconds on each side of every reference boundary that DER leaves out.
        skip_overlap: Whether DER also leaves out overlapping reference speech.

    Returns:
        The totals, and each recording's own score.

    Raises:
        InputError: If a file cannot be read, a turn or the collar is impossible, or the UEM has
            none of the reference's recordings.
    """
    if not 0 <= collar <= MAX_HOURS * 3600:
        raise InputError(f"the collar must be zero or more seconds, not {collar}")
    truth, guess = turns_by_recording(reference), turns_by_recording(hypothesis)
    if uem is None:
        uem = dict.fromkeys(truth, ((-_FOREVER, _FOREVER),))
    elif isinstance(uem, str | OsPath):
        uem = read_uem(uem)
    if truth and not truth.keys() & uem.keys():
        raise InputError(
            f"the UEM has none of the reference's recordings, such as {next(iter(truth))}; "
            f"it has {', '.join(islice(uem, 5)) or 'no regions at all'}"
        )
    _warn_of_unmatched(truth.keys(), guess.keys(), uem.keys())
    names = [name for name in {**truth, **guess} if name in uem]
    sums = _core.tally_errors(
        *_table("reference", truth, names),
        *_table("hypothesis", guess, names),
        *_table("UEM", {name: [(a, b, "") for a, b in uem[name]] for name in names}, names),
        round(collar * _TICKS),
        skip_overlap,
    )
    each = {name: _rates(Sums(*own), {}) for name, own in zip(names, sums.tolist(), strict=True)}
    return _rates(Sums(*sums.sum(axis=0).tolist()), each)


def _warn_of_unmatched(
    truth: Collection[str], guess: Collection[str], uem: Collection[str]
) -> None:
    unmatched: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted({*truth, *guess, *uem}):
        if name in truth:
            if name not in uem:
                unmatched["in the reference but not in the UEM, so not scored"].append(name)
        elif name not in guess:
            unmatched["in the UEM only"].append(name)
        elif name in uem:
            unmatched["not in the reference, so scored as false alarm"].append(name)
        else:
            unmatched["in the hypothesis only, so not scored"].append(name)
    for cause, names in unmatched.items():
        warnings.warn(f"recordings {cause}: {', '.join(names)}", PydiarWarning, stacklevel=3)


def _table(
    side: str, recordings: Mapping[str, Iterable[Any]], names: Sequence[str]
) -> tuple[Ints, Ints]:
    """Rows of (start, end, speaker) for the kernel, and how many each recording has."""
    groups = [tuple(recordings.get(name, ())) for name in names]
    turns = list(chain.from_iterable(groups))
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    try:
        starts, ends = (np.fromiter(map(itemgetter(i), turns), float, len(turns)) for i in (0, 1))
        speakers = np.fromiter(map(numbers.__getitem__, map(itemgetter(2), turns)), np.int64)
    except (TypeError, ValueError, LookupError):
        raise InputError(f"each turn of the {side} must be (start, end, speaker)") from None
    valid = (starts >= -_FOREVER) & (starts <= ends) & (ends <= _FOREVER)
    if not valid.all():
        raise InputError(f"the {side} has impossible times: {turns[valid.argmin()]}")
    ticks = (np.rint(times * _TICKS).astype(np.int64) for times in (starts, ends))
    return np.column_stack([*ticks, speakers]), np.fromiter(map(len, groups), np.int64)


def _rates(sums: Sums, recordings: Mapping[str, Score]) -> Score:
    def error(time: float) -> float:
        """Without scored speech, any error is total, as in dscore and pyannote.metrics."""
        return time / sums.scored if sums.scored else float(time > 0)

    def share(part: float, whole: float) -> float:
        return part / whole if whole else 1.0

    detection = sums.missed + sums.false_alarm
    return Score(
        scored_seconds=sums.scored / _TICKS,
        miss=error(sums.missed),
        false_alarm=error(sums.false_alarm),
        confusion=error(sums.confused),
        wr_der=error(detection + sums.confused),
        ar_der=error(detection + sums.confused_across),
        purity=share(sums.pure, sums.hypothesis),
        coverage=share(sums.covered, sums.reference),
        jer=1 - sums.jaccard / sums.speakers if sums.speakers else float(sums.hypothesis > 0),
        ar_purity=share(sums.pure_across, sums.hypothesis),
        ar_coverage=share(sums.covered_across, sums.reference),
        recordings=recordings,
    )
