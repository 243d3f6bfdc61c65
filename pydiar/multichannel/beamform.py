"""Weighted delay-and-sum over any microphones, in one pass and with no geometry.

After BeamformIt (Anguera, Wooters and Hernando, 2007).
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats
from pydiar._utils.chunking import Chunk, chunks
from pydiar.core.timeline import HOP, SAMPLE_RATE
from pydiar.io.samples import mixed

MOST_LAG = 30 * SAMPLE_RATE // 1000
LEVEL_FRAMES = 8

_CHUNK = 3200 * HOP  # whole hops of either analysis, and whole rows of levels
_TRIAL_WINDOWS = 8
_CHANCE_PEAK = 5.0  # standard deviations of the correlation of unrelated channels
_CLEAN_RATIO = 10**2.5  # of a channel's loudest power to its noise; more earns no more weight
_MOST_LOST = 0.1
_LOYALTY = 1.5  # a new reference changes every delay, so it must be this much better
_COPY_RESIDUE = 1e-4


class Analysis(NamedTuple):
    """In samples. Window i is centred on hop i."""

    window: int
    hop: int


PAPER = Analysis(window=SAMPLE_RATE // 2, hop=SAMPLE_RATE // 4)


class Beam(NamedTuple):
    """Half a minute of the result."""

    samples: Floats
    powers: Floats
    """Channels x rows of LEVEL_FRAMES frames."""
    delays: Floats
    """Channels x hops: how many samples after the reference each channel hears the source."""
    correlations: Floats | None
    """Channels x hops x lags. None while the channels are copies of one another."""


def beamform(blocks: Iterable[Floats], analysis: Analysis = PAPER) -> Iterator[Beam]:
    """From blocks of samples x channels. The beams have as many samples, on the same clock."""
    beamformer = None
    margin = (analysis.window - analysis.hop) // 2
    for chunk in chunks(blocks, _CHUNK, margin, analysis.hop):
        beamformer = beamformer or _Beamformer(len(chunk.padded), analysis)
        yield beamformer.steer(chunk)


class _Beamformer:
    def __init__(self, channels: int, analysis: Analysis) -> None:
        self._hop = analysis.hop
        self._window = np.hanning(analysis.window).astype(np.float32)
        self._least_height = _CHANCE_PEAK * np.sqrt(2 / analysis.window)
        self._reference: int | None = None
        self._loudest = np.zeros(channels)
        self._delays = np.zeros((channels, 1), np.float32)
        self._weights: Floats | None = None

    def steer(self, chunk: Chunk) -> Beam:
        powers = _powers(chunk)
        self._loudest = np.maximum(self._loudest, powers.max(axis=1))
        if _are_copies(chunk.own):
            self._weights = None
            delays = np.zeros((len(powers), -(-chunk.length // self._hop)), np.float32)
            return Beam(mixed(chunk.own.T), powers, delays, None)
        cleanness, loudness = self._cleanness(powers), np.log(powers + 1e-30).sum(axis=0)
        if self._reference is None:
            self._reference = int(self._merits(chunk, loudness, cleanness).argmax())
        correlations, delays, heights = self._track(chunk, self._reference)
        # Where no channel agrees with the reference, it may have failed while the others are well.
        hops = np.arange(len(loudness)) * LEVEL_FRAMES * HOP // self._hop
        lost = ~heights[:, hops].any(axis=0)
        if len(powers) > 2 and lost.mean() > _MOST_LOST:
            merits = self._merits(chunk, np.where(lost, loudness, -np.inf), cleanness)
            if merits.max() > _LOYALTY * merits[self._reference]:
                self._reference = int(merits.argmax())
                self._delays = np.zeros_like(self._delays)
                correlations, delays, heights = self._track(chunk, self._reference)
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
        return Beam(samples[: chunk.length], powers, delays, correlations)

    def _track(self, chunk: Chunk, reference: int) -> tuple[Floats, Floats, Floats]:
        correlations = _core.gcc_phat(chunk.padded, reference, self._window, self._hop, MOST_LAG)
        return correlations, *_core.track_delays(correlations, self._delays, self._least_height)

    def _cleanness(self, powers: Floats) -> Floats:
        """From 0, for a channel that is dead or holds only steady noise, to 1."""
        noise = np.quantile(powers, 0.1, axis=1) + 1e-30
        cleanness: Floats = np.clip((self._loudest / noise - 1) / _CLEAN_RATIO, 1e-6, 1)
        return cleanness

    def _merits(self, chunk: Chunk, loudness: Floats, cleanness: Floats) -> Floats:
        """How well each channel agrees with the others, over the chunk's loudest rows."""
        length = len(self._window)
        loudest = np.argsort(-loudness, kind="stable")[:_TRIAL_WINDOWS]
        starts = np.minimum(loudest * LEVEL_FRAMES * HOP, chunk.padded.shape[1] - length)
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
        rows = np.arange(hops + 1) * self._hop / (LEVEL_FRAMES * HOP)
        last = np.minimum(np.ceil(rows[1:]).astype(int), ratios.shape[1]) - 1
        inside = np.maximum.reduceat(ratios, rows[:-1].astype(int), axis=1)
        excess: Floats = np.maximum(inside, ratios[:, last])
        return excess


@cache
def _nearness(hop: int) -> Floats:
    """Of every two hops in a chunk."""
    seconds = np.arange(0, _CHUNK, hop) / SAMPLE_RATE
    nearness: Floats = np.exp(-np.abs(seconds[:, None] - seconds))
    return nearness


def _powers(chunk: Chunk) -> Floats:
    """Of the differences between pairs of samples, which hum and offsets do not reach."""
    size = LEVEL_FRAMES * HOP
    signals = chunk.padded[:, chunk.margin :][:, : -(-chunk.length // size) * size]
    rows = signals.reshape(len(signals), -1, size)
    changes = rows[..., 1::8] - rows[..., ::8]
    powers: Floats = np.vecdot(changes, changes) / changes.shape[-1]
    return powers


def _are_copies(signals: Floats) -> bool:
    """Whether one signal, at any gains, accounts for every channel."""
    some = signals[:, :: 1 + signals.shape[1] // 8192].astype(float)
    some -= some.mean(axis=1, keepdims=True)
    variances = np.linalg.eigvalsh(some @ some.T)
    return bool(variances[:-1].sum() <= _COPY_RESIDUE * variances[-1])
