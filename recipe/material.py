"""Training material: one voice in many rooms, and many voices in conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import signal

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.config import FeatureConfig
from pydiar.core.timeline import HOP
from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.features import fbank
from recipe import sounds
from recipe.acoustics import (
    Room,
    convolved,
    faster,
    gain,
    log_uniform,
    microphone,
    telephone,
    transmitted,
    unit,
)
from recipe.codecs import WIDEBAND, coded

FEATURES = FeatureConfig()
SPEEDS = (0.86, 0.93, 1.0, 1.07, 1.15)
SESSION = 6 * RATE
CONVERSATION = 32 * RATE
HELD_OUT = 0.2
"""The share of each long noise recording, at its end, that is kept for testing."""


def read(path: Path) -> Floats:
    return unit(soundfile.read(path, dtype="float32")[0])


def excerpt(audio: Floats, samples: int, rng: Generator) -> Floats:
    """From a random place, going round if the audio is too short."""
    if len(audio) <= samples:
        audio = np.tile(audio, samples // len(audio) + 2)
    start = rng.integers(len(audio) - samples)
    return audio[start : start + samples]


def pick(items: Sequence[Floats], rng: Generator) -> Floats:
    return items[rng.integers(len(items))]


def pick_take(voice: Sequence[Floats], rng: Generator) -> Floats:
    lengths = np.array([len(take) for take in voice])
    return voice[rng.choice(len(voice), p=lengths / lengths.sum())]


@dataclass(frozen=True)
class Noises:
    steady: list[Floats]
    events: list[Floats]
    recorded: list[Floats]
    music: list[Floats]

    @classmethod
    def make(cls, noise: Sequence[Path], music: Sequence[Path], rng: Generator) -> "Noises":
        def in_room(sound: Floats) -> Floats:
            return convolved(sound, Room.random(rng).response(rng))

        def variants(audio: Floats) -> list[Floats]:
            return [audio, in_room(faster(audio, log_uniform(rng, 0.7, 1.4)))]

        clips = [read(path) for path in noise]
        recorded = [
            clip[: int((1 - HELD_OUT) * len(clip))] for clip in clips if len(clip) > 4 * RATE
        ]
        effects = [0.3 * clip for clip in clips if len(clip) <= 4 * RATE]
        songs = [read(path) for path in music] + [sounds.music(12 * RATE, rng) for _ in range(150)]
        return cls(
            [sounds.background(8 * RATE, rng) for _ in range(300)],
            [in_room(sound) for sound in effects + [sounds.event(rng) for _ in range(1500)]],
            [
                piece
                for audio in recorded
                for part in np.array_split(audio, len(audio) // (8 * RATE) + 1)
                for piece in variants(unit(part))
            ],
            [piece for song in songs for piece in variants(song)],
        )

    def behind(self, samples: int, rng: Generator) -> Floats:
        """What lies behind speech of unit level."""
        noise = gain(-rng.uniform(8, 50)) * excerpt(pick(self.steady, rng), samples, rng)
        for kind, chance in (self.recorded, 0.15), (self.music, 0.2):
            if rng.random() < chance:
                noise += gain(-rng.uniform(5, 25)) * excerpt(pick(kind, rng), samples, rng)
        loudest = rng.uniform(-25, 5)
        for _ in range(rng.poisson(samples / RATE * log_uniform(rng, 0.03, 1))):
            sound = gain(loudest - rng.uniform(0, 20)) * pick(self.events, rng)
            sounds.add_at(noise, sound, rng.integers(samples))
        return noise


def features(audio: Floats, samples: int) -> tuple[Floats, Floats]:
    """The fbank and the MFCCs."""
    return fbank.split(
        fbank.filterbank(FEATURES)(np.pad(audio, (0, samples - len(audio)))), FEATURES
    )


def sessions(
    voice: Sequence[Floats], noises: Noises, rng: Generator
) -> Iterator[tuple[float, Floats]]:
    """The speed and the samples of each, in more rooms for a longer voice."""
    for speed in SPEEDS:
        takes = [faster(take, speed) for take in voice]
        *usual, phoned, accompanied = (
            _in_a_room(excerpt(pick_take(takes, rng), SESSION, rng), noises, rng)
            for _ in range(_session_count(voice) + 2)
        )
        yield from ((speed, transmitted(audio, rng)) for audio in usual)
        # Unless they occur in training, a line with steep edges and loud music pass for a voice.
        yield speed, _steep_line(phoned, rng)
        music = unit(excerpt(pick(noises.music, rng), SESSION, rng))
        yield speed, accompanied + gain(-rng.uniform(3, 15)) * music


def backgrounds(noises: Noises, count: int, rng: Generator) -> Iterator[Floats]:
    """The bands of music and noise, at unit power, for mixing in while training."""
    for _ in range(count):
        sound = pick(noises.music if rng.random() < 0.85 else noises.recorded, rng)
        sound = faster(excerpt(sound, 2 * SESSION, rng), log_uniform(rng, 0.6, 1.6))
        levels, _ = features(sound[:SESSION], SESSION)
        yield levels - np.log(np.exp(levels).sum(axis=1).mean())


def _session_count(voice: Sequence[Floats]) -> int:
    return max(round(1.4 * np.sqrt(sum(map(len, voice)) / RATE)), 3)


def _in_a_room(speech: Floats, noises: Noises, rng: Generator) -> Floats:
    response = convolved(Room.random(rng).response(rng), microphone(rng, rng.uniform(1, 5)))
    return unit(convolved(speech, response)[:SESSION]) + noises.behind(SESSION, rng)


def _steep_line(audio: Floats, rng: Generator) -> Floats:
    line = telephone(audio, rng.uniform(150, 420), rng.uniform(3000, 3900), rng.integers(4, 11))
    return line + gain(-rng.uniform(50, 130)) * rng.standard_normal(len(line), np.float32)


def turn_taking(speakers: int, rng: Generator) -> Iterator[tuple[int, int, int]]:
    """Speaker, first sample and length of each turn, from polite to heated."""
    heat, calm, usual = rng.uniform(0, 0.85), rng.uniform(0, 0.5), log_uniform(rng, 1, 4)
    free_at, at = np.zeros(speakers), rng.uniform(0, 2)
    while at < CONVERSATION / RATE - 0.5:
        speaker = rng.choice(np.flatnonzero(free_at <= max(at, free_at.min())))
        start = max(at, free_at[speaker])
        length = float(np.clip(usual * np.exp(rng.normal(0, 0.9)), 0.25, 12))
        yield speaker, int(start * RATE), int(length * RATE)
        free_at[speaker] = start + length
        if rng.random() < heat:
            at = rng.uniform(start, free_at.max())
        else:
            at = free_at.max() + rng.exponential(3 if rng.random() < calm else 0.4)


def conversation(
    voices: Sequence[Sequence[Floats]], noises: Noises, rng: Generator
) -> tuple[Floats, Ints]:
    """The bands, and for each frame a bit per speaker who is talking."""
    audio, talking = np.zeros(CONVERSATION, np.float32), np.zeros(CONVERSATION // HOP, np.uint8)
    room, spread_db = Room.random(rng), rng.uniform(1, 6)
    cast = rng.choice(len(voices), rng.choice(5, p=[0.08, 0.1, 0.32, 0.25, 0.25]), replace=False)
    seats = [
        (
            pick_take(voices[index], rng),
            log_uniform(rng, 0.82, 1.2),
            gain(rng.normal(0, spread_db))
            * (Room.random(rng) if rng.random() < 0.1 else room).response(rng),
        )
        for index in cast
    ]
    for speaker, start, length in turn_taking(len(seats), rng) if seats else []:
        take, speed, response = seats[speaker]
        speech = faster(excerpt(take, int(length * speed), rng), speed)
        ramp = np.linspace(0, 1, rng.integers(80, 800), dtype=np.float32)
        speech[: len(ramp)] *= ramp
        speech[-len(ramp) :] *= ramp[::-1]
        sounds.add_at(audio, gain(rng.normal(0, 2.5)) * convolved(speech, response), start)
        talking[start // HOP : (start + length) // HOP] |= np.uint8(1 << speaker)

    for _ in range(rng.random() < 0.25 if seats else 8):  # a jingle or a loud noise has the floor
        length = int(rng.uniform(2, 10) * RATE)
        start, speed = rng.integers(CONVERSATION - length), log_uniform(rng, 0.7, 1.4)
        sound = pick(noises.music if rng.random() < 0.6 else noises.recorded, rng)
        sound = np.resize(faster(excerpt(sound, int(length * speed), rng), speed), length)
        audio[start : start + length] = gain(rng.uniform(-12, 5)) * sound
        talking[start // HOP : (start + length) // HOP] = 0
    if seats and rng.random() < 0.3:  # voices from next door are not part of it
        murmur = excerpt(pick_take(voices[rng.integers(len(voices))], rng), 10 * RATE, rng)
        murmur = convolved(murmur, Room(0.7, -10).response(rng))
        sounds.add_at(audio, gain(-rng.uniform(27, 42)) * murmur, rng.integers(CONVERSATION))
    if rng.random() < 0.25:  # someone handles things on the table
        start, loudest = rng.integers(CONVERSATION), rng.uniform(-15, 8)
        for at in start + rng.integers(8 * RATE, size=rng.integers(5, 40)):
            thump = signal.lfilter([0.2], [1, -rng.uniform(0.5, 0.95)], pick(noises.events, rng))
            sounds.add_at(audio, gain(loudest - rng.uniform(0, 25)) * thump[: RATE // 2], at)
    if rng.random() < 0.93:  # otherwise digital silence, as behind a noise gate
        audio += noises.behind(CONVERSATION, rng)
    if rng.random() < 0.1:  # Opus alone delays the sound by less than a frame.
        audio = coded(audio, WIDEBAND[:1], rng)
    return features(transmitted(audio, rng), CONVERSATION)[0], talking
