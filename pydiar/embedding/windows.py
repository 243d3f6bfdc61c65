"""An embedding for each window of speech. Inputs are mean-normalised to remove the channel."""

from collections.abc import Callable, Sequence

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, moving_means, run_means, runs_at, stacked
from pydiar._utils.threads import map_slices
from pydiar.core.config import EmbeddingConfig
from pydiar.core.timeline import STEP, WINDOW
from pydiar.features.packed import NOTCH, Packed
from pydiar.models.convnet import ConvNet

_RUN_WINDOWS = 8
_WINDOWS_AT_ONCE = 1536


def in_parts(compute: Callable[[Ints], Floats], items: Ints, threads: int) -> Floats:
    parts = map_slices(lambda part: [compute(items[part])], len(items), _WINDOWS_AT_ONCE, threads)
    return stacked(parts)[0]


def mean_fbank(fbank: Packed, windows: Ints, threads: int) -> Floats:
    def means(some: Ints) -> Floats:
        return run_means(runs_at(fbank, some, WINDOW), WINDOW) * NOTCH

    return in_parts(means, windows, threads)


def spread(items: Ints, most: int) -> Ints:
    """At most that many, in evenly spaced runs, since the network needs context."""
    if len(items) <= most:
        return items
    starts = np.linspace(0, len(items) - _RUN_WINDOWS, max(most, 0) // _RUN_WINDOWS).astype(int)
    chosen: Ints = items[(starts[:, None] + np.arange(_RUN_WINDOWS)).ravel()]
    return chosen


class WindowEmbeddings:
    """Of one recording's `windows` of speech. Each is computed when it is first asked for."""

    def __init__(
        self,
        network: ConvNet,
        config: EmbeddingConfig,
        fbank: Packed,
        windows: Ints,
        means: Floats,
        clear: Mask,
        threads: int,
    ) -> None:
        """`means` is the windows' `mean_fbank`. `clear` marks where one person surely speaks."""
        self._network, self._config, self._fbank = network, config, fbank
        self._windows, self._threads = windows, threads
        self.weights = np.where(clear, np.float32(1), np.float32(config.unclear_weight))
        self._channels = moving_means(means, self.weights, config.normalisation_windows)
        self._vectors = np.zeros((len(windows), network.outputs), np.float32)
        self._done = np.zeros(len(windows), bool)

    def of_all(self) -> Floats:
        self._compute(np.arange(len(self._windows)))
        return self._vectors

    def of_groups(self, groups: Sequence[Ints], most: Sequence[int]) -> Floats:
        """The sum over each group's computed windows, and more of them up to `most`."""
        more = [
            spread(group[~self._done[group]], count - self._done[group].sum())
            for group, count in zip(groups, most, strict=True)
        ]
        self._compute(np.concatenate(more))
        return np.array([self._vectors[group[self._done[group]]].sum(axis=0) for group in groups])

    def of_speakers(self, frames: Sequence[Ints]) -> Floats:
        """From the frames in which each speaks. The edges of their turns are left out."""
        groups = []
        for own in frames:
            filled = np.bincount(own // WINDOW, minlength=self._windows[-1] + 1)[self._windows]
            groups.append(np.flatnonzero(filled > filled.max() // 2))
        return self.of_groups(groups, [self._config.enough_windows] * len(groups))

    def _compute(self, some: Ints) -> None:
        if len(new := some[~self._done[some]]):
            self._vectors[new] = in_parts(self._embed, new, self._threads)
            self._done[new] = True

    def _embed(self, some: Ints) -> Floats:
        frames = runs_at(self._fbank, self._windows[some], WINDOW)
        levels = frames.reshape(len(some), WINDOW, -1) * NOTCH
        levels -= self._channels[some, None]
        return run_means(self._network(levels.reshape(-1, self._network.inputs)), WINDOW // STEP)
