"""From any channels to the one that holds their speech best."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pydiar._utils.arrays import Floats, Mask
from pydiar._utils.chunking import Chunk, chunks
from pydiar.core.config import Config
from pydiar.core.multichannel_config import MultichannelConfig
from pydiar.core.timeline import STEP
from pydiar.errors import PydiarWarning
from pydiar.features.base import Extractor
from pydiar.features.frontend import BuiltinExtractor
from pydiar.io.audio import Audio
from pydiar.io.samples import copy_gains, mixed
from pydiar.models.model import Model, load_model
from pydiar.multichannel.beamform import CHUNK, MOST_LAG, PAPER, Analysis, Beam, Beamformer
from pydiar.multichannel.dubs import dubs
from pydiar.multichannel.levels import STEP_SAMPLES, least_correlation, step_powers
from pydiar.multichannel.selection import Selection, Selector, pauses_of
from pydiar.vad.base import Vad
from pydiar.vad.binarize import Binarizer

_FADE = np.minimum(np.arange(STEP_SAMPLES) / 256, 1).astype(np.float32)


class Mix(NamedTuple):
    """Half a minute of the result."""

    samples: Floats
    powers: Floats
    """Channels x steps."""
    own: Mask
    """Channels x steps: where each may hold speech that is its own."""
    beam: Beam | None = None
    """Only where the channels were beamformed."""


@dataclass(frozen=True)
class ChannelMixer:
    """Beamforms microphones, adds up separate speakers, and leaves out what holds no speech."""

    config: MultichannelConfig
    extractor: Extractor
    vad: Vad

    @classmethod
    def of(cls, model: Model | None = None, config: Config | None = None) -> Self:
        """By default with the shipped model, as for the default preset."""
        model = model or load_model()
        config = config or model.configs["fast"]
        extractor = BuiltinExtractor(config.features, model.vad)
        return cls(config.multichannel, extractor, Binarizer(config.vad))

    def without_dubs(self, audio: Audio) -> Audio:
        """The audio to give to `mixes`. A warning names every audio track that is left out."""
        if audio.tracks:
            audio = audio.without(dubs(audio, self._detect, self.config), "timed like a dub")
        if audio.left_out:
            tracks = ", ".join(f"{n} ({why})" for n, why in sorted(audio.left_out.items()))
            message = f"{audio.name}: left out audio track {tracks:.300}; --audio-track picks one"
            warnings.warn(message, PydiarWarning, stacklevel=2)
        return audio

    def mono_blocks(self, audio: Audio) -> Iterator[Floats]:
        audio = self.without_dubs(audio)
        if audio.channels == 1:
            return audio.mono_blocks()
        return (mix.samples for mix in self.mixes(audio))

    def mixes(self, audio: Audio, analysis: Analysis = PAPER) -> Iterator[Mix]:
        """They have as many samples as the audio, on the same clock."""
        config = self.config.selection
        beamformer = Beamformer(audio.channels, analysis, self.config.beamforming)
        select, every = Selector(audio, self._detect, self.config), np.ones(audio.channels, bool)
        for chunk in chunks(audio.blocks(), CHUNK, analysis.margin, analysis.hop):
            powers = step_powers(chunk)
            beamformer.note_levels(powers)
            everywhere = np.ones(powers.shape, bool)
            if select.clean.all() and copy_gains(chunk.own.T) is not None:
                yield Mix(mixed(chunk.own.T), powers, everywhere)
                continue
            if least_correlation(powers) >= config.array_correlation:
                selection = Selection(every, everywhere, everywhere)
            else:
                selection = select(chunk, powers)
            yield self._mix(chunk, powers, selection, beamformer)

    def _mix(self, chunk: Chunk, powers: Floats, chosen: Selection, beamformer: Beamformer) -> Mix:
        """A channel that is left out counts as silence in the mean, so the level stays the same."""
        clean, gates, own, separate = chosen
        if separate or clean.sum() == 1:
            return Mix(_gated_mean(chunk.own, gates), powers, own)
        beam = beamformer.steer(chunk, powers, clean)
        if self._is_centred(mean := (clean / clean.sum()).astype(np.float32) @ chunk.own, beam):
            beam = beam._replace(samples=mean, delays=np.zeros_like(beam.delays))
        samples = np.float32(clean.mean()) * beam.samples
        return Mix(samples + _gated_mean(chunk.own, gates & ~clean[:, None]), powers, own, beam)

    def _is_centred(self, mean: Floats, beam: Beam) -> bool:
        """Whether all speech is at lag zero, as in a studio mix. A beam may follow the music."""
        logits, speech = self._detect(mean)
        if not speech.any():
            return False
        hops = beam.correlations.shape[1]
        steps = np.arange(hops) * len(logits) // hops
        speaking, pauses = speech[steps], pauses_of(logits[steps], self.config.selection)
        rises = (speaking / max(speaking.sum(), 1) - pauses / pauses.sum()).astype(
            np.float32
        ) @ beam.correlations
        rises = rises[rises.any(axis=1)]  # The reference and unused channels have none.
        elsewhere = np.delete(rises, np.arange(-2, 3) + MOST_LAG, axis=1).max(axis=1)
        share = self.config.selection.off_centre_share
        at_zero = rises[:, MOST_LAG]
        return bool((at_zero >= rises.max(axis=1)).all() and (elsewhere < share * at_zero).all())

    def _detect(self, samples: Floats) -> tuple[Floats, Mask]:
        whole_steps = np.pad(samples, (0, -len(samples) % STEP_SAMPLES), "edge")
        features = self.extractor([whole_steps], True, 1)
        return features.vad_logits[:, 0], self.vad(features)[::STEP]


def _gated_mean(signals: Floats, gates: Mask) -> Floats:
    total = np.zeros(signals.shape[1], np.float32)
    for signal, gate in zip(signals, gates.astype(np.float32), strict=True):
        if gate.all():
            total += signal
        elif gate.any():
            before = np.concatenate([gate[:1], gate[:-1]])[:, None]
            total += signal * (before + (gate[:, None] - before) * _FADE).ravel()[: len(signal)]
    return total / np.float32(len(signals))
