"""From the VAD network's logits to where people speak."""

from dataclasses import dataclass

from pydiar._utils.arrays import Floats, Mask
from pydiar.core.config import VadConfig
from pydiar.core.timeline import FRAME_RATE, STEP, runs
from pydiar.features.base import Features


@dataclass(frozen=True)
class Binarizer:
    config: VadConfig

    def __call__(self, features: Features) -> Mask:
        return self.steps(features.vad_logits[:, 0]).repeat(STEP)[: features.frames]

    def steps(self, logits: Floats) -> Mask:
        """For each step's logit of speech, whether anyone speaks."""
        config = self.config
        speech = logits > config.speech_logit
        for start, end in runs(speech):
            speech[start:end] = logits[start:end].max() > config.peak_logit
        longest_pause = config.longest_pause_seconds * FRAME_RATE
        for start, end in runs(~speech):
            if start > 0 and end < len(speech):
                speech[start:end] = (end - start) * STEP <= longest_pause
        return speech
