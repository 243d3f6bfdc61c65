"""Takes off an embedding what the voices nearest to it in the training data share.

Strangers of one sex on one kind of line lie close together. What remains tells them apart.
"""

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar.core.config import EmbeddingConfig


def normalised(embeddings: Floats, cohort: Floats, config: EmbeddingConfig) -> Floats:
    """Of unit length, from embeddings of any length. Zeros stay zeros."""
    directions = unit(embeddings)
    if not len(cohort):
        return directions
    logits = config.cohort_sharpness * directions @ unit(cohort).T
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares *= directions.any(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)
    return unit(directions - shares @ cohort)
