"""The voice network's inputs, and what it makes of real voices."""

import numpy as np
import pytest
import soundfile

import pydiar
from pydiar.activity import speech_frames
from pydiar.arrays import moving_means, quantile, stacked
from pydiar.calibration import unit
from pydiar.diarization.draft import draft
from pydiar.features.packed import NOTCH, pack
from pydiar.hearing import hear
from pydiar.model import load_model
from pydiar.voice import spread, voice_of, voice_rows


def test_packing_rounds_to_the_nearest_notch_and_saturates():
    energies = np.random.default_rng(0).uniform(-30, 10, (500, 3)).astype(np.float32)
    assert np.ptp(pack(energies) * NOTCH - energies) < 1.001 * NOTCH
    assert pack(np.float32([-1e9, 1e9])).tolist() == [0, 255]


@pytest.mark.parametrize("count", [0, 24, 25, 31, 1000])
def test_a_spread_is_bounded_and_reaches_both_ends_without_repeats(count):
    items = 3 * np.arange(count)
    chosen = spread(items, 24, 8)
    assert len(np.unique(chosen)) == len(chosen) == min(count, 24)
    assert {*items[:8], *items[-8:]} <= {*chosen} <= {*items}


@pytest.mark.parametrize("count", [1, 5, 60])
def test_moving_means_equal_numpy(count):
    rng = np.random.default_rng(count)
    rows, weights = rng.standard_normal((count, 3)), rng.uniform(0.02, 1, count)
    near = [slice(max(row - 4, 0), row + 5) for row in range(count)]
    expected = [np.average(rows[part], axis=0, weights=weights[part]) for part in near]
    np.testing.assert_allclose(moving_means(rows, weights, 4), expected, atol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 7, 100])
@pytest.mark.parametrize("share", [0, 0.5, 0.75, 1])
def test_a_quantile_equals_numpys(count, share):
    values = np.random.default_rng(count).standard_normal(count)
    assert quantile(values, share) == pytest.approx(np.quantile(values, share))


def test_a_microphones_colour_changes_no_voice():
    rng, network = np.random.default_rng(0), load_model().voice
    bands = rng.integers(100, 140, (320, 64), np.uint8)
    coloured, frames = bands + rng.integers(40, size=64, dtype=np.uint8), np.arange(320)
    plain = voice_of(network, bands, frames)
    assert unit(voice_of(network, coloured, frames)) @ unit(plain) > 0.9999
    means = np.tile(coloured.mean(axis=0) * NOTCH, (20, 1))
    rows = voice_rows(network, coloured, np.arange(20), 16, means)
    assert unit(rows.mean(axis=0)) @ unit(plain) > 0.9999


def test_a_voice_is_nearest_to_itself_on_another_day(shared):
    def voice(path):
        bands = hear([soundfile.read(path, 20 * 16_000, dtype="float32")[0]], None).bands
        return unit(voice_of(load_model().voice, bands, np.arange(len(bands))))

    takes = [sorted(person.iterdir()) for person in sorted((shared / "voices/dev").iterdir())]
    one, other = (np.array([voice(t[day]) for t in takes if len(t) > 1]) for day in (0, 1))
    assert len(one) > 30
    assert np.mean((one @ other.T).argmax(axis=1) == np.arange(len(one))) >= 0.85


def test_parts_are_stacked_whatever_their_layout():
    rng = np.random.default_rng(0)
    parts = [(rng.random((n, 6))[:, ::2], np.arange(n, dtype=np.uint8)) for n in (3, 0, 5)]
    np.testing.assert_equal(stacked(parts), [*map(np.concatenate, zip(*parts, strict=True))])


@pytest.mark.parametrize(("level", "unsteadiness"), [(0, 0), (0.3, 1)])
def test_music_is_noticed_and_mixes_up_no_voices(shared, level, unsteadiness):
    def voice(name):
        take = min((shared / "voices/dev" / name).iterdir())
        samples = soundfile.read(take, 40 * 16_000, dtype="float32")[0]
        return (samples / samples.std()).reshape(4, -1)

    talk = np.stack([voice("ls1088"), voice("ls1272")], axis=1).reshape(8, -1)
    rng, time = np.random.default_rng(0), np.arange(4000) / 16_000
    audio = np.pad(talk, ((0, 0), (0, 32_000))) + 0.01 * rng.standard_normal((8, 192_000))
    for turn in audio:  # each has a tune in a register of its own
        steps = rng.integers(30) + rng.integers(12, size=(48, 1, 1))
        partials = 110 * 2 ** (steps / 12) * np.arange(1, 7)[:, None]
        tune = (np.sin(2 * np.pi * partials * time).sum(axis=1) * np.exp(-6 * time)).ravel()
        turn += level * tune / tune.std()

    heard = hear([audio.ravel()], load_model().activity)
    drafted = draft(load_model(), heard, speech_frames(heard.odds, len(heard.cepstra)), 1)
    assert drafted.unsteadiness == pytest.approx(unsteadiness, abs=0.1)
    truth = {"audio": [(12 * k, 12 * k + 10, "ab"[k % 2]) for k in range(8)]}
    result = pydiar.diarize(audio.ravel(), rate=16_000, speakers=2)
    assert pydiar.score(truth, result).confusion < 0.03
