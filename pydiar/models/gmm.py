"""Mixtures of Gaussians with diagonal covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats
from pydiar.errors import InputError

_STEPS_PER_SPLIT = 3
_VARIANCE_FLOOR = 0.01  # of the data's own
_TRACE_OF_A_FRAME = 1e-6


@dataclass(frozen=True, eq=False)
class Gmm:
    """One row per component. A component e^7 times less likely than the best gets no share."""

    weights: Floats
    means: Floats
    variances: Floats

    @cached_property
    def centre(self) -> Floats:
        """Frames are measured from here, so that their squares fit single precision."""
        return np.average(self.means, axis=0, weights=self.weights).astype(np.float32)

    @cached_property
    def standardiser(self) -> tuple[Floats, Floats]:
        """Each component's offset from the `centre`, and the inverse of its sigmas."""
        return self.means - self.centre, self.variances**-0.5

    def log_likelihoods(self, frames: Floats) -> Floats:
        """One value per frame."""
        return _core.mixture_moments(frames, self.centre, *self.scorer, 0)[1]

    def moments(self, frames: Floats, order: int, shift: Floats | float = 0) -> Floats:
        """Each component's share of the sums of 1, x and (for order 2) x².

        The mixture scores the frames less `shift`, and x is measured from its `centre`.
        """
        width = 1 + order * self.means.shape[1]
        return _core.mixture_moments(frames, self.centre + shift, *self.scorer, width)[0]

    @cached_property
    def scorer(self) -> tuple[Floats, Floats]:
        """log(weight times density) is an affine function of (x, x²)."""
        means, precisions = self.means - self.centre, 1 / self.variances.astype(np.float64)
        constants = np.log(precisions / (2 * np.pi)) - means**2 * precisions
        bias = np.log(self.weights) + constants.sum(axis=1) / 2
        weights = np.hstack([means * precisions, -precisions / 2])
        return weights.astype(np.float32), bias.astype(np.float32)


def train_gmm(frames: Floats, components: int, iterations: int = 10) -> Gmm:
    """Grows a mixture from one Gaussian by splitting, then runs `iterations` of EM. Not random."""
    if not len(frames):
        raise InputError("a mixture cannot be trained on no frames")
    frames = np.ascontiguousarray(frames, np.float32)
    spread = np.maximum(frames.var(axis=0, dtype=np.float64), 1e-10)
    gmm = Gmm(np.ones(1), frames.mean(axis=0, dtype=np.float64)[None], spread[None])
    while len(gmm.weights) < components:
        gmm = _split(gmm, components - len(gmm.weights), spread)
        for _ in range(iterations if len(gmm.weights) == components else _STEPS_PER_SPLIT):
            gmm = _em_step(gmm, frames, _VARIANCE_FLOOR * spread)
    return gmm


def _split(gmm: Gmm, most: int, spread: Floats) -> Gmm:
    """Halves the heaviest components, each along its widest dimension."""
    chosen = np.argsort(-gmm.weights, kind="stable")[:most]
    widest = np.argmax(gmm.variances[chosen] / spread, axis=1)
    step = np.zeros_like(gmm.means)
    step[chosen, widest] = np.sqrt(2 / np.pi * gmm.variances[chosen, widest])  # a half's mean
    weights, variances = gmm.weights.copy(), gmm.variances - step**2
    weights[chosen] /= 2
    return Gmm(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([gmm.means - step, (gmm.means + step)[chosen]]),
        np.concatenate([variances, variances[chosen]]),
    )


def _em_step(gmm: Gmm, frames: Floats, floor: Floats) -> Gmm:
    # A trace of its old self keeps a component that no frame chose where it was.
    old = gmm.means - gmm.centre
    trace = _TRACE_OF_A_FRAME * np.column_stack([np.ones(len(old)), old, gmm.variances + old**2])
    moments = gmm.moments(frames, order=2) + trace
    counts = moments[:, 0]
    means, squares = np.hsplit(moments[:, 1:] / counts[:, None], 2)
    return Gmm(counts / counts.sum(), means + gmm.centre, np.maximum(squares - means**2, floor))
