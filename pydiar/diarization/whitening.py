"""Scales a recording's window vectors so that distances between them tell speakers apart.

A vector joins the window's embedding, which follows the speaker, to its mean spectrum, which also
follows the seat and the microphone. The recording itself says which directions are noise: those in
which nearby windows differ, and those in which its pauses differ, as they do when music comes and
goes.
"""

from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, quantile, slices
from pydiar.core.config import ClusteringConfig

POWER = 200
"""The squared length of a typical vector."""

_MOST_PAIRS = 6000
_WINDOWS_AT_ONCE = 8192


class _Part(NamedTuple):
    mean: Floats
    transform: Floats
    share: float
    longest: float
    typical: float = 0.0
    """The median length after the transform."""

    def fill(self, out: Floats, vectors: Floats, sample: Ints | None = None) -> "_Part":
        """Returns itself, with the typical length of any `sample` of the vectors."""
        for part in slices(len(vectors), _WINDOWS_AT_ONCE):
            out[part] = (vectors[part] - self.mean) @ self.transform
        lengths = np.sqrt(np.einsum("ij,ij->i", out, out)) + 1e-9
        typical = self.typical if sample is None else quantile(lengths[sample], 0.5)
        out *= ((self.share * POWER) ** 0.5 / np.maximum(typical, lengths / self.longest))[:, None]
        return self._replace(typical=typical)


class Whitening(NamedTuple):
    """What `whitened` did, to do the same to later windows."""

    spectra: _Part
    embeddings: _Part

    @property
    def network_share(self) -> float:
        """Of the embeddings in the vectors' power."""
        return self.embeddings.share

    def fill(self, vectors: Floats, spectra: Floats, embeddings: Floats) -> None:
        self.spectra.fill(vectors[:, : spectra.shape[1]], spectra)
        self.embeddings.fill(vectors[:, spectra.shape[1] :], embeddings)


def whitened(
    spectra: Floats, embeddings: Floats, clear: Mask, pauses: Floats, config: ClusteringConfig
) -> tuple[Floats, Whitening]:
    """The vectors, and how they were made.

    `clear` marks the windows where one person surely speaks. `pauses` has the mean spectrum of the
    background at each of several times. The more that changes, the less the spectra count.
    """
    sample, steady = _sample(clear), config.steady_background_power
    of_spectra = _whitening(spectra, clear, sample, config.spectrum_lag, config)
    powers = np.zeros(1)
    if len(pauses) > 1:
        _, spreads, axes = np.linalg.svd((pauses - pauses.mean(axis=0)) @ of_spectra, False)
        powers = np.maximum(spreads**2 / len(pauses) - steady, 0)
        of_spectra -= (of_spectra @ axes.T * (1 - 1 / np.sqrt(1 + 2 * powers))) @ axes
    unsteadiness = float(np.log1p(powers.sum() / steady)) / config.unsteady_background_nats
    share = float(
        np.interp(unsteadiness, (0, 1), (config.network_share, config.unsteady_network_share))
    )

    vectors = np.empty((len(clear), spectra.shape[1] + embeddings.shape[1]), np.float32)
    first, second = np.split(vectors, [spectra.shape[1]], axis=1)
    of_embeddings = _whitening(embeddings, clear, sample, config.embedding_lag, config)
    one = _Part(spectra[sample].mean(axis=0), of_spectra, 1 - share, config.longest_vector)
    other = _Part(embeddings[sample].mean(axis=0), of_embeddings, share, config.longest_embedding)
    return vectors, Whitening(
        one.fill(first, spectra, sample), other.fill(second, embeddings, sample)
    )


def _sample(clear: Mask) -> Ints:
    return np.flatnonzero(clear)[:: clear.sum() // _MOST_PAIRS + 1]


def _whitening(
    vectors: Floats, clear: Mask, sample: Ints, lag: int, config: ClusteringConfig
) -> Floats:
    """Against the differences of windows `lag` apart, and to the typical POWER."""
    pairs = np.flatnonzero(clear[lag:] & clear[:-lag])
    pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
    mean = vectors[sample].mean(axis=0)
    changes = vectors[pairs + lag] - vectors[pairs] if len(pairs) > 2 else vectors - mean
    scatter = changes.T @ changes
    variances = np.diag(scatter) + 1e-6
    scatter *= len(pairs) / (len(pairs) + config.whitening_prior_pairs)
    np.fill_diagonal(scatter, variances)
    transform = _core.inverse_cholesky(scatter).T
    typical = quantile(np.square((vectors[sample[::8]] - mean) @ transform).sum(axis=1), 0.5)
    scaled: Floats = transform * (POWER / (typical + 1e-9)) ** 0.5
    return scaled
