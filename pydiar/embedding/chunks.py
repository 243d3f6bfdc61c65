"""The neural preset's embedder, which runs an ONNX model on a few chunks of each speaker."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from pydiar._utils.arrays import Floats, Ints, Mask, unit
from pydiar._utils.threads import map_ahead
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import FRAME_RATE
from pydiar.embedding.base import space_id
from pydiar.embedding.onnx import CHUNK, OnnxModel
from pydiar.features.base import Features
from pydiar.features.packed import Packed

_OWN_SHARE = 0.8
"""Of a chunk's frames, for it to count towards a speaker's embedding."""
_LEAST_NEW_FRAMES = CHUNK // 2
WARPS = 0.8, 1.25
USUAL_NONTARGET = 0.16
_SPEAKER_SHARE = 0.6
"""Of what sets one chunk's embedding apart from a non-target's. The rest averages out."""


class ChunkEmbeddings:
    """One recording's chunks so far, each with its frames. No frame is embedded twice."""

    def __init__(
        self, model: OnnxModel, fbank: Packed, threads: int, known: dict[bytes, Floats]
    ) -> None:
        """`known` keeps every embedding by its input, for `fit`, which diarizes many times."""
        self._known = known
        self._model, self._fbank, self._threads = model, fbank, threads
        self._unused = np.ones(len(fbank), bool)
        self.chunks: list[Ints] = []
        self.vectors: Floats = np.empty((0, model.size), np.float32)

    @property
    def lengths(self) -> Floats:
        """Of each chunk, as a share of a whole one."""
        return np.array([len(chunk) for chunk in self.chunks], np.float32) / CHUNK

    def embed(self, wanted: list[tuple[Ints, int]]) -> Ints:
        """Up to so many new chunks from each list of frames. Returns whose each new one is."""
        picked = [self._spread(frames[frames < len(self._fbank)], most) for frames, most in wanted]
        chunks = [chunk for some in picked for chunk in some]
        for chunk in chunks:
            self._unused[chunk] = False
        vectors = map_ahead(self._embedded, (self._fbank[chunk] for chunk in chunks), self._threads)
        self.vectors = np.vstack([self.vectors, *vectors])
        self.chunks += chunks
        return np.arange(len(wanted)).repeat([len(some) for some in picked])

    def _embedded(self, fbank: Packed) -> Floats:
        if (key := xxhash.xxh3_128_digest(fbank.tobytes())) not in self._known:
            self._known[key] = self._model(fbank)
        return self._known[key]

    def _spread(self, frames: Ints, most: int) -> list[Ints]:
        new = frames[self._unused[frames]]
        if most <= 0 or len(new) < max(min(len(frames), _LEAST_NEW_FRAMES), 1):
            return []
        parts = np.array_split(new, min(most, max(round(len(new) / CHUNK), 1)))
        # Copies, or each chunk would keep its whole list of frames alive.
        return [part[max(len(part) - CHUNK, 0) // 2 :][:CHUNK].copy() for part in parts]

    def within(self, own: Mask) -> Mask:
        """The chunks that lie in these frames."""
        return np.array([own[chunk].mean() >= _OWN_SHARE for chunk in self.chunks], bool)

    @cached_property
    def nontarget_cosine(self) -> float:
        """Between chunks of different speakers on this recording's channel.

        A recording may have one speaker only, so two others are made from it by changing the size
        of the vocal tract. Cosines measured from here to 1 mean much the same for any model.
        """
        if not self.chunks:
            return USUAL_NONTARGET
        longest = np.flatnonzero(self.lengths == self.lengths.max())
        chunks = (self._fbank[self.chunks[index]] for index in longest[[0, len(longest) // 2]])
        made = map(self._embedded, map(self._model.warped, chunks, WARPS))
        return min(float(np.mean([self.vectors @ vector for vector in made])), 1 - 1e-4)

    @property
    def pooled_nontarget_cosine(self) -> float:
        """The same between means of many chunks."""
        return pooled(self.nontarget_cosine)


def pooled(nontarget_cosine: float) -> float:
    shared = max(nontarget_cosine, 0)
    return shared / (shared + _SPEAKER_SHARE * (1 - shared))


@dataclass(frozen=True)
class ChunkEmbedder:
    model: OnnxModel
    config: Config

    @property
    def space_id(self) -> str:
        return space_id(self.config, self.model.sha256)

    def chunks(self, features: Features, job: Job, anew: bool = False) -> ChunkEmbeddings:
        if anew or "chunks" not in job.cache:
            known = job.cache.setdefault("vectors", {})
            job.cache["chunks"] = ChunkEmbeddings(
                self.model, features.extras["fbank"], job.threads, known
            )
        cached: ChunkEmbeddings = job.cache["chunks"]
        return cached

    def __call__(
        self, features: Features, speakers: tuple[str, ...], labels: Ints, job: Job
    ) -> SpeakerTable:
        chunks, owners = self.chunks(features, job), range(len(speakers))
        enough = self.config.embedding.chunks_per_speaker
        had = [chunks.within(labels == owner).sum() for owner in owners]
        chunks.embed([(np.flatnonzero(labels == owner), enough - had[owner]) for owner in owners])
        weights = np.zeros((len(speakers), len(chunks.chunks)), np.float32)
        for owner in owners:
            weights[owner] = chunks.within(labels == owner) * chunks.lengths
        return SpeakerTable(
            speakers,
            unit(weights @ chunks.vectors),
            weights.sum(axis=1) * CHUNK / FRAME_RATE,
            self.space_id,
            self.config.linking.calibration.with_offset(chunks.pooled_nontarget_cosine),
        )
