"""The networks' input: 64 log mel energies, relative to how loud the audio is."""

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import FRAME_RATE
from pydiar.features import mfcc
from pydiar.features.spectrum import Filterbank, mel_filters

BANDS = 64
NEPERS_PER_DB = np.log(10) / 10
FLOOR = float(-90 * NEPERS_PER_DB)

filterbank = Filterbank(np.concatenate([mel_filters(BANDS, 60, 7600), mel_filters(mfcc.BANDS)]))
"""One transform serves both the networks and the cepstra; `split` takes its rows apart."""


def split(energies: Floats) -> tuple[Floats, Floats]:
    """The bands and the cepstra of a stretch of audio."""
    bands = energies[:, :BANDS] - loudness(energies[:, BANDS:])
    return np.maximum(bands, FLOOR, out=bands), mfcc.to_cepstra(energies[:, BANDS:])


def loudness(energies: Floats) -> float:
    """The level that the loudest second reaches, so that a click or a long silence has no say."""
    peaks = np.sort(np.ascontiguousarray(energies[::4].T).max(axis=0))
    if not len(peaks):
        return 0.0
    sustained = peaks[-1 - min(FRAME_RATE // 4, len(peaks) // 10)]
    return float(max(sustained, peaks[-1] - 30 * NEPERS_PER_DB))
