"""Log energies in mel bands, with Kaldi's conventions."""

from collections.abc import Iterable, Iterator

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats
from pydiar.core.timeline import HOP, SAMPLE_RATE

FFT_SIZE = 512


def mel_filters(bands: int, low_hz: float = 20.0, high_hz: float = SAMPLE_RATE / 2) -> Floats:
    """Triangles of equal width in mels, as bands x FFT bins."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    edges = np.linspace(np.log1p(low_hz / 700), np.log1p(high_hz / 700), bands + 2)
    filters: Floats = np.maximum(1 - abs(mels - edges[1:-1, None]) / (edges[1] - edges[0]), 0)
    return filters


class Filterbank:
    """Gives `len(samples) // HOP` rows, each centred on its frame."""

    def __init__(
        self, filters: Floats, window_ms: int = 30, floor: float = 1e-20, hamming: bool = False
    ) -> None:
        length = window_ms * SAMPLE_RATE // 1000
        window = np.hamming(length) if hamming else np.hanning(length) ** 0.85  # Povey's
        self._kernel = _core.Filterbank(window, HOP, filters, preemphasis=0.97, floor=floor)
        self._margin = (len(window) - HOP) // 2

    def __call__(self, samples: Floats) -> Floats:
        return np.concatenate(list(self.stream([samples])))

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """The same rows, a few at a time, from blocks of any size."""
        held: Floats = np.zeros(0, np.float32)
        started = False
        for block in blocks:
            # Chunks that fit the cache make the copy below nearly free.
            for at in range(0, len(block), chunk := 512 * HOP):
                if not started:
                    held, started = np.full(self._margin, block[0], np.float32), True
                held = np.concatenate([held, block[at : at + chunk]], dtype=np.float32)
                rows = self._kernel.log_energies(held)
                held = held[len(rows) * HOP :]
                yield rows
        yield self._kernel.log_energies(np.concatenate([held, held[-1:].repeat(self._margin)]))
