"""The VAD network: the logits that someone speaks, and that two do."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pydiar._utils.arrays import Floats, Ints
from pydiar.core.timeline import STEP
from pydiar.features.fbank import BANDS, NEPERS_PER_DB
from pydiar.models.convnet import ConvNet
from recipe.learning import Shape, Trainee, crops, curves, fit, last_layer
from recipe.material import FEATURES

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
)
BATCH, CROP, DECAY = 16, 1800, 0.05


class Detector(nn.Module):
    """Whitens its input, which `export` folds into the first layer."""

    def __init__(self, sample: Floats) -> None:
        super().__init__()
        frames = torch.from_numpy(np.array(sample)).float().reshape(-1, BANDS)
        variances, axes = torch.linalg.eigh(frames.T.cov())
        self.mean, self.whitening = frames.mean(0), axes * variances**-0.4 @ axes.T
        self.trunk, self.product = Trainee(SHAPES, padded=False), nn.Linear(SHAPES[-1].outputs, 2)

    def forward(self, frames: Tensor) -> Tensor:
        return self.product(self.trunk((frames - self.mean) @ self.whitening).float())

    @torch.no_grad()
    def export(self) -> ConvNet:
        first, *others = self.trunk.layers()
        weights = first.weights @ self.whitening.T.numpy()
        first = first._replace(
            weights=weights, bias=first.bias - weights.sum(1) @ self.mean.numpy()
        )
        return ConvNet(
            [first, *others, last_layer(self.product.weight.numpy(), self.product.bias.numpy())]
        )


def recoloured(frames: Tensor, spread_db: float) -> Tensor:
    """The batch at other levels and through other microphones."""
    decibels = curves(len(frames), 9) * torch.rand(len(frames), 1, 1) * 2 * spread_db
    decibels += 4 - 16 * torch.rand(len(frames), 1, 1) ** 3
    return (frames + decibels * NEPERS_PER_DB).clamp_(min=FEATURES.floor_db * NEPERS_PER_DB)


def train(conversations: Floats, talking: Ints, steps: int) -> ConvNet:
    """`conversations` is conversations x frames x bands; `talking` has a bit per speaker."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network = Detector(conversations[:: max(len(conversations) // 100, 1)])
    margin = network.export().margin

    def loss(_step: int) -> Tensor:
        chosen = rng.integers(len(conversations), size=BATCH)[:, None]
        frames = crops(rng, BATCH, CROP, talking.shape[1])
        logits = network(recoloured(torch.from_numpy(conversations[chosen, frames]).float(), 3))
        judged = frames[:, margin // 2 :][:, : logits.shape[1] * STEP]
        truth = np.bitwise_count(talking[chosen, judged])[..., None] >= np.array([1, 2])
        shares = torch.from_numpy(truth).float().view(BATCH, -1, STEP, 2).mean(2)
        return functional.binary_cross_entropy_with_logits(logits, shares)

    fit(network, loss, steps, DECAY)
    return network.export()
