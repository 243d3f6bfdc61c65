"""Scales a recording's window vectors so that distances between them tell speakers apart.

A vector joins the window's JFA projection, which follows the speaker, to its mean spectrum, which
also follows the seat and the microphone. The recording itself says which directions are noise:
those in which windows half a second apart differ, and those in which its pauses differ, as they do
when music comes and goes.
"""

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, quantile, slices
from pydiar.core.config import ClusteringConfig

POWER = 200
"""The squared length of a typical vector."""

_MOST_PAIRS = 6000
_WINDOWS_AT_ONCE = 8192


def whiten(vectors: Floats, clear: Mask, pauses: Floats, config: ClusteringConfig) -> float:
    """In place. `clear` marks the windows where one person surely speaks.

    `pauses` has the mean vector of the background at each of several times. Returns how unsteady
    that background is, from 0 to 1.
    """
    sample, steady = _sample(clear), config.steady_background_power
    vectors -= vectors[sample].mean(axis=0)
    transform = _whitening(vectors, clear, config)
    typical = quantile(np.square(vectors[sample[::8]] @ transform).sum(axis=1), 0.5) + 1e-9
    transform *= (POWER / typical) ** 0.5
    powers = np.zeros(1)
    if len(pauses) > 1:
        _, spreads, axes = np.linalg.svd((pauses - pauses.mean(axis=0)) @ transform, False)
        powers = np.maximum(spreads**2 / len(pauses) - steady, 0)
        transform -= (transform @ axes.T * (1 - 1 / np.sqrt(1 + 2 * powers))) @ axes
    for part in slices(len(vectors), _WINDOWS_AT_ONCE):
        vectors[part] = vectors[part] @ transform
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-9
    divisors = np.maximum(quantile(lengths[sample], 0.5), lengths / config.longest_vector)
    vectors *= (POWER**0.5 / divisors)[:, None]
    return min(float(np.log1p(powers.sum() / steady)) / config.unsteady_background_nats, 1)


def with_embeddings(vectors: Floats, embeddings: Floats, clear: Mask, share: float) -> Floats:
    """Gives that share of the vectors' power to the window embeddings, which music moves less."""
    both = np.hstack([vectors, embeddings])
    both[:, : vectors.shape[1]] *= (1 - share) ** 0.5
    added, sample = both[:, vectors.shape[1] :], _sample(clear)
    added -= added[sample].mean(axis=0)
    typical = quantile(np.square(added[sample]).sum(axis=1), 0.5) + 1e-9
    added *= (share * POWER / typical) ** 0.5
    return both


def _sample(clear: Mask) -> Ints:
    return np.flatnonzero(clear)[:: clear.sum() // _MOST_PAIRS + 1]


def _whitening(vectors: Floats, clear: Mask, config: ClusteringConfig) -> Floats:
    lag = config.whitening_lag
    pairs = np.flatnonzero(clear[lag:] & clear[:-lag])
    pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
    changes = vectors[pairs + lag] - vectors[pairs] if len(pairs) > 2 else vectors
    scatter = changes.T @ changes
    variances = np.diag(scatter) + 1e-6
    scatter *= len(pairs) / (len(pairs) + config.whitening_prior_pairs)
    np.fill_diagonal(scatter, variances)
    return _core.inverse_cholesky(scatter).T
