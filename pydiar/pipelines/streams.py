"""The paper's four feature streams, from one pass over the audio."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar._utils.chunking import chunks
from pydiar.features import fdlp, modulation
from pydiar.io.audio import Audio
from pydiar.multichannel.beamform import beamform
from pydiar.multichannel.tdoa import tdoa

_LONG_TERM = {"modulation": modulation.modulation, "fdlp": fdlp.fdlp}


class StreamMixer:
    """Passes on the beamformed audio, and meanwhile takes from it the streams other than MFCC."""

    def __init__(self, audio: Audio, names: Collection[str]) -> None:
        self._audio, self._names = audio, names
        self._delays: list[Floats] = []
        self._rows: dict[str, list[Floats]] = {name: [] for name in _LONG_TERM if name in names}

    def mono_blocks(self) -> Iterator[Floats]:
        blocks = self._audio.mono_blocks() if self._audio.channels == 1 else self._beamformed()
        return self._analysed(blocks) if self._rows else blocks

    def extras(self, frames: int) -> dict[str, Floats]:
        """Once the blocks are spent. TDOA is absent where the audio has no delays."""
        features = {name: np.vstack(rows) for name, rows in self._rows.items() if rows}
        if "tdoa" in self._names and (delays := tdoa(self._delays, frames)) is not None:
            features["tdoa"] = delays
        return features

    def _beamformed(self) -> Iterator[Floats]:
        for beam in beamform(self._audio.blocks()):
            self._delays.append(beam.delays)
            yield beam.samples

    def _analysed(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for chunk in chunks(blocks, 24 * fdlp.UNIT, max(fdlp.MARGIN, modulation.MARGIN), fdlp.UNIT):
            for name, rows in self._rows.items():
                rows.append(_LONG_TERM[name](chunk))
            yield chunk.own
