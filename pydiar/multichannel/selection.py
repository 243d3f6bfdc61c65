"""Which channels hold the speech. The others hold music, noise, an echo or nothing."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from pydiar._utils.arrays import Floats, Mask, run_means
from pydiar._utils.chunking import Chunk
from pydiar.core.multichannel_config import MultichannelConfig, SelectionConfig
from pydiar.io.audio import Audio
from pydiar.multichannel.echo import EchoDetector
from pydiar.multichannel.levels import STEP_SAMPLES, band_levels, decibels, least_correlation

SpeechDetector: TypeAlias = Callable[[Floats], tuple[Floats, Mask]]
"""From one channel's samples to each step's VAD logit, and whether it is speech."""


class Selection(NamedTuple):
    clean: Mask
    """For each channel, whether it is among those with the clearest speech."""
    gates: Mask
    """Channels x steps: where each is mixed in."""
    own: Mask
    """Channels x steps: where each may hold speech that is its own."""
    separate: bool = False
    """Whether the clean channels hold different speakers or an echo, which rules out a beam."""


class Selector:
    """Of one recording, a chunk at a time. A chunk without speech is treated like the last."""

    def __init__(self, audio: Audio, detect: SpeechDetector, config: MultichannelConfig) -> None:
        self._detect, self._config, self._echo = detect, config.selection, EchoDetector(config)
        self._surround = _surround_layout(audio)
        self._dialogue_db = self._speech_db = -np.inf
        self._separate = False
        self._has_spoken = np.zeros(audio.channels, bool)
        self.clean: Mask = np.ones(audio.channels, bool)

    def __call__(self, chunk: Chunk, powers: Floats) -> Selection:
        config, levels = self._config, decibels(powers)
        logits, speech = map(np.array, zip(*map(self._detect, chunk.own), strict=True))
        echo = self._echoes(chunk, speech)
        speech &= ~echo
        background = self._background(chunk, speech)
        speech[background] = False
        speaks = np.asarray(speech.any(axis=1))
        if speaks.any():
            speech_db = self._speech_levels(levels, speech)
            quiet = (own[pauses_of(of, config)] for own, of in zip(levels, logits, strict=True))
            snr = speech_db - [np.median(own) for own in quiet]
            self.clean = snr >= min(config.clean_snr_db, snr.max() - config.snr_margin_db)
            if self._surround:
                centre = self._surround.index("FC")
                self.clean[centre] |= speaks[centre]
            self._speech_db = speech_db[self.clean].min()
            self._separate = self._are_separate(speech[self.clean], powers[self.clean])
        self._has_spoken |= speaks
        pauses = ~speech[self.clean].any(axis=0)
        gates = speech & pauses  # A noisy channel only fills in.
        gates[self.clean] = speech[self.clean] | pauses
        gates[levels.max(axis=1) < self._speech_db - config.negligible_db] = True
        possible = (self._has_spoken | self.clean) & ~background
        separate = self._separate or bool(echo[self.clean].any())
        return Selection(self.clean, gates & ~echo, possible[:, None] & ~echo, separate)

    def _are_separate(self, speech: Mask, powers: Floats) -> bool:
        """Not if they sound alike. Nor if one has all the speech, since the rest may be faulty."""
        missed = (speech.any(axis=0) & ~speech).any(axis=1)
        return bool(missed.all()) and least_correlation(powers) < self._config.coherent_correlation

    def _echoes(self, chunk: Chunk, speech: Mask) -> Mask:
        echo = np.zeros_like(speech)
        if len(channels := np.flatnonzero(speech.any(axis=1))) > 1:
            found = self._echo(np.array([band_levels(chunk.own[c]) for c in channels]), channels)
            echo[channels, : found.shape[1]] = found
        return echo

    def _background(self, chunk: Chunk, speech: Mask) -> Mask:
        """The channels of a surround mix whose voices lie well behind the dialogue."""
        background, layout = np.zeros(len(speech), bool), self._surround
        if layout and speech[layout.index("LFE")].any():  # Microphones, under a default layout.
            layout = self._surround = ()
        if layout:
            powers = np.array([run_means(np.square(own), STEP_SAMPLES) for own in chunk.own])
            levels = self._speech_levels(decibels(powers), speech)[: len(layout)]
            if speech[centre := layout.index("FC")].any():
                self._dialogue_db = levels[centre]
            faint = levels < self._dialogue_db - self._config.background_db
            background[: len(layout)] = faint & np.isfinite(levels)
        return background

    def _speech_levels(self, levels: Floats, speech: Mask) -> Floats:
        found = np.full(len(levels), -np.inf)
        for channel in np.flatnonzero(speech.any(axis=1)):
            own = levels[channel, speech[channel]]
            found[channel] = np.quantile(own, self._config.speech_quantile)
        return found


def pauses_of(logits: Floats, config: SelectionConfig) -> Mask:
    """Where nobody speaks, or in continuous speech, where it is least clear."""
    return logits <= max(float(np.quantile(logits, config.pause_share)), 0)


def _surround_layout(audio: Audio) -> tuple[str, ...]:
    """Of the main audio track, whose channels come first, if it has a centre and an LFE."""
    layout = next(iter(audio.tracks.values()), audio).layout
    return layout if {"FC", "LFE"} <= set(layout) else ()
