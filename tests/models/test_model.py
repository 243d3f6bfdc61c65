import contextlib
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pydiar
from pydiar.errors import InputError
from pydiar.models import model
from pydiar.models.model import FORMAT1_SHIPPED, SHIPPED, load_model

EXAMPLE = Path(__file__).parents[2] / "examples/monday.mp3"


def test_the_shipped_model_is_small_and_has_the_papers_sizes():
    assert SHIPPED.stat().st_size < 10e6
    jfa = load_model().jfa
    assert jfa.speaker_loadings.shape == (512, 19, 132)
    assert jfa.session_loadings.shape == (512, 19, 20)


def test_saving_loses_nothing(tmp_path):
    load_model().save(tmp_path / "copy")
    copy = load_model(tmp_path / "copy")
    for part in "vad", "embedder", "jfa":
        np.testing.assert_equal(*(getattr(one, part).to_arrays() for one in (copy, load_model())))
    assert copy.configs == load_model().configs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metadata": np.array('{"format": 3}')}, "has format 3"),
        ({"metadata": np.array([print])}, "Object arrays"),
        ({"activity.bias0": np.zeros(3)}, "one bias per output"),
        ({"activity.bias0": np.full(128, np.nan)}, "finite"),
        ({"activity.layout": np.zeros((0, 3), int)}, "not a usable"),
        ({"jfa.means": np.zeros((512, 7))}, "do not agree"),
        ({"jfa.session_loadings": np.zeros((512, 19, 201), "e")}, "more than 200 session factors"),
        ({"voice.weights6": np.zeros((5000, 1, 768), "e"), "voice.bias6": np.zeros(5000)}, "4096"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change, message):
    with np.load(FORMAT1_SHIPPED) as shipped:
        np.savez(tmp_path / "bad.npz", **{**shipped, **change})
    with pytest.raises(InputError, match=rf"bad\.npz: .*{message}"):
        load_model(tmp_path / "bad.npz")


def test_a_damaged_header_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bad.npz", "w") as archive:
        archive.writestr("metadata.npy", b"\x93NUMPY\1\0\2\0}\n")
    with pytest.raises(InputError, match="not a usable"):
        load_model(tmp_path / "bad.npz")


def test_other_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "text").write_text("hello")
    np.savez(tmp_path / "other.npz", weights=np.zeros(3))
    with zipfile.ZipFile(tmp_path / "large", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.npy", bytes(2**21))
    monkeypatch.setattr(model, "MAX_BYTES", 2**20)
    for name, message in ("text", "zip"), ("other.npz", "metadata"), ("large", "1 MB"), ("no", ""):
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            load_model(tmp_path / name)


@pytest.mark.parametrize(
    "name",
    ["jfa.means", "jfa.variances", "jfa.speaker_loadings", "embedder.bias0", "vad.weights1"],
)
@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_absurd_values_give_a_result_or_a_clear_error(tmp_path, name, factor):
    load_model().save(tmp_path / "saved.npz")
    with np.load(tmp_path / "saved.npz") as shipped:
        np.savez(tmp_path / "odd.npz", **{**shipped, name: shipped[name].astype("f") * factor})
    with contextlib.suppress(InputError):
        one = pydiar.diarize(EXAMPLE, model=tmp_path / "odd.npz")
        assert np.isfinite(one.speaker_table.embeddings).all()
