"""The voice network's view of speech. It hears bands less their mean, which holds the channel."""

from collections.abc import Callable, Sequence

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, moving_means, run_means, runs_at, stacked
from pydiar._utils.threads import map_slices
from pydiar.features.packed import NOTCH, Packed
from pydiar.models.convnet import STEP, Network

ROW = 2 * STEP
"""Frames for each row."""

_UNSURE_WEIGHT = 0.02
_CHANNEL_ROWS = 10
"""The mean of so many rows on either side stands for the channel, and for any music."""
_PIECE_ROWS = 8
_ENOUGH_ROWS = 152
"""Of one person: 24 s. More says little that is new."""
_ROWS_AT_ONCE = 1536


def in_parts(compute: Callable[[Ints], Floats], items: Ints, threads: int) -> Floats:
    parts = map_slices(lambda part: [compute(items[part])], len(items), _ROWS_AT_ONCE, threads)
    return stacked(parts)[0]


def mean_bands(bands: Packed, rows: Ints, threads: int) -> Floats:
    return in_parts(lambda some: run_means(runs_at(bands, some, ROW), ROW) * NOTCH, rows, threads)


def weights_of(clean: Mask) -> Floats:
    """1 where one person surely speaks, and little elsewhere."""
    return np.where(clean, np.float32(1), np.float32(_UNSURE_WEIGHT))


def spread(items: Ints, most: int) -> Ints:
    """At most that many, in evenly spaced pieces, since the network hears context."""
    if len(items) <= most:
        return items
    starts = np.linspace(0, len(items) - _PIECE_ROWS, max(most, 0) // _PIECE_ROWS).astype(int)
    chosen: Ints = items[(starts[:, None] + np.arange(_PIECE_ROWS)).ravel()]
    return chosen


class Voices:
    """A vector for each of a recording's `rows` of speech, heard when it is first asked for."""

    def __init__(
        self, network: Network, bands: Packed, rows: Ints, levels: Floats, clean: Mask, threads: int
    ) -> None:
        """`levels` has the rows' `mean_bands`."""
        self._network, self._bands, self._rows, self._threads = network, bands, rows, threads
        self._channels = moving_means(levels, weights_of(clean), _CHANNEL_ROWS)
        self._vectors = np.zeros((len(rows), network.outputs), np.float32)
        self._heard = np.zeros(len(rows), bool)

    def of_all(self) -> Floats:
        self._hear(np.arange(len(self._rows)))
        return self._vectors

    def of_groups(self, groups: Sequence[Ints], most: Sequence[int]) -> Floats:
        """The sum over all that was heard of each group, and more of it up to `most` rows."""
        more = [
            spread(group[~self._heard[group]], rows - self._heard[group].sum())
            for group, rows in zip(groups, most, strict=True)
        ]
        self._hear(np.concatenate(more))
        return np.array([self._vectors[group[self._heard[group]]].sum(axis=0) for group in groups])

    def of_speakers(self, frames: Sequence[Ints]) -> Floats:
        """From the frames in which each speaks. The edges of their turns are left out."""
        groups = []
        for own in frames:
            filled = np.bincount(own // ROW, minlength=self._rows[-1] + 1)[self._rows]
            groups.append(np.flatnonzero(filled > filled.max() // 2))
        return self.of_groups(groups, [_ENOUGH_ROWS] * len(groups))

    def _hear(self, some: Ints) -> None:
        if len(new := some[~self._heard[some]]):
            self._vectors[new] = in_parts(self._listen, new, self._threads)
            self._heard[new] = True

    def _listen(self, some: Ints) -> Floats:
        levels = runs_at(self._bands, self._rows[some], ROW).reshape(len(some), ROW, -1) * NOTCH
        levels -= self._channels[some, None]
        return run_means(self._network(levels.reshape(-1, self._network.inputs)), ROW // STEP)
