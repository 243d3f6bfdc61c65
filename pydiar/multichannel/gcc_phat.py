"""Where the sound comes from, as far as the channels show it, in little enough room to keep."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.timeline import HOP
from pydiar.io.audio import Audio
from pydiar.multichannel.beamform import LEVEL_FRAMES, Analysis, beamform

_ANALYSIS = Analysis(window=4096, hop=LEVEL_FRAMES * HOP)
_COLUMNS_PER_PAIR, _MOST_COLUMNS = 64, 256


class Position(NamedTuple):
    """Each has a row for every LEVEL_FRAMES frames."""

    powers: Floats
    """A column per channel."""
    signatures: Floats | None
    """GCC-PHAT at the lags that matter in this recording. Two voices at once give a weighted sum
    of their signatures. None where the channels are copies of one another."""


class _Lags(NamedTuple):
    """The strongest (channel, lag) columns of one beam."""

    first_row: int
    columns: Ints
    strengths: Floats
    values: Floats


class Locator:
    """Passes on the beamformed audio, and meanwhile notes the position."""

    def __init__(self, audio: Audio) -> None:
        self._audio = audio
        self._width = min(_COLUMNS_PER_PAIR * (audio.channels - 1), _MOST_COLUMNS)
        self._powers: list[Floats] = [np.zeros((0, audio.channels), np.float32)]
        self._lags: list[_Lags] = []

    def mono_blocks(self) -> Iterator[Floats]:
        if self._audio.channels == 1:
            yield from self._audio.mono_blocks()
            return
        rows = 0
        for beam in beamform(self._audio.blocks(), _ANALYSIS):
            if beam.correlations is not None:
                self._lags.append(self._strongest(beam.correlations, rows))
            self._powers.append(beam.powers.T)
            rows += beam.powers.shape[1]
            yield beam.samples

    def extras(self, frames: int) -> dict[str, Position]:
        return {"position": self.position()}

    def position(self) -> Position:
        powers = np.vstack(self._powers)
        if not self._lags:
            return Position(powers, None)
        columns = np.concatenate([lags.columns for lags in self._lags])
        strengths = np.bincount(columns, np.concatenate([lags.strengths for lags in self._lags]))
        kept = np.argsort(-strengths, kind="stable")[: self._width]
        signatures = np.zeros((len(powers), self._width), np.float16)
        for first, columns, _, values in self._lags:
            _, to, source = np.intersect1d(kept, columns, return_indices=True)
            signatures[first : first + len(values), to] = values[:, source]
        return Position(powers, signatures)

    def _strongest(self, correlations: Floats, first_row: int) -> _Lags:
        # Fourth powers favour a clear peak that is brief over a faint one that lasts.
        squares = np.square(correlations[:, ::2])
        strengths = np.einsum("cwl,cwl->cl", squares, squares).ravel()
        columns = np.argsort(-strengths, kind="stable")[: self._width]
        channels, lags = np.divmod(columns, correlations.shape[2])
        values = correlations[channels, :, lags].T.astype(np.float16)
        return _Lags(first_row, columns, strengths[columns], values)
