"""Channels with speakers of their own, and when a sound is theirs rather than crosstalk."""

from itertools import combinations
from math import isqrt

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Mask
from pydiar.core.multichannel_config import CrosstalkConfig

_DIGITAL_SILENCE_DB = 100.0


def close_channels(levels: Floats, config: CrosstalkConfig) -> list[int]:
    """One channel for each set of speakers, the cleanest, from decibels as channels x steps."""
    isolation = _compare(levels, config)[1]
    peaks, floors = _peaks_and_floors(levels)
    chosen: list[int] = []
    for channel in np.argsort(floors - peaks, kind="stable").tolist():
        live = peaks[channel] > floors[channel] + config.above_noise_db
        if live and (isolation[channel, chosen] >= config.least_isolation_db).all():
            chosen.append(channel)
    return sorted(chosen)


def advantages(levels: Floats, config: CrosstalkConfig) -> Floats:
    """By how much each channel is louder than every other, once their gains are made equal."""
    even = levels - _compare(levels, config)[0].mean(axis=1, keepdims=True)
    second, first = np.partition(even, -2, axis=0)[-2:]
    result: Floats = even - np.where(even == first, second, first)
    return result


def own_sound(levels: Floats, config: CrosstalkConfig) -> Mask:
    """Channels x times, from decibels as channels x times x bands. Pauses may go either way."""
    own, anyone = np.zeros(levels.shape[:2], np.float32), np.zeros(levels.shape[1], np.float32)
    for band in levels.transpose(2, 0, 1):
        band = band.astype(np.float32)
        audible = near_peak(band, config.audible_db, config)
        own += audible & (advantages(band, config) > config.margin_db)
        anyone += audible.any(axis=0)
    return np.array([smoothed_ownership(bands, anyone, levels.shape[2], config) for bands in own])


def smoothed_ownership(own: Floats, audible: Floats, bands: int, config: CrosstalkConfig) -> Mask:
    """By Viterbi, from how many of the bands are a channel's own, and audible, at each time."""
    times, shortest = np.arange(len(own), dtype=np.int32), min(config.shortest_run, len(own))
    costs = np.column_stack([own, config.own_share * audible]) / bands
    return _core.cheapest_path([(times, costs)], shortest, config.change_cost).astype(bool)


def _extremes(values: Floats) -> Floats:
    """The lowest and highest values that are more than a flicker."""
    skipped = min(3 + isqrt(len(values)) // 4, (len(values) - 1) // 2)
    ends = [skipped, len(values) - 1 - skipped]
    return np.partition(values, ends)[ends]


def _peaks_and_floors(levels: Floats) -> tuple[Floats, Floats]:
    tracks = [track[running] for track, running in zip(levels, _running(levels), strict=True)]
    return np.array([_extremes(t)[1] for t in tracks]), np.array(
        [np.quantile(t, 0.05) for t in tracks]
    )


def _running(levels: Floats) -> Mask:
    """From each channel's first sound to its last, without the silence that pads a short track."""
    sound = levels > levels.max(axis=1, keepdims=True) - _DIGITAL_SILENCE_DB
    return np.logical_or.accumulate(sound, 1) & np.logical_or.accumulate(sound[:, ::-1], 1)[:, ::-1]


def near_peak(levels: Floats, within: float, config: CrosstalkConfig) -> Mask:
    """Where each series of levels is above its noise, and `within` decibels of its peak."""
    peaks, floors = _peaks_and_floors(levels)
    near: Mask = levels > np.maximum(peaks - within, floors + config.above_noise_db)[:, None]
    return near


def _compare(levels: Floats, config: CrosstalkConfig) -> Floats:
    """For each pair of channels, the middle of the range of their difference, and half its width.

    The middle is how much higher the first one's gain is. Half the width is their isolation: how
    much louder each is when its own speaker speaks.
    """
    loud, running = near_peak(levels, config.loud_db, config), _running(levels)
    levels = np.maximum(levels, _peaks_and_floors(levels)[0][:, None] - config.range_db)
    result = np.zeros((2, len(levels), len(levels)), np.float32)
    for a, b in combinations(range(len(levels)), 2):
        either = loud[a] | loud[b]
        # A track that has ended gets no crosstalk, which would make it seem better isolated.
        for steps in either & running[a] & running[b], either:
            if steps.any() and result[1, a, b] < config.least_isolation_db:
                low, high = _extremes((levels[a] - levels[b])[steps]) / 2
                result[:, a, b] = high + low, high - low
                result[:, b, a] = -high - low, high - low
    return result
