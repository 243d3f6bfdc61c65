"""What the cosine between two embeddings of one space says about who speaks.

A unit embedding is its person's direction plus noise. Its *evidence* is the ratio of the two
powers: it grows with the seconds of speech, and adds up over a person's recordings.
"""

from dataclasses import dataclass, replace

import numpy as np

from pydiar._utils.arrays import Floats


@dataclass(frozen=True)
class Calibration:
    """The defaults describe the embeddings of model format 1."""

    most_evidence: float = 3.3
    """Of one recording, however long: a voice and its room change from day to day."""
    half_seconds: float = 10.0
    """The speech that gives half of that."""
    offset: float = 0.0
    """The cosine that any two embeddings have, for an embedder whose output is not centred."""
    prior_people: float = 10.0
    """A collection of so many people is trusted by half on what they all share."""
    prior_returns: float = 2.0
    """The chance that a speaker returns is estimated as if so many more had, and had not."""
    least_returns: float = 0.1
    """For each person. Or after many strangers, nobody would be recognised any more."""
    false_link_cost: float = 2.0
    """In fitting, against a missed link. New collections are harder than those fitted on."""
    weights: tuple[float, ...] = (
        0.057, 22.356, -3.187, -1.177, 4.42, -12.622, -1.919,
    )  # fmt: skip
    """From the pair features of linking/scoring.py to the logit that they are one person."""
    verification: tuple[float, ...] = (0.274, 1.246)
    """From that logit, for two clips alone, to the logit from even odds: a bias and a scale."""

    @property
    def is_possible(self) -> bool:
        sizes = self.most_evidence, self.half_seconds, self.prior_people, self.prior_returns
        return min(*sizes, self.least_returns, self.false_link_cost) > 1e-9 and -1 < self.offset < 1

    def with_offset(self, offset: float) -> "Calibration":
        return replace(self, offset=min(max(offset, 0.0), 1 - 1e-4))

    def evidence(self, seconds: Floats) -> Floats:
        return np.asarray(self.most_evidence * (seconds + 1e-3) / (seconds + self.half_seconds))


NEURAL = Calibration(
    most_evidence=12.0,
    half_seconds=15.0,
    weights=(2.28, 22.229, -2.307, -0.728, -0.315, -44.048, -2.552),
    verification=(0.327, 0.75),
)
"""For any large neural embedder, once its offset is known."""


def fidelity(evidence: Floats) -> Floats:
    """The expected cosine between an embedding and its person's direction."""
    return np.sqrt(evidence / (1 + evidence))


def pooling_weight(evidence: Floats) -> Floats:
    """With these weights, a sum of unit embeddings has the sum of their evidence.

    That sum is about as long as the weight of its own evidence.
    """
    return np.sqrt(evidence * (1 + evidence))
