"""The mixture, JFA and the paper's distances, in plain double-precision NumPy."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np

from pydiar.models.gmm import Gmm
from pydiar.models.jfa import Jfa


def random_gmm(rng, components, dimensions):
    shape = (components, dimensions)
    weights = rng.dirichlet(np.full(components, 5.0))
    return Gmm(weights, rng.normal(size=shape), rng.uniform(0.5, 1.5, shape))


def random_jfa(rng, components=16, dimensions=6, speaker_factors=5, session_factors=2):
    loadings = [
        0.2 * rng.normal(size=(components, dimensions, rank))
        for rank in (speaker_factors, session_factors)
    ]
    return Jfa(random_gmm(rng, components, dimensions), *loadings)


def draw(rng, gmm, frames, shift=0.0):
    """Frames from the mixture, with its means moved by `shift` sigmas."""
    chosen = rng.choice(len(gmm.weights), frames, p=gmm.weights)
    sigmas = np.sqrt(gmm.variances)
    noise = rng.normal(size=(frames, gmm.means.shape[1]))
    return ((gmm.means + shift * sigmas)[chosen] + noise * sigmas[chosen]).astype(np.float32)


def posteriors(gmm, frames):
    """Frames x components, and each frame's log-likelihood."""
    squares = (frames[:, None].astype(float) - gmm.means) ** 2 / gmm.variances
    scores = np.log(gmm.weights) - (squares + np.log(2 * np.pi * gmm.variances)).sum(axis=2) / 2
    likelihoods = np.logaddexp.reduce(scores, axis=1)
    return np.exp(scores - likelihoods[:, None]), likelihoods


def statistics(gmm, frames):
    frames = frames - frames.sum(axis=0) / max(len(frames), 1)
    shares = posteriors(gmm, frames)[0]
    counts = shares.sum(axis=0)
    return counts, (shares.T @ frames - counts[:, None] * gmm.means) / np.sqrt(gmm.variances)


def precision(loadings, counts):
    """The inverse of Eq. 4."""
    flat = loadings.reshape(-1, loadings.shape[2]).astype(float)
    return np.eye(flat.shape[1]) + flat.T * np.repeat(counts, loadings.shape[1]) @ flat


def factors(jfa, counts, deviations):
    both = np.concatenate([jfa.speaker_loadings, jfa.session_loadings], axis=2, dtype=float)
    return np.linalg.solve(precision(both, counts), np.tensordot(deviations, both))[: jfa.rank]


def cosine(one, other):
    return 1 - one.y @ other.y / np.sqrt((one.y @ one.y) * (other.y @ other.y))


def kl(one, other):
    """Eq. 9."""
    precision, gap = np.linalg.inv(other.covariance), one.y - other.y
    log_ratio = np.linalg.slogdet(one.covariance)[1] - np.linalg.slogdet(other.covariance)[1]
    return (np.trace(precision @ one.covariance) + gap @ precision @ gap - log_ratio - len(gap)) / 2


def hotelling(one, other):
    """Eqs. 10 and 11."""
    m, n, gap = one.frames, other.frames, one.y - other.y
    pooled = ((m - 1) * one.covariance + (n - 1) * other.covariance) / (m + n - 2)
    return m * n / (m + n) * gap @ np.linalg.solve(pooled, gap)


DISTANCES = {"cosine": cosine, "kl": lambda a, b: kl(a, b) + kl(b, a), "hotelling": hotelling}


def condensed(name, jfa, factors, counts):
    clusters = [
        SimpleNamespace(
            y=y.astype(float),
            frames=max(n.sum(dtype=float), 2),
            covariance=np.linalg.inv(precision(jfa.speaker_loadings, n)),
        )
        for y, n in zip(factors, counts, strict=True)
    ]
    return np.array([DISTANCES[name](*pair) for pair in combinations(clusters, 2)])


def random_clusters(rng, jfa, clusters, evenness=0.5):
    """Factors and counts, for 0.1 s to 20 min of speech each."""
    shares = rng.dirichlet(np.full(len(jfa.ubm.weights), evenness), clusters)
    counts = shares * 10 ** rng.uniform(1, 5, (clusters, 1))
    return rng.normal(size=(clusters, jfa.rank)).astype(np.float32), counts.astype(np.float32)
