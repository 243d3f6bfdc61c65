"""A stack of convolutions over time, or over time and frequency, run by our own kernel."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, is_moderate
from pydiar.core.timeline import STEP
from pydiar.features.fbank import BANDS

_WIDEST = 4096
_STEPS_AT_ONCE = 384  # keeps a layer's output in the cache


class Layer(NamedTuple):
    weights: Floats
    """Outputs x taps x inputs."""
    bias: Floats
    stride: int
    dilation: int
    residual: bool
    channels: int = 0
    """Of each band of its input, if it slides over frequency. Its inputs are then a few bands."""
    band_stride: int = 1


class ConvNet:
    """Every layer but the last is rectified."""

    def __init__(self, layers: Sequence[Layer], inputs: int = BANDS) -> None:
        self.layers = tuple(layers)
        self._kernels = [
            _core.Convolution(*layer[:4], layer is not layers[-1], layer.residual, True, *layer[5:])
            for layer in layers
        ]
        self.inputs = inputs
        width, step, reach = self.inputs, 1, 1
        for layer in layers:
            outputs, taps, inputs = layer.weights.shape
            if width % layer.channels if layer.channels else inputs != width:
                raise ValueError("a network's layers do not fit together")
            if layer.channels:
                outputs *= width // layer.channels // layer.band_stride
            if not 0 < outputs <= _WIDEST:
                raise ValueError(f"a network's layers may have at most {_WIDEST} outputs")
            if not (is_moderate(layer.weights) and is_moderate(layer.bias)):
                raise ValueError("a network's weights must be finite, and of a usual size")
            reach += (taps - 1) * layer.dilation * step
            width, step = outputs, step * layer.stride
        if step != STEP or not STEP <= reach <= 1000:
            raise ValueError(f"a network must step by {STEP} frames and span at most 1000")
        self.outputs: int = width
        self.margin = reach - STEP

    def __call__(self, frames: Floats) -> Floats:
        """One output for every STEP frames or part of them, centred on those frames."""
        steps = -(-len(frames) // STEP)
        out = np.empty((steps, self.outputs), np.float32)
        for first in range(0, steps, _STEPS_AT_ONCE):
            part = out[first : first + _STEPS_AT_ONCE]
            start = first * STEP - self.margin // 2
            end = start + len(part) * STEP + self.margin
            values = frames[start:end]
            if start < 0 or end > len(frames):  # mirrored at the ends
                there_and_back = np.arange(start, end) % (period := 2 * len(frames))
                values = frames.take(np.minimum(there_and_back, period - 1 - there_and_back), 0)
            for kernel in self._kernels:
                values = kernel(values)
            part[:] = values
        return out

    def to_arrays(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {"layout": np.array([layer[2:] for layer in self.layers])}
        for index, layer in enumerate(self.layers):
            arrays[f"weights{index}"] = layer.weights.astype(np.float16)
            arrays[f"bias{index}"] = layer.bias.astype(np.float32)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], inputs: int = BANDS) -> "ConvNet":
        return cls(
            [
                Layer(arrays[f"weights{i}"], arrays[f"bias{i}"], *layout)
                for i, layout in enumerate(arrays["layout"].tolist())
            ],
            inputs,
        )
