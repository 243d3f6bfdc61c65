"""Splits the speakers that voice found by place, and merges the parts by voice and place together.

A *cell* is the speech of one such speaker in one place. Two cells are likely one person if they
sound alike, if voice put them together, and if they share a place at about the same time. They are
unlikely to be if they take turns from different places. One that only follows the other may be
someone who moved, so there place says nothing.
"""

from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, unit
from pydiar.clustering.greedy import Merge, best_pair, greedy_merges, merged
from pydiar.core.calibration import Calibration
from pydiar.core.timeline import FRAME_RATE, STEP
from pydiar.models.jfa import Jfa
from pydiar.models.stats import Statistics

BIN_ROWS = 50
PLACE_NATS = 8.0
"""What sharing a place, or taking turns from two, adds to or takes from the log odds."""

_VOICE_NATS = 5.0
_SOUND_WEIGHT = 0.4  # cells are chosen by their sound, which makes its evidence overconfident
_IN_ONE_RECORDING = Calibration(most_evidence=6, half_seconds=70, most_alike=0.75, spread=0.105)
_MEMORY_S = 40.0
_LEAST_COMPANY_S = 2.0
_LEAST_NEW_SPEAKER_S = 3.0
_MOST_CELLS = 300
_ROW_S = STEP / FRAME_RATE


class Observed(NamedTuple):
    """Each has an entry per row of speech."""

    times: Ints
    """The row's number in the recording."""
    voices: Ints
    places: Ints
    alone: Mask
    """Whether one person, and only one, clearly speaks."""


def by_row(labels: Ints) -> Ints:
    """From a label per frame to one per row, which is nobody only if all its frames are."""
    padded = np.pad(labels, (0, -len(labels) % STEP), constant_values=-1)
    rows: Ints = padded.reshape(-1, STEP).max(axis=1)
    return rows


