"""Rooms by the image-source method, with microphones and noise."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyroomacoustics as pra
from numpy.random import Generator
from scipy import signal

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE

Responses = list[list[Floats]]
"""By microphone and then by source. The last source is the noise."""


def shoebox(
    size: Floats, rt60_s: float, sources: Iterable[Floats], microphones: Floats
) -> Responses:
    """The impulse responses between points given as (x, y, z) in metres."""
    absorption, order = pra.inverse_sabine(rt60_s, size)
    room = pra.ShoeBox(size, fs=RATE, materials=pra.Material(absorption), max_order=min(order, 30))
    for source in sources:
        room.add_source(source)
    room.add_microphone_array(microphones.T)
    room.compute_rir()
    return [[response.astype(np.float32) for response in own] for own in room.rir]


def round_a_table(
    size: Floats, rt60_s: float, microphones: int, people: int, rng: Generator
) -> Responses:
    """People sit round a ring of microphones with a radius of 10 cm."""
    table = np.array([size[0] / 2, size[1] / 2, 0.8]) + rng.uniform(-0.3, 0.3, 3) * [1, 1, 0]
    angles = 2 * np.pi * (rng.permutation(people) + rng.uniform(0, 0.6, people)) / people
    seats = []
    for angle in angles + rng.uniform(0, 2 * np.pi):
        reach, height = rng.uniform(0.7, 1.4), rng.uniform(0.3, 0.5)
        seats.append(table + np.array([reach * np.cos(angle), reach * np.sin(angle), height]))
    noise = size * rng.uniform(0.1, 0.25, 3)
    ring = 2 * np.pi * np.arange(microphones) / microphones
    positions = table + 0.1 * np.column_stack([np.cos(ring), np.sin(ring), 0 * ring])
    return shoebox(size, rt60_s, [*seats, noise], positions)


def microphone_response(rng: Generator) -> Floats:
    hertz = [0, 120, 300, 700, 1500, 3000, 5000, 8000]
    decibels = rng.uniform(-5, 5, 8) - [30, 3, 0, 0, 0, 0, 0, 6]
    return signal.firwin2(255, hertz, 10 ** (decibels / 20), fs=RATE).astype(np.float32)


def room_noise(samples: int, rng: Generator) -> Floats:
    """A fan's rumble, with a knock or rustle about every 15 s."""
    noise = signal.lfilter([1], [1, -rng.uniform(0.7, 0.98)], rng.standard_normal(samples))
    noise /= noise.std()
    for at in rng.integers(0, samples - RATE, samples // (15 * RATE)):
        decay = np.exp(-np.arange(RATE) / rng.uniform(200, 3000))
        noise[at : at + RATE] += rng.uniform(3, 12) * decay * rng.standard_normal(RATE)
    return noise.astype(np.float32)


def record(
    tracks: Sequence[Floats],
    responses: Responses,
    microphone: Floats,
    snr_db: float,
    rng: Generator,
) -> Floats:
    """Samples x microphones, on the clock of the dry tracks."""
    samples = len(tracks[0])
    noise = room_noise(samples, rng)
    delay = len(microphone) // 2 + pra.constants.get("frac_delay_length") // 2

    def received(source: Floats, response: Floats) -> Floats:
        return signal.oaconvolve(source, signal.convolve(response, microphone))[delay:][:samples]

    channels = []
    for *voices, fan in responses:
        speech = np.asarray(sum(map(received, tracks, voices)))
        background = received(noise, fan)
        background = background / background.std() + 0.2 * rng.standard_normal(samples, np.float32)
        channels.append(speech + background * speech.std() * 10 ** (-snr_db / 20))
    audio = np.stack(channels, axis=1)
    return np.asarray(audio * (rng.uniform(0.1, 0.9) / np.abs(audio).max()))
