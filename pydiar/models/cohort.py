"""Typical embeddings of the training data, against which every embedding is normalised."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from pydiar._utils.arrays import Floats


class Cohort(NamedTuple):
    """Each member is the mean of some alike sessions' unit vectors. Format 1 has no members."""

    factors: Floats = np.empty((0, 0), np.float32)
    """The JFA's speaker factors."""
    embeddings: Floats = np.empty((0, 0), np.float32)
    """The network's."""

    def to_arrays(self) -> dict[str, Floats]:
        return {name: part.astype(np.float16) for name, part in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(*(arrays[name].astype(np.float32) for name in cls._fields))
