"""A user's Python function as the embedder. It gets samples, which take a second pass."""

import hashlib
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from threading import RLock
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pydiar._utils.arrays import Floats, Ints, unit
from pydiar._utils.chunking import stretches
from pydiar.core.calibration import NEURAL
from pydiar.core.job import Job
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import FRAME_RATE, HOP, SAMPLE_RATE, runs
from pydiar.embedding.chunks import USUAL_NONTARGET, WARPS, pooled
from pydiar.errors import InputError, PydiarWarning
from pydiar.features.base import Features
from pydiar.io.audio import Audio

EmbeddingFunction: TypeAlias = Callable[[Floats], ArrayLike]
"""From 3 s of one speaker, as float32 samples at 16 kHz, to one vector."""

PREFIX = "function:"
"""Of the ids of such embeddings' spaces."""

_CHUNK_FRAMES, _MOST_CHUNKS = 3 * FRAME_RATE, 8
_CHUNK_SAMPLES = _CHUNK_FRAMES * HOP
_FINGERPRINT_BITS = 512
_calling = RLock()


class FunctionModel:
    """A function is known by what it makes of a test sound, since its name says nothing of that."""

    def __init__(self, function: EmbeddingFunction) -> None:
        self._function, self.size = function, 0
        self.size = len(vector := self(_test_sound()))
        if not isinstance(name := getattr(function, "space_id", None), str):
            name = _fingerprint(vector)
            if name != _fingerprint(self(_test_sound())):
                message = (
                    "the embedder gives other vectors for the same samples, so no later call can"
                    " tell that it is the same; give it a name, as its attribute space_id"
                )
                warnings.warn(message, PydiarWarning, stacklevel=4)
        self.space_id = f"{PREFIX}{name}:{self.size}"

    def __call__(self, samples: Floats) -> Floats:
        """A unit vector. Fewer samples than a chunk's are repeated."""
        with _calling:  # The function need not be safe for threads.
            result: Any = self._function(np.resize(samples, _CHUNK_SAMPLES).astype(np.float32))
            result = result.detach().cpu().float() if hasattr(result, "detach") else result
            try:
                vector = np.squeeze(np.asarray(result, np.float32)).copy()
            except (TypeError, ValueError):
                vector = np.empty(0, np.float32)
        if vector.ndim != 1 or len(vector) < 2 or self.size not in (0, len(vector)):
            raise InputError(
                f"the embedder must return one vector, always of one length, not {result!r:.80}"
            )
        if not np.isfinite(vector).all():
            raise InputError("the embedder returned values that are not finite")
        return unit(vector)


@dataclass(frozen=True)
class FunctionEmbedder:
    model: FunctionModel
    mono_blocks: Callable[[Audio], Iterable[Floats]]

    @property
    def space_id(self) -> str:
        return self.model.space_id

    def __call__(
        self, features: Features, speakers: tuple[str, ...], labels: Ints, job: Job
    ) -> SpeakerTable:
        assert features.audio is not None
        chunks = [
            (owner, frames)
            for owner in range(len(speakers))
            for frames in _spread(np.flatnonzero(labels == owner))
        ]
        sounds = _samples_of([frames for _, frames in chunks], self.mono_blocks(features.audio))
        vectors = np.array([*map(self.model, sounds)], np.float32).reshape(-1, self.model.size)
        seconds = np.zeros((len(speakers), len(chunks)), np.float32)
        for number, (owner, frames) in enumerate(chunks):
            seconds[owner, number] = len(frames) / FRAME_RATE
        calibration = NEURAL.with_offset(pooled(self._nontarget_cosine(sounds, vectors)))
        embeddings = unit(seconds @ vectors)
        return SpeakerTable(speakers, embeddings, seconds.sum(axis=1), self.space_id, calibration)

    def _nontarget_cosine(self, sounds: list[Floats], vectors: Floats) -> float:
        """As for an ONNX model, other speakers are made by scaling a chunk's frequencies."""
        import soxr

        if not sounds:
            return USUAL_NONTARGET
        longest = sorted(sounds, key=len, reverse=True)
        made = (
            self.model(soxr.resample(sound, SAMPLE_RATE, factor * SAMPLE_RATE))
            for sound, factor in zip([longest[0], longest[len(longest) // 2]], WARPS, strict=True)
        )
        return min(float(np.mean([vectors @ vector for vector in made])), 1 - 1e-4)


def _spread(frames: Ints) -> list[Ints]:
    """A few chunks from all over one speaker's frames."""
    count = min(max(round(len(frames) / _CHUNK_FRAMES), 1), _MOST_CHUNKS)
    parts = filter(len, np.array_split(frames, count))
    return [part[max(len(part) - _CHUNK_FRAMES, 0) // 2 :][:_CHUNK_FRAMES] for part in parts]


def _samples_of(chunks: list[Ints], blocks: Iterable[Floats]) -> list[Floats]:
    spans = sorted(
        ((frames[0] + start) * HOP, (frames[0] + end) * HOP, number)
        for number, frames in enumerate(chunks)
        for start, end in runs(np.bincount(frames - frames[0]) > 0).tolist()
    )
    pieces: list[list[Floats]] = [[] for _ in chunks]
    for (*_, number), samples in zip(spans, stretches(blocks, (s[:2] for s in spans)), strict=True):
        pieces[number].append(samples)
    return [np.concatenate(own) for own in pieces]


def _test_sound() -> Floats:
    """A buzz with a voice's pitch and rhythm, in a little noise."""
    times = np.arange(_CHUNK_SAMPLES) / SAMPLE_RATE
    phase = 2 * np.pi * (130 * times + 3 * np.sin(5 * times))
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 30))
    noise = np.random.RandomState(0).standard_normal(len(times))  # Its stream never changes.
    return np.asarray(0.1 * buzz * np.sin(7 * times) ** 2 + 0.003 * noise, np.float32)


def _fingerprint(vector: Floats) -> str:
    """Its side of some fixed planes, which another machine's rounding hardly ever changes."""
    if not vector.any():
        raise InputError("the embedder returned zeros for a test sound; give it a space_id")
    planes = np.random.RandomState(0).standard_normal((_FINGERPRINT_BITS, len(vector)))
    return hashlib.sha256((planes @ vector > 0).tobytes()).hexdigest()[:24]
