"""Channels that each have talkers of their own, and when a sound is theirs rather than bleed."""

from itertools import combinations
from math import isqrt

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Mask

# In decibels. The microphones of a table array are isolated by 3 to 5, lapel ones by 10 to 20.
_LEAST_ISOLATION = 7.0
_ABOVE_NOISE = 10.0
_LOUD, _AUDIBLE, _RANGE = 15.0, 30.0, 35.0  # below a channel's peak
_DIGITAL_SILENCE = 100.0
_MARGIN = 3.5

_OWN_SHARE = 0.1  # of the audible bands; even a quiet second speaker has some to themselves
_SHORTEST_ROWS, _CHANGE = 8, 1.0


def decibels(powers: Floats) -> Floats:
    levels: Floats = 10 * np.log10(powers + 1e-30)
    return levels


def close_channels(levels: Floats) -> list[int]:
    """One channel for each set of talkers, the cleanest, from decibels as channels x rows."""
    isolation = _compare(levels)[1]
    peaks, floors = _peaks_and_floors(levels)
    chosen: list[int] = []
    for channel in np.argsort(floors - peaks, kind="stable").tolist():
        live = peaks[channel] > floors[channel] + _ABOVE_NOISE
        if live and (isolation[channel, chosen] >= _LEAST_ISOLATION).all():
            chosen.append(channel)
    return sorted(chosen)


def advantages(levels: Floats) -> Floats:
    """By how much each channel is louder than every other, once their gains are made equal."""
    even = levels - _compare(levels)[0].mean(axis=1, keepdims=True)
    second, first = np.partition(even, -2, axis=0)[-2:]
    result: Floats = even - np.where(even == first, second, first)
    return result


def own_sound(levels: Floats) -> Mask:
    """Channels x rows, from decibels as channels x rows x bands. Pauses may go either way."""
    own, anyone = np.zeros(levels.shape[:2], np.float32), np.zeros(levels.shape[1], np.float32)
    for band in levels.transpose(2, 0, 1):
        band = band.astype(np.float32)
        audible = _near_peak(band, _AUDIBLE)
        own += audible & (advantages(band) > _MARGIN)
        anyone += audible.any(axis=0)
    rows, shortest = np.arange(len(anyone), dtype=np.int32), min(_SHORTEST_ROWS, len(anyone))
    costs = (np.column_stack([bands, _OWN_SHARE * anyone]) / levels.shape[2] for bands in own)
    return np.array([_core.cheapest_path([(rows, c)], shortest, _CHANGE) for c in costs], bool)


def _extremes(values: Floats) -> Floats:
    """The lowest and highest values that are more than a flicker."""
    skipped = min(3 + isqrt(len(values)) // 4, (len(values) - 1) // 2)
    ends = [skipped, len(values) - 1 - skipped]
    return np.partition(values, ends)[ends]


def _peaks_and_floors(levels: Floats) -> tuple[Floats, Floats]:
    tracks = [row[running] for row, running in zip(levels, _running(levels), strict=True)]
    return np.array([_extremes(t)[1] for t in tracks]), np.array(
        [np.quantile(t, 0.05) for t in tracks]
    )


def _running(levels: Floats) -> Mask:
    """From each channel's first sound to its last, without the silence that pads a short track."""
    sound = levels > levels.max(axis=1, keepdims=True) - _DIGITAL_SILENCE
    return np.logical_or.accumulate(sound, 1) & np.logical_or.accumulate(sound[:, ::-1], 1)[:, ::-1]


def _near_peak(levels: Floats, within: float) -> Mask:
    peaks, floors = _peaks_and_floors(levels)
    near: Mask = levels > np.maximum(peaks - within, floors + _ABOVE_NOISE)[:, None]
    return near


def _compare(levels: Floats) -> Floats:
    """For each pair of channels, the middle of the range of their difference, and half its width.

    The middle is how much higher the first one's gain is. Half the width is their isolation: how
    much louder each is when its own talker speaks.
    """
    loud, running = _near_peak(levels, _LOUD), _running(levels)
    levels = np.maximum(levels, _peaks_and_floors(levels)[0][:, None] - _RANGE)
    result = np.zeros((2, len(levels), len(levels)), np.float32)
    for a, b in combinations(range(len(levels)), 2):
        either = loud[a] | loud[b]
        # A track that has ended hears no bleed, which would make it seem better isolated.
        for rows in either & running[a] & running[b], either:
            if rows.any() and result[1, a, b] < _LEAST_ISOLATION:
                low, high = _extremes((levels[a] - levels[b])[rows]) / 2
                result[:, a, b] = high + low, high - low
                result[:, b, a] = -high - low, high - low
    return result
