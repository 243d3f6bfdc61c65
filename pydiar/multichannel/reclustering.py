"""Splits the acoustic clusters by source location, and merges the parts by sound and location.

A *cell* is the speech of one cluster at one location. Two cells are likely one person if they sound
alike, if they were one cluster, and if they share a location at about the same time. They are
unlikely to be if they take turns from different ones. One that only follows the other may be
someone who moved, so there location says nothing.
"""

from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, unit
from pydiar.clustering.greedy import Merge, best_pair, greedy_merges, merged
from pydiar.core.calibration import Calibration, fidelity
from pydiar.core.multichannel_config import ReclusteringConfig
from pydiar.core.timeline import FRAME_RATE, STEP
from pydiar.models.jfa import Jfa
from pydiar.models.stats import Statistics

BIN_STEPS = 50

_MOST_CELLS = 300
_STEP_SECONDS = STEP / FRAME_RATE


class Observed(NamedTuple):
    """Each has an entry per step of speech."""

    times: Ints
    """The step's number in the recording."""
    clusters: Ints
    """From the acoustic clustering."""
    locations: Ints
    solo: Mask
    """Whether one person, and only one, clearly speaks."""


def by_step(labels: Ints) -> Ints:
    """From a label per frame to one per step, which is nobody only if all its frames are."""
    padded = np.pad(labels, (0, -len(labels) % STEP), constant_values=-1)
    steps: Ints = padded.reshape(-1, STEP).max(axis=1)
    return steps


def nearby(
    times: Ints, labels: Ints, config: ReclusteringConfig, within: Mask | slice = slice(None)
) -> Floats:
    """Three of bins x labels: the seconds in each bin of time, and before and after it, fading."""
    seconds = np.zeros((3, times.max() // BIN_STEPS + 1, labels.max() + 1))
    now, before, after = seconds
    np.add.at(now, (times[within] // BIN_STEPS, labels[within]), _STEP_SECONDS)
    fade, span = np.exp(-BIN_STEPS * _STEP_SECONDS / config.memory_seconds), 1
    before[1:], after[:-1] = fade * now[:-1], fade * now[1:]
    while fade**span > 1e-4:  # each step doubles the bins that are summed
        before[span:] += fade**span * before[:-span]
        after[:-span] += fade**span * after[span:]
        span *= 2
    return seconds


def recluster(
    jfa: Jfa,
    config: ReclusteringConfig,
    mfcc: Floats,
    observed: Observed,
    similarity: Floats,
    nats: tuple[float, float],
    speakers: tuple[int, int] | None,
) -> Ints:
    """A speaker for each step, of which `mfcc` has STEP frames.

    `similarity` is of locations. `nats` is the worth of sharing one, and of taking turns from two.
    """
    cells, clusters, locations = _cells(observed)
    bounds = speakers or (1, len(clusters))
    groups = _Groups(
        jfa,
        config,
        mfcc,
        observed,
        cells,
        clusters,
        similarity[np.ix_(locations, locations)],
        nats,
        bounds[1],
    )
    return merged(greedy_merges(groups, len(clusters)), len(clusters), bounds)[cells]


class _Groups:
    """The cells as merged so far."""

    def __init__(
        self,
        jfa: Jfa,
        config: ReclusteringConfig,
        mfcc: Floats,
        observed: Observed,
        cells: Ints,
        clusters: Ints,
        same_location: Floats,
        nats: tuple[float, float],
        most: int,
    ) -> None:
        self._jfa, self._config, self._nats, self._most = jfa, config, nats, most
        now, before, _ = nearby(observed.times, cells, config)
        follows = now.T @ (before + now / 2)
        self._pairs = np.stack([follows * same_location, follows * (1 - same_location)], axis=2)
        self._seconds = np.eye(clusters.max() + 1)[clusters] * now.sum(axis=0)[:, None]
        frames = np.where(observed.solo, cells, -1).repeat(STEP)
        self._statistics = jfa.statistics(mfcc, frames, len(clusters))
        self._factors = unit(jfa.factors(self._statistics))

    def best(self, left: Ints) -> Merge:
        solo, seconds = self._statistics.counts[left].sum(axis=1) / FRAME_RATE, self._seconds[left]
        odds = _by_sound(self._factors[left], solo, seconds, self._config)
        odds += _by_location(self._pairs[np.ix_(left, left)], seconds, self._nats, self._config)
        likely = odds[best_pair(odds)] >= 0
        scraps = (solo < self._config.least_new_speaker_seconds) & (_wholeness(seconds) < 0.5)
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
    """Each step's cell, and each cell's cluster and location. The smallest join a larger one."""
    _, clusters, locations, _ = observed
    sizes = np.zeros((clusters.max() + 1, locations.max() + 1), int)
    np.add.at(sizes, (clusters, locations), 1)
    large = sizes > np.sort(sizes, axis=None)[:-_MOST_CELLS].max(initial=0)
    locations = np.where(large[clusters, locations], locations, sizes.argmax(axis=1)[clusters])
    found, cells = np.unique(clusters.astype(int) * sizes.shape[1] + locations, return_inverse=True)
    return cells, *np.divmod(found, sizes.shape[1])


def _by_sound(factors: Floats, solo: Floats, seconds: Floats, config: ReclusteringConfig) -> Floats:
    """Log odds that two groups of cells are one person. `seconds` is groups x clusters."""
    fidelities = fidelity(Calibration(config.most_evidence, config.half_seconds).evidence(solo))
    rise = np.minimum(np.outer(fidelities, fidelities), config.most_similar)
    rise *= 1 - config.nontarget_cosine
    sound: Floats = rise * (factors @ factors.T - config.nontarget_cosine - rise / 2)
    sound /= config.nontarget_spread**2
    one_cluster = 2 * unit(seconds) @ unit(seconds).T - 1
    return config.acoustic_weight * sound + config.label_nats * one_cluster


def _by_location(
    pairs: Floats, seconds: Floats, nats: tuple[float, float], config: ReclusteringConfig
) -> Floats:
    """`pairs` has how much each group follows each other, from one location and from two."""
    same, other = pairs[..., 0], pairs[..., 1]
    sizes, whole = seconds.sum(axis=1), _wholeness(seconds)
    together, company = same + same.T, same + same.T + other + other.T
    settled = together.diagonal() / company.diagonal()  # low for one who walks about
    taking_turns = 2 * np.minimum(other, other.T) * np.minimum.outer(settled, settled)
    company += config.least_company_seconds * np.minimum.outer(sizes, sizes)
    # Two whole clusters may well share a location.
    sharing = np.maximum(nats[0] - config.location_nats * np.minimum.outer(whole, whole), 0)
    odds: Floats = (sharing * together - nats[1] * taking_turns) / company
    return odds


def _wholeness(seconds: Floats) -> Floats:
    """From 0, for a group that is a scrap of the acoustic clusters, to 1 for all of one."""
    shares: Floats = (seconds**2 / (seconds.sum(axis=0) + 1e-9)).sum(axis=1) / seconds.sum(axis=1)
    return shares


def renamed(clusters: Ints, observed: Observed, speakers: Ints) -> Ints:
    """For each of `clusters`, the speaker who got most of its steps. Nobody stays nobody."""
    table = np.zeros((max(clusters.max(), observed.clusters.max()) + 1, speakers.max() + 1))
    np.add.at(table, (observed.clusters, speakers), 1)
    return np.where(clusters >= 0, table.argmax(axis=1)[clusters], -1)
