"""Where a channel only repeats another, later: a call's echo, or a delayed copy.

It works on band levels, since codecs and drifting clocks leave nothing to cancel in the samples.
"""

from itertools import permutations

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means
from pydiar.core.multichannel_config import EchoConfig, MultichannelConfig
from pydiar.core.timeline import STEP, to_frame
from pydiar.multichannel.crosstalk import near_peak, smoothed_ownership

_SHORTEST_DELAY = 2
"""In frames. Less is crosstalk, which comes at once."""
_SILENCE_DB = -300.0


class EchoDetector:
    """Of one recording, a chunk at a time. A delay holds until another is found."""

    def __init__(self, config: MultichannelConfig) -> None:
        self._config = config
        self._longest = to_frame(config.echo.longest_delay_seconds)
        self._paths: dict[tuple[int, int], tuple[int, Floats]] = {}
        self._before: dict[int, Floats] = {}

    def __call__(self, levels: Floats, channels: Ints) -> Mask:
        """Channels x steps, from those channels' decibels as channels x frames x bands."""
        config, (count, frames, bands) = self._config, levels.shape
        silence = np.full((self._longest, bands), _SILENCE_DB, np.float32)
        with_past = [
            np.vstack([self._before.get(channel, silence), own])
            for channel, own in zip(channels.tolist(), levels, strict=True)
        ]
        self._before = {c: own[frames:] for c, own in zip(channels, with_past, strict=True)}
        spectra = onset_spectra(levels, config.echo)
        predicted = np.full_like(levels, _SILENCE_DB)
        for near, far in permutations(range(count), 2):
            pair = channels[near], channels[far]
            delay = self._delay(correlations(spectra[near], spectra[far], self._longest))
            if delay or pair in self._paths:
                start = self._longest - (delay or self._paths[pair][0])
                source = _reverberant(with_past[far], config.echo)[start:][:frames]
                if delay:
                    self._paths[pair] = delay, self._gains(levels[near], source)
                np.maximum(predicted[near], source + self._paths[pair][1], out=predicted[near])
        return np.array([self._echo_only(*both) for both in zip(levels, predicted, strict=True)])

    def _delay(self, by_lag: Floats) -> int:
        """Zero if there is no echo."""
        by_lag = by_lag - np.median(by_lag)
        later, at_once = by_lag[self._longest :], by_lag[self._longest - 1 :][:3].max()
        delay = _SHORTEST_DELAY + int(later[_SHORTEST_DELAY:].argmax())
        spread = 1.48 * np.median(np.abs(by_lag))  # the standard deviation, without the peaks
        return delay if later[delay] > max(at_once, self._config.echo.least_peak * spread) else 0

    def _gains(self, near: Floats, source: Floats) -> Floats:
        """Of each band, from the frames in which the source is loud."""
        loud = source >= source.max(axis=0) - self._config.crosstalk.audible_db
        share = self._config.echo.gain_quantile
        differences = (near - source).T
        return np.array(
            [np.quantile(d[at], share) for d, at in zip(differences, loud.T, strict=True)]
        )

    def _echo_only(self, levels: Floats, predicted: Floats) -> Mask:
        if predicted.max() == _SILENCE_DB:
            return np.zeros(-(-len(levels) // STEP), bool)
        config = self._config.crosstalk
        audible = near_peak(levels.T, config.audible_db, config)
        own = audible & (levels > predicted + self._config.echo.margin_db).T
        audible |= (predicted > predicted.max(axis=0) - config.audible_db).T
        own_bands, bands = (run_means(mask.sum(axis=0), 2) for mask in (own, audible))
        is_own = smoothed_ownership(own_bands, bands, len(own), config)
        echo: Mask = run_means(~is_own, STEP // 2) > 0.5
        return echo


def onset_spectra(levels: Floats, config: EchoConfig) -> Floats:
    """Channels x frequencies x bands: of the rises in level, scaled to a total power of 1."""
    peaks = levels.max(axis=1, keepdims=True)
    levels = np.maximum(levels, peaks - config.range_db)
    earlier = np.maximum(np.arange(levels.shape[1]) - config.onset_frames, 0)
    changes = np.maximum(levels - levels[:, earlier], 0)  # A room smears the falls.
    changes -= changes.mean(axis=1, keepdims=True)
    changes /= np.sqrt(np.square(changes).sum(axis=(1, 2), keepdims=True)) + 1e-9
    size = 1 << (levels.shape[1] + 2 * to_frame(config.longest_delay_seconds)).bit_length()
    spectra: Floats = np.fft.rfft(changes, size, axis=1)  # type: ignore[assignment]
    return spectra


def correlations(later: Floats, earlier: Floats, longest: int) -> Floats:
    """Of two channels' onsets, at lags from `-longest` to `longest` frames."""
    by_lag: Floats = np.roll(np.fft.irfft(np.vecdot(earlier, later)), longest)[: 2 * longest + 1]
    return by_lag


def _reverberant(levels: Floats, config: EchoConfig) -> Floats:
    """Each sound comes a frame early, since the delay is rounded, and dies away slowly."""
    levels = np.maximum(levels, np.vstack([levels[1:], levels[-1:]]))
    fall = config.decay_db_per_frame * np.arange(len(levels), dtype=np.float32)[:, None]
    held: Floats = np.maximum.accumulate(levels + fall) - fall
    return held
