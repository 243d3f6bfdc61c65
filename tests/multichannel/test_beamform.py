import numpy as np
import pytest
import spatial_oracle as oracle
from spatial_oracle import at_microphones, bursts, mixes

from pydiar import _core
from pydiar.core.multichannel_config import BeamformingConfig
from pydiar.multichannel.tdoa import tdoa


def beamformed(audio):
    return np.concatenate([mix.samples for mix in mixes(audio)])


def snr_db(output, source):
    """Against the source at its best delay and gain."""
    return max(
        -10 * np.log10(1 / np.corrcoef(output, np.roll(source, lag))[0, 1] ** 2 - 1)
        for lag in range(-12, 13)
    )


@pytest.mark.parametrize("length", [2064, 4096, 4112, 8000, 8192])
def test_gcc_phat_is_scipys(length):
    rng = np.random.default_rng(length)
    channels, window = rng.integers(2, 5), np.hanning(length)
    signals = rng.standard_normal((channels, len(window) + rng.integers(3000)))
    settings = rng.integers(channels), window, rng.integers(50, 400), rng.integers(8, 60)
    expected = oracle.gcc_phat(signals, *settings)
    np.testing.assert_allclose(_core.gcc_phat(signals, *settings), expected, atol=1e-5)


def test_delay_and_sum_is_the_oracles():
    rng = np.random.default_rng(0)
    signals = rng.standard_normal((3, 2100))
    settings = rng.integers(-50, 51, (3, 6)), rng.random((3, 6)), 400, 50
    expected = oracle.delay_and_sum(signals, *settings)
    np.testing.assert_allclose(_core.delay_and_sum(signals, *settings), expected, atol=1e-5)


def test_tracks_ignore_a_stray_peak_hold_through_silence_and_follow_a_change():
    correlations = np.zeros((1, 7, 41))
    correlations[0, [0, 1, 2], 25] = 0.3
    correlations[0, 1, 3] = 0.35
    correlations[0, [5, 6], 10:12] = 0.3
    delays, heights = _core.track_delays(correlations, [0], 0.1)
    assert delays[0].tolist() == [5, 5, 5, 5, 5, -9.5, -9.5]
    assert (heights[0] > 0).tolist() == [True] * 3 + [False] * 2 + [True] * 2


@pytest.mark.parametrize(
    "call",
    [
        lambda x: _core.gcc_phat(x, 2, np.ones(4096), 16, 8),
        lambda x: _core.gcc_phat(x, 0, np.ones(8000), 16, 8),
        lambda x: _core.gcc_phat(x, 0, np.ones(4096), 16, 2048),
        lambda x: _core.track_delays(x[None], [0, 0], 0.1),
        lambda x: _core.delay_and_sum(x, [[0, 6], [0, 0]], np.ones((2, 2)), 10, 5),
        lambda x: _core.delay_and_sum(x, np.zeros((2, 2)), np.ones((2, 2)), 4991, 5),
        lambda x: _core.band_predictors(x, 4990, np.ones(11), 4),
    ],
)
def test_kernels_refuse_to_read_outside_their_input(call):
    with pytest.raises(ValueError, match="must"):
        call(np.ones((2, 5000)))


def test_follows_two_sources_across_chunks():
    rng = np.random.default_rng(0)
    first, second = [0, 7, -300], [0, -4, 120]
    audio = np.vstack([at_microphones(bursts(rng, 20), delays, rng) for delays in (first, second)])[
        :-77
    ]
    beams = [mix.beam for mix in mixes(audio)]
    assert sum(len(beam.samples) for beam in beams) == len(audio)
    delays = np.hstack([beam.delays for beam in beams]).T
    delays -= delays[:, :1]
    assert np.abs(delays[2:78] - first).max() < 0.5
    assert np.abs(delays[82:] - second).max() < 0.5


def test_four_microphones_gain_six_decibels():
    rng = np.random.default_rng(1)
    source = bursts(rng, 6)
    audio = at_microphones(source, [0, 5, -3, 9], rng, noise=0.01)
    assert snr_db(beamformed(audio), source) > snr_db(audio[:, 0], source) + 5.5


@pytest.mark.parametrize("delays", [[0], [0, 5, -3]])
@pytest.mark.parametrize("fault", ["dead", "hiss", "inverted"])
def test_a_faulty_channel_does_no_harm(delays, fault):
    rng = np.random.default_rng(2)
    source = bursts(rng, 6)
    audio = at_microphones(source, delays, rng, noise=0.003)
    extra = {
        "dead": np.zeros(len(source)),
        "hiss": 0.3 * rng.standard_normal(len(source)),
        "inverted": -at_microphones(source, [2], rng, noise=0.003)[:, 0],
    }[fault]
    with_fault = beamformed(np.column_stack([extra, audio]))
    assert snr_db(with_fault, source) > snr_db(beamformed(audio), source) - 0.5


def test_a_crackling_channel_gets_little_weight():
    rng = np.random.default_rng(3)
    source = bursts(rng, 6)
    audio = np.column_stack([bursts(rng, 6), at_microphones(source, [0, 5, -3], rng, noise=0.003)])
    assert snr_db(beamformed(audio), source) > 25


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 2)])
def test_copies_are_mixed_without_analysis(gains):
    source = bursts(np.random.default_rng(4), 2)
    (mix,) = mixes(np.outer(source, gains))
    assert mix.beam is None
    np.testing.assert_allclose(mix.samples, source, atol=1e-6)


@pytest.mark.parametrize("samples", [1, 3, 200, 1500])
def test_very_short_audio_keeps_its_length(samples):
    output = beamformed(np.random.default_rng(5).standard_normal((samples, 3)))
    assert output.shape == (samples,)
    assert np.isfinite(output).all()


def test_delays_are_a_stream_only_where_they_vary():
    rng = np.random.default_rng(6)
    here, there = (at_microphones(bursts(rng, 4), [0, delay], rng) for delay in (0, 5))
    assert tdoa([mix.beam.delays for mix in mixes(here)], 400, BeamformingConfig()) is None
    stream = tdoa(
        [mix.beam.delays for mix in mixes(np.vstack([here, there]))], 800, BeamformingConfig()
    )
    assert np.abs(stream[[100, 700]]).round().tolist() == [[0], [5]]


@pytest.mark.parametrize("channel", range(3))
def test_steering_goes_on_when_any_channel_dies(channel):
    rng = np.random.default_rng(7)
    source = bursts(rng, 50)
    audio = at_microphones(source, [0, 5, -3], rng, noise=0.003)
    audio[40 * 16000 :] = at_microphones(source, [0, -6, 4], rng, noise=0.003)[40 * 16000 :]
    audio[36 * 16000 :, channel] = 0
    assert snr_db(beamformed(audio)[-8 * 16000 :], source[-8 * 16000 :]) > 25
