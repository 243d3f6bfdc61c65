from typing import Protocol

from pydiar._utils.arrays import Ints, Mask
from pydiar.core.config import ClusteringConfig
from pydiar.core.job import Job
from pydiar.core.timeline import FRAME_RATE
from pydiar.features.base import Features


class Diarizer(Protocol):
    @property
    def needs_vad_logits(self) -> bool:
        """Even where the user gives the speech regions."""

    def __call__(self, features: Features, speech: Mask, job: Job) -> tuple[Ints, Features]:
        """Tracks x frames of labels, and the features to take the speakers' embeddings from.

        The first track has the leading speaker, and the others have those who overlap. A label of
        -1 is nobody. There must be some speech.
        """


def countable(speakers: tuple[int, int], speech: Mask, config: ClusteringConfig) -> tuple[int, int]:
    """The range, or its lower end alone where the speech is too short to prove more."""
    least, most = speakers
    return least, most if speech.sum() > config.single_speaker_seconds * FRAME_RATE else least
