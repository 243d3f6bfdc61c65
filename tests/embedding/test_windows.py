"""The voice network's inputs, and what it makes of real voices."""

import numpy as np
import pytest
import soundfile

import pydiar
from pydiar._utils.arrays import moving_means, quantile, stacked, unit
from pydiar.core.timeline import WINDOW
from pydiar.diarization.initial import initial_clusters
from pydiar.embedding.windows import WindowEmbeddings, mean_fbank, spread
from pydiar.features.frontend import BuiltinExtractor
from pydiar.features.packed import NOTCH, pack
from pydiar.models.model import load_model
from pydiar.vad.binarize import Binarizer

CONFIG = load_model().configs["fast"]
extract = BuiltinExtractor(CONFIG.features, load_model().vad)


def test_packing_rounds_to_the_nearest_notch_and_saturates():
    energies = np.random.default_rng(0).uniform(-30, 10, (500, 3)).astype(np.float32)
    assert np.ptp(pack(energies) * NOTCH - energies) < 1.001 * NOTCH
    assert pack(np.float32([-1e9, 1e9])).tolist() == [0, 255]


@pytest.mark.parametrize("count", [0, 24, 25, 31, 1000])
def test_a_spread_is_bounded_and_reaches_both_ends_without_repeats(count):
    items = 3 * np.arange(count)
    chosen = spread(items, 24)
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


def voices_in(bands, network=None):
    rows = np.arange(len(bands) // WINDOW)
    levels, clean = mean_fbank(bands, rows, 1), np.ones(len(rows), bool)
    return WindowEmbeddings(
        network or load_model().embedder, CONFIG.embedding, bands, rows, levels, clean, 1
    )


def voice_in(bands):
    return unit(voices_in(bands).of_speakers([np.arange(len(bands))])[0])


def test_a_microphones_colour_changes_no_voice():
    rng = np.random.default_rng(0)
    bands = rng.integers(100, 140, (320, 64), np.uint8)
    coloured = bands + rng.integers(40, size=64, dtype=np.uint8)
    assert voice_in(coloured) @ voice_in(bands) > 0.9999


class Counter:
    """A network whose every output is one."""

    inputs, outputs, frames = 64, 1, 0

    def __call__(self, frames):
        self.frames += len(frames)
        return np.ones((len(frames) // 8, 1))


def test_no_row_is_heard_twice_and_all_that_were_heard_count():
    voices = voices_in(np.zeros((400 * WINDOW, 64), np.uint8), network := Counter())
    assert voices.of_groups([np.arange(200), np.arange(200, 210)], [40, 40]).tolist() == [
        [40],
        [10],
    ]
    speakers = [
        np.arange(200 * WINDOW),
        np.arange(200 * WINDOW, 220 * WINDOW + 3),
        np.empty(0, int),
    ]
    assert voices.of_speakers(speakers).tolist() == [[152], [20], [0]]
    assert voices.of_groups([np.arange(200)], [40]).tolist() == [[152]]
    assert network.frames == 172 * WINDOW
    assert voices.of_all().sum() == 400 == network.frames // WINDOW


def test_a_voice_is_nearest_to_itself_on_another_day(shared):
    def voice(path):
        bands = extract([soundfile.read(path, 20 * 16_000, dtype="float32")[0]], False).fbank
        return voice_in(bands)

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

    features = extract([audio.ravel()])
    initial = initial_clusters(load_model(), CONFIG, features, Binarizer(CONFIG.vad)(features), 1)
    assert initial.unsteadiness == pytest.approx(unsteadiness, abs=0.1)
    truth = {"audio": [(12 * k, 12 * k + 10, "ab"[k % 2]) for k in range(8)]}
    result = pydiar.diarize(audio.ravel(), rate=16_000, speakers=2)
    assert pydiar.score(truth, result).confusion < 0.03
