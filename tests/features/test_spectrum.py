import kaldi_native_fbank as knf
import numpy as np
import pytest

from pydiar import _core
from pydiar.core.config import FeatureConfig
from pydiar.features import fbank
from pydiar.features.mfcc import mfcc, mfcc_of_blocks

CONFIG = FeatureConfig()


def noise(samples, seed=0):
    return np.random.default_rng(seed).standard_normal(samples).astype(np.float32)


@pytest.mark.parametrize(("fft_size", "length"), [(32, 16), (256, 256), (512, 400), (1024, 480)])
def test_kernel_equals_numpy(fft_size, length):
    rng = np.random.default_rng(fft_size)
    samples, window = noise(5003) + 0.3, rng.uniform(0.1, 1, length)
    filters = rng.uniform(size=(21, fft_size // 2 + 1))
    filters[3, :5] = filters[4, 7:] = filters[5] = 0
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), length)[::70]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.9 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    energies = abs(np.fft.rfft(frames * window, fft_size)) ** 2 @ filters.T
    ours = _core.Filterbank(window, 70, filters, 0.9, 1e-6).log_energies(samples)
    np.testing.assert_allclose(ours, np.log(np.maximum(energies, 1e-6)), atol=1e-4)


def test_mfcc_equals_kaldi():
    options = knf.MfccOptions()
    options.frame_opts.dither, options.frame_opts.frame_length_ms = 0, 30
    options.mel_opts.num_bins, options.num_ceps, options.cepstral_lifter = 26, 20, 0
    kaldi, samples = knf.OnlineMfcc(options), noise(16000)
    kaldi.accept_waveform(16000, samples.tolist())
    expected = np.array([kaldi.get_frame(i) for i in range(kaldi.num_frames_ready)])
    np.testing.assert_allclose(mfcc(samples)[1:-1], expected[:, 1:], atol=2e-3)


@pytest.mark.parametrize("samples", [0, 1, 159, 160, 479, 481, 100_000])
def test_blocks_of_any_size_give_one_row_per_frame(samples):
    audio = noise(samples)
    cuts = np.sort(np.random.default_rng(samples).integers(0, samples + 1, 9))
    assert mfcc(audio).shape == (samples // 160, 19)
    np.testing.assert_array_equal(mfcc_of_blocks(np.split(audio, cuts)), mfcc(audio))


def test_gain_and_offset_have_no_effect():
    audio = noise(16000)
    plain, coefficients = fbank.split(fbank.filterbank(CONFIG)(audio), CONFIG)
    np.testing.assert_allclose(coefficients, mfcc(audio), atol=1e-5)
    changed = fbank.split(fbank.filterbank(CONFIG)(1e-4 * (audio + 2)), CONFIG)
    np.testing.assert_allclose(changed[0], plain, atol=1e-2)
    np.testing.assert_allclose(changed[1], coefficients, atol=1e-2)


@pytest.mark.parametrize(
    ("length", "hop", "bins"), [(15, 1, 17), (16, 0, 17), (16, 1, 18), (64, 1, 17), (16, 1, 1025)]
)
def test_bad_shapes_are_refused(length, hop, bins):
    with pytest.raises(ValueError, match="must"):
        _core.Filterbank(np.ones(length), hop, np.ones((2, bins)), 0, 1)
