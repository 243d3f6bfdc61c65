"""Synthetic sounds that are not speech: hiss, hum, knocks, beeps and music."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE
from recipe.acoustics import colouring, gain, log_uniform, unit


def hiss(samples: int, rng: Generator) -> Floats:
    """Steady noise of any colour."""
    points = 2 * fft.next_fast_len(samples // 2 + 1, real=True)
    slope = (1 + fft.rfftfreq(points, 1 / RATE) / log_uniform(rng, 30, 1000)) ** -rng.uniform(
        0, 1.3
    )
    spectrum = fft.rfft(rng.standard_normal(points, np.float32))
    return unit(fft.irfft(spectrum * slope * colouring(rng, points, rng.uniform(0, 8)))[:samples])


def wander(samples: int, hertz: float, rng: Generator) -> Floats:
    """A random curve of unit spread that turns about `hertz` times a second."""
    knots = rng.standard_normal(int(samples / RATE * hertz) + 2)
    return np.interp(np.arange(samples) / RATE * hertz, np.arange(len(knots)), knots)


def tone(hertz: float, samples: int, partials: Floats, vibrato: float, decay: float) -> Floats:
    time = np.arange(samples, dtype=np.float32) / RATE
    phase = 2 * np.pi * float(hertz) * (time + vibrato / 35 * np.sin(35 * time))
    order = np.arange(1, min(len(partials), int(RATE / 2.1 / hertz)) + 1, dtype=np.float32)[:, None]
    waves = np.sin(order * phase) * np.exp(-decay * np.sqrt(order) * time)
    return partials[: len(order)].astype(np.float32) @ waves


def timbre(rng: Generator) -> Floats:
    count = rng.integers(1, 25)
    return np.arange(1, count + 1) ** -rng.uniform(0.5, 2) * np.exp(rng.normal(0, 0.7, count))


def event(rng: Generator) -> Floats:
    """A knock, a breath, a rustle, a beep, or a hiss that switches on and off."""
    samples = int(log_uniform(rng, 0.05, 3) * RATE)
    match rng.integers(6):
        case 0 | 1:
            shape = np.exp(-np.arange(samples) / log_uniform(rng, 30, 4000))
        case 2:
            shape = np.hanning(samples)
        case 3:
            shape = np.exp(rng.uniform(0.5, 2) * wander(samples, log_uniform(rng, 4, 80), rng))
        case 4:
            shape = np.ones(samples)
        case _:
            decay = rng.choice([0, log_uniform(rng, 2, 40)])
            return unit(
                tone(log_uniform(rng, 150, 3500), samples, timbre(rng)[:4], 0, float(decay))
            )
    return (hiss(samples, rng) * shape / shape.max()).astype(np.float32)


def add_at(track: Floats, sound: Floats, at: int) -> None:
    track[at : at + len(sound)] += sound[: max(len(track) - at, 0)]


def background(samples: int, rng: Generator) -> Floats:
    """A room's steady noise, at times with a hum or a slow swell."""
    noise = hiss(samples, rng)
    if rng.random() < 0.25:
        hum = tone(log_uniform(rng, 50, 400), samples, timbre(rng)[:10], 0, 0)
        noise += gain(rng.uniform(-15, 5)) * unit(hum)
    if rng.random() < 0.25:
        noise *= np.exp(rng.uniform(0.1, 0.6) * wander(samples, log_uniform(rng, 0.2, 8), rng))
    return unit(noise)


def music(samples: int, rng: Generator) -> Floats:
    """A few instruments that walk over one scale, and often drums."""
    beat = int(RATE * 60 / rng.uniform(60, 170))
    scale = rng.integers(12) + np.add.outer(12 * np.arange(9), [0, 2, rng.integers(3, 5), 5, 7, 9])
    song = np.zeros(samples, np.float32)
    for _ in range(rng.integers(1, 5)):
        track, partials, step = np.zeros_like(song), timbre(rng), rng.integers(13, 36)
        vibrato, decay = rng.choice([0, rng.uniform(0, 0.02)]), rng.choice([0, rng.uniform(1, 9)])
        attack, chord, at = log_uniform(rng, 30, 2500), [0, 2, 4][: rng.choice([1, 1, 3])], 0
        lengths = beat * rng.choice([0.25, 0.5, 1, 2, 4], 2)
        while at < samples:
            length = int(rng.choice(lengths))
            step = np.clip(step + rng.integers(-3, 4), 12, 40)
            ramp = np.minimum(np.arange(length) / attack, np.arange(length)[::-1] / 300).clip(0, 1)
            for note in scale.ravel()[step + np.array(chord)] if rng.random() < 0.85 else []:
                hertz = 440 * 2 ** ((note - 69) / 12)
                add_at(
                    track, ramp * tone(hertz, length, partials, float(vibrato), float(decay)), at
                )
            at += length
        song += gain(rng.uniform(-10, 0)) * unit(track)
    for _ in range(rng.choice([0, 2, 3])):
        drum = hiss(RATE // 2, rng) * np.exp(-np.arange(RATE // 2) / log_uniform(rng, 150, 2000))
        level, pattern = gain(rng.uniform(-8, 8)), rng.random(8) < rng.uniform(0.2, 0.9)
        for tick, at in enumerate(range(0, samples, beat // 2)):
            add_at(song, pattern[tick % 8] * level * drum, at)
    return unit(song)
