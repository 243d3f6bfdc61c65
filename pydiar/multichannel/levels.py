"""How loud each channel is, as a whole and in bands."""

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar._utils.chunking import Chunk
from pydiar.core.timeline import HOP, STEP
from pydiar.features.fbank import NEPERS_PER_DB
from pydiar.features.spectrum import Filterbank, mel_filters

STEP_SAMPLES = STEP * HOP

_LARGEST_CHANGE_DB = 40.0  # A step into digital silence must not outweigh all others.
_bands = Filterbank(mel_filters(26)[::2])


def decibels(powers: Floats) -> Floats:
    levels: Floats = 10 * np.log10(powers + 1e-30)
    return levels


def step_powers(chunk: Chunk) -> Floats:
    """Channels x steps, of the differences between samples, which hum and offsets do not reach."""
    signals = chunk.padded[:, chunk.margin :][:, : -(-chunk.length // STEP_SAMPLES) * STEP_SAMPLES]
    steps = signals.reshape(len(signals), -1, STEP_SAMPLES)
    changes = steps[..., 1::8] - steps[..., ::8]
    powers: Floats = np.vecdot(changes, changes) / changes.shape[-1]
    return powers


def band_levels(samples: Floats) -> Floats:
    """Frames x bands of one channel, in decibels."""
    levels: Floats = _bands(samples) / np.float32(NEPERS_PER_DB)
    return levels


def least_correlation(powers: Floats) -> float:
    """Between any two channels' changes in level. It is near 1 if all hold one sound."""
    changes = unit(np.diff(decibels(powers)).clip(-_LARGEST_CHANGE_DB, _LARGEST_CHANGE_DB))
    return float((changes @ changes.T).min())
