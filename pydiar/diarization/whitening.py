"""The space in which a recording's speakers are told apart, with a point for each row of speech.

A point joins the row's JFA projection, which follows the voice, to its mean spectrum, which also
follows the seat and the microphone. The recording itself then says which directions are noise:
those in which rows half a second apart differ, and those in which its pauses differ, as they do
when music comes and goes.
"""

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, quantile, slices

POWER = 200
"""The squared length of a typical point."""

_LAG = 3
_PRIOR_PAIRS = 400
_MOST_PAIRS = 6000
_CHANCE_POWER = 10
"""Along any one axis, the pauses of a steady background vary by less."""
_UNSTEADY_NATS = 2.5
_LONGEST = 1.3
_ROWS_AT_ONCE = 8192


def whiten(points: Floats, clean: Mask, pauses: Floats) -> float:
    """In place. `clean` marks the rows where one person surely speaks.

    `pauses` has the mean point of the background at each of several times. Returns how unsteady
    that background is, from 0 to 1.
    """
    sample = _sample(clean)
    points -= points[sample].mean(axis=0)
    transform = _whitening(points, clean)
    typical = quantile(np.square(points[sample[::8]] @ transform).sum(axis=1), 0.5) + 1e-9
    transform *= (POWER / typical) ** 0.5
    powers = np.zeros(1)
    if len(pauses) > 1:
        _, spreads, axes = np.linalg.svd((pauses - pauses.mean(axis=0)) @ transform, False)
        powers = np.maximum(spreads**2 / len(pauses) - _CHANCE_POWER, 0)
        transform -= (transform @ axes.T * (1 - 1 / np.sqrt(1 + 2 * powers))) @ axes
    for part in slices(len(points), _ROWS_AT_ONCE):
        points[part] = points[part] @ transform
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points)) + 1e-9
    # A cough is an outlier in every direction, so no point may pull harder than the longest.
    divisors = np.maximum(quantile(lengths[sample], 0.5), lengths / _LONGEST)
    points *= (POWER**0.5 / divisors)[:, None]
    return min(float(np.log1p(powers.sum() / _CHANCE_POWER)) / _UNSTEADY_NATS, 1)


def with_voices(points: Floats, voices: Floats, clean: Mask, share: float) -> Floats:
    """Gives that share of the points' power to the voice network's rows, which music moves less."""
    both = np.hstack([points, voices])
    both[:, : points.shape[1]] *= (1 - share) ** 0.5
    added, sample = both[:, points.shape[1] :], _sample(clean)
    added -= added[sample].mean(axis=0)
    typical = quantile(np.square(added[sample]).sum(axis=1), 0.5) + 1e-9
    added *= (share * POWER / typical) ** 0.5
    return both


def _sample(clean: Mask) -> Ints:
    return np.flatnonzero(clean)[:: clean.sum() // _MOST_PAIRS + 1]


def _whitening(points: Floats, clean: Mask) -> Floats:
    pairs = np.flatnonzero(clean[_LAG:] & clean[:-_LAG])
    pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
    changes = points[pairs + _LAG] - points[pairs] if len(pairs) > 2 else points
    scatter = changes.T @ changes
    variances = np.diag(scatter) + 1e-6
    scatter *= len(pairs) / (len(pairs) + _PRIOR_PAIRS)
    np.fill_diagonal(scatter, variances)
    return _core.inverse_cholesky(scatter).T
