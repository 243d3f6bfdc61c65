"""From folders of voices, noise and music to a model file."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pydiar._utils.arrays import Floats, Ints, stacked
from pydiar._utils.progress import progress_bar
from pydiar.core.timeline import HOP, SAMPLE_RATE
from pydiar.features.fbank import BANDS
from pydiar.features.packed import Packed, pack
from pydiar.linking.jfa_training import train_jfa
from pydiar.models.convnet import ConvNet
from pydiar.models.model import FORMAT1_CONFIGS, Model
from recipe import activity, material
from recipe.voice import train as train_voice

Voices = Sequence[Sequence[Floats]]


@dataclass(frozen=True)
class Sessions:
    """Made anew, and the same, each time that training reads them."""

    voices: Voices
    noises: material.Noises

    def __iter__(self) -> Iterator[tuple[str, Floats]]:
        rng = np.random.default_rng(1)
        for number, voice in enumerate(self.voices):
            for speed, audio in material.sessions(voice, self.noises, rng):
                yield f"{number} at {speed}", material.features(audio, material.SESSION)[1]


def voice_network(voices: Voices, noises: material.Noises, steps: int, rng: Generator) -> ConvNet:
    def sessions() -> Iterator[tuple[Packed, Ints]]:
        for number, voice in enumerate(voices):
            for speed, audio in material.moody_sessions(voice, noises, rng):
                person = number * len(material.SPEEDS) + material.SPEEDS.index(speed)
                yield pack(material.features(audio, material.SESSION)[0])[None], np.array([person])

    bands, people = stacked(sessions())
    behind = np.array(list(material.backgrounds(noises, len(people) // 15, rng)), np.float16)
    return train_voice(bands, people, behind, steps)


def read_voices(folders: Sequence[Path]) -> Voices:
    return [[material.read(take) for take in inside([one])] for one in inside(folders)]


def lasting(voices: Voices, seconds: float) -> Voices:
    return [voice for voice in voices if sum(map(len, voice)) >= seconds * SAMPLE_RATE]


def inside(folders: Sequence[Path]) -> list[Path]:
    return [path for folder in folders for path in sorted(folder.iterdir())]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipe", description="Trains the model.")
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="DIR/speaker/take")
    parser.add_argument(
        "--more-voices", type=Path, nargs="+", default=[], help="for the voice network alone"
    )
    parser.add_argument("--noise", type=Path, nargs="+", required=True)
    parser.add_argument("--music", type=Path, nargs="+", default=[])
    parser.add_argument("--conversations", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=9000)
    parser.add_argument("--voice-steps", type=int, default=12_000)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()

    rng = np.random.default_rng(0)
    voices = read_voices(args.voices)
    noises = material.Noises.make(inside(args.noise), inside(args.music), rng)
    everyone = lasting([*voices, *read_voices(args.more_voices)], 4)
    voice = voice_network(everyone, noises, args.voice_steps, rng)
    talkers, frames = lasting(voices, 8), material.CONVERSATION // HOP
    bands = np.empty((args.conversations, frames, BANDS), np.float16)
    talking = np.empty((args.conversations, frames), np.uint8)
    with progress_bar(True) as report:
        jfa = train_jfa(Sessions(lasting(voices, 4), noises), progress=report)
        for index in range(args.conversations):
            bands[index], talking[index] = material.conversation(talkers, noises, rng)
            report("Conversations", index + 1, args.conversations)
    Model(activity.train(bands, talking, args.steps), voice, jfa, FORMAT1_CONFIGS).save(args.output)


if __name__ == "__main__":
    main()
