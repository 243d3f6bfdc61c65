"""Finds audio that a recording plays again, such as a hold message, an advert or a loop.

A repeat is no new evidence. Counted each time, its chance details would pass for speakers.
As in audio fingerprinting, hashes of the spectrum around energy peaks propose lags, and the
correlation of the two stretches decides.
"""

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, runs_at, slices, unit
from pydiar.features.packed import Packed

_BLOCK = 48
"""Frames that are compared as one."""
_LEAST_BLOCKS = 3
"""Nobody says anything so long in exactly the same way twice."""
_PEAK_REACH = 12
_PATCH = np.array([-21, -7, 0, 7, 21])
_TABLES, _BITS, _NEIGHBOURS = 4, 14, 2
_PEAKS_AT_ONCE = 4096


def first_occurrences(fbank: Packed, speech: Mask, least_correlation: float) -> Ints | None:
    """For each frame, the first frame with the same sound. None if nothing is repeated."""
    origins = None
    for later, earlier in _candidates(fbank, speech, least_correlation):
        if origins is not None and origins[later] != later:
            continue
        lag = later - earlier
        start, end = _extent(fbank, speech, later, lag, least_correlation)
        if speech[start:end].sum() >= _LEAST_BLOCKS * _BLOCK:
            origins = np.arange(len(speech), dtype=np.int32) if origins is None else origins
            origins[start:end] = np.arange(start - lag, end - lag)
    while origins is not None and not np.array_equal(further := origins[origins], origins):
        origins = further
    return origins


def with_repeats(labels: Ints, origins: Ints, speech: Mask) -> Ints:
    """From tracks x frames of labels for new speech alone, to those for all of it."""
    labelled = np.flatnonzero(labels[0] >= 0)
    nearest = labelled.take(np.searchsorted(labelled, origins), mode="clip")
    return np.where(speech, labels[:, nearest], -1)


def _candidates(fbank: Packed, speech: Mask, least_correlation: float) -> list[tuple[int, int]]:
    """Pairs of peaks whose surroundings are alike, the later one first, in its order."""
    peaks = _peaks(fbank, speech)
    if len(peaks) < 2 * _LEAST_BLOCKS:
        return []
    patches = np.vstack([_patches(fbank, peaks[p]) for p in slices(len(peaks), _PEAKS_AT_ONCE)])
    patches = unit(patches - patches.mean(axis=0))
    planes = np.random.default_rng(0).standard_normal((patches.shape[1], _TABLES * _BITS), "f")
    hashes = (patches @ planes > 0).reshape(-1, _TABLES, _BITS) @ (1 << np.arange(_BITS))
    order = np.argsort(hashes.T.astype(np.uint16), kind="stable")
    later = np.concatenate([order[:, gap:].ravel() for gap in range(1, _NEIGHBOURS + 1)])
    earlier = np.concatenate([order[:, :-gap].ravel() for gap in range(1, _NEIGHBOURS + 1)])
    tables = np.concatenate(
        [np.arange(_TABLES).repeat(len(peaks) - gap) for gap in range(1, _NEIGHBOURS + 1)]
    )
    same = hashes[later, tables] == hashes[earlier, tables]
    later, earlier = later[same], earlier[same]
    alike = np.vecdot(patches[later], patches[earlier]) > least_correlation
    pairs = zip(peaks[later[alike]].tolist(), peaks[earlier[alike]].tolist(), strict=True)
    return sorted({pair for pair in pairs if pair[0] - pair[1] >= _BLOCK})


def _peaks(fbank: Packed, speech: Mask) -> Ints:
    """The loudest frame of each syllable or so, which does not depend on where the audio starts."""
    if len(fbank) <= 2 * _BLOCK:
        return np.empty(0, np.intp)
    level = fbank[:, 8].astype(np.int16) + fbank[:, 16] + fbank[:, 24] + fbank[:, 36]
    level[1:-1] = level[:-2] + level[1:-1] + level[2:]
    highest = level
    for span in 1, 2, 4, 8, 2 * _PEAK_REACH - 15:  # the maximum over 2 * _PEAK_REACH + 1 frames
        highest = np.maximum(highest[:-span], highest[span:])
    inner = slice(_PEAK_REACH, -_PEAK_REACH)
    rising = level[inner] > level[_PEAK_REACH - 1 : -_PEAK_REACH - 1]
    peaks = np.flatnonzero((level[inner] == highest) & rising & speech[inner]) + _PEAK_REACH
    inside: Ints = peaks[(peaks >= _BLOCK // 2) & (peaks < len(fbank) - _BLOCK // 2)]
    return inside


def _patches(fbank: Packed, peaks: Ints) -> Floats:
    """A coarse spectrum at a few times around each peak, less its means over time and bands."""
    frames = fbank[peaks[:, None] + _PATCH].astype(np.float32)
    coarse = (frames.reshape(-1, 4) @ np.ones(4, np.float32)).reshape(*frames.shape[:2], -1)
    coarse -= np.einsum("itb->ib", coarse)[:, None] / coarse.shape[1]
    coarse -= np.einsum("itb->it", coarse)[..., None] / coarse.shape[2]
    patches: Floats = coarse.reshape(len(peaks), -1)
    return patches


def _extent(
    fbank: Packed, speech: Mask, peak: int, lag: int, least_correlation: float
) -> tuple[int, int]:
    """The frames around `peak` that repeat those `lag` earlier."""

    def matching(first: int, step: int, most: int) -> int:
        """How many blocks match in a row. Each try takes twice as many, so that cost is linear."""
        found, count = 0, 2
        while found < most:
            blocks = np.arange(found, min(found + count, most))
            frames = (first + step * blocks)[:, None] + np.arange(0, _BLOCK, 2)
            one, other = (_shapes(fbank, some) for some in (frames, frames - lag))
            silent = ~(speech[frames] | speech[frames - lag]).any(axis=1)
            if len(misses := np.flatnonzero((np.vecdot(one, other) < least_correlation) & ~silent)):
                return found + int(misses[0])
            found, count = found + len(blocks), min(2 * count, 512)
        return found

    after = matching(peak, _BLOCK, (len(fbank) - peak) // _BLOCK)
    before = matching(peak - _BLOCK, -_BLOCK, (peak - lag) // _BLOCK)
    return peak - before * _BLOCK, peak + after * _BLOCK


def _shapes(fbank: Packed, frames: Ints) -> Floats:
    """For each row of frames, a unit vector of how its bands vary."""
    levels = runs_at(fbank, frames.ravel(), 1).reshape(*frames.shape, -1).astype(np.float32)
    levels = levels[..., ::2] + levels[..., 1::2]
    return unit((levels - levels.mean(axis=1, keepdims=True)).reshape(len(frames), -1))
