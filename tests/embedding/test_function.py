import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile

import pydiar
from pydiar import InputError, PydiarWarning
from pydiar.embedding.function import FunctionModel

RATE = 16000
TESTS = Path(__file__).parents[1]
MONDAY = TESTS.parent / "examples/monday.mp3"


def spectrum(samples):
    assert samples.shape == (3 * RATE,) and samples.dtype == np.float32
    return np.abs(np.fft.rfft(samples))[:9600].reshape(64, -1).max(axis=1)


@pytest.fixture
def hums(tmp_path):
    """Files and their turns, in which each person is a pitch."""
    turns = {}
    for name, pitches in {"a": [420, 930, 420], "b": [1530, 420], "c": [930, 1530]}.items():
        tones = [0.3 * np.sin(2 * np.pi * hz * np.arange(20 * RATE) / RATE) for hz in pitches]
        soundfile.write(tmp_path / f"{name}.wav", np.concatenate(tones), RATE)
        turns[name] = [(20 * n, 20 * n + 20, str(hz)) for n, hz in enumerate(pitches)]
    return lambda names: {
        "inputs": [tmp_path / f"{name}.wav" for name in names],
        "turns": {name: turns[name] for name in names},
    }


def test_the_function_decides_who_is_who_and_is_never_called_twice_at_once(hums):
    inside = threading.Lock()  # which cannot be pickled either

    def embedder(samples):
        assert inside.acquire(blocking=False)
        vector = spectrum(samples)
        inside.release()
        return vector[None].tolist()

    archive = pydiar.link(**hums("abc"), embedder=embedder, jobs=3)
    assert [one.speakers for one in archive.values()] == [("P1", "P2"), ("P3", "P1"), ("P2", "P3")]
    assert archive["a"].speaker_table.embeddings.argmax(axis=1).tolist() == [8, 18]


def test_diarize_takes_it_with_any_audio_and_needs_no_onnxruntime():
    code = f"""
import sys, numpy as np, pydiar
sys.modules["onnxruntime"] = sys.modules["huggingface_hub"] = None
f = lambda samples: np.abs(np.fft.rfft(samples))[:50]
one = pydiar.diarize(open({str(MONDAY)!r}, "rb").read(), embedder=f)
assert one.turns == pydiar.diarize({str(MONDAY)!r}).turns
assert one.speaker_table.embeddings.shape == (len(one.speakers), 50)
assert not pydiar.diarize(np.zeros(16000), rate=16000, embedder=f).turns
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_store_takes_the_same_function_and_no_other(hums, tmp_path):
    store = pydiar.Store(tmp_path / "index")
    pydiar.link(**hums("ab"), store=store, embedder=spectrum)
    for other in {}, {"embedder": lambda samples: spectrum(samples)[::-1]}:
        with pytest.raises(InputError, match="made by a Python function"):
            pydiar.link(**hums("c"), store=store, **other)
    with pytest.raises(InputError, match="made by a Python function"):
        store.recompute()
    assert list(store) == ["a", "b"]

    def on_another_machine(samples):
        return 5 * spectrum(samples) * np.random.default_rng(0).normal(1, 1e-7, 64)

    added = pydiar.link(**hums("c"), store=store, embedder=on_another_machine)
    assert added["c"].speakers == ("P2", "P3")
    pydiar.Store(store, preset="fast").recompute()
    with pytest.raises(InputError, match="made with another model"):
        pydiar.link(MONDAY, store=store, embedder=spectrum)
    pydiar.Store(store, embedder=spectrum).recompute()
    assert store["a"].speaker_table.embeddings.shape == (2, 64)


def test_it_is_mixed_with_no_other_embeddings(hums, tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(TESTS / "store/format1/corrected.sqlite", tmp_path / "old/store.sqlite")
    with pytest.raises(InputError, match="made with another model"):
        pydiar.link(**hums("a"), store=tmp_path / "old", embedder=spectrum)
    both = [*pydiar.link(**hums("a"), embedder=spectrum).values(), pydiar.diarize(MONDAY)]
    with pytest.raises(InputError):
        pydiar.link(both)


def test_a_function_that_varies_needs_a_name():
    def noisy(samples, rng=np.random.default_rng(0)):  # noqa: B008
        return rng.normal(size=8)

    with pytest.warns(PydiarWarning, match="space_id"):
        FunctionModel(noisy)
    noisy.space_id = "mine-v2"
    assert FunctionModel(noisy).space_id == FunctionModel(noisy).space_id == "function:mine-v2:8"


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        *((bad, "one vector") for bad in (None, 1.0, "text", np.ones((2, 3)), {"a": 1})),
        ([1, np.nan], "not finite"),
        ([0, 0], "zeros"),
    ],
)
def test_a_bad_result_is_refused_before_any_audio_is_read(result, cause):
    with pytest.raises(InputError, match=cause):
        pydiar.diarize("missing.wav", embedder=lambda _: result)


@pytest.mark.parametrize("options", [{"preset": "paper"}, {"preset": "neural"}, {"distance": "kl"}])
def test_it_goes_with_the_default_preset(options):
    with pytest.raises(InputError, match="a function as the embedder"):
        pydiar.link(MONDAY, embedder=spectrum, **options)
