"""The default diarizer: initial clustering, merging, resegmentation, then overlap."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pydiar._utils.arrays import Ints, Mask, run_means
from pydiar.clustering.greedy import Merge, merged
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.timeline import WINDOW, to_frames
from pydiar.diarization.base import countable
from pydiar.diarization.initial import MOST_CLUSTERS, InitialClusters, initial_clusters
from pydiar.diarization.overlap import second_speakers
from pydiar.diarization.repeats import first_occurrences, with_repeats
from pydiar.diarization.resegmentation import resegment, without_small
from pydiar.features.base import Features
from pydiar.models.model import Model


class Merger(Protocol):
    @property
    def weights_name(self) -> str:
        """The field of `ClusteringConfig` that turns its pair features into logits."""

    def __call__(self, initial: InitialClusters, features: Features, job: Job) -> Iterator[Merge]:
        """Every merge of the initial clusters, the likeliest first."""


@dataclass(frozen=True)
class ClusteringDiarizer:
    model: Model
    config: Config
    merger: Merger
    needs_vad_logits = True

    def __call__(self, features: Features, speech: Mask, job: Job) -> tuple[Ints, Features]:
        new, origins = self.new_speech(features, speech)
        if (initial := self.initial(features, new, job)) is None:
            # Too short to tell speakers apart, or no need to, yet the count must hold.
            labels = np.full((2, len(speech)), -1, np.int16)
            labels[0, speech] = np.arange(speech.sum()) * _bounds(job)[0] // speech.sum()
            return labels, features
        leading = self.leading(initial, self.merger(initial, features, job), job)
        second = second_speakers(
            initial.speech, leading, initial.overlap_logits, self.config.overlap
        )
        tracks = to_frames(np.array([leading, second]), initial.windows, WINDOW, new)
        return tracks if origins is None else with_repeats(tracks, origins, speech), features

    def new_speech(self, features: Features, speech: Mask) -> tuple[Mask, Ints | None]:
        """What repeats nothing, and `first_occurrences`."""
        least = self.config.clustering.repeat_correlation
        origins = first_occurrences(features.fbank, speech, least)
        return speech if origins is None else speech & (origins == np.arange(len(speech))), origins

    def initial(self, features: Features, speech: Mask, job: Job) -> InitialClusters | None:
        least, most = countable(_bounds(job), speech, self.config.clustering)
        if most == 1 or np.count_nonzero(run_means(speech, WINDOW)) < least:
            return None
        return initial_clusters(self.model, self.config, features, speech, (least, most), job)

    def leading(self, initial: InitialClusters, merges: Iterator[Merge], job: Job) -> Ints:
        """A speaker for each window."""
        least, config = initial.bounds[0], self.config
        labels = merged(merges, initial.labels.max() + 1, initial.bounds)[initial.labels]
        labels = without_small(initial.speech, labels, config.clustering.smallest_share, least)
        return resegment(initial.speech, labels, config.resegmentation, least, job.threads)


def _bounds(job: Job) -> tuple[int, int]:
    return job.speakers or (1, MOST_CLUSTERS)
