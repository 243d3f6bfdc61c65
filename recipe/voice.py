"""The voice network: rows whose mean says who speaks, whatever the room, the line or the music."""

import numpy as np
import torch
from numpy.random import Generator
from scipy import linalg
from torch import Tensor
from torch.nn import functional

from pydiar._utils.arrays import Floats, Ints
from pydiar.features.fbank import BANDS, NEPERS_PER_DB
from pydiar.features.packed import NOTCH, Packed
from pydiar.models.convnet import ConvNet
from recipe.learning import Shape, Trainee, crops, curves, fit

SHAPES = (
    Shape(192, taps=4, stride=2),
    Shape(192, taps=3, stride=2),
    Shape(192, taps=3, residual=True),
    Shape(256, taps=2, stride=2),
    Shape(256, taps=3, residual=True),
    Shape(768),
    Shape(160),
)
OUTPUTS = 124
BATCH, CROP = 128, 220
SCALE, MARGIN = 24, 0.15


class Centres:
    """A direction for each person, and the loss of a softmax over them with an additive margin."""

    def __init__(self, people: int) -> None:
        self.directions = torch.zeros(people, SHAPES[-1].outputs)
        self.seen = torch.zeros(people, dtype=torch.bool)

    def loss(self, vectors: Tensor, people: Tensor, step: int) -> Tensor:
        vectors, new = functional.normalize(vectors), ~self.seen[people]
        self.directions[people[new]], self.seen[people] = vectors.detach()[new], True
        own = functional.one_hot(people, len(self.seen))
        odds = SCALE * (vectors @ self.directions.T - MARGIN * min(step / 1500, 1) * own)
        with torch.no_grad():
            moved = self.directions + 0.3 * (own - odds.softmax(1)).T @ vectors
            if step % 10 == 0 and step > 60:  # or they all sink into a dozen dimensions
                spread = moved[self.seen] - moved[self.seen].mean(0)
                powers, axes = torch.linalg.eigh(spread.T.cov())
                moved[self.seen] = spread @ (axes * (powers + 1e-5) ** -0.1 @ axes.T)
            self.directions = functional.normalize(moved)
        return functional.cross_entropy(odds, people)


def heard(sessions: Packed, backgrounds: Floats, means: Tensor, rng: Generator) -> Tensor:
    """A crop of each session less the session's mean, as from another day.

    The mean must go. Most people were recorded once, and a network that hears it learns their
    microphones instead of their voices.
    """
    count, frames, _ = sessions.shape
    whole = np.tile(np.arange(0, frames, 6), (count, 1))
    picked = np.hstack([crops(rng, count, CROP, frames), whole])
    x = torch.from_numpy(sessions[np.arange(count)[:, None], picked] * NOTCH)

    quarter = count // 4
    behind = backgrounds[rng.integers(len(backgrounds), size=quarter), : x.shape[1]]
    levels = x[:quarter].logsumexp((1, 2), keepdim=True) - np.log(x.shape[1])
    levels -= torch.empty_like(levels).uniform_(5, 30) * NEPERS_PER_DB
    x[:quarter] = x[:quarter].logaddexp(torch.from_numpy(behind).float() + levels)

    x = x[:, :CROP] - x[:, CROP:].mean(1, keepdim=True)
    one, other = means[rng.integers(len(means), size=(2, quarter))]
    x[-quarter:] += 0.5 * torch.rand(quarter, 1, 1) * (one - other)  # others' speech in the mean
    compressed = x * curves(count, 5) + x.mean(2, keepdim=True) * torch.randn(count, 1, 1)
    return x + 0.1 * (compressed + curves(count, 9)) + 0.4 * torch.randn(count, 1, 1)


def train(sessions: Packed, people: Ints, backgrounds: Floats, steps: int) -> ConvNet:
    """`sessions` and `backgrounds` are clips x frames x bands, the latter of unit power."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    sample = sessions[:: len(sessions) // 500 + 1] * NOTCH
    means = torch.from_numpy(sample.mean(1, keepdims=True))
    trainee, centres = Trainee(SHAPES, sample - means.numpy()), Centres(people.max() + 1)
    means -= means.mean(2, keepdim=True)
    wideband = means[means[:, 0, -4:].mean(1) > means[:, 0, BANDS // 2] - 4]

    def loss(step: int) -> Tensor:
        chosen = rng.integers(len(sessions), size=BATCH)
        vectors = trainee(heard(sessions[chosen], backgrounds, wideband, rng), pooled=True)
        return centres.loss(vectors[:, 0], torch.from_numpy(people[chosen]), step)

    fit(trainee, loss, steps)
    return evened(trainee.export(), sessions, people)


def evened(network: ConvNet, sessions: Packed, people: Ints) -> ConvNet:
    """Turns up the faint directions, which two seconds cannot use but twenty can."""
    _, firsts, counts = np.unique(people, return_index=True, return_counts=True)
    firsts = firsts[counts >= 3]

    def voice_in(session: Packed) -> Floats:
        return network((session - session.mean(axis=0)) * NOTCH).mean(axis=0)

    vectors = np.array(
        [
            [voice_in(session) for session in sessions[first : first + 3]]
            for first in firsts[:: len(firsts) // 3000 + 1]
        ]
    )
    own = vectors.mean(axis=1)
    within = np.cov((vectors - own[:, None]).reshape(-1, network.outputs).T)
    within += 3 * np.diag(within).mean() * np.eye(network.outputs)
    powers, axes = linalg.eigh(np.cov(own.T), within)
    axes = axes[:, -OUTPUTS:] / powers[-OUTPUTS:].clip(1e-3) ** 0.4
    *hidden, last = network.layers
    weights, bias = np.tensordot(axes.T, last.weights, 1), (last.bias - own.mean(axis=0)) @ axes
    return ConvNet([*hidden, last._replace(weights=weights, bias=bias)])
