"""The embedder that needs no download: JFA speaker factors joined to mean window embeddings."""

from dataclasses import dataclass

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means, stacked, unit
from pydiar._utils.threads import map_ahead
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.speakers import JfaStats, SpeakerTable
from pydiar.core.timeline import FRAME_RATE, WINDOW
from pydiar.embedding.base import space_id
from pydiar.embedding.windows import WindowEmbeddings, mean_fbank
from pydiar.features.base import Features
from pydiar.models.model import Model
from pydiar.models.stats import Statistics


@dataclass(frozen=True)
class BuiltinEmbedder:
    model: Model
    config: Config

    @property
    def space_id(self) -> str:
        return space_id(self.config, self.model.embedder_id, self.model.jfa_id)

    def __call__(
        self, features: Features, speakers: tuple[str, ...], labels: Ints, job: Job
    ) -> SpeakerTable:
        count, share = len(speakers), self.config.embedding.jfa_share
        # One list gives the shapes, if nobody speaks.
        frames: list[Ints] = [np.flatnonzero(labels == label) for label in range(max(count, 1))]
        jfa = self._jfa(features, frames, count, job.threads)
        means = np.zeros((count, self.model.embedder.outputs), np.float32)
        if (speech := labels >= 0).any():
            windows = job.cache.get("windows") or self._windows(features, speech, job.threads)
            means = windows.of_speakers(frames)
        embeddings = np.hstack([share**0.5 * unit(jfa.factors), (1 - share) ** 0.5 * unit(means)])
        seconds: Floats = np.array([len(own) for own in frames[:count]]) / FRAME_RATE
        calibration = self.config.linking.calibration
        return SpeakerTable(speakers, embeddings, seconds, self.space_id, calibration, jfa)

    def _jfa(self, features: Features, frames: list[Ints], count: int, threads: int) -> JfaStats:
        jfa, stride = self.model.jfa, self.config.embedding.jfa_frame_stride

        def statistics(own: Ints) -> Statistics:
            mfcc = features.mfcc[own[::stride]]
            return jfa.statistics(mfcc, np.zeros(len(mfcc), np.int8), 1)

        each = map_ahead(statistics, frames, threads)
        counts, deviations = (part[:count] for part in stacked(each))
        factors = jfa.factors(Statistics(counts, deviations))
        return JfaStats(factors, stride * counts, self.model.jfa_id)

    def _windows(self, features: Features, speech: Mask, threads: int) -> WindowEmbeddings:
        shares, fbank = run_means(speech, WINDOW), features.fbank
        windows = np.flatnonzero(shares)
        means, clear = mean_fbank(fbank, windows, threads), shares[windows] == 1
        network, config = self.model.embedder, self.config.embedding
        return WindowEmbeddings(network, config, fbank, windows, means, clear, threads)
