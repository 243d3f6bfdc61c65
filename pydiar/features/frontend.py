"""The one pass over a recording's samples."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from pydiar._utils.arrays import Floats, stacked
from pydiar._utils.threads import map_ahead
from pydiar.core.config import FeatureConfig
from pydiar.core.timeline import STEP, to_frame
from pydiar.features import fbank
from pydiar.features.base import Extractor, Features, Mixer
from pydiar.features.packed import Packed, pack
from pydiar.io.audio import Audio


@dataclass(frozen=True)
class Frontend:
    mixer: Callable[[Audio], Mixer]
    extractor: Extractor

    def __call__(self, audio: Audio, with_vad: bool = True, threads: int = 1) -> Features:
        mixer = self.mixer(audio)
        found = self.extractor(mixer.mono_blocks(), with_vad, threads)
        return replace(found, audio=audio, extras={**found.extras, **mixer.extras(found.frames)})


@dataclass(frozen=True)
class BuiltinExtractor:
    """MFCCs, the fbank and the VAD network's logits, from one FFT per frame."""

    config: FeatureConfig
    vad_network: Callable[[Floats], Floats]

    def __call__(
        self, blocks: Iterable[Floats], with_vad: bool = True, threads: int = 1
    ) -> Features:
        samples = 0

        def counted() -> Iterator[Floats]:
            nonlocal samples
            for block in blocks:
                samples += len(block)
                yield block

        def analysed(energies: Floats) -> tuple[Floats, Floats, Packed]:
            levels, mfcc = fbank.split(energies, self.config)
            logits = self.vad_network(levels) if with_vad else np.empty((0, 2), np.float32)
            return mfcc, logits, pack(levels)

        length = max(to_frame(self.config.loudness_seconds) // STEP, 1) * STEP
        stretches = _stretches(fbank.filterbank(self.config).stream(counted()), length)
        mfcc, logits, packed = stacked(map_ahead(analysed, stretches, threads))
        return Features(samples, mfcc, logits, packed)


def _stretches(parts: Iterable[Floats], length: int) -> Iterator[Floats]:
    """The last takes the remainder too, since a few seconds say little about loudness."""
    held: list[Floats] = []
    frames = 0
    for part in parts:
        held.append(part)
        frames += len(part)
        if frames >= length + length // 2:
            joined = np.concatenate(held)
            yield joined[:length]
            held, frames = [joined[length:]], frames - length
    yield np.concatenate(held)
