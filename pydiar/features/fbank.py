"""The networks' input: 64 log mel energies, relative to how loud the audio is."""

from functools import cache

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.config import FeatureConfig
from pydiar.core.timeline import FRAME_RATE
from pydiar.features import mfcc
from pydiar.features.spectrum import Filterbank, mel_filters

BANDS = 64
NEPERS_PER_DB = np.log(10) / 10


@cache
def filterbank(config: FeatureConfig) -> Filterbank:
    """One transform serves both the fbank and the MFCCs; `split` takes its output apart."""
    own = mel_filters(BANDS, config.low_hz, config.high_hz)
    return Filterbank(np.concatenate([own, mel_filters(mfcc.BANDS)]))


def split(energies: Floats, config: FeatureConfig) -> tuple[Floats, Floats]:
    """The fbank and the MFCCs of a stretch of audio."""
    own = energies[:, BANDS:]
    return relative(energies, loudness(own), config), mfcc.to_cepstra(own)


def relative(energies: Floats, level: float, config: FeatureConfig) -> Floats:
    """The fbank of audio whose loudness is `level`."""
    fbank = energies[:, :BANDS] - level
    np.maximum(fbank, float(config.floor_db * NEPERS_PER_DB), out=fbank)
    return fbank


def loudness(energies: Floats) -> float:
    """The level that the loudest second reaches, so that a click or a long silence has no say."""
    peaks = np.sort(np.ascontiguousarray(energies[::4].T).max(axis=0))
    if not len(peaks):
        return 0.0
    sustained = peaks[-1 - min(FRAME_RATE // 4, len(peaks) // 10)]
    return float(max(sustained, peaks[-1] - 30 * NEPERS_PER_DB))
