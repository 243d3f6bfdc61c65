import numpy as np
import pytest
from scipy.optimize import nnls
from spatial_oracle import at_microphones, bursts

from pydiar.core.multichannel_config import MultichannelConfig
from pydiar.io.audio import open_audio
from pydiar.multichannel import crosstalk
from pydiar.multichannel.fusion import reliability
from pydiar.multichannel.gcc_phat import Locator
from pydiar.multichannel.levels import decibels
from pydiar.multichannel.locations import _mixing, find_locations
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.multichannel.reclustering import Observed, nearby

CONFIG = MultichannelConfig()


def position_of(audio):
    locator = Locator(ChannelMixer.of(), open_audio(audio, 16000))
    assert sum(map(len, locator.mono_blocks())) == len(audio)
    return locator.position()


def test_two_sources_are_two_locations_and_their_overlap_is_both():
    rng = np.random.default_rng(0)
    first, second = (
        at_microphones(bursts(rng, 40), d, rng, 0.003) for d in ([0, 4, -90], [0, -3, 200])
    )
    first[24 * 16000 :] = second[: 16 * 16000] = 0
    locations = find_locations(position_of(first + second), np.ones(500, bool), CONFIG.locations)
    assert locations.similarity.tolist() == [[1, 0], [0, 1]]
    alone, both, other = (part.mean(axis=0) for part in np.split(locations.shares, [200, 300]))
    assert alone.argmax() != other.argmax()
    assert max(alone.min(), other.min()) < 0.05 < 0.3 < both.min()


def test_copies_and_a_single_source_have_no_locations():
    rng = np.random.default_rng(1)
    source = bursts(rng, 8)
    assert position_of(np.outer(source, [1, -0.5])).signatures is None
    assert (
        find_locations(
            position_of(at_microphones(source, [0, 4], rng, 0.003)),
            np.ones(100, bool),
            CONFIG.locations,
        )
        is None
    )


def test_mixing_is_non_negative_least_squares():
    rng = np.random.default_rng(2)
    templates, rows = rng.standard_normal((5, 30)), rng.standard_normal((20, 30))
    expected = [nnls(templates.T, row)[0] for row in rows]
    np.testing.assert_allclose(
        _mixing(rows @ templates.T, templates @ templates.T), expected, atol=1e-4
    )


def test_nearby_speech_fades_with_time():
    rng = np.random.default_rng(3)
    now, before, after = nearby(
        rng.integers(20_000, size=900), rng.integers(3, size=900), CONFIG.reclustering
    )
    gaps = np.subtract.outer(*[np.arange(len(now))] * 2)
    kernel = np.exp(-np.abs(gaps) * 4 / 40) * (gaps > 0)
    assert now.sum() == pytest.approx(900 * 0.08)
    np.testing.assert_allclose([before, after], [kernel @ now, kernel.T @ now], atol=1e-4)


def test_locations_are_reliable_as_far_as_they_follow_the_clusters():
    times = np.arange(6000)
    clusters = times // 70 % 3
    seats, swapped, unrelated = clusters, (clusters + times // 3000) % 3, times // 31 % 3
    found = [
        reliability(Observed(times, clusters, p, times >= 0), CONFIG)
        for p in (seats, swapped, unrelated)
    ]
    assert found[0] > found[1] > 0.6
    assert found[2] < 0.1


def test_close_channels_leave_out_copies_hiss_and_the_microphones_of_an_array():
    rng = np.random.default_rng(4)
    speakers = (np.arange(3000) // 100 % 3 == np.arange(2)[:, None]) * rng.uniform(
        0.1, 1, (2, 3000)
    )

    def chosen(gains):
        return crosstalk.close_channels(
            decibels(np.array(gains) @ speakers + 1e-5), CONFIG.crosstalk
        )

    assert chosen([[1, 0.02], [0.5, 0.01], [0, 0], [0.001, 0.1]]) == [0, 3]
    assert len(chosen([[1, 0.5], [0.5, 1], [0.7, 0.7]])) == 1
