"""Joint factor analysis: a cluster's means are m + V y + U x (Ferràs and Bourlard, section 3)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pydiar._utils.arrays import Floats, Ints, is_moderate, slices
from pydiar.errors import InputError
from pydiar.models.gmm import Gmm
from pydiar.models.stats import Statistics, accumulate
from pydiar.models.subspace import Subspace

_BATCH = 128  # clusters whose precision matrices are held at once
MOST = {"components": 2048, "speaker_factors": 400, "session_factors": 200}
_ARRAYS = ("weights", "means", "variances", "speaker_loadings", "session_loadings")


@dataclass(frozen=True, eq=False)
class Jfa:
    """The loadings are components x dimensions x factors, in units of the UBM's sigmas."""

    ubm: Gmm
    speaker_loadings: Floats
    session_loadings: Floats

    @property
    def rank(self) -> int:
        """The number of speaker factors."""
        return int(self.speaker_loadings.shape[2])

    def statistics(self, features: Floats, labels: Ints, clusters: int) -> Statistics:
        """From MFCCs as `mfcc` gives them, and a label per frame with -1 for nobody."""
        return accumulate(self.ubm, features, labels, clusters)

    def factors(self, statistics: Statistics) -> Floats:
        """Each cluster's speaker factors y, estimated jointly with its session factors x."""
        counts, deviations = statistics
        factors = np.empty((len(counts), self.rank), np.float32)
        for rows in slices(len(counts), _BATCH):
            joint = self._joint.means(Statistics(counts[rows], deviations[rows]))
            factors[rows] = joint[:, : self.rank]
        return factors

    def precisions(self, counts: Floats) -> Floats:
        """Of each cluster's speaker factors, with its session factors held fixed (Eq. 4)."""
        return self._speakers.precisions(counts)

    @cached_property
    def _loadings(self) -> Floats:
        both = [self.speaker_loadings, self.session_loadings]
        return np.concatenate(both, axis=2, dtype=np.float32)

    @cached_property
    def _joint(self) -> Subspace:
        return Subspace(self._loadings, rough=True)

    @cached_property
    def _speakers(self) -> Subspace:
        return Subspace(self.speaker_loadings)

    def __reduce__(self) -> tuple[type[Self], tuple[Gmm, Floats, Floats]]:
        """Leaves the cached tables behind, which are ten times the size."""
        return type(self), (self.ubm, self.speaker_loadings, self.session_loadings)

    def to_arrays(self) -> dict[str, Floats]:
        mixture = (self.ubm.weights, self.ubm.means, self.ubm.variances)
        loadings = (self.speaker_loadings, self.session_loadings)
        stored = [a.astype(np.float32) for a in mixture] + [a.astype(np.float16) for a in loadings]
        return dict(zip(_ARRAYS, stored, strict=True))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        """Checks what `to_arrays` gave. Arrays with other names are ignored."""
        weights, means, variances, speaker, session = (_numbers(arrays, name) for name in _ARRAYS)
        if not (
            means.ndim == 2
            and weights.shape == means.shape[:1]
            and means.shape == variances.shape == speaker.shape[:-1] == session.shape[:-1]
        ):
            raise InputError("the shapes of the JFA model's arrays do not agree")
        sizes = len(weights), speaker.shape[2], session.shape[2]
        for (name, most), size in zip(MOST.items(), sizes, strict=True):
            if size > most:
                raise InputError(f"the JFA model has more than {most} {name.replace('_', ' ')}")
        if weights.min() <= 0 or variances.min() <= 0:
            raise InputError("the JFA model's weights and variances must be positive")
        return cls(Gmm(weights, means, variances), speaker, session)


def _numbers(arrays: Mapping[str, Floats], name: str) -> Floats:
    if name not in arrays:
        raise InputError(f"the JFA model has no array {name!r}")
    values = arrays[name]
    if values.dtype.kind != "f" or not values.size or not is_moderate(values):
        raise InputError(f"the JFA model's array {name!r} must hold finite numbers of a usual size")
    return values
