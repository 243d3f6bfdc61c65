"""Recutting a stream of blocks into chunks of one size, each with some of its neighbours."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats

_COPY_AT_ONCE = 2**15  # values; transposing is fast while both sides stay in the cache


class Chunk(NamedTuple):
    padded: Floats
    """Time is the last axis. Zeros stand for what lies beyond the ends of the audio."""
    margin: int
    length: int
    """Samples of audio after the first margin."""

    @property
    def own(self) -> Floats:
        return self.padded[..., self.margin : self.margin + self.length]


def chunks(blocks: Iterable[Floats], size: int, margin: int, unit: int) -> Iterator[Chunk]:
    """Time is the blocks' first axis. The last chunk is shorter, padded to a multiple of `unit`."""
    held, filled, width = None, margin, size + 2 * margin
    for block in blocks:
        if held is None:
            held = np.zeros((*block.shape[1:], width), np.float32)
        while len(block):
            count = min(len(block), width - filled, _COPY_AT_ONCE // block[0].size)
            held[..., filled : filled + count] = block[:count].T
            block, filled = block[count:], filled + count
            if filled == width:
                full, held, filled = held, np.empty_like(held), 2 * margin
                held[..., :filled] = full[..., size:]
                yield Chunk(full, margin, size)
    if held is None:
        return
    for start in range(0, filled - margin, size):
        length = min(size, filled - margin - start)
        last = np.zeros((*held.shape[:-1], -(-length // unit) * unit + 2 * margin), np.float32)
        rest = held[..., start:filled][..., : last.shape[-1]]
        last[..., : rest.shape[-1]] = rest
        yield Chunk(last, margin, length)


def stretches(blocks: Iterable[Floats], spans: Iterable[tuple[int, int]]) -> Iterator[Floats]:
    """The samples of spans that are in order and apart. The end of the audio cuts them short."""
    source, block, position = iter(blocks), np.empty(0, np.float32), 0
    for start, end in spans:
        parts = [block[max(start - position, 0) : end - position]]
        while position + len(block) < end and (following := next(source, None)) is not None:
            position, block = position + len(block), following
            if start < position + len(block):
                parts.append(block[max(start - position, 0) : end - position])
        yield np.concatenate(parts)
