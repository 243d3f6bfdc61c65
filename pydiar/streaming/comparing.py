"""Each preset's merge model and embedder, applied to the windows in a stream's memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.clustering.greedy import greedy_merges, merged
from pydiar.core.config import ClusteringConfig
from pydiar.core.job import Job
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import HOP, STEP, WINDOW
from pydiar.diarization.initial import InitialClusters
from pydiar.diarization.merging import Groups
from pydiar.diarization.neural_merging import NeuralGroups
from pydiar.embedding.base import Embedder
from pydiar.embedding.chunks import ChunkEmbedder, ChunkEmbeddings
from pydiar.embedding.onnx import CHUNK, OnnxModel
from pydiar.embedding.windows import WindowEmbeddings
from pydiar.features.base import Features
from pydiar.streaming.windows import Windows

_MOST_CHUNKS = 256
_OWN_SHARE = 0.8


@dataclass(frozen=True)
class Comparer:
    config: ClusteringConfig
    embedder: Embedder
    directions: Callable[[Floats], Floats]
    """As in `InitialClusters`."""

    def merged(self, initial: InitialClusters, windows: Windows) -> Ints:
        """A label for each window, once the clusters of one speaker are merged."""
        return _merged(Groups(self.config, initial, self.config.merge_weights), initial)

    def distinct(
        self, initial: InitialClusters, windows: Windows, clusters: Ints, below: float
    ) -> Ints:
        """Those of the clusters whose merge logit with every other lies below that."""
        groups = Groups(self.config, initial, self.config.merge_weights)
        return _distinct(groups, initial, clusters, below)

    def table(self, windows: Windows) -> SpeakerTable:
        """The embedding of the one speaker of these windows, as a store has them."""
        frames, none = len(windows) * WINDOW, np.empty((0, 0), np.uint8)
        mfcc = windows["mfcc"].reshape(frames, windows["mfcc"].shape[2])
        features = Features(frames * HOP, mfcc, np.empty((0, 2), np.float32), none)
        job = Job(keep_jfa=False, cache=self._cache(windows))
        return self.embedder(features, ("",), np.zeros(frames, np.int8), job)

    def _cache(self, windows: Windows) -> dict[str, object]:
        places = np.arange(len(windows))
        return {"windows": WindowEmbeddings(places, windows["weight"], windows["embedding"])}


class NeuralComparer(Comparer):
    """The ONNX embedder is slow, so it is asked only where the built-in model is uncertain."""

    def __init__(
        self,
        config: ClusteringConfig,
        embedder: ChunkEmbedder,
        directions: Callable[[Floats], Floats],
    ) -> None:
        super().__init__(config, embedder, directions)
        self._model = embedder.model
        self._vectors: dict[bytes, Floats] = {}
        self._chunks: list[Ints] = []

    def merged(self, initial: InitialClusters, windows: Windows) -> Ints:
        sure = replace(self.config, merge_logit=self.config.uncertain_logit)
        labels = _merged(Groups(sure, initial, sure.merge_weights), initial)
        if not labels.any():
            return labels
        initial = initial._replace(labels=labels)
        return _merged(self._groups(initial, windows), initial)

    def distinct(
        self, initial: InitialClusters, windows: Windows, clusters: Ints, below: float
    ) -> Ints:
        clusters = super().distinct(initial, windows, clusters, below + self.config.uncertain_logit)
        if not len(clusters):
            return clusters
        return _distinct(self._groups(initial, windows), initial, clusters, below)

    def _groups(self, initial: InitialClusters, windows: Windows) -> Groups:
        # The segmentation numbers its local speakers anew on every run, so they tell nothing.
        local = np.zeros((len(windows) * WINDOW // STEP, 1), np.float32)
        return NeuralGroups(self.config, initial, local, self._reusing(windows))

    def _cache(self, windows: Windows) -> dict[str, object]:
        return {"chunks": self._reusing(windows)}

    def _reusing(self, windows: Windows) -> ChunkEmbeddings:
        del self._chunks[:-_MOST_CHUNKS]
        for key in list(self._vectors)[: -2 * _MOST_CHUNKS]:
            del self._vectors[key]
        return _ReusedChunks(self._model, windows, self._vectors, self._chunks)


class _ReusedChunks(ChunkEmbeddings):
    """Prefers chunks that were embedded before, so that most speech is embedded once at most."""

    def __init__(
        self, model: OnnxModel, windows: Windows, known: dict[bytes, Floats], earlier: list[Ints]
    ) -> None:
        """`earlier` has frames counted from the start of the stream, and gains the new chunks."""
        super().__init__(model, np.concatenate(windows["onnx_fbank"]), 1, known)
        self._frames = (windows["number"][:, None] * WINDOW + np.arange(WINDOW)).ravel()
        self._earlier = earlier
        frames = np.array(earlier, int).reshape(-1, CHUNK)
        places = np.searchsorted(self._frames, frames).clip(max=len(self._frames) - 1)
        self._reusable = places[(self._frames[places] == frames).all(axis=1)]

    def _spread(self, frames: Ints, most: int) -> list[Ints]:
        own = np.zeros(len(self._frames), bool)
        own[frames] = True
        reused: list[Ints] = []
        for chunk in self._reusable[own[self._reusable].mean(axis=1) >= _OWN_SHARE][::-1]:
            if len(reused) < most and self._unused[chunk].all():
                self._unused[chunk[own[chunk]]] = False  # The rest may be all that another has.
                reused.append(chunk)
        new = super()._spread(frames, most - len(reused))
        self._earlier += [self._frames[chunk] for chunk in new if len(chunk) == CHUNK]
        return reused + new


def _merged(groups: Groups, initial: InitialClusters) -> Ints:
    count = initial.labels.max() + 1
    return merged(greedy_merges(groups, count), count, initial.bounds)[initial.labels]


def _distinct(groups: Groups, initial: InitialClusters, clusters: Ints, below: float) -> Ints:
    logits = groups.logits(np.arange(initial.labels.max() + 1))
    np.fill_diagonal(logits, -np.inf)
    found: Ints = clusters[logits[clusters].max(axis=1) < below]
    return found
