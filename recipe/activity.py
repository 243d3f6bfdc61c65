"""The activity network: the log odds that someone speaks, and that two do."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.timeline import STEP
from pydiar.models.convnet import ConvNet
from recipe.learning import Shape, Trainee, crops, fit, recoloured

SHAPES = (
    Shape(128, taps=4, stride=2),
    Shape(128, taps=3, stride=2),
    Shape(128, taps=3, residual=True),
    Shape(128, taps=3, stride=2),
    Shape(128, taps=3, residual=True),
    Shape(128, taps=3, dilation=2, residual=True),
    Shape(128, taps=3, dilation=4, residual=True),
    Shape(128, taps=3, dilation=8, residual=True),
    Shape(128, taps=3, residual=True),
    Shape(2),
)
BATCH, CROP = 16, 1800


def train(conversations: Floats, talking: Ints, steps: int) -> ConvNet:
    """`conversations` is conversations x frames x bands; `talking` has a bit per speaker."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    trainee = Trainee(SHAPES, conversations[:: max(len(conversations) // 100, 1)])
    trainee.norms[-1].weight.data.fill_(3)  # log odds spread wider than unit variance
    margin = trainee.export().margin
    truth = np.bitwise_count(talking)[..., None] >= np.array([1, 2])

    def loss(_step: int) -> Tensor:
        chosen = rng.integers(len(conversations), size=BATCH)[:, None]
        frames = crops(rng, BATCH, CROP, talking.shape[1])
        odds = trainee(recoloured(torch.from_numpy(conversations[chosen, frames]).float(), 3))
        heard = frames[:, margin // 2 :][:, : odds.shape[1] * STEP]
        shares = torch.from_numpy(truth[chosen, heard]).float().view(BATCH, -1, STEP, 2).mean(2)
        return functional.binary_cross_entropy_with_logits(odds, shares)

    fit(trainee, loss, steps)
    return trainee.export()
