"""Speakers with their embeddings: all that linking knows of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.calibration import Calibration
from pydiar.core.centroids import Centroids


class JfaStats(NamedTuple):
    """What the paper's distances need, for each speaker."""

    factors: Floats
    """The means of the speaker factors."""
    counts: Floats
    """Frames per UBM component, from which the factors' covariance follows."""
    model_id: str


@dataclass(frozen=True, eq=False)
class SpeakerTable:
    """The speakers of one recording, or of several in turn."""

    speakers: tuple[str, ...]
    embeddings: Floats
    seconds: Floats
    """How much speech each embedding was taken from."""
    space_id: str
    """Only embeddings with the same id can be compared."""
    calibration: Calibration = field(default_factory=Calibration)
    jfa: JfaStats | None = None
    sizes: Sequence[int] | None = None
    """How many of the speakers each recording has, if there are several."""

    def __post_init__(self) -> None:
        # A speaker without any speech has zeros, which have no cosine. Any direction will do,
        # since it comes with no seconds of evidence.
        vectors = self.embeddings
        if vectors.size and not (spoken := vectors.any(axis=1)).all():
            anywhere = np.resize(np.array([1, -1], vectors.dtype), vectors.shape)
            object.__setattr__(
                self, "embeddings", np.where(spoken.reshape(-1, 1), vectors, anywhere)
            )

    @property
    def recordings(self) -> Ints:
        """The number of each speaker's recording."""
        sizes = [len(self.speakers)] if self.sizes is None else self.sizes
        return np.arange(len(sizes)).repeat(sizes)

    def centroids(self) -> Centroids:
        """One for each speaker."""
        return Centroids.of(self.embeddings, self.calibration.evidence(self.seconds))

    def take(self, chosen: Ints | Sequence[int]) -> Self:
        """Those speakers, which must be in the order of their recordings."""
        chosen, jfa = np.asarray(chosen, np.intp), self.jfa
        return replace(
            self,
            speakers=tuple(self.speakers[index] for index in chosen.tolist()),
            embeddings=self.embeddings[chosen],
            seconds=self.seconds[chosen],
            jfa=jfa and JfaStats(jfa.factors[chosen], jfa.counts[chosen], jfa.model_id),
            sizes=self.sizes and np.bincount(self.recordings[chosen]).tolist(),
        )

    @classmethod
    def concat(cls, tables: Sequence[Self], with_jfa: bool = False) -> Self:
        """Of one recording each, and of one space. JFA is kept only if all have the same."""
        stats = [one.jfa for one in tables if one.jfa] if with_jfa else []
        jfa = None
        if len(stats) == len(tables) and len({one.model_id for one in stats}) == 1:
            jfa = JfaStats(
                np.concatenate([one.factors for one in stats], dtype=np.float32),
                np.concatenate([one.counts for one in stats], dtype=np.float32),
                stats[0].model_id,
            )
        return cls(
            tuple(chain.from_iterable(one.speakers for one in tables)),
            np.concatenate([one.embeddings for one in tables], dtype=np.float32),
            np.concatenate([one.seconds for one in tables]),
            tables[0].space_id,
            typical([one.calibration for one in tables]),
            jfa,
            [len(one.speakers) for one in tables],
        )


def typical(calibrations: Sequence[Calibration]) -> Calibration:
    return sorted(calibrations, key=attrgetter("offset"))[len(calibrations) // 2]
