import os
from functools import lru_cache

import pytest
from fake_whisper import FakeWhisper
from programs import require, skip_outside_ci

from pydiar.errors import PydiarError
from pydiar.models import whisper
from pydiar.pipelines import neural
from pydiar.words import engine


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A stand-in embedder, with a stand-in for the segmentation in force."""
    import tiny_onnx  # A wheel's kernel tests run without onnx.

    monkeypatch.setattr(neural, "SEGMENTATION", tiny_onnx.segmentation(tmp_path / "seg.onnx"))
    yield tiny_onnx.embedder(tmp_path / "tiny.onnx")
    neural._load.cache_clear()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def campplus():
    if "PYDIAR_EMBEDDER" not in os.environ:
        pytest.skip("set PYDIAR_EMBEDDER to CAM++ in ONNX")
    return os.environ["PYDIAR_EMBEDDER"]


@pytest.fixture(scope="session")
def tiny_whisper():
    """The folder of OpenAI's smallest model, downloaded and converted as for a user."""
    try:
        return whisper.folder_of("openai/whisper-tiny")
    except PydiarError as error:
        skip_outside_ci(f"a real Whisper model ({error})")


@pytest.fixture
def fake_whisper(monkeypatch):
    fake = FakeWhisper()
    monkeypatch.setattr(engine, "_load", lru_cache(lambda *_: fake))
    return fake