def nearby(times: Ints, labels: Ints, within: Mask | slice = slice(None)) -> Floats:
    """Three of bins x labels: the seconds in each bin of time, and before and after it, fading."""
    seconds = np.zeros((3, times.max() // BIN_ROWS + 1, labels.max() + 1))
    now, before, after = seconds
    np.add.at(now, (times[within] // BIN_ROWS, labels[within]), _ROW_S)
    fade, span = np.exp(-BIN_ROWS * _ROW_S / _MEMORY_S), 1
    before[1:], after[:-1] = fade * now[:-1], fade * now[1:]
    while fade**span > 1e-4:  # each step doubles the bins that are summed
        before[span:] += fade**span * before[:-span]
        after[:-span] += fade**span * after[span:]
        span *= 2
    return seconds


def regroup(
    jfa: Jfa,
    cepstra: Floats,
    observed: Observed,
    alike: Floats,
    nats: tuple[float, float],
    speakers: tuple[int, int] | None,
) -> Ints:
    """A speaker for each row, of which `cepstra` has STEP frames.

    `alike` is as in Places. `nats` is the worth of sharing a place, and of taking turns from two.
    """
    cells, voices, places = _cells(observed)
    bounds = speakers or (1, len(voices))
    groups = _Groups(
        jfa, cepstra, observed, cells, voices, alike[np.ix_(places, places)], nats, bounds[1]
    )
    return merged(greedy_merges(groups, len(voices)), len(voices), bounds)[cells]


class _Groups:
    """The cells as merged so far."""

    def __init__(
        self,
        jfa: Jfa,
        cepstra: Floats,
        observed: Observed,
        cells: Ints,
        voices: Ints,
        same_place: Floats,
        nats: tuple[float, float],
        most: int,
    ) -> None:
        self._jfa, self._nats, self._most = jfa, nats, most
        now, before, _ = nearby(observed.times, cells)
        follows = now.T @ (before + now / 2)
        self._pairs = np.stack([follows * same_place, follows * (1 - same_place)], axis=2)
        self._seconds = np.eye(voices.max() + 1)[voices] * now.sum(axis=0)[:, None]
        frames = np.where(observed.alone, cells, -1).repeat(STEP)
        self._statistics = jfa.statistics(cepstra, frames, len(voices))
        self._factors = unit(jfa.factors(self._statistics))

    def best(self, left: Ints) -> Merge:
        solo, seconds = self._statistics.counts[left].sum(axis=1) / FRAME_RATE, self._seconds[left]
        odds = _by_voice(self._factors[left], solo, seconds)
        odds += _by_place(self._pairs[np.ix_(left, left)], seconds, self._nats)
        likely = odds[best_pair(odds)] >= 0
        scraps = (solo < _LEAST_NEW_SPEAKER_S) & (_wholeness(seconds) < 0.5)
        if not likely and len(left) <= self._most and scraps.any():
            odds[~scraps], likely = -np.inf, True
        kept, absorbed = left[list(best_pair(odds))]
        return Merge(kept, absorbed, likely)

    def join(self, kept: int, absorbed: int) -> None:
        for sums in self._seconds, *self._statistics, self._pairs, self._pairs.swapaxes(0, 1):
            sums[kept] += sums[absorbed]
        own = Statistics(*(sums[kept, None] for sums in self._statistics))
        self._factors[kept] = unit(self._jfa.factors(own))


def _cells(observed: Observed) -> tuple[Ints, Ints, Ints]:
    """Each row's cell, and each cell's voice and place. The smallest join their voice's largest."""
    _, voices, places, _ = observed
    sizes = np.zeros((voices.max() + 1, places.max() + 1), int)
    np.add.at(sizes, (voices, places), 1)
    large = sizes > np.sort(sizes, axis=None)[:-_MOST_CELLS].max(initial=0)
    places = np.where(large[voices, places], places, sizes.argmax(axis=1)[voices])
    found, cells = np.unique(voices.astype(int) * sizes.shape[1] + places, return_inverse=True)
    return cells, *np.divmod(found, sizes.shape[1])


def _by_voice(table: Floats, solo: Floats, seconds: Floats) -> Floats:
    """Log odds that two groups of cells are one person. `seconds` is groups x voices."""
    evidence = _IN_ONE_RECORDING.evidence(solo)
    sound = _IN_ONE_RECORDING.log_ratio(table @ table.T, evidence[:, None], evidence)
    return _SOUND_WEIGHT * sound + _VOICE_NATS * (2 * unit(seconds) @ unit(seconds).T - 1)


def _by_place(pairs: Floats, seconds: Floats, nats: tuple[float, float]) -> Floats:
    """`pairs` has how much each group follows each other, from the same place and from another."""
    same, other = pairs[..., 0], pairs[..., 1]
    sizes, whole = seconds.sum(axis=1), _wholeness(seconds)
    together, company = same + same.T, same + same.T + other + other.T
    settled = together.diagonal() / company.diagonal()  # low for one who walks about
    taking_turns = 2 * np.minimum(other, other.T) * np.minimum.outer(settled, settled)
    company += _LEAST_COMPANY_S * np.minimum.outer(sizes, sizes)
    # Two whole speakers that voice told apart may well share a place.
    sharing = np.maximum(nats[0] - PLACE_NATS * np.minimum.outer(whole, whole), 0)
    odds: Floats = (sharing * together - nats[1] * taking_turns) / company
    return odds


def _wholeness(seconds: Floats) -> Floats:
    """From 0, for a group that is a scrap of the speakers that voice found, to 1 for all of one."""
    shares: Floats = (seconds**2 / (seconds.sum(axis=0) + 1e-9)).sum(axis=1) / seconds.sum(axis=1)
    return shares


def renamed(voices: Ints, observed: Observed, speakers: Ints) -> Ints:
    """For each of `voices`, the speaker who got most of its rows. Nobody stays nobody."""
    table = np.zeros((max(voices.max(), observed.voices.max()) + 1, speakers.max() + 1))
    np.add.at(table, (observed.voices, speakers), 1)
    return np.where(voices >= 0, table.argmax(axis=1)[voices], -1)
