"""The trainable twin of pydiar.models.convnet, and the loop that fits it."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from pydiar._utils.arrays import Floats, Ints
from pydiar.features.fbank import BANDS, NEPERS_PER_DB
from pydiar.models.convnet import ConvNet, Layer
from recipe.material import FEATURES

_RATE, _DECAY = 0.02, 0.05


class Shape(NamedTuple):
    outputs: int
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    residual: bool = False


class Trainee(nn.Module):
    """Whitens its input and normalises each batch. `export` folds both into the weights."""

    def __init__(self, shapes: Sequence[Shape], sample: Floats) -> None:
        super().__init__()
        frames = torch.from_numpy(sample).float().reshape(-1, BANDS)
        variances, axes = torch.linalg.eigh(frames.T.cov())
        self.mean, self.whitening = frames.mean(0), axes * variances**-0.4 @ axes.T
        self.shapes = shapes
        widths = [BANDS, *(shape.outputs for shape in shapes)]
        self.products = nn.ModuleList(
            nn.Linear(shape.taps * width, shape.outputs, bias=False)
            for shape, width in zip(shapes, widths, strict=False)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(shape.outputs) for shape in shapes)

    def forward(self, frames: Tensor, pooled: bool = False) -> Tensor:
        """From batch x frames x bands to batch x steps x outputs, with no padding.

        `pooled` gives the mean of the steps, taken before the last layer since that is linear.
        """
        x = (frames - self.mean) @ self.whitening
        for shape, product, norm in zip(self.shapes, self.products, self.norms, strict=True):
            if pooled and norm is self.norms[-1]:
                x = x.mean(1, keepdim=True)
            span = x.shape[1] - (shape.taps - 1) * shape.dilation
            taps = [x[:, k * shape.dilation :][:, : span : shape.stride] for k in range(shape.taps)]
            y = product(torch.cat(taps, 2) if shape.taps > 1 else taps[0])
            y = norm(y.flatten(0, 1)).view_as(y)
            y = y if norm is self.norms[-1] else y.relu()
            x = y + taps[shape.taps // 2] if shape.residual else y
        return x

    @torch.no_grad()
    def export(self) -> ConvNet:
        layers: list[Layer] = []
        for shape, product, norm in zip(self.shapes, self.products, self.norms, strict=True):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights = (product.weight * scale[:, None]).view(shape.outputs, shape.taps, -1)
            bias = norm.bias - scale * norm.running_mean
            if not layers:
                weights = weights @ self.whitening.T
                bias = bias - weights.sum(1) @ self.mean
            layers.append(Layer(weights.numpy(), bias.numpy(), *shape[2:]))
        return ConvNet(layers)


def crops(rng: Generator, count: int, length: int, frames: int) -> Ints:
    """Frame indices of random crops. Half of them drawl and hurry, as conversation does."""
    pace = np.exp(rng.normal(-0.15, 0.5, (count, length // 20))).repeat(20, axis=1).clip(max=1.5)
    pace[rng.random(count) < 0.5] = 1
    offsets = pace.cumsum(axis=1).astype(int)
    return offsets + rng.integers(frames - offsets[:, -1:])


def curves(count: int, knots: int) -> Tensor:
    """Count x 1 x bands: random lines through that many points of unit spread."""
    points = torch.randn(count, 1, knots)
    return nn.functional.interpolate(points, BANDS, mode="linear", align_corners=True)


def recoloured(frames: Tensor, spread_db: float) -> Tensor:
    """The batch at other levels and through other microphones."""
    decibels = curves(len(frames), 9) * torch.rand(len(frames), 1, 1) * 2 * spread_db
    decibels += 4 - 16 * torch.rand(len(frames), 1, 1) ** 3
    return (frames + decibels * NEPERS_PER_DB).clamp_(min=FEATURES.floor_db * NEPERS_PER_DB)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The nearest matrix with singular values near 1, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def fit(trainee: Trainee, loss: Callable[[int], Tensor], steps: int) -> None:
    """Minimises `loss`: the matrices by Muon (momentum, orthogonalised), the rest by Adam."""
    torch.set_flush_denormal(True)
    matrices = list(trainee.products.parameters())
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    adam = torch.optim.Adam(trainee.norms.parameters(), fused=True)
    recent = []
    for step in range(steps):
        pace = min((step + 1) / 50, 1, (1 - step / steps) / 0.7)
        value = loss(step)
        trainee.zero_grad()
        adam.zero_grad()
        value.backward()
        adam.param_groups[0]["lr"] = 0.005 * pace
        adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(matrices, momenta, strict=True):
                momentum.lerp_(matrix.grad, 0.1)
                matrix.mul_(1 - _DECAY * _RATE * pace)
                matrix.sub_(orthogonalised(matrix.grad.lerp(momentum, 0.9)), alpha=_RATE * pace)
        recent.append(value.item())
        if (step + 1) % 200 == 0:
            print(f"step {step + 1} of {steps}: loss {np.mean(recent[-200:]):.3f}", file=sys.stderr)
