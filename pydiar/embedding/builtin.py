"""The presets that need no download, on one recording."""

from collections.abc import Iterable

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means, stacked
from pydiar._utils.threads import map_ahead
from pydiar.core.calibration import unit
from pydiar.core.speakers import Voiceprints
from pydiar.core.timeline import FRAME_RATE
from pydiar.diarization.initial import Draft
from pydiar.diarization.merging import merge_voices
from pydiar.embedding.windows import ROW, Voices, mean_bands
from pydiar.features.frontend import Heard, hear
from pydiar.models.convnet import Network
from pydiar.models.model import Model
from pydiar.models.stats import Statistics

_SHARES = 0.35, 0.65
"""Of JFA and of the voice network in the cosine of two voiceprints. They err differently."""


class Listener:
    """What the voice network heard for merging is not heard again for the voiceprints."""

    def __init__(self, model: Model, step: int) -> None:
        """JFA hears one frame in every `step`, since neighbours say much the same."""
        self._model, self._step = model, step
        self._voices: Voices | None = None

    def hear(self, blocks: Iterable[Floats], activity: Network | None, threads: int = 1) -> Heard:
        return hear(blocks, activity, threads)

    def merge(self, draft: Draft, speakers: tuple[int, int]) -> Ints:
        self._voices = draft.voices
        return merge_voices(draft, speakers)

    def voiceprints(
        self, heard: Heard, speakers: tuple[str, ...], labels: Ints, threads: int
    ) -> Voiceprints:
        """From a label per frame."""
        model, count = self._model, len(speakers)
        # One list gives the shapes, if nobody speaks.
        frames = [np.flatnonzero(labels == label) for label in range(max(count, 1))]

        def statistics(own: Ints) -> Statistics:
            cepstra = heard.cepstra[own[:: self._step]]
            return model.jfa.statistics(cepstra, np.zeros(len(cepstra), np.int8), 1)

        each = map_ahead(statistics, frames, threads)
        counts, deviations = (rows[:count] for rows in stacked(each))
        factors = model.jfa.factors(Statistics(counts, deviations))
        voices = np.zeros((count, model.voice.outputs), np.float32)
        if (speech := labels >= 0).any():
            known = self._voices or self._fresh_voices(heard, speech, threads)
            voices = known.of_speakers(frames)
        halves = zip(_SHARES, (factors, voices), strict=True)
        vectors = np.hstack([share**0.5 * unit(half) for share, half in halves])
        seconds = np.array([len(own) for own in frames[:count]]) / FRAME_RATE
        return Voiceprints(
            speakers, vectors, seconds, model.fingerprint, factors, self._step * counts
        )

    def _fresh_voices(self, heard: Heard, speech: Mask, threads: int) -> Voices:
        shares = run_means(speech, ROW)
        rows = np.flatnonzero(shares)
        levels = mean_bands(heard.bands, rows, threads)
        return Voices(self._model.voice, heard.bands, rows, levels, shares[rows] == 1, threads)
