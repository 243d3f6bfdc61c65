"""Where the sound comes from, as far as the channels show it, in little enough room to keep."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask
from pydiar.io.audio import Audio
from pydiar.multichannel.beamform import Analysis
from pydiar.multichannel.levels import STEP_SAMPLES
from pydiar.multichannel.mixing import ChannelMixer

_ANALYSIS = Analysis(window=4096, hop=STEP_SAMPLES)
_MOST_COLUMNS = 256


class Position(NamedTuple):
    """The arrays have an entry for every step."""

    audio: Audio
    """Whose channels these are."""
    powers: Floats
    """A column per channel."""
    own: Mask
    """The same: whether it may hold speech that is its own, rather than music or an echo."""
    signatures: Floats | None
    """GCC-PHAT at the lags that matter in this recording. Two speakers at once give a weighted sum
    of their signatures. None where nothing was beamformed."""


class _Lags(NamedTuple):
    """The strongest (channel, lag) columns of one beam."""

    first_step: int
    columns: Ints
    strengths: Floats
    values: Floats


class Locator:
    """Passes on the mixed audio, and meanwhile notes the position."""

    def __init__(self, mixer: ChannelMixer, audio: Audio) -> None:
        self._mixer, self._audio = mixer, mixer.without_dubs(audio)
        channels = self._audio.channels
        self._width = min(mixer.config.locations.columns_per_pair * (channels - 1), _MOST_COLUMNS)
        self._powers: list[Floats] = [np.zeros((0, channels), np.float32)]
        self._own: list[Mask] = [np.zeros((0, channels), bool)]
        self._lags: list[_Lags] = []

    def mono_blocks(self) -> Iterator[Floats]:
        if self._audio.channels == 1:
            yield from self._audio.mono_blocks()
            return
        steps = 0
        for mix in self._mixer.mixes(self._audio, _ANALYSIS):
            if mix.beam is not None:
                self._lags.append(self._strongest(mix.beam.correlations, steps))
            self._powers.append(mix.powers.T)
            self._own.append(mix.own.T)
            steps += mix.powers.shape[1]
            yield mix.samples

    def extras(self, frames: int) -> dict[str, Position]:
        return {"position": self.position()} if self._audio.channels > 1 else {}

    def position(self) -> Position:
        powers, own = np.vstack(self._powers), np.vstack(self._own)
        if not self._lags:
            return Position(self._audio, powers, own, None)
        columns = np.concatenate([lags.columns for lags in self._lags])
        strengths = np.bincount(columns, np.concatenate([lags.strengths for lags in self._lags]))
        kept = np.argsort(-strengths, kind="stable")[: self._width]
        signatures = np.zeros((len(powers), self._width), np.float16)
        for first, columns, _, values in self._lags:
            _, to, source = np.intersect1d(kept, columns, return_indices=True)
            signatures[first : first + len(values), to] = values[:, source]
        return Position(self._audio, powers, own, signatures)

    def _strongest(self, correlations: Floats, first_step: int) -> _Lags:
        # Fourth powers favour a clear peak that is brief over a faint one that lasts.
        squares = np.square(correlations[:, ::2])
        strengths = np.einsum("cwl,cwl->cl", squares, squares).ravel()
        columns = np.argsort(-strengths, kind="stable")[: self._width]
        channels, lags = np.divmod(columns, correlations.shape[2])
        values = correlations[channels, :, lags].T.astype(np.float16)
        return _Lags(first_step, columns, strengths[columns], values)
