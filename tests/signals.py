"""A signal whose times can be found again after coding."""

import numpy as np

RATE = 16_000


def sweep(seconds, rate=RATE):
    """A rising tone, unlike itself at any other time."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (200 + 1400 * time / seconds) * time)).astype(np.float32)


def lag(samples, truth, at):
    """How many seconds late the half second of `truth` at `at` comes in `samples`."""
    excerpt = truth[int(at * RATE) :][: RATE // 2]
    size = len(samples) + len(excerpt)
    match = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(excerpt, size).conj(), size)
    assert match.max() > 0.6 * excerpt @ excerpt
    return match.argmax() / RATE - at
