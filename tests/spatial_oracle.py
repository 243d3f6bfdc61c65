"""Beamforming in SciPy, and microphone signals whose delays are known."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from pydiar.io.audio import Audio
from pydiar.io.samples import Block
from pydiar.multichannel.mixing import ChannelMixer


def gcc_phat(signals, reference, window, hop, most_lag):
    size = 1 << (len(window) - 1).bit_length()
    spectra = fft.rfft(sliding_window_view(signals, len(window), axis=1)[:, ::hop] * window, size)
    cross = np.delete(spectra, reference, axis=0)
    cross *= spectra[reference].conj()
    cross *= 1 / (np.abs(cross) + 1e-30)
    lags = fft.irfft(cross, overwrite_x=True)
    lags = np.concatenate([lags[..., -most_lag:], lags[..., : most_lag + 1]], axis=2)
    return np.insert(lags, reference, 0, axis=0)


def delay_and_sum(signals, delays, weights, hop, margin):
    out = np.zeros((delays.shape[1] - 1, hop), signals.dtype)
    starts = margin + hop * np.arange(len(out))
    rise = (np.arange(256) / 256).astype(signals.dtype)
    for signal, delay, weight in zip(signals, delays, weights, strict=True):
        now = sliding_window_view(signal, hop)[starts + delay[1:]] * weight[1:, None]
        before = sliding_window_view(signal, 256)[starts + delay[:-1]] * weight[:-1, None]
        now[:, :256] = rise * now[:, :256] + (1 - rise) * before
        out += now
    return out.ravel()


def bursts(rng, seconds):
    """Noise that comes and goes five times a second, as syllables do."""
    envelope = np.repeat(rng.choice([0.01, 0.5, 1], round(seconds * 5)), 3200)
    return (0.1 * envelope * rng.standard_normal(len(envelope))).astype(np.float32)


def at_microphones(source, delays, rng, noise=0.001):
    """Samples x channels."""
    channels = np.stack([np.roll(source, delay) for delay in delays], axis=1)
    return (channels + noise * rng.standard_normal(channels.shape)).astype(np.float32)


def mixes(audio):
    blocks = [Block(np.asarray(audio, np.float32), 16000)]
    return list(ChannelMixer.of().mixes(Audio("", audio.shape[1], lambda: iter(blocks))))
