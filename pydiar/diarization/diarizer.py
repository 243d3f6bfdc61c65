"""The default diarizer: initial clustering, merging, resegmentation, then overlap."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pydiar._utils.arrays import Ints, Mask, run_means
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.timeline import WINDOW, to_frames
from pydiar.diarization.base import countable
from pydiar.diarization.initial import MOST_CLUSTERS, InitialClusters, initial_clusters
from pydiar.diarization.overlap import second_speakers
from pydiar.diarization.resegmentation import resegment
from pydiar.features.base import Features
from pydiar.models.model import Model

Merger: TypeAlias = Callable[[InitialClusters, Features, Job, tuple[int, int]], Ints]
"""Gives a speaker to each window, and from the least to the most speakers in all."""


@dataclass(frozen=True)
class ClusteringDiarizer:
    model: Model
    config: Config
    merger: Merger
    needs_vad_logits = True

    def __call__(self, features: Features, speech: Mask, job: Job) -> tuple[Ints, Features]:
        config = self.config
        least, most = countable(job.speakers or (1, MOST_CLUSTERS), speech, config.clustering)
        if most == 1 or np.count_nonzero(run_means(speech, WINDOW)) < least:
            # Too short to tell speakers apart, or no need to, yet the count must hold.
            labels = np.full((2, len(speech)), -1, np.int16)
            labels[0, speech] = np.arange(speech.sum()) * least // speech.sum()
            return labels, features
        initial = initial_clusters(self.model, config, features, speech, least, job.threads)
        job.cache["windows"] = initial.embeddings
        merged = self.merger(initial, features, job, (least, most))
        leading = resegment(initial.speech, merged, config.resegmentation, least, job.threads)
        second = second_speakers(initial.speech, leading, initial.overlap_logits, config.overlap)
        return to_frames(np.array([leading, second]), initial.windows, WINDOW, speech), features
