import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tiny_onnx
from click.testing import CliRunner

import pydiar
from pydiar import InputError, PydiarError
from pydiar.cli import main
from pydiar.io.audio import open_audio
from pydiar.pipelines.presets import build, settle

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def talk():
    return open_audio(EXAMPLES / "monday.mp3").mono()


@pytest.fixture
def folder(tmp_path, talk):
    (tmp_path / "audio").mkdir()
    soundfile.write(tmp_path / "audio/a.wav", talk, 16000)
    soundfile.write(tmp_path / "audio/b.wav", np.column_stack([talk, -talk])[16000:], 16000)
    return tmp_path / "audio"


def test_threads_change_nothing(tiny, talk):
    one, three = (
        pydiar.diarize(np.tile(talk, 3), rate=16000, embedder=tiny, jobs=jobs) for jobs in (1, 3)
    )
    assert one.turns == three.turns != ()
    np.testing.assert_array_equal(one.speaker_table.embeddings, three.speaker_table.embeddings)
    assert one.speaker_table.embeddings.shape == (len(one.speakers), 16)


@pytest.mark.parametrize("samples", [0, 1, 170, 1600, 8000, 32000, 4 * 163840 + 1])
def test_any_length_of_speech_or_silence(tiny, talk, samples):
    assert not pydiar.diarize(np.zeros(samples), rate=16000, embedder=tiny).turns
    everything = {"a": [(0, 99, "")]}
    for speech in None, everything:
        clip = np.resize(talk[16000:], samples)
        result = pydiar.diarize(clip, rate=16000, embedder=tiny, speech=speech)
        assert all(turn.end <= samples / 16000 for turn in result)
        assert np.isfinite(result.speaker_table.embeddings).all()
    assert bool(result.turns) == (samples >= 160)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_a_given_count_holds(tiny, talk, count):
    assert len(pydiar.diarize(talk, rate=16000, embedder=tiny, speakers=count).speakers) == count


@pytest.mark.parametrize("preset", ["fast", "neural", "paper"])
def test_given_turns_get_embeddings(tiny, folder, preset):
    options = {"embedder": tiny} if preset == "neural" else {"preset": preset}
    turns = {"a": [(0, 5, "x"), (1, 2, "y"), (3, 3, "z")], "b": []}
    table = pydiar.link(folder, turns=turns, **options)["a"].speaker_table
    assert table.seconds.tolist() == pytest.approx([4, 1, 0], abs=0.05)
    assert table.space_id == build(settle(**options)).embedder.space_id
    assert table.speakers[2] not in table.speakers[:2]


def test_a_store_keeps_the_embedders_space_and_calibration(tiny, folder, tmp_path):
    store = tmp_path / "index"
    first = pydiar.link(folder / "a.wav", embedder=tiny, store=store)["a"]
    direct = pydiar.diarize(folder / "a.wav", embedder=tiny)
    assert first.speaker_table.calibration == direct.speaker_table.calibration
    another = tiny_onnx.embedder(tmp_path / "other.onnx", seed=1)
    for other in {"preset": "fast"}, {"embedder": another}:
        with pytest.raises(InputError, match="another model"):
            pydiar.link(folder, store=store, **other)
    assert pydiar.link(folder, store=store)["a"].turns == first.turns


def test_the_command_takes_an_embedder(tiny, folder):
    result = CliRunner().invoke(main, ["link", str(folder), "--embedder", str(tiny)])
    assert result.exit_code == 0
    assert {line.split()[1] for line in result.stdout.splitlines()} == {"a", "b"}


def test_settings_travel_without_the_networks(tiny):
    assert len(pickle.dumps(settle(embedder=tiny))) < 2000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "fast"}, "belong to the neural preset"),
        ({"provider": "abacus"}, "no provider 'abacus', only .*cpu"),
        ({"distance": "kl"}, "need JFA"),
    ],
)
def test_options_that_cannot_work_are_refused_first(tiny, options, message):
    with pytest.raises(InputError, match=message):
        pydiar.link("missing.wav", embedder=tiny, **options)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(PydiarError, match=r'pip install "\.\[neural\]"'):
        settle(preset="neural")


def test_real_meetings(campplus, shared):
    real = shared / "real"
    archive = pydiar.link(real / "audio", embedder=campplus)
    score = pydiar.score(real / "ref.rttm", archive, uem=real / "all.uem")
    assert score.wr_der <= 0.75 * 0.269  # of senko's
    assert score.ar_der <= score.wr_der + 0.01


@pytest.mark.parametrize(("gain", "offset"), [(1e-3, 0), (0.5, 0.3)])
def test_loudness_and_offset_change_little(campplus, talk, gain, offset):
    clean, changed = (
        pydiar.diarize(samples, rate=16000, embedder=campplus)
        for samples in (talk, talk * gain + offset)
    )
    assert len(clean.speakers) == len(changed.speakers) > 1
    assert pydiar.score(clean, changed).wr_der < 0.02
