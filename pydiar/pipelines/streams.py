"""The paper's four feature streams, from one pass over the audio."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar._utils.chunking import chunks
from pydiar.features import fdlp, modulation
from pydiar.io.audio import Audio
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.multichannel.tdoa import tdoa

_LONG_TERM = {"modulation": modulation.modulation, "fdlp": fdlp.fdlp}


class StreamMixer:
    """Passes on the mixed audio, and meanwhile takes from it the streams other than MFCC."""

    def __init__(self, mixer: ChannelMixer, audio: Audio, names: Collection[str]) -> None:
        self._mixer, self._audio, self._names = mixer, mixer.without_dubs(audio), names
        self._delays: list[Floats | None] = []
        self._streams: dict[str, list[Floats]] = {name: [] for name in _LONG_TERM if name in names}

    def mono_blocks(self) -> Iterator[Floats]:
        blocks = self._audio.mono_blocks() if self._audio.channels == 1 else self._mixed()
        return self._analysed(blocks) if self._streams else blocks

    def extras(self, frames: int) -> dict[str, Floats]:
        """Once the blocks are spent. TDOA is absent where the audio has no delays."""
        features = {name: np.vstack(parts) for name, parts in self._streams.items() if parts}
        config = self._mixer.config.beamforming
        if "tdoa" in self._names and (delays := tdoa(self._delays, frames, config)) is not None:
            features["tdoa"] = delays
        return features

    def _mixed(self) -> Iterator[Floats]:
        for mix in self._mixer.mixes(self._audio):
            self._delays.append(None if mix.beam is None else mix.beam.delays)
            yield mix.samples

    def _analysed(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for chunk in chunks(blocks, 24 * fdlp.UNIT, max(fdlp.MARGIN, modulation.MARGIN), fdlp.UNIT):
            for name, parts in self._streams.items():
                parts.append(_LONG_TERM[name](chunk))
            yield chunk.own
