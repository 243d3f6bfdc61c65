"""Rooms, microphones and telephone lines."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, signal

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def unit(audio: Floats) -> Floats:
    return (audio / (np.sqrt(np.square(audio).mean()) + 1e-9)).astype(np.float32, copy=False)


def faster(audio: Floats, factor: float) -> Floats:
    """Like a tape: pitch and formants move together, which makes another person's voice."""
    return soxr.resample(audio, RATE * factor, RATE, "MQ")


def colouring(rng: Generator, points: int, spread_db: float) -> Floats:
    """A random smooth gain for each bin of a real FFT."""
    knots = np.concatenate([[0], np.geomspace(80, RATE / 2, rng.integers(5, 12))])
    decibels = rng.normal(0, spread_db, len(knots))
    decibels[0] -= rng.uniform(0, 40)
    return 10 ** (np.interp(fft.rfftfreq(points, 1 / RATE), knots, decibels) / 20)


@dataclass(frozen=True)
class Room:
    rt60_s: float
    direct_db: float
    """How far the direct sound lies above the reflections, at a middling seat."""

    @classmethod
    def random(cls, rng: Generator) -> "Room":
        if rng.random() < 0.35:
            return cls(rng.uniform(0.1, 0.3), rng.uniform(5, 30))
        return cls(rng.uniform(0.15, 0.8), rng.uniform(-9, 6))

    def response(self, rng: Generator) -> Floats:
        """From a new seat: sparse echoes that grow dense, the high notes dying first."""
        time = np.arange(int(0.7 * self.rt60_s * RATE)) / RATE
        density = np.minimum(0.01 + (time / rng.uniform(0.02, 0.08)) ** 2, 1)
        echoes = rng.standard_normal(len(time)) * (rng.random(len(time)) < density)
        echoes *= np.exp(-6.9 * time / self.rt60_s) / np.sqrt(density)
        echoes[: rng.integers(8, 64)] = 0
        low = signal.lfilter([0.3], [1, -0.7], echoes)
        echoes = low + (echoes - low) * np.exp(-rng.uniform(0, 5) * time / self.rt60_s)
        echoes *= gain(-self.direct_db - rng.uniform(-3, 3)) / np.linalg.norm(echoes)
        echoes[0] = 1
        return (echoes / np.linalg.norm(echoes)).astype(np.float32)


def convolved(audio: Floats, response: Floats) -> Floats:
    return signal.oaconvolve(audio, response.astype(np.float32))


def microphone(rng: Generator, spread_db: float) -> Floats:
    return np.roll(fft.irfft(colouring(rng, 256, spread_db)), 128) * np.hanning(256)


def telephone(audio: Floats, low_hz: float = 300, high_hz: float = 3400, order: int = 4) -> Floats:
    """Through an 8 kHz µ-law line."""
    band = signal.butter(order, [low_hz, high_hz], "bandpass", fs=8000, output="sos")
    narrow = signal.sosfilt(band.astype(np.float32), soxr.resample(audio, RATE, 8000))
    narrow *= 0.7 / (abs(narrow).max() + 1e-9)
    code = np.round(np.log1p(255 * abs(narrow)) * np.float32(127 / np.log(256)))
    narrow = np.sign(narrow) * np.expm1(code * np.float32(np.log(256) / 127)) / 255
    return soxr.resample(narrow, 8000, RATE)[: len(audio)]


def transmitted(audio: Floats, rng: Generator) -> Floats:
    """Mostly unchanged; at times clipped, band-limited or telephoned."""
    if rng.random() < 0.08:
        limit = np.float32(rng.uniform(0.1, 0.6) * abs(audio).max() + 1e-9)
        audio = np.tanh(audio / limit) if rng.random() < 0.5 else audio.clip(-limit, limit)
    draw = rng.random()
    if draw < 0.2:
        return telephone(audio, rng.uniform(60, 380), rng.uniform(3200, 3950))
    if draw < 0.27:
        rate = rng.choice([8000, 11025, 12000, 14000])
        return soxr.resample(soxr.resample(audio, RATE, rate), rate, RATE)[: len(audio)]
    return audio
