"""Decides how many speak, by merging the initial clusters while one speaker is the likelier.

A logistic model scores each pair on how far apart they sound, how much speech stands behind that,
and how they take turns.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.clustering.greedy import Merge, best_pair, greedy_merges
from pydiar.core.config import ClusteringConfig
from pydiar.core.job import Job
from pydiar.diarization.initial import SPECTRUM, InitialClusters
from pydiar.diarization.resegmentation import clusters_of
from pydiar.diarization.whitening import POWER
from pydiar.features.base import Features

# The scales of the pair features, in windows. The weights make up for any change to them.
_NOISY, _ODD, _MOMENT, _LONG, _USUAL = 10, 30, 400, 750, 1500
_ALIKE_COSINE = 0.4


@dataclass(frozen=True)
class BuiltinMerger:
    config: ClusteringConfig
    weights_name = "merge_weights"

    def __call__(self, initial: InitialClusters, features: Features, job: Job) -> Iterator[Merge]:
        groups = Groups(self.config, initial, self.config.merge_weights)
        return greedy_merges(groups, initial.labels.max() + 1)


class Groups:
    """The initial clusters as merged so far."""

    def __init__(
        self, config: ClusteringConfig, initial: InitialClusters, weights: tuple[float, ...]
    ) -> None:
        self._config, self._weights = config, np.array(weights)
        labels, speech = initial.labels, initial.speech
        sums, sizes = clusters_of(speech, labels)
        embeddings = clusters_of(speech._replace(vectors=initial.embeddings), labels).sums
        embeddings = initial.directions(embeddings) * np.sqrt(sizes)[:, None]
        parts = sums[:, :SPECTRUM], sums[:, SPECTRUM:], embeddings
        changes = np.zeros((2, len(sizes), len(sizes)))
        np.add.at(changes, (speech.after_pause[1:].astype(int), labels[:-1], labels[1:]), 1)
        # Each of these adds up when two groups join: three inner products, and two counts.
        self._tables = np.array([*(part @ part.T for part in parts), *(changes + changes.mT)])
        self._sizes = sizes.astype(float)
        self._powers = np.array([1 - initial.network_share, initial.network_share]) * POWER + 1e-6

    def best(self, left: Ints) -> Merge:
        features = self.features(left)
        logits = np.tensordot(self._weights, features, 1)
        one, other = best_pair(logits)
        likely = logits[one, other] >= self._config.merge_logit
        return Merge(left[one], left[other], likely, features[:, one, other].copy())

    def logits(self, left: Ints) -> Floats:
        """Groups x groups: that the two are one speaker."""
        return np.tensordot(self._weights, self.features(left), 1)

    def join(self, kept: int, absorbed: int) -> None:
        for values in self._sizes, self._tables.swapaxes(0, 1), self._tables.T:
            values[kept] += values[absorbed]

    def features(self, left: Ints) -> Floats:
        """Pair features x groups x groups."""
        tables, sizes = self._tables[:, left[:, None], left], self._sizes[left]
        own, powers = tables.diagonal(axis1=1, axis2=2), self._powers[:, None]
        smaller, larger = np.minimum.outer(sizes, sizes), np.maximum.outer(sizes, sizes)
        noise = np.sqrt(_NOISY / (smaller + _NOISY) + _NOISY / (larger + _NOISY))
        length = min(sizes.sum() / _LONG, 1)

        # The squared distances of the means, less what chance gives means of that size.
        squares = (own[:2] / sizes - self._config.mean_noise * powers) / sizes
        distances = squares[:, :, None] + squares[:, None] - 2 * tables[:2] / (smaller * larger)
        gap = np.log(np.maximum(distances[0] + distances[1], 1))
        gaps = np.log(np.maximum(distances * (POWER / powers[..., None]), 0) + 2)
        cosine = tables[2] / np.sqrt(own[2, :, None] * own[2] + 1e-40)

        # People hand over at pauses; two moods of one speaker alternate anywhere.
        changes = tables[3] + tables[4]
        edges = changes.sum(axis=1) - changes.diagonal() + 3
        shares = tables[3:] / np.where(sizes[:, None] < sizes, edges[:, None], edges)
        features = (
            1,
            noise,
            length,
            np.log(larger / smaller),
            gap,
            noise * gap,
            *gaps,
            cosine,
            noise * cosine,
            # Alike embeddings settle it, but not in a short clip, where all share a background.
            length * np.maximum(cosine - _ALIKE_COSINE, 0),
            # An odd second or two is a speaker in a short clip, and a cough in a long one.
            length / (1 + (smaller / _ODD) ** 2),
            # The longer someone speaks, the odder their oddest moments.
            np.log(np.clip(larger / _USUAL, 1, 10)) / (1 + (smaller / _MOMENT) ** 2),
            *shares,
            np.log1p(changes),
            np.log(smaller + 5),
        )
        table = np.empty((len(features), *gap.shape))
        for place, values in zip(table, features, strict=True):
            place[...] = values
        return table
