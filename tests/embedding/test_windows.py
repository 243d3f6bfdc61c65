"""The embedder's inputs, and what it makes of real voices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import pydiar
from pydiar._utils.arrays import moving_means, quantile, stacked, unit
from pydiar.core.job import Job
from pydiar.core.timeline import STEP, WINDOW
from pydiar.diarization.initial import initial_clusters
from pydiar.embedding.windows import embed_windows
from pydiar.features.fbank import BANDS
from pydiar.features.frontend import BuiltinExtractor
from pydiar.features.packed import NOTCH, pack
from pydiar.io.audio import open_audio
from pydiar.models.convnet import ConvNet
from pydiar.models.model import load_model
from pydiar.vad.binarize import Binarizer

EXAMPLES = Path(__file__).parents[2] / "examples"
CONFIG = load_model().configs["fast"]
extract = BuiltinExtractor(CONFIG.features, load_model().vad)


def test_packing_rounds_to_the_nearest_notch_and_saturates():
    energies = np.random.default_rng(0).uniform(-30, 10, (500, 3)).astype(np.float32)
    assert np.ptp(pack(energies) * NOTCH - energies) < 1.001 * NOTCH
    assert pack(np.float32([-1e9, 1e9])).tolist() == [0, 255]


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


def embedded(fbank, network=None, config=CONFIG.embedding, windows=None):
    windows = np.arange(len(fbank) // WINDOW) if windows is None else windows
    network = network or load_model().embedder
    return embed_windows(network, config, fbank, windows, windows % 7 > 0)


def voice_in(fbank, config=CONFIG.embedding):
    return unit(embedded(fbank, config=config).of_frames(np.arange(len(fbank)))[0])


@pytest.mark.parametrize("exponent", [0, 0.5])
def test_a_microphones_colour_changes_no_voice(exponent):
    rng, config = (
        np.random.default_rng(0),
        replace(CONFIG.embedding, normalisation_exponent=exponent),
    )
    fbank = rng.integers(100, 140, (320, BANDS), np.uint8)
    coloured = fbank + rng.integers(40, size=BANDS, dtype=np.uint8)
    assert voice_in(coloured, config) @ voice_in(fbank, config) > 0.9999


class Recorder:
    """A network whose every output is one, and which keeps its inputs."""

    inputs = BANDS

    def __init__(self):
        self.frames = np.empty((0, BANDS))

    def __call__(self, frames):
        self.frames = np.vstack([self.frames, frames])
        return np.ones((len(frames) // STEP, 1))


@pytest.mark.parametrize(("exponent", "floor"), [(0, 100), (0.5, 2)])
def test_the_inputs_are_normalised_as_by_numpy(exponent, floor):
    config = replace(CONFIG.embedding, normalisation_exponent=exponent, floor_nats=floor)
    fbank = np.random.default_rng(0).integers(60, 160, (90 * WINDOW, BANDS), np.uint8)
    windows, reach = np.r_[3:40, 55:90], config.normalisation_windows
    embedded(fbank, network := Recorder(), config, windows)

    levels = fbank.reshape(-1, WINDOW, BANDS)[windows] * float(NOTCH)
    own = np.exp(exponent * levels[:, ::2]).mean(axis=1) if exponent else levels.mean(axis=1)
    weights = np.where(windows % 7 > 0, 1, config.unclear_weight)
    near = [slice(max(at - reach, 0), at + reach + 1) for at in range(len(windows))]
    means = np.array([np.average(own[part], axis=0, weights=weights[part]) for part in near])
    means = np.log(means) / exponent if exponent else means
    expected = np.maximum(levels - means[:, None], -floor)
    np.testing.assert_allclose(network.frames, expected.reshape(-1, BANDS), atol=1e-3)


def test_a_speaker_has_the_windows_that_are_mostly_theirs():
    fbank, network = np.zeros((1000 * WINDOW, BANDS), np.uint8), Recorder()
    windows = embedded(fbank, network, windows=np.arange(900))
    assert len(network.frames) == 900 * WINDOW
    for own, count, share in [
        (np.arange(200 * WINDOW, 220 * WINDOW + 3), 20, 1),
        (np.arange(3), 1, 1),
        (np.arange(850 * WINDOW, 950 * WINDOW), 50, 0.5),
        (np.empty(0, int), 0, 0),
    ]:
        assert windows.of_frames(own) == ([count], share)


def test_no_window_is_embedded_again_for_linking(monkeypatch):
    samples, frames = open_audio(EXAMPLES / "monday.mp3").mono(), []
    call, embedder = ConvNet.__call__, load_model().embedder

    def counting(network, inputs):
        frames.append(len(inputs) * (network is embedder))
        return call(network, inputs)

    monkeypatch.setattr(ConvNet, "__call__", counting)
    result = pydiar.diarize(samples, rate=16_000)
    assert 0.8 < sum(frames) / (100 * result.duration) <= 1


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


@pytest.mark.parametrize(
    ("level", "share"), [(0, "network_share"), (0.3, "unsteady_network_share")]
)
def test_music_is_noticed_and_mixes_up_no_voices(shared, level, share):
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
    speech, config = Binarizer(CONFIG.vad)(features), CONFIG.clustering
    initial = initial_clusters(load_model(), CONFIG, features, speech, (1, 9), Job())
    span = abs(config.unsteady_network_share - config.network_share)
    assert initial.network_share == pytest.approx(getattr(config, share), abs=0.1 * span)
    truth = {"audio": [(12 * k, 12 * k + 10, "ab"[k % 2]) for k in range(8)]}
    result = pydiar.diarize(audio.ravel(), rate=16_000, speakers=2)
    assert pydiar.score(truth, result).confusion < 0.03
