"""The parts of one recording that the embedder has heard."""

from functools import cached_property

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask
from pydiar._utils.threads import map_ahead
from pydiar.embedding.onnx import CHUNK, Embedder
from pydiar.features.packed import Packed

_OWN_SHARE = 0.8
"""Of a chunk's frames, for it to count towards a speaker's voiceprint."""
_LEAST_NEW_FRAMES = CHUNK // 2
_WARPS = 0.8, 1.25
_USUAL_DISGUISED = 0.16
_VOICE_SHARE = 0.6
"""Of what sets one chunk's vector apart from a stranger's. The rest averages out."""


class Sample:
    """Chunks of speech, each with its frames and its vector. No frame is heard twice."""

    def __init__(self, embedder: Embedder, bands: Packed, threads: int) -> None:
        self._embedder, self._bands, self._threads = embedder, bands, threads
        self._unheard = np.ones(len(bands), bool)
        self.chunks: list[Ints] = []
        self.vectors: Floats = np.empty((0, embedder.size), np.float32)

    @property
    def lengths(self) -> Floats:
        """Of each chunk, as a share of a whole one."""
        return np.array([len(chunk) for chunk in self.chunks], np.float32) / CHUNK

    def hear(self, wanted: list[tuple[Ints, int]]) -> Ints:
        """Up to so many new chunks from each list of frames. Returns whose each new one is."""
        picked = [self._spread(frames[frames < len(self._bands)], most) for frames, most in wanted]
        chunks = [chunk for some in picked for chunk in some]
        for chunk in chunks:
            self._unheard[chunk] = False
        vectors = map_ahead(self._embedder, (self._bands[chunk] for chunk in chunks), self._threads)
        self.vectors = np.vstack([self.vectors, *vectors])
        self.chunks += chunks
        return np.arange(len(wanted)).repeat([len(some) for some in picked])

    def _spread(self, frames: Ints, most: int) -> list[Ints]:
        new = frames[self._unheard[frames]]
        if most <= 0 or len(new) < max(min(len(frames), _LEAST_NEW_FRAMES), 1):
            return []
        parts = np.array_split(new, min(most, max(round(len(new) / CHUNK), 1)))
        # Copies, or each chunk would keep its whole list of frames alive.
        return [part[max(len(part) - CHUNK, 0) // 2 :][:CHUNK].copy() for part in parts]

    def within(self, own: Mask) -> Mask:
        """The chunks that lie in these frames."""
        return np.array([own[chunk].mean() >= _OWN_SHARE for chunk in self.chunks], bool)

    @cached_property
    def disguised(self) -> float:
        """The cosine that this embedder gives to other voices on this recording's channel.

        A recording may hold no strangers, so two are made from it by changing the size of the
        vocal tract. Cosines measured from here to 1 mean much the same for any embedder.
        """
        if not self.chunks:
            return _USUAL_DISGUISED
        longest = np.flatnonzero(self.lengths == self.lengths.max())
        chunks = (self._bands[self.chunks[index]] for index in longest[[0, len(longest) // 2]])
        made = map(self._embedder, map(self._embedder.warped, chunks, _WARPS))
        return min(float(np.mean([self.vectors @ vector for vector in made])), 1 - 1e-4)

    @property
    def strangers(self) -> float:
        """The same for voiceprints of many chunks."""
        shared = max(self.disguised, 0)
        return shared / (shared + _VOICE_SHARE * (1 - shared))
