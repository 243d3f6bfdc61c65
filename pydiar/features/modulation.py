"""The modulation spectrum: the slow part of each critical band's log energy, decorrelated."""

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats
from pydiar._utils.chunking import Chunk
from pydiar.core.timeline import HOP, SAMPLE_RATE
from pydiar.features.mfcc import CEPSTRA, cosine_transform
from pydiar.features.spectrum import FFT_SIZE, Filterbank

BANDS = 20
SIGMA_FRAMES = 3.0
"""Of the Gaussian low-pass filter, which is 3 dB down at 4.4 Hz."""
REACH = 9
MARGIN = (REACH + 1) * HOP


def bark_filters() -> Floats:
    """Triangles about one Bark apart, as bands x FFT bins."""
    barks = 6 * np.arcsinh(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / 600)
    centres, spacing = np.linspace(0, barks[-1], BANDS + 2, retstep=True)
    filters: Floats = np.maximum(1 - abs(barks - centres[1:-1, None]) / spacing, 0)
    return filters


def _low_pass() -> _core.Convolution:
    taps = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / SIGMA_FRAMES) ** 2)
    weights = np.eye(CEPSTRA)[:, None] * (taps / taps.sum())[:, None]
    return _core.Convolution(weights, np.zeros(CEPSTRA))


_filterbank, _decorrelate, _smooth = (
    Filterbank(bark_filters()),
    cosine_transform(BANDS),
    _low_pass(),
)


def modulation(chunk: Chunk) -> Floats:
    """The chunk's margin must be whole frames, and at least MARGIN."""
    rows = _smooth(_decorrelate(_filterbank(chunk.padded)))
    return rows[chunk.margin // HOP - REACH :][: chunk.length // HOP]
