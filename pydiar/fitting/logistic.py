"""Logistic regression with soft labels, around the weights that a model has already."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, logistic


class Examples(NamedTuple):
    features: Floats
    answers: Floats
    """From 0 to 1."""
    weights: Floats
    offsets: Floats
    """The part of each logit that is not fitted."""


def examples_of(features: Floats, answers: Floats, weights: Floats, offset: float = 0) -> Examples:
    return Examples(features, answers, weights, np.full(len(answers), offset))


def joined(parts: Iterable[Examples]) -> Examples | None:
    columns = list(zip(*(part for part in parts if len(part.answers)), strict=True))
    return Examples(*map(np.concatenate, columns)) if columns else None


def regression(
    examples: Examples | None, prior: Sequence[float], ridge: float
) -> tuple[float, ...]:
    """By Newton's method. `ridge` pulls towards `prior`, so that a few examples change little."""
    if examples is None:
        return tuple(prior)
    features, answers, weights, offsets = examples
    start = np.array(prior, float)

    def loss(fitted: Floats) -> float:
        logits = features @ fitted + offsets
        fit = weights @ (np.logaddexp(0, logits) - answers * logits)
        return float(fit + ridge / 2 * np.square(fitted - start).sum())

    fitted = start
    for _ in range(30):
        chances = logistic(features @ fitted + offsets)
        slope = features.T @ (weights * (chances - answers)) + ridge * (fitted - start)
        curvature = (features.T * (weights * chances * (1 - chances))) @ features
        step = np.linalg.solve(curvature + ridge * np.eye(len(start)), slope)
        # Far from the answer there is next to no curvature, and the step is far too long.
        fitted = min((fitted - step / 2**halvings for halvings in range(16)), key=loss)
    return tuple(fitted.round(3).tolist())
