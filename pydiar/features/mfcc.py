"""The papers' features: 19 cepstra from 26 mel bands, 30 ms every 10 ms."""

from collections.abc import Iterable

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats
from pydiar.features.spectrum import Filterbank, mel_filters

BANDS = 26
CEPSTRA = 19


def cosine_transform(bands: int, cepstra: int = CEPSTRA) -> _core.Convolution:
    """Rows 1 to `cepstra` of the orthonormal DCT. Without row 0, loudness has no effect."""
    angles = np.outer(np.arange(1, cepstra + 1), np.arange(bands) + 0.5) * np.pi / bands
    return _core.Convolution(np.sqrt(2 / bands) * np.cos(angles)[:, None], np.zeros(cepstra))


to_cepstra = cosine_transform(BANDS)
_filterbank = Filterbank(mel_filters(BANDS))


def mfcc(samples: Floats) -> Floats:
    return mfcc_of_blocks([samples])


def mfcc_of_blocks(blocks: Iterable[Floats]) -> Floats:
    return np.concatenate([to_cepstra(rows) for rows in _filterbank.stream(blocks)])
