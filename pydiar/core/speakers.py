"""What linking knows of a recording's speakers."""

from dataclasses import dataclass, field

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.calibration import Calibration


@dataclass(frozen=True, eq=False)
class Voiceprints:
    """One row per speaker of one recording."""

    speakers: tuple[str, ...]
    vectors: Floats
    seconds: Floats
    """How much speech each vector was taken from."""
    space: str
    """Names the model that made the vectors. Only vectors of one space can be compared."""
    factors: Floats | None = None
    """Means of the JFA speaker factors, which the paper's distances need."""
    counts: Floats | None = None
    """Frames per UBM component, from which the factors' covariance follows."""
    calibration: Calibration = field(default_factory=Calibration)
    """What a cosine means in this space, as far as this recording tells."""

    def __post_init__(self) -> None:
        # A speaker who was never heard has zeros, which have no cosine. Any direction will do,
        # since it comes with no seconds of evidence.
        if self.vectors.size and not (heard := self.vectors.any(axis=1)).all():
            anywhere = np.resize(np.array([1, -1], self.vectors.dtype), self.vectors.shape)
            object.__setattr__(
                self, "vectors", np.where(heard.reshape(-1, 1), self.vectors, anywhere)
            )


def embedding_calibration(strangers: float) -> Calibration:
    """For any neural speaker embedding, from the mean cosine between strangers.

    Such models differ most in the part that all their vectors share, which that cosine measures.
    """
    own = min(max(1 - strangers, 1e-4), 1)
    return Calibration(
        most_evidence=12 / own, half_seconds=15, most_alike=0.78, offset=1 - own, spread=0.12 * own
    )
