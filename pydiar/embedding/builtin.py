"""The embedder that needs no download: mean window embeddings, and any share of JFA factors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means, stacked, unit
from pydiar._utils.threads import map_ahead
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.speakers import JfaStats, SpeakerTable
from pydiar.core.timeline import FRAME_RATE, WINDOW
from pydiar.embedding.base import space_id
from pydiar.embedding.cohort import normalised
from pydiar.embedding.windows import WindowEmbeddings, embed_windows
from pydiar.features.base import Features
from pydiar.models.model import Model
from pydiar.models.stats import Statistics


@dataclass(frozen=True)
class BuiltinEmbedder:
    model: Model
    config: Config

    @property
    def space_id(self) -> str:
        jfa = [self.model.jfa_id] if self.config.embedding.jfa_share else []
        return space_id(self.config, self.model.embedder_id, *jfa)

    def __call__(
        self, features: Features, speakers: tuple[str, ...], labels: Ints, job: Job
    ) -> SpeakerTable:
        share = self.config.embedding.jfa_share
        frames = [np.flatnonzero(labels == label) for label in range(len(speakers))]
        embeddings = np.zeros((len(speakers), self.model.embedder.outputs), np.float32)
        seconds = np.array([len(own) for own in frames]) / FRAME_RATE
        if (speech := labels >= 0).any():
            windows = job.cache.get("windows") or self._windows(features, speech, job.threads)
            for speaker, own in enumerate(frames):
                embeddings[speaker], embedded = windows.of_frames(own)
                seconds[speaker] *= embedded  # The diarizer embeds no repeated audio.
        jfa = self._jfa(features, frames, job.threads) if share or job.keep_jfa else None
        factors, cohort = self.model.cohort
        if jfa and share:
            embeddings = _fused(unit(jfa.factors), unit(embeddings), share)
            cohort = _fused(factors, cohort, share)
        embeddings = normalised(embeddings, cohort, self.config.embedding)
        calibration, jfa = self.config.linking.calibration, jfa if job.keep_jfa else None
        return SpeakerTable(speakers, embeddings, seconds, self.space_id, calibration, jfa)

    def _jfa(self, features: Features, frames: Sequence[Ints], threads: int) -> JfaStats:
        jfa, stride = self.model.jfa, self.config.embedding.jfa_frame_stride

        def statistics(own: Ints) -> Statistics:
            mfcc = features.mfcc[own[::stride]]
            return jfa.statistics(mfcc, np.zeros(len(mfcc), np.int8), 1)

        # One empty list gives the shapes, if nobody speaks.
        each = map_ahead(statistics, frames or [np.empty(0, np.intp)], threads)
        counts, deviations = (part[: len(frames)] for part in stacked(each))
        factors = jfa.factors(Statistics(counts, deviations))
        return JfaStats(factors, stride * counts, self.model.jfa_id)

    def _windows(self, features: Features, speech: Mask, threads: int) -> WindowEmbeddings:
        windows = np.flatnonzero(shares := run_means(speech, WINDOW))
        network, config = self.model.embedder, self.config.embedding
        return embed_windows(
            network, config, features.fbank, windows, shares[windows] == 1, threads
        )


def _fused(factors: Floats, embeddings: Floats, share: float) -> Floats:
    return np.hstack([share**0.5 * factors, (1 - share) ** 0.5 * embeddings])
