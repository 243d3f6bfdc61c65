"""The papers' diarizer: segments, relevance variables, the Information Bottleneck, realignment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pydiar._utils.arrays import Ints, Mask
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.diarization.base import countable
from pydiar.diarization.ib.bottleneck import cluster
from pydiar.diarization.ib.combination import Combination
from pydiar.diarization.ib.realign import gmm_costs, kl_costs, realign
from pydiar.diarization.ib.relevance import Stream, distributions, posteriors, segment, standardised
from pydiar.features.base import Features

ANY_SPEAKERS = (1, 10)


@dataclass(frozen=True)
class BottleneckDiarizer:
    combination: Combination
    config: Config
    needs_vad_logits = False

    def __call__(self, features: Features, speech: Mask, job: Job) -> tuple[Ints, Features]:
        computed = {"mfcc": features.mfcc, **features.extras}
        streams = [*self.combination.streams(computed, job.recording).values()]
        realigner = self.combination.realign
        return diarize_streams(streams, speech, self.config, job.speakers, realigner)[
            None
        ], features


def diarize_streams(
    streams: Sequence[Stream],
    speech: Mask,
    config: Config,
    speakers: tuple[int, int] | None = None,
    realigner: str = "kl",
) -> Ints:
    """One label per frame, -1 outside `speech`, with from `speakers[0]` to `speakers[1]` labels."""
    result = np.full(len(speech), -1, np.int32)
    if not speech.any():
        return result
    least, most = countable(speakers or ANY_SPEAKERS, speech, config.clustering)
    length = config.bottleneck.segment_frames
    if least > 1:  # a short clip needs shorter segments, to leave a choice of clusters
        length = int(np.clip(speech.sum() // (3 * least), 1, length))
    segments = segment(speech, length)
    weights = np.array([stream.weight for stream in streams], float)
    weights /= weights.sum()
    relevance = [posteriors(stream, speech, segments) for stream in streams]
    conditionals = np.tensordot(weights, distributions(relevance, segments), 1)
    soft_weight = float(weights @ [stream.soft for stream in streams])
    labels = cluster(conditionals, (least, most), config.bottleneck, soft_weight)[segments]
    if realigner == "kl":
        labels = realign(labels, partial(kl_costs, relevance, weights), length, least)
    elif realigner == "gmm":
        points = [standardised(stream.features[speech]) for stream in streams]
        labels = realign(labels, partial(gmm_costs, points, weights), length, least)
    result[speech] = labels
    return result
