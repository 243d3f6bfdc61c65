"""The examples' speech, to build other recordings from."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm

EXAMPLES = Path(__file__).parents[1] / "examples"
RATE = 16_000
PEOPLE = "lj", "john", "cori"


@cache
def example(name):
    samples = open_audio(EXAMPLES / f"{name}.mp3").mono()
    samples.flags.writeable = False
    return samples


def lines(person):
    """The samples of each of their turns, of 7 to 10 s. Everyone has four at least."""
    return [
        example(name)[int(turn.start * RATE) : int(turn.end * RATE)]
        for name, turns in read_rttm(EXAMPLES / "ref.rttm").items()
        for turn in turns
        if turn.speaker == person
    ]


def conversation(said, pause=0.6):
    """The samples and the turns of pairs of a person and their samples, one after another."""
    parts, turns = [], []
    for person, samples in said:
        start = sum(map(len, parts)) / RATE
        turns.append((start, start + len(samples) / RATE, person))
        parts += samples, np.zeros(int(pause * RATE), np.float32)
    return np.concatenate(parts), turns


def labelled_set(folder, recordings):
    """Writes conversations, given by name, and their reference."""
    folder.mkdir()
    with (folder / "ref.rttm").open("w") as reference:
        for name, (samples, turns) in recordings.items():
            soundfile.write(folder / f"{name}.wav", samples, RATE)
            for start, end, person in turns:
                print(f"SPEAKER {name} 1 {start} {end - start} <NA> <NA> {person}", file=reference)
    return folder


def dialogues(folder, count=4):
    """A set in which two of the three people speak in each recording."""
    pairs = [(PEOPLE[n % 3], PEOPLE[(n + 1) % 3]) for n in range(count)]
    said = ([(person, lines(person)[n % 4]) for person in pair] for n, pair in enumerate(pairs))
    return labelled_set(folder, {f"r{n}": conversation(one) for n, one in enumerate(said)})
