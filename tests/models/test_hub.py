import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants

from pydiar import InputError, PydiarError
from pydiar.models.hub import SEGMENTATION, HubFile, digest, fetch, source_of

COMMIT = "a" * 40


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The hub's cache with one model in it, and no way to the hub."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--owner--voices"
    for name, text in {"refs/main": COMMIT, f"snapshots/{COMMIT}/onnx/m.onnx": "weights"}.items():
        (repository / name).parent.mkdir(parents=True)
        (repository / name).write_text(text)
    return repository / "snapshots" / COMMIT / "onnx/m.onnx"


@pytest.mark.parametrize("name", ["owner/voices", "owner/voices/onnx/m.onnx"])
def test_a_cached_model_needs_no_hub(cache, name):
    assert fetch(source_of(name)) == cache


def test_a_pinned_model_is_checked(cache):
    pinned = HubFile("owner/voices", "onnx/m.onnx", COMMIT, hashlib.sha256(b"weights").hexdigest())
    assert fetch(pinned) == cache
    with pytest.raises(PydiarError, match=r"m\.onnx: is damaged; delete it"):
        fetch(pinned._replace(sha256="0" * 64))


@pytest.mark.parametrize("source", [SEGMENTATION, HubFile("owner/other")])
def test_a_failed_download_says_what_to_do(cache, source):
    with pytest.raises(PydiarError, match=r"(?s)cannot be downloaded.*copy the Hugging Face cache"):
        fetch(source)


def test_a_folder_must_hold_one_model(tmp_path):
    with pytest.raises(InputError, match=r"no \.onnx file"):
        source_of(tmp_path)
    for name in "a.onnx", "._a.onnx", "notes.txt":
        (tmp_path / name).touch()
    assert source_of(tmp_path) == source_of(tmp_path / "a.onnx") == tmp_path / "a.onnx"
    (tmp_path / "b.onnx").touch()
    with pytest.raises(InputError, match=r"several models; name one, such as .*a\.onnx"):
        source_of(tmp_path)


@pytest.mark.parametrize("name", ["m.onnx", "gone/m.onnx", "here/typo", "/a/b", Path("a/b"), ""])
def test_a_mistyped_path_is_not_taken_for_a_hub_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here").mkdir()
    with pytest.raises(InputError, match=r"no file or folder|no \.onnx file"):
        source_of(name)


@pytest.mark.skipif("CI" not in os.environ, reason="downloads 6 MB; set CI to run it")
def test_the_segmentation_downloads_once(tmp_path):
    code = "from pydiar.models.hub import *; print(fetch(SEGMENTATION))"

    def run(**more):
        environment = os.environ | {"HF_HUB_CACHE": str(tmp_path)} | more
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True).strip()

    path = Path(run())
    assert path.is_relative_to(tmp_path)
    assert digest(path) == SEGMENTATION.sha256
    assert Path(run(HF_HUB_OFFLINE="1")) == path
