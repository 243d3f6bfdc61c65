from typing import Protocol

from pydiar._utils.arrays import Mask
from pydiar.features.base import Features


class Vad(Protocol):
    def __call__(self, features: Features) -> Mask:
        """For each frame, whether anyone speaks."""
