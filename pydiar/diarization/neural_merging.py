"""Merges clusters with an ONNX embedder's help, and embeds more audio for uncertain pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means
from pydiar.clustering.greedy import Merge, greedy_merges
from pydiar.core.config import ClusteringConfig
from pydiar.core.job import Job
from pydiar.core.timeline import STEP, WINDOW
from pydiar.diarization.initial import InitialClusters
from pydiar.diarization.merging import Groups
from pydiar.embedding.chunks import ChunkEmbedder, ChunkEmbeddings
from pydiar.features.base import Features
from pydiar.vad.segmentation import SEGMENT_STEPS

_FIRST_CHUNKS, _MORE_CHUNKS = 2, 2
_SPARE_CHUNKS, _USUAL_CLUSTERS = 16, 24
"""For all of a recording's uncertain pairs. Very many clusters get more."""
_LEAST_CLEAR_WINDOWS = 3


@dataclass(frozen=True)
class NeuralMerger:
    config: ClusteringConfig
    embedder: ChunkEmbedder
    weights_name = "neural_merge_weights"

    def __call__(self, initial: InitialClusters, features: Features, job: Job) -> Iterator[Merge]:
        chunks = self.embedder.chunks(features, job, anew=True)
        groups = NeuralGroups(self.config, initial, features.extras["local_speakers"], chunks)
        return greedy_merges(groups, initial.labels.max() + 1)


class NeuralGroups(Groups):
    def __init__(
        self,
        config: ClusteringConfig,
        initial: InitialClusters,
        local: Floats,
        chunks: ChunkEmbeddings,
    ) -> None:
        """`local` has the segmentation's local speakers for each step."""
        super().__init__(config, initial, config.neural_merge_weights)
        self._initial, self._chunks, count = initial, chunks, len(self._sizes)
        self._owners: Ints = np.arange(count)
        self._embeddings = np.zeros((count, chunks.vectors.shape[1]), np.float32)
        self._embedded = np.zeros(count, np.float32)
        segments = initial.windows * WINDOW // (SEGMENT_STEPS * STEP)
        self._local = np.zeros((count, segments[-1] + 1, local.shape[1]), np.float32)
        by_window = run_means(local, WINDOW // STEP)[initial.windows]
        np.add.at(self._local, (initial.labels, segments), by_window)
        self._embed(self._owners, _FIRST_CHUNKS)
        self._spare = max(_SPARE_CHUNKS, count - _USUAL_CLUSTERS)

    def best(self, left: Ints) -> Merge:
        while True:
            merge = super().best(left)
            logit = np.dot(merge.features, self._weights)
            uncertain = self._spare > 0 and abs(logit) < self._config.uncertain_logit
            if not (uncertain and (embedded := self._embed(np.array(merge[:2]), _MORE_CHUNKS))):
                return merge
            self._spare -= embedded

    def join(self, kept: int, absorbed: int) -> None:
        super().join(kept, absorbed)
        self._owners = np.where(self._owners == absorbed, kept, self._owners)
        for values in self._embeddings, self._embedded, self._local:
            values[kept] += values[absorbed]

    def features(self, left: Ints) -> Floats:
        embedded, nontarget = self._embedded[left], self._chunks.nontarget_cosine
        embeddings = self._embeddings[left] / np.maximum(embedded, 1e-6)[:, None]
        products = embeddings @ embeddings.T - nontarget
        lengths = np.sqrt(np.maximum(np.diag(products), 0.1 * (1 - nontarget)))
        cosine = np.clip(products / np.outer(lengths, lengths), -1, 1)
        noise = np.sqrt(np.add.outer(*[1 / (1 + embedded)] * 2))
        return np.concatenate(
            [super().features(left), [cosine, noise, _agreement(self._local[left])]]
        )

    def _embed(self, groups: Ints, most: int) -> int:
        """Returns how many chunks there were left to embed."""
        first, labels = len(self._chunks.chunks), self._owners[self._initial.labels]
        whose = groups[self._chunks.embed([(self._frames(labels == g), most) for g in groups])]
        lengths = self._chunks.lengths[first:]
        np.add.at(self._embeddings, whose, self._chunks.vectors[first:] * lengths[:, None])
        np.add.at(self._embedded, whose, lengths)
        return len(whose)

    def _frames(self, own: Mask) -> Ints:
        clear = own & (self._initial.speech.weights == 1)
        windows = self._initial.windows[clear if clear.sum() >= _LEAST_CLEAR_WINDOWS else own]
        return (windows[:, None] * WINDOW + np.arange(WINDOW)).ravel()


def _agreement(local: Floats) -> Floats:
    """From -1 to 1: whether the segmentation took two groups for one speaker where both occur."""
    totals = local.sum(axis=2)
    shares = (local / (totals[..., None] + 3)).reshape(len(local), -1)
    present = totals / (totals + 3)
    together = present @ present.T
    agreement: Floats = (2 * shares @ shares.T - together) / (together + 1)
    return agreement
