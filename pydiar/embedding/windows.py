"""An embedding for each window of speech. Inputs are mean-normalised to remove the channel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, moving_means, run_means, runs_at, stacked
from pydiar._utils.threads import map_slices
from pydiar.core.config import EmbeddingConfig
from pydiar.core.timeline import STEP, WINDOW
from pydiar.features.packed import NOTCH, Packed
from pydiar.models.convnet import ConvNet

_WINDOWS_AT_ONCE = 768


class WindowEmbeddings(NamedTuple):
    windows: Ints
    """Which of the recording's windows they are of."""
    weights: Floats
    """1 where one person surely speaks, and little elsewhere."""
    vectors: Floats

    def of_frames(self, own: Ints) -> tuple[Floats, float]:
        """The sum over these frames, less the edges of turns, and their share that is embedded."""
        counts = np.bincount(own // WINDOW, minlength=self.windows[-1] + 1)[self.windows]
        inside = counts > counts.max() // 2
        return self.vectors[inside].sum(axis=0), int(counts.sum()) / max(len(own), 1)


def in_parts(compute: Callable[[Ints], Floats], items: Ints, threads: int) -> Floats:
    parts = map_slices(lambda part: [compute(items[part])], len(items), _WINDOWS_AT_ONCE, threads)
    return stacked(parts)[0]


def mean_fbank(fbank: Packed, windows: Ints, threads: int) -> Floats:
    def means(some: Ints) -> Floats:
        return run_means(runs_at(fbank, some, WINDOW), WINDOW) * NOTCH

    return in_parts(means, windows, threads)


def embed_windows(
    network: ConvNet,
    config: EmbeddingConfig,
    fbank: Packed,
    windows: Ints,
    clear: Mask,
    threads: int = 1,
    first: int = 0,
) -> WindowEmbeddings:
    """`clear` marks those in which one person surely speaks. Any before `first` only normalise."""
    weights = np.where(clear, np.float32(1), np.float32(config.unclear_weight))
    channels = _channels(fbank, windows, weights, config, threads)

    def embedded(some: Ints) -> Floats:
        levels = runs_at(fbank, windows[some], WINDOW).reshape(len(some), WINDOW, -1) * NOTCH
        levels -= channels[some, None]
        np.maximum(levels, -config.floor_nats, out=levels)
        return run_means(network(levels.reshape(-1, network.inputs)), WINDOW // STEP)

    vectors = in_parts(embedded, np.arange(first, len(windows)), threads)
    return WindowEmbeddings(windows[first:], weights[first:], vectors)


def _channels(
    fbank: Packed, windows: Ints, weights: Floats, config: EmbeddingConfig, threads: int
) -> Floats:
    """For each window, the mean spectrum of the speech around it."""
    reach, exponent = config.normalisation_windows, np.float32(config.normalisation_exponent)
    if not exponent:
        return moving_means(mean_fbank(fbank, windows, threads), weights, reach)
    powers = np.exp(exponent * NOTCH * (np.arange(256, dtype=np.float32) - 128))

    def means(some: Ints) -> Floats:  # of every other frame, since neighbours say much the same
        return run_means(powers.take(runs_at(fbank, some, WINDOW)[::2]), WINDOW // 2)

    nearby = moving_means(in_parts(means, windows, threads), weights, reach)
    channels: Floats = np.log(nearby) / exponent + 128 * NOTCH
    return channels
