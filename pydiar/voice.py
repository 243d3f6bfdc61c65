"""The voice network's view of speech. It hears bands less their mean, which holds the channel."""

import numpy as np

from pydiar.arrays import Floats, Ints, run_means, runs_at
from pydiar.features.packed import NOTCH, Packed
from pydiar.network import STEP, Network
from pydiar.timeline import FRAME_RATE

_MOST_FRAMES, _PIECE = 24 * FRAME_RATE, 2 * FRAME_RATE
"""Of one person. More says little that is new."""


def spread(items: Ints, most: int, piece: int) -> Ints:
    """At most that many, in evenly spaced pieces, since the network hears context."""
    if len(items) <= most:
        return items
    starts = np.linspace(0, len(items) - piece, most // piece).astype(int)
    chosen: Ints = items[(starts[:, None] + np.arange(piece)).ravel()]
    return chosen


def voice_of(network: Network, bands: Packed, frames: Ints) -> Floats:
    """One vector for those frames, in which one person speaks."""
    if not len(frames):
        return np.zeros(network.outputs, np.float32)
    levels = bands[spread(frames, _MOST_FRAMES, _PIECE)] * NOTCH
    levels -= run_means(levels, len(levels))
    voice: Floats = network(levels).mean(axis=0)
    return voice


def voice_rows(network: Network, bands: Packed, rows: Ints, length: int, means: Floats) -> Floats:
    """A vector for each of those runs of frames, whoever speaks. Each has its own mean."""
    levels = runs_at(bands, rows, length).reshape(len(rows), length, -1) * NOTCH
    levels -= means[:, None]
    return run_means(network(levels.reshape(-1, network.inputs)), length // STEP)
