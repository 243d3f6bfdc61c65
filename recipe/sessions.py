"""The embedder's material: each speaker in many moods, rooms, noises and codecs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE
from recipe import codecs
from recipe.acoustics import Room, convolved, faster, gain, microphone, telephone, transmitted, unit
from recipe.material import SESSION, SPEEDS, Noises, excerpt, pick, read
from recipe.pitch import Take


def read_responses(paths: Sequence[Path]) -> list[Floats]:
    """Measured impulse responses, each from its direct sound on."""
    responses = [read(path) for path in paths]
    return [one[max(abs(one).argmax() - 8, 0) :][: RATE * 3 // 4] for one in responses]


def count_for(takes: Sequence[Floats]) -> float:
    """At each speed. A long recording says little that its first minute does not."""
    return float(2.6 * (sum(map(len, takes)) / RATE) ** 0.5 * min(len(takes), 4) ** 0.35)


def sessions(
    takes: Sequence[Floats], count: int, noises: Noises, rooms: Sequence[Floats], rng: Generator
) -> Iterator[Floats]:
    """So many at each speed in turn. Each speed makes another person of the speaker."""
    pitched = [Take.of(audio) for audio in takes]
    shares = np.sqrt([len(take) for take in takes])
    for speed in SPEEDS:
        for _ in range(count):
            take = pitched[rng.choice(len(takes), p=shares / shares.sum())]
            samples = int(SESSION * speed) + RATE // 10
            if rng.random() < 0.4:
                first = rng.integers(np.searchsorted(take.pulses, len(take.audio) - samples) + 1)
                speech = take.repitched(first, samples, *rng.lognormal(0, [0.08, 0.25]))
            else:
                speech = excerpt(take.audio, samples, rng)
            speech = excerpt(faster(speech, speed * rng.lognormal(0, 0.008)), SESSION, rng)
            yield sent(recorded(speech, noises, rooms, rng), rng)


def recorded(speech: Floats, noises: Noises, rooms: Sequence[Floats], rng: Generator) -> Floats:
    response, draw = microphone(rng, rng.uniform(1, 5)), rng.random()
    if rng.random() < 0.5:  # Or the edge of the spectrum would give away the speed.
        response = convolved(signal.firwin(101, rng.uniform(5800, 7600), fs=RATE), response)
    if draw < 0.3 and rooms:
        response = convolved(_varied(pick(rooms, rng), rng), response)
    elif draw < 0.7:
        response = convolved(Room.random(rng).response(rng), response)
    speech = unit(convolved(speech, response)[:SESSION])
    return speech + gain(-25 * (rng.random() < 0.25)) * noises.behind(SESSION, rng)


def _varied(response: Floats, rng: Generator) -> Floats:
    """In a room of another size and dampening, and mostly from nearer."""
    response = faster(response, rng.uniform(0.8, 1.6))
    response *= np.exp(-np.arange(len(response)) / RATE * rng.uniform(0, 12))
    response /= np.linalg.norm(response)
    response[8] += rng.uniform(0, 1.5) ** 2
    return response


def sent(audio: Floats, rng: Generator) -> Floats:
    draw = rng.random()
    if draw < 0.08:  # Unless it occurs in training, a line with steep edges passes for a voice.
        audio = telephone(
            audio, rng.uniform(150, 420), rng.uniform(3000, 3900), rng.integers(4, 11)
        )
        if draw < 0.05:
            audio = (
                codecs.gsm(audio) if draw < 0.03 else codecs.coded(audio, codecs.NARROWBAND, rng)
            )
        noise = rng.standard_normal(len(audio), np.float32)
        return unit(audio) + gain(-rng.uniform(40, 120)) * noise
    return codecs.coded(audio, codecs.WIDEBAND, rng) if draw < 0.28 else transmitted(audio, rng)
