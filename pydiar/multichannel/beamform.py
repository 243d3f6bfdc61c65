"""Weighted delay-and-sum over any microphones, in one pass and with no geometry.

After BeamformIt (Anguera, Wooters and Hernando, 2007).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Mask
from pydiar._utils.chunking import Chunk
from pydiar.core.multichannel_config import BeamformingConfig
from pydiar.core.timeline import HOP, SAMPLE_RATE
from pydiar.multichannel.levels import STEP_SAMPLES

MOST_LAG = 30 * SAMPLE_RATE // 1000
CHUNK = 3200 * HOP
"""Whole hops of either analysis, and whole steps."""


class Analysis(NamedTuple):
    """In samples. Window i is centred on hop i."""

    window: int
    hop: int

    @property
    def margin(self) -> int:
        return (self.window - self.hop) // 2


PAPER = Analysis(window=SAMPLE_RATE // 2, hop=SAMPLE_RATE // 4)


class Beam(NamedTuple):
    """Of one chunk."""

    samples: Floats
    delays: Floats
    """Channels x hops: how many samples after the reference the source reaches each channel."""
    correlations: Floats
    """Channels x hops x lags."""


class Beamformer:
    """Of one recording, a chunk at a time."""

    def __init__(self, channels: int, analysis: Analysis, config: BeamformingConfig) -> None:
        self._hop, self._config = analysis.hop, config
        self._window = np.hanning(analysis.window).astype(np.float32)
        self._least_height = config.chance_peak * np.sqrt(2 / analysis.window)
        self._reference: int | None = None
        self._loudest = np.zeros(channels)
        self._delays = np.zeros((channels, 1), np.float32)
        self._weights: Floats | None = None

    def note_levels(self, powers: Floats) -> None:
        """Of every chunk, as channels x steps, whether or not it is steered."""
        self._loudest = np.maximum(self._loudest, powers.max(axis=1))

    def steer(self, chunk: Chunk, powers: Floats, used: Mask) -> Beam:
        """Only the `used` channels are summed, and only their delays move."""
        cleanness, loudness = self._cleanness(powers) * used, np.log(powers[used] + 1e-30).sum(0)
        if self._reference is None or not used[self._reference]:
            self._reference = int(self._merits(chunk, loudness, cleanness).argmax())
            self._delays = np.zeros_like(self._delays)
        correlations, delays, heights = self._track(chunk, self._reference, used)
        # Where no channel agrees with the reference, it may have failed while the others are well.
        hops = np.arange(len(loudness)) * STEP_SAMPLES // self._hop
        lost = ~heights[:, hops].any(axis=0)
        if used.sum() > 2 and lost.mean() > self._config.most_lost_share:
            merits = self._merits(chunk, np.where(lost, loudness, -np.inf), cleanness)
            if merits.max() > self._config.switch_ratio * merits[self._reference]:
                self._reference = int(merits.argmax())
                self._delays = np.zeros_like(self._delays)
                correlations, delays, heights = self._track(chunk, self._reference, used)
        weights = self._weigh(heights, cleanness, powers)
        before = weights[:, :1] if self._weights is None else self._weights
        samples = _core.delay_and_sum(
            chunk.padded,
            np.rint(np.hstack([self._delays, delays])).astype(np.int32),
            np.hstack([before, weights]),
            self._hop,
            chunk.margin,
        )
        self._delays, self._weights = delays[:, -1:], weights[:, -1:]
        return Beam(samples[: chunk.length], delays, correlations)

    def _track(self, chunk: Chunk, reference: int, used: Mask) -> tuple[Floats, Floats, Floats]:
        correlations = _core.gcc_phat(chunk.padded, reference, self._window, self._hop, MOST_LAG)
        correlations[~used] = 0
        return correlations, *_core.track_delays(correlations, self._delays, self._least_height)

    def _cleanness(self, powers: Floats) -> Floats:
        """From 0, for a channel that is dead or holds only steady noise, to 1."""
        noise = np.quantile(powers, 0.1, axis=1) + 1e-30
        clean = 10 ** (self._config.clean_db / 10)
        cleanness: Floats = np.clip((self._loudest / noise - 1) / clean, 1e-6, 1)
        return cleanness

    def _merits(self, chunk: Chunk, loudness: Floats, cleanness: Floats) -> Floats:
        """How well each channel agrees with the others, over the chunk's loudest steps."""
        length = len(self._window)
        loudest = np.argsort(-loudness, kind="stable")[: self._config.trial_windows]
        starts = np.minimum(loudest * STEP_SAMPLES, chunk.padded.shape[1] - length)
        trial = np.hstack([chunk.padded[:, at : at + length] for at in starts])
        agreement = [
            np.abs(_core.gcc_phat(trial, channel, self._window, length, MOST_LAG))
            .max(axis=2)
            .mean()
            for channel in range(len(trial))
        ]
        merits: Floats = np.array(agreement) * cleanness**0.25
        return merits

    def _weigh(self, heights: Floats, cleanness: Floats, powers: Floats) -> Floats:
        """A channel counts as far as it is clean and has lately agreed with the reference."""
        agreement = np.maximum(np.abs(heights), self._least_height / 2)
        agreement[self._reference] = agreement.max(axis=0)
        hops = heights.shape[1]
        weights = np.square(agreement @ _nearness(self._hop)[:hops, :hops]) * cleanness[:, None]
        # A microphone that mostly agrees, but is suddenly loud by itself, has been knocked.
        agrees = agreement >= self._least_height
        knocked = ~agrees & (agrees.mean(axis=1, keepdims=True) > 0.5)
        weights /= np.where(knocked, np.maximum(self._excess(powers, hops), 1), 1)
        signs = np.where(heights.sum(axis=1, keepdims=True) < 0, -1, 1)
        result: Floats = signs * weights / weights.sum(axis=0)
        return result

    def _excess(self, powers: Floats, hops: int) -> Floats:
        """For each hop, a channel's power against the typical channel's, over what is usual."""
        ratios = (powers.astype(float) + 1e-20) / (
            np.quantile(powers, 0.5, axis=0, method="lower") + 1e-20
        )
        ratios /= np.median(ratios, axis=1, keepdims=True)
        steps = np.arange(hops + 1) * self._hop / STEP_SAMPLES
        last = np.minimum(np.ceil(steps[1:]).astype(int), ratios.shape[1]) - 1
        inside = np.maximum.reduceat(ratios, steps[:-1].astype(int), axis=1)
        excess: Floats = np.maximum(inside, ratios[:, last])
        return excess


@cache
def _nearness(hop: int) -> Floats:
    """Of every two hops in a chunk."""
    seconds = np.arange(0, CHUNK, hop) / SAMPLE_RATE
    nearness: Floats = np.exp(-np.abs(seconds[:, None] - seconds))
    return nearness
