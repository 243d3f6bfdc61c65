"""Frequency-domain linear prediction: cepstra of each band's smoothed envelope in time.

Predicting a band of a block's DCT fits an all-pole curve to that band's envelope. The curve's gain
is dropped, and with it the colour that a room gives the band (Thomas, Ganapathy and Hermansky).
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pydiar import _core
from pydiar._utils.arrays import Floats
from pydiar._utils.chunking import Chunk
from pydiar.core.timeline import HOP
from pydiar.features.mfcc import BANDS, to_cepstra
from pydiar.features.spectrum import mel_filters

POLES = 47
UNIT = 90 * HOP
"""A block is one second: this much, and on each side a margin where the fit is poor."""
MARGIN = 5 * HOP

_BLOCK = UNIT + 2 * MARGIN
_POINTS_PER_FRAME = 4
_POINTS_PER_WINDOW = 10  # 25 ms


@cache
def _bands() -> list[tuple[int, Floats]]:
    """Each mel band's first DCT coefficient and its window."""
    filters = mel_filters(BANDS)
    bins = np.arange(_BLOCK) / _BLOCK * (filters.shape[1] - 1)
    windows = [np.interp(bins, np.arange(len(band)), band) for band in filters]
    return [(int(np.argmax(w > 0)), np.sqrt(w[w > 0]).astype(np.float32)) for w in windows]


@cache
def _transforms() -> tuple[_core.Convolution, _core.Convolution]:
    """From a filter to its response along the block, and from that envelope to frames."""
    points = _BLOCK // HOP * _POINTS_PER_FRAME
    angles = np.outer(np.arange(points) + 0.5, np.arange(POLES + 1)) * np.pi / points
    response = np.vstack([np.cos(angles), np.sin(angles)])
    centres = (MARGIN // HOP + np.arange(UNIT // HOP) + 0.5) * _POINTS_PER_FRAME
    windows = abs(np.arange(points) + 0.5 - centres[:, None]) < _POINTS_PER_WINDOW / 2
    return (
        _core.Convolution(response[:, None], np.zeros(len(response))),
        _core.Convolution(windows[:, None] / _POINTS_PER_WINDOW, np.zeros(len(windows))),
    )


def fdlp(chunk: Chunk) -> Floats:
    """The chunk must be padded to whole UNITs, with a margin of at least MARGIN."""
    from scipy.fft import dct

    spare = chunk.margin - MARGIN
    blocks = sliding_window_view(chunk.padded[spare : len(chunk.padded) - spare], _BLOCK)[::UNIT]
    spectra = dct(blocks, norm="ortho")
    respond, integrate = _transforms()
    energies = np.empty((len(blocks), UNIT // HOP, BANDS), np.float32)
    for band, (first, window) in enumerate(_bands()):
        filters = _core.band_predictors(spectra, first, window, POLES)
        real, imaginary = np.hsplit(np.square(respond(filters)), 2)
        energies[..., band] = integrate(1 / (real + imaginary + 1e-12))
    return to_cepstra(np.log(energies).reshape(-1, BANDS))[: chunk.length // HOP]
