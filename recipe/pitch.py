"""The same voice in another mood: its pitch moves and its formants stay (TD-PSOLA)."""

from typing import NamedTuple

import numpy as np
import soxr
from scipy import fft, ndimage

from pydiar._utils.arrays import Floats, Ints, Mask
from pydiar.core.timeline import HOP
from pydiar.core.timeline import SAMPLE_RATE as RATE

_THINNING = 4
_WINDOW, _SHORTEST, _LONGEST = 160, 8, 66  # thinned samples: 40 ms, 500 Hz and 60 Hz
_VOICED = 0.55


def periods(audio: Floats) -> tuple[Floats, Mask]:
    """For each frame, the period in samples by autocorrelation, and whether it has one."""
    low = np.pad(soxr.resample(audio, RATE, RATE // _THINNING, "LQ"), _WINDOW // 2)
    frames = np.lib.stride_tricks.sliding_window_view(low, _WINDOW)[:: HOP // _THINNING]
    window = np.hanning(_WINDOW).astype(np.float32)
    likeness = fft.irfft(abs(fft.rfft(frames * window, 256)) ** 1.5)[:, :_LONGEST]
    likeness /= likeness[:, :1] * fft.irfft(abs(fft.rfft(window, 256)) ** 2)[:_LONGEST] + 1e-9
    likeness *= np.square(window).sum()
    lags = np.arange(_SHORTEST, _LONGEST)
    scores = likeness[:, _SHORTEST:] - 0.05 * np.log2(lags)
    clear = scores.max(axis=1) >= np.percentile(scores.max(axis=1), 70)
    usual = np.median(lags[scores.argmax(axis=1)[clear]])
    best = lags[(scores - 0.2 * abs(np.log2(lags / usual))).argmax(axis=1)]  # against octave errors
    voiced = ndimage.median_filter(likeness[np.arange(len(best)), best], 5) > _VOICED
    return _THINNING * np.where(voiced, ndimage.median_filter(best, 5), usual), voiced


class Take(NamedTuple):
    audio: Floats
    pulses: Ints
    """The strongest sample of each period, or evenly spaced ones where there is no pitch."""
    voiced: Mask

    @classmethod
    def of(cls, audio: Floats) -> "Take":
        lengths, voiced = periods(audio)
        lengths = lengths.astype(int).tolist()
        smooth = ndimage.uniform_filter1d(audio * np.sign((audio**3).sum()), 8)
        pulses, at = [], 0
        while at < len(audio) - 2 * _THINNING * _LONGEST:
            pulses.append(at)
            length = lengths[at // HOP]
            at += length
            if voiced[at // HOP]:
                slack = length // 6
                at += int(smooth[at - slack : at + slack + 1].argmax()) - slack
        return cls(audio, np.array(pulses), voiced[np.array(pulses) // HOP])

    def repitched(self, first: int, samples: int, pitch: float, range_: float) -> Floats:
        """From pulse `first` on. `range_` widens the melody about its middle."""
        last = np.searchsorted(self.pulses, self.pulses[first] + samples)
        pulses, voiced = self.pulses[first:last], self.voiced[first:last][:-1]
        lengths = np.diff(pulses)
        melody = ndimage.uniform_filter1d(np.log(np.median(lengths) / lengths), 7).clip(-0.5, 0.5)
        cycles = np.cumsum([0, *np.where(voiced, pitch * np.exp((range_ - 1) * melody), 1)])
        places = np.interp(np.arange(cycles[-1]), cycles, pulses)
        sources = np.interp(places, pulses, np.arange(len(pulses))).round().astype(int)
        sources = sources.clip(max=len(lengths) - 1)
        places = np.where(voiced[sources], places, pulses[sources]).round().astype(int)

        reach = lengths[sources]
        grain = np.repeat(np.arange(len(reach)), 2 * reach)
        offsets = np.arange(len(grain)) - (2 * np.cumsum(reach) - reach)[grain]
        window = 1 + np.cos(offsets.astype(np.float32) * (np.pi / reach).astype(np.float32)[grain])
        values = window / 2 * self.audio.take(pulses[sources][grain] + offsets, mode="clip")
        into = ((places - pulses[0])[grain] + offsets).clip(0)
        return np.bincount(into, values)[: pulses[-1] - pulses[0]].astype(np.float32)
