"""The trainable twin of pydiar.models.convnet, and the loop that fits it."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from pydiar._utils.arrays import Floats, Ints
from pydiar.features.fbank import BANDS
from pydiar.models.convnet import Layer

_RATE = 0.02


class Shape(NamedTuple):
    outputs: int
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    residual: bool = False
    span: int = 0
    """The bands that it takes at a time, if it slides over frequency."""
    band_stride: int = 1


class Trainee(nn.Module):
    """Rectified layers with batch normalisation, which `layers` folds into the weights."""

    def __init__(self, shapes: Sequence[Shape], padded: bool) -> None:
        """Without padding in time, the output is shorter by the network's margin."""
        super().__init__()
        self.shapes, self.padded = shapes, padded
        self.products, self.norms = nn.ModuleList(), nn.ModuleList()
        bands, channels = BANDS, 1
        for shape in shapes:
            inputs = shape.taps * (shape.span or bands) * channels
            self.products.append(nn.Linear(inputs, shape.outputs, bias=False))
            self.norms.append(nn.BatchNorm1d(shape.outputs))
            bands, channels = bands // shape.band_stride if shape.span else 1, shape.outputs

    def forward(self, frames: Tensor) -> Tensor:
        """From batch x frames x bands to batch x steps x outputs."""
        x = frames[..., None].bfloat16()
        for shape, product, norm in zip(self.shapes, self.products, self.norms, strict=True):
            reach = (shape.taps - 1) * shape.dilation
            y = _convolved(x, shape, product.weight, reach // 2 * self.padded)
            y = norm(y.flatten(0, 2)).relu_().view(y.shape)
            if shape.residual:
                y = y + (x if self.padded else x[:, reach // 2 : -(reach // 2)])
            x = y
        return x.flatten(2)

    @torch.no_grad()
    def layers(self) -> list[Layer]:
        layers, channels = [], 1
        for shape, product, norm in zip(self.shapes, self.products, self.norms, strict=True):
            scale, bias = folded(norm)
            weights = (product.weight * scale[:, None]).view(shape.outputs, shape.taps, -1)
            sliding = (channels, shape.band_stride) if shape.span else ()
            layers.append(Layer(weights.numpy(), bias.numpy(), *shape[2:5], *sliding))
            channels = shape.outputs
        return layers


def _convolved(x: Tensor, shape: Shape, weights: Tensor, padding: int) -> Tensor:
    """Of batch x time x bands x channels, in whichever way torch is quickest at."""
    weights, sides = weights.bfloat16(), (shape.span - 1) // 2
    if shape.span and x.shape[3] > 1:
        kernel = weights.view(shape.outputs, shape.taps, shape.span, -1).permute(0, 3, 1, 2)
        strides = shape.stride, shape.band_stride
        y = functional.conv2d(x.permute(0, 3, 1, 2), kernel, None, strides, (padding, sides))
        return y.permute(0, 2, 3, 1)
    if shape.span:
        patches = functional.pad(x[..., 0], (sides, sides, padding, padding))
        patches = patches.unfold(1, shape.taps, shape.stride).unfold(
            2, shape.span, shape.band_stride
        )
        return functional.linear(patches.flatten(3), weights)
    x = functional.pad(x.flatten(2), (0, 0, padding, padding)) if padding else x.flatten(2)
    length = x.shape[1] - (shape.taps - 1) * shape.dilation
    taps = [x[:, k * shape.dilation :][:, : length : shape.stride] for k in range(shape.taps)]
    return functional.linear(torch.cat(taps, 2) if len(taps) > 1 else taps[0], weights)[:, :, None]


def folded(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    """The scale and the bias that it comes to, once trained."""
    weight, bias = (norm.weight, norm.bias) if norm.affine else (1, 0)
    scale = weight / (norm.running_var + norm.eps).sqrt()
    return scale, bias - scale * norm.running_mean


def last_layer(weights: Floats, bias: Floats) -> Layer:
    return Layer(weights[:, None].astype(np.float32), bias.astype(np.float32), 1, 1, False)


def crops(rng: Generator, count: int, length: int, frames: int) -> Ints:
    """Frame indices of random crops. Half of them drawl and hurry, as conversation does."""
    pace = np.exp(rng.normal(-0.15, 0.5, (count, length // 20))).repeat(20, axis=1).clip(max=1.5)
    pace[rng.random(count) < 0.5] = 1
    offsets = pace.cumsum(axis=1).astype(int).clip(max=frames - 1)
    return offsets + rng.integers(frames - offsets[:, -1:])


def curves(count: int, knots: int) -> Tensor:
    """Count x 1 x bands: random lines through that many points of unit spread."""
    points = torch.randn(count, 1, knots)
    return functional.interpolate(points, BANDS, mode="linear", align_corners=True)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The nearest matrix with singular values near 1, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def fit(network: nn.Module, loss: Callable[[int], Tensor], steps: int, decay: float) -> None:
    """Minimises `loss`: the matrices by Muon (momentum, orthogonalised), the rest by Adam."""
    torch.set_flush_denormal(True)
    matrices = [one for one in network.parameters() if one.ndim == 2]
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    adam = torch.optim.Adam([one for one in network.parameters() if one.ndim == 1], fused=True)
    recent = []
    for step in range(steps):
        pace = min((step + 1) / 50, 1, (1 - step / steps) / 0.7)
        value = loss(step)
        network.zero_grad()
        value.backward()
        adam.param_groups[0]["lr"] = 0.005 * pace
        adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(matrices, momenta, strict=True):
                momentum.lerp_(matrix.grad, 0.1)
                matrix.mul_(1 - decay * _RATE * pace)
                matrix.sub_(orthogonalised(matrix.grad.lerp(momentum, 0.9)), alpha=_RATE * pace)
        recent.append(value.item())
        if (step + 1) % 500 == 0:
            print(f"step {step + 1} of {steps}: loss {np.mean(recent[-500:]):.3f}", file=sys.stderr)
    network.eval()
