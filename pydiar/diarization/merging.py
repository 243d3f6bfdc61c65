"""Decides how many speak, by merging the initial clusters while one speaker is the likelier."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, unit
from pydiar.clustering.greedy import Merge, merged
from pydiar.core.config import ClusteringConfig
from pydiar.core.job import Job
from pydiar.diarization.initial import InitialClusters
from pydiar.diarization.resegmentation import clusters_of
from pydiar.diarization.whitening import POWER
from pydiar.features.base import Features


@dataclass(frozen=True)
class BuiltinMerger:
    config: ClusteringConfig

    def __call__(
        self, initial: InitialClusters, features: Features, job: Job, bounds: tuple[int, int]
    ) -> Ints:
        return merged(self.merges(initial), initial.labels.max() + 1, bounds)[initial.labels]

    def merges(self, initial: InitialClusters) -> Iterator[Merge]:
        """The likeliest first. csrc/algorithms/speakers.cpp has the pair features."""
        labels, speech, weights = (
            initial.labels,
            initial.speech,
            np.array(self.config.merge_weights),
        )
        sums, sizes = clusters_of(speech, labels)
        embeddings = unit(self._embeddings(initial)) * np.sqrt(sizes)[:, None]
        changes = np.zeros((len(sizes), len(sizes), 2))
        np.add.at(changes, (labels[:-1], labels[1:], speech.after_pause[1:].astype(int)), 1)
        products = [sums @ sums.T, embeddings @ embeddings.T, changes + changes.swapaxes(0, 1)]
        noise = self.config.mean_noise * POWER
        pairs, features = _core.speaker_merges(
            np.dstack(products), sizes, noise, initial.unsteadiness, weights
        )
        for (kept, absorbed), own in zip(pairs.tolist(), features, strict=True):
            yield Merge(kept, absorbed, own @ weights >= self.config.merge_logit, own)

    def _embeddings(self, initial: InitialClusters) -> Floats:
        """Of each cluster, from its clear windows if it has any."""
        labels, (least, most) = initial.labels, self.config.embedded_windows
        groups, counts, usual = [], [], len(labels) / (labels.max() + 1)
        for label in range(labels.max() + 1):
            own = np.flatnonzero(labels == label)
            if np.count_nonzero(clear := initial.speech.weights[own] == 1):
                own = own[clear]
            groups.append(own)
            counts.append(
                min(max(int(self.config.embedded_share * max(len(own), usual)), least), most)
            )
        return initial.embeddings.of_groups(groups, counts)
