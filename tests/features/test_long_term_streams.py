import numpy as np
import pytest
from scipy import fft, linalg, ndimage

from pydiar import _core
from pydiar._utils.chunking import chunks
from pydiar.features import fdlp, modulation
from pydiar.features.spectrum import Filterbank, mel_filters


def rows_of(stream, samples, size=2 * fdlp.UNIT):
    return np.vstack([stream(p) for p in chunks([samples], size, modulation.MARGIN, fdlp.UNIT)])


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    return np.repeat(rng.uniform(0.1, 1, 50), 1000) * rng.standard_normal(50_000)


@pytest.mark.parametrize("seed", range(6))
def test_predictors_solve_the_normal_equations(seed):
    rng = np.random.default_rng(seed)
    spectra, window = rng.standard_normal((3, 500)), rng.random(rng.integers(60, 400))
    first, order = rng.integers(100), rng.integers(1, 50)
    for row, found in zip(
        spectra, _core.band_predictors(spectra, first, window, order), strict=True
    ):
        band = row[first : first + len(window)] * window
        r = np.correlate(band, band, "full")[len(band) - 1 :][: order + 1]
        expected = np.append(1, -linalg.solve_toeplitz(r[:-1], r[1:]))
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_fdlp_is_the_plain_recipe(samples):
    spectrum = fft.dct(samples[fdlp.UNIT - 800 :][:16000])
    energies = []
    for band in mel_filters(26):
        x = spectrum * np.sqrt(np.interp(np.arange(16000) / 16000 * 256, np.arange(257), band))
        r = np.array([x[lag:] @ x[: 16000 - lag] for lag in range(fdlp.POLES + 1)])
        poles = np.append(1, -linalg.solve_toeplitz(r[:-1], r[1:]))
        envelope = np.abs(np.fft.rfft(poles, 1600)[1::2]) ** -2
        energies.append([envelope[17 + 4 * frame :][:10].mean() for frame in range(90)])
    expected = fft.dct(np.log(energies).T, norm="ortho")[:, 1:20]
    np.testing.assert_allclose(rows_of(fdlp.fdlp, samples)[90:180], expected, atol=0.02)


def test_fdlp_puts_a_burst_at_its_time():
    time = np.arange(32000)
    burst = np.sin(time * 0.2) * np.exp(-(((time - 20080) / 100) ** 2))
    rows = rows_of(fdlp.fdlp, burst + 0.01 * np.random.default_rng(0).standard_normal(32000))
    assert 5 + rows[5:-15, 0].argmax() == 125


def test_modulation_is_the_smoothed_cepstrum_of_critical_bands(samples):
    energies = Filterbank(modulation.bark_filters())(samples)
    smooth = ndimage.gaussian_filter1d(energies, modulation.SIGMA_FRAMES, axis=0, truncate=3)
    expected = fft.dct(smooth, norm="ortho")[:, 1:]
    found = rows_of(modulation.modulation, samples)
    np.testing.assert_allclose(found[11:-11], expected[11:-11], atol=1e-3)


@pytest.mark.parametrize("stream", [fdlp.fdlp, modulation.modulation])
@pytest.mark.parametrize("length", [1, 160, 14400, 30001])
def test_a_finite_row_per_frame_even_in_silence(stream, length):
    rows = rows_of(stream, np.zeros(length))
    assert rows.shape == (length // 160, 19)
    assert np.isfinite(rows).all()
