"""Follows each page of the manual from top to bottom, in a folder with the files that it names."""

import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tiny_onnx
from click.testing import CliRunner

import pydiar
from pydiar.cli import main
from pydiar.io.audio import open_audio
from pydiar.pipelines import neural

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", EXAMPLES / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|&& \.venv/bin/)pydiar (.*)", re.MULTILINE)
# The pages speak of larger collections than examples/.
SMALLER = {"P7": "P3", "10000": "100", "100000": "100", "/shared/audio": "examples"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def samples():
    return open_audio(EXAMPLES / "monday.mp3").mono()


@pytest.fixture(scope="module")
def files(tmp_path_factory, samples):
    folder = tmp_path_factory.mktemp("docs")
    shutil.copytree(EXAMPLES, folder / "examples")
    copies = {
        "monday.mp3": ["monday.mp4", "episodes/monday.mp3", "recordings/monday.mp3"],
        "tuesday.mp3": ["episodes/tuesday.mp3", "recordings/tuesday.mp3"],
        "wednesday.mp3": ["episode51.mp3"],
    }
    for name, names in copies.items():
        names.append(f"own/{name}")
    copies["monday.mp3"].append("own/thursday.mp3")
    noise = np.random.default_rng(0).normal(0, 0.003, (len(samples), 2))
    array = np.column_stack([samples, np.roll(samples, 5)]) + noise
    sounds = {
        "monday.flac": samples,
        "clip.wav": samples[:160_000],
        "other.wav": samples[160_000:320_000],
        **dict.fromkeys(["array.flac", "meetings/monday.flac", "labelled/monday.wav"], array),
        "labelled/thursday.wav": array[:, ::-1],  # `train` holds one back.
        "amicorpus/ES1/audio/ES1.Mix-Headset.wav": samples,
        "voxconverse_test_wav/monday.wav": samples,
        "zoom/monday/ann.wav": samples[:160_000],
        "zoom/monday/bob.wav": np.r_[np.zeros(160_000), samples[160_000:320_000]],
    }
    for name in *sounds, *(name for names in copies.values() for name in names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for source, names in copies.items():
        for name in names:
            shutil.copy(EXAMPLES / source, folder / name)
    for name, sound in sounds.items():
        soundfile.write(folder / name, sound, 16_000)

    everyone = (EXAMPLES / "ref.rttm").read_text()
    reference = "".join(re.findall(r".* monday .*\n", everyone))
    whisper = json.dumps({"segments": [{"start": 1, "end": 4, "text": "Good morning."}]})
    texts = {
        "ref.rttm": reference,
        "labelled.rttm": reference + reference.replace("monday", "thursday"),
        "own/ref.rttm": everyone + reference.replace("monday", "thursday"),
        **dict.fromkeys(["monday.json", "subtitles/tuesday.json"], whisper),
        "AMI-diarization-setup/lists/test.meetings.txt": "ES1\n",
        "AMI-diarization-setup/only_words/rttms/test/ES1.rttm": reference.replace("monday", "ES1"),
        "AMI-diarization-setup/uems/test/ES1.uem": "ES1 1 0.000 20.000",
        "voxconverse/test/monday.rttm": reference,
        "monday.srt": "1\n00:00:01,000 --> 00:00:04,000\nGood morning.\n",
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def variables(samples):
    """What the pages take the reader to have."""
    vectors = np.random.default_rng(0).normal(size=(50, 16))
    return {
        "__name__": "__main__",
        "pydiar": pydiar,
        "samples": samples,
        "pitch": np.random.default_rng(0).normal(size=len(samples) // 160),
        "vectors": vectors,
        "vector_a": vectors[0],
        "vector_b": vectors[1],
        "tuesday": pydiar.with_embeddings(
            "tuesday", [(0, 9, "A")], {"A": vectors[0]}, model="titanet-large"
        ),
    }


@pytest.fixture(autouse=True)
def review_ends_at_once(monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda _: True)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)


@pytest.fixture
def offline(tmp_path, monkeypatch, fake_whisper):
    """Stand-ins for the downloaded networks and for a cluster."""
    monkeypatch.setattr(neural, "SEGMENTATION", tiny_onnx.segmentation(tmp_path / "seg.onnx"))
    monkeypatch.setattr(neural, "EMBEDDER", tiny_onnx.embedder(tmp_path / "embedder.onnx"))
    monkeypatch.setattr("pydiar.cli._run.dask_executor", lambda _: ThreadPoolExecutor(1))
    yield
    neural._load.cache_clear()


@each_page
@pytest.mark.usefixtures("offline")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_examples_run_without_a_complaint(page, files, variables, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    monkeypatch.setattr(os, "environ", dict(os.environ))  # --jobs writes to it.
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
        if language == "bash":
            if os.name != "posix":
                pytest.skip("the rest of this page needs a POSIX shell")
            subprocess.run(["bash", "-euc", code], check=True)
        for line in COMMAND.findall(code):
            run(line)


def run(line):
    words = [SMALLER.get(word, word) for word in shlex.split(line, comments=True)]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, f"pydiar {line}\n{result.stderr}"
    # Whether fitting to two minutes of audio helps is a matter of chance.
    assert not re.search("Warning: (?!fitting raised the error)", result.stderr), f"pydiar {line}"
    return result.stdout


def test_the_readme_leads_from_a_folder_to_named_words(files, tiny_whisper, tmp_path, monkeypatch):
    """With a real Whisper model, though a smaller one than the default."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    monkeypatch.setattr("pydiar.models.whisper.DEFAULT", "openai/whisper-tiny")
    blocks = BLOCK.findall((ROOT / "README.md").read_text("utf-8"))
    (example,) = (code for _, code in blocks if "pydiar transcribe" in code)
    assert all(line.startswith("pydiar ") for line in example.splitlines())
    printed = {line.split()[0]: run(line) for line in COMMAND.findall(example)}
    hit = r"monday \[0:0[01]\] Ada Lovelace: The old orchard behind the library .*\n"
    assert re.fullmatch(hit, printed["search"])
    ((recording, start, end, *_),) = pydiar.Store("index").search("budget")
    assert recording == "tuesday" and 9 < start < 13 < end < 17.5


@each_page
def test_links_and_named_source_files_exist(page):
    text = page.read_text("utf-8")
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = (page.parent / link).resolve() if link else page
        assert target.exists() and target.is_relative_to(ROOT.resolve()), link
        assert not anchor or anchor in anchors(target), f"{link}#{anchor}"
    assert "../" not in text
    for path in re.findall(r"(?<![\w/.])(?:bench|tests|csrc|recipe|tools|\.ci)/[\w/.]*\w", text):
        assert (ROOT / path).exists()


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/(\w+\.md)\)", (ROOT / "README.md").read_text("utf-8"))
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}
