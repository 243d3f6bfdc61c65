import os

import pytest
import tiny_onnx

from pydiar.pipelines import neural


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A stand-in embedder, with a stand-in for the segmentation in force."""
    monkeypatch.setattr(neural, "SEGMENTATION", tiny_onnx.segmentation(tmp_path / "seg.onnx"))
    yield tiny_onnx.embedder(tmp_path / "tiny.onnx")
    neural._load.cache_clear()


@pytest.fixture
def campplus():
    if "PYDIAR_EMBEDDER" not in os.environ:
        pytest.skip("set PYDIAR_EMBEDDER to CAM++ in ONNX")
    return os.environ["PYDIAR_EMBEDDER"]
