"""Whether two clips are of one person, with no collection to adapt to."""

import numpy as np

from pydiar._utils.arrays import Floats, Ints, logistic
from pydiar.core.speakers import SpeakerTable
from pydiar.linking.scoring import Scorer

PRIOR = 0.05
"""That two clips are of one person, as is usual in speaker verification."""


def lone_logits(table: SpeakerTable, one: Ints, other: Ints) -> Floats:
    """The linker's logit for each pair of those speakers, as if they were the first it met."""
    speakers = table.centroids()
    scorer = Scorer.of(table.calibration, speakers.take(slice(0)), 0, 0)
    return scorer.logits(*scorer.pairs(speakers.take(one), speakers.take(other)))


def same_person(table: SpeakerTable, one: Ints, other: Ints) -> Floats:
    bias, scale = table.calibration.verification
    return logistic(bias + np.log(PRIOR / (1 - PRIOR)) + scale * lone_logits(table, one, other))
