"""Merges clusters by embedding similarity, and embeds more audio for uncertain pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means, squared_distances
from pydiar.clustering.greedy import Merge, best_pair, greedy_merges, merged
from pydiar.core.config import ClusteringConfig
from pydiar.core.job import Job
from pydiar.core.timeline import STEP, WINDOW
from pydiar.diarization.initial import InitialClusters
from pydiar.diarization.resegmentation import Speech, clusters_of
from pydiar.embedding.chunks import ChunkEmbedder, ChunkEmbeddings
from pydiar.features.base import Features
from pydiar.vad.segmentation import SEGMENT_STEPS

_FIRST_CHUNKS, _MORE_CHUNKS = 2, 2
_SPARE_CHUNKS, _USUAL_CLUSTERS = 16, 24
"""For all of a recording's uncertain pairs. Very many clusters get more."""
_LEAST_CLEAR_WINDOWS = 3
_MOST_WINDOWS = 8000
"""A longer recording has larger clusters, but no more of each is embedded."""
_SMALLEST_WINDOWS = 3, 25
"""A second of odd sound may be a speaker in a short clip. In a long one it is a cough."""


@dataclass(frozen=True)
class NeuralMerger:
    config: ClusteringConfig
    embedder: ChunkEmbedder

    def __call__(
        self, initial: InitialClusters, features: Features, job: Job, bounds: tuple[int, int]
    ) -> Ints:
        owners = merged(self.merges(initial, features, job), initial.labels.max() + 1, bounds)
        return self._without_small(initial.speech, owners[initial.labels], bounds[0])

    def merges(self, initial: InitialClusters, features: Features, job: Job) -> Iterator[Merge]:
        chunks, local = self.embedder.chunks(features, job), features.extras["local_speakers"]
        return greedy_merges(_Groups(self.config, initial, local, chunks), initial.labels.max() + 1)

    def _without_small(self, speech: Speech, labels: Ints, least: int) -> Ints:
        """A cluster too small to be a speaker joins the one that it sounds most like."""
        clusters = clusters_of(speech, labels)
        enough = np.clip(self.config.smallest_share * clusters.sizes.sum(), *_SMALLEST_WINDOWS)
        count = max((clusters.sizes >= enough).sum(), least)
        kept = np.argsort(-clusters.sizes, kind="stable")[:count]
        nearest: Ints = squared_distances(clusters.means)[:, kept].argmin(axis=1)
        return nearest[labels]


class _Groups:
    """The initial clusters as merged so far."""

    def __init__(
        self,
        config: ClusteringConfig,
        initial: InitialClusters,
        local: Floats,
        chunks: ChunkEmbeddings,
    ) -> None:
        """`local` has the segmentation's local speakers for each step."""
        self._config, self._initial, self._chunks = config, initial, chunks
        self._sums, self._sizes = clusters_of(initial.speech, initial.labels)
        count = len(self._sizes)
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
            features = self._features(left)
            logits = features @ np.array(self._config.neural_merge_weights)
            best = best_pair(logits)
            pair = left[list(best)]
            uncertain = self._spare > 0 and abs(logits[best]) < self._config.uncertain_logit
            if not (uncertain and (embedded := self._embed(pair, _MORE_CHUNKS))):
                return Merge(pair[0], pair[1], logits[best] >= 0, features[best])
            self._spare -= embedded

    def join(self, kept: int, absorbed: int) -> None:
        self._owners = np.where(self._owners == absorbed, kept, self._owners)
        for values in self._sums, self._sizes, self._embeddings, self._embedded, self._local:
            values[kept] += values[absorbed]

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

    def _features(self, left: Ints) -> Floats:
        """Groups x groups x pair features."""
        sizes, nontarget = self._sizes[left], self._chunks.nontarget_cosine
        embeddings = self._embeddings[left] / self._embedded[left, None]
        products = embeddings @ embeddings.T - nontarget
        lengths = np.sqrt(np.maximum(np.diag(products), 0.1 * (1 - nontarget)))
        cosine = np.clip(products / np.outer(lengths, lengths), -1, 1)

        distance = np.log(squared_distances(self._sums[left] / sizes[:, None]) + 1) - 3
        capped = sizes * min(_MOST_WINDOWS / sizes.sum(), 1)
        noise = np.sqrt(np.add.outer(*[10 / (capped + 10)] * 2))
        length = min(np.log(sizes.sum()), 8) - 7
        features = 1, cosine, noise, distance, _agreement(self._local[left]), length
        return np.stack(np.broadcast_arrays(*features), axis=-1)


def _agreement(local: Floats) -> Floats:
    """From -1 to 1: whether the segmentation took two groups for one speaker where both occur."""
    totals = local.sum(axis=2)
    shares = (local / (totals[..., None] + 3)).reshape(len(local), -1)
    present = totals / (totals + 3)
    together = present @ present.T
    agreement: Floats = (2 * shares @ shares.T - together) / (together + 1)
    return agreement
