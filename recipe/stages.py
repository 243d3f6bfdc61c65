"""The recipe's stages. Each keeps its result in the work folder, so that a stopped run goes on."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.timeline import HOP, SAMPLE_RATE
from pydiar.features.fbank import BANDS
from pydiar.features.packed import pack
from pydiar.linking.jfa_training import train_jfa
from pydiar.models.cohort import Cohort
from pydiar.models.convnet import ConvNet
from pydiar.models.jfa import Jfa
from recipe import cohort, embedder, material, sessions, vad
from recipe.material import SESSION, SPEEDS

Voices = Sequence[Sequence[Floats]]
_SHORTEST_TAKE = 3 * SAMPLE_RATE // 2


@dataclass(frozen=True)
class Stages:
    work: Path
    voice_folders: Sequence[Path]
    noise_folders: Sequence[Path]
    music_folders: Sequence[Path]
    room_folders: Sequence[Path]
    size: float
    """1 for the shipped model. It scales the material and the steps."""

    def embedder(self) -> ConvNet:
        def trained() -> Mapping[str, Any]:
            count = self._sized(6000)
            made = material.backgrounds(self._noises, count, np.random.default_rng(2))
            behind = self._rows("backgrounds", count, np.float16, made)
            return embedder.train(*self._sessions, behind, self._sized(16_000)).to_arrays()

        wide = ConvNet.from_arrays(self._kept("embedder", trained))
        return embedder.projected(wide, *self._sessions)

    def cohort(self, network: ConvNet, jfa: Jfa) -> Cohort:
        return cohort.of(network, jfa, **self._kept("cohort", self._cohort_features))

    def vad(self) -> ConvNet:
        def trained() -> Mapping[str, Any]:
            count, frames = self._sized(10_000), material.CONVERSATION // HOP
            fbank = np.empty((count, frames, BANDS), np.float16)
            talking, rng = np.empty((count, frames), np.uint8), np.random.default_rng(3)
            talkers = self._lasting(10)
            for index in range(count):
                fbank[index], talking[index] = material.conversation(talkers, self._noises, rng)
            return vad.train(fbank, talking, self._sized(9000)).to_arrays()

        return ConvNet.from_arrays(self._kept("vad", trained))

    def jfa(self) -> Jfa:
        voices = self._lasting(12)
        made = _JfaSessions(voices[: max(self._sized(len(voices)), 4)], self._noises)
        return Jfa.from_arrays(self._kept("jfa", lambda: train_jfa(made).to_arrays()))

    def _cohort_features(self) -> Mapping[str, Any]:
        voices = self._lasting(8)
        voices = voices[: max(self._sized(len(voices)), 4)]
        made = cohort.features(voices, self._noises, self._rooms, np.random.default_rng(4))
        return dict(zip(("fbanks", "mfccs"), map(np.array, zip(*made, strict=True)), strict=True))

    @cached_property
    def _rooms(self) -> Sequence[Floats]:
        return sessions.read_responses(_inside(self.room_folders))

    @cached_property
    def _sessions(self) -> tuple[Any, Ints]:
        """The embedder's sessions, and whose each is."""
        voices = self._lasting(4)
        counts = [max(round(self.size * sessions.count_for(voice)), 4) for voice in voices]
        people = np.arange(len(voices) * len(SPEEDS)).repeat(np.repeat(counts, len(SPEEDS)))

        def made() -> Iterator[Any]:
            rng = np.random.default_rng(1)
            for voice, count in zip(voices, counts, strict=True):
                for audio in sessions.sessions(voice, count, self._noises, self._rooms, rng):
                    yield pack(material.features(audio[:SESSION], SESSION)[0])

        return self._rows("sessions", len(people), np.uint8, made()), people

    @cached_property
    def _voices(self) -> Voices:
        takes = (map(material.read, _inside([one])) for one in _inside(self.voice_folders))
        return [[take for take in own if len(take) > _SHORTEST_TAKE] for own in takes]

    @cached_property
    def _noises(self) -> material.Noises:
        noise, music = _inside(self.noise_folders), _inside(self.music_folders)
        return material.Noises.make(noise, music, np.random.default_rng(0))

    def _lasting(self, seconds: float) -> Voices:
        return [voice for voice in self._voices if sum(map(len, voice)) >= seconds * SAMPLE_RATE]

    def _sized(self, full: int) -> int:
        return max(round(self.size * full), 20)

    def _kept(self, name: str, make: Callable[[], Mapping[str, Any]]) -> Mapping[str, Any]:
        if not (path := self.work / f"{name}.npz").exists():
            print(f"Training the {name}", file=sys.stderr)
            np.savez(unfinished := path.with_suffix(".part.npz"), **make())
            unfinished.rename(path)
        with np.load(path) as arrays:
            return dict(arrays)

    def _rows(self, name: str, count: int, kind: type, made: Iterator[Any]) -> Any:
        """The fbanks of that many sessions, on disk."""
        if not (path := self.work / f"{name}.npy").exists():
            print(f"Making {count:,} {name}", file=sys.stderr)
            unfinished = path.with_suffix(".part.npy")
            rows = open_memmap(unfinished, "w+", kind, (count, SESSION // HOP, BANDS))
            for index, fbank in enumerate(made):
                rows[index] = fbank
            rows.flush()
            unfinished.rename(path)
        return np.asarray(np.load(path, mmap_mode="r"))


@dataclass(frozen=True)
class _JfaSessions:
    """Made anew, and the same, each time that training reads them."""

    voices: Voices
    noises: material.Noises

    def __iter__(self) -> Iterator[tuple[str, Floats]]:
        rng = np.random.default_rng(1)
        for number, voice in enumerate(self.voices):
            for speed, audio in material.sessions(voice, self.noises, rng):
                yield f"{number} at {speed}", material.features(audio, SESSION)[1]


def _inside(folders: Sequence[Path]) -> list[Path]:
    return [path for folder in folders for path in sorted(folder.iterdir())]
