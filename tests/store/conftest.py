import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner
from made_up import meeting

import pydiar
from pydiar.cli import main
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.models import model
from pydiar.pipelines import inputs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def store(tmp_path):
    """P1 is in a, b and c; P2 in a and c; P3 in b; P4 in c."""
    made = pydiar.Store(tmp_path / "index")
    pydiar.link([meeting("a", [1, 2]), meeting("b", [1, 3]), meeting("c", [2, 1, 4])], store=made)
    return made


@pytest.fixture(scope="session")
def decoded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for path in EXAMPLES.glob("*.mp3"):
        soundfile.write(folder / f"{path.stem}.wav", open_audio(path).mono(), 16000)
    return folder


@pytest.fixture
def audio(decoded, tmp_path):
    """The examples as WAV files, free to be moved and changed."""
    return shutil.copytree(decoded, tmp_path / "audio")


@pytest.fixture(scope="session")
def truth():
    return read_rttm(EXAMPLES / "ref.rttm")


@pytest.fixture
def named(audio, truth, tmp_path):
    """A store of the examples, with true turns and names whatever the model makes of them."""
    made = pydiar.Store(tmp_path / "named")
    pydiar.link(audio, store=made, turns=truth, people=8)
    for recording, turns in truth.items():
        for number, name in enumerate(dict.fromkeys(turn.speaker for turn in turns), 1):
            known = name in [person.name for person in made.people.list()]
            person = made.people.assign(recording, name if known else "new", speaker=f"S{number}")
            made.people.name(person, name)
    return made


@pytest.fixture
def work(monkeypatch):
    """The recordings that are diarized from now on."""
    done, summarize = [], inputs.summarize

    def noting(settings, recording, task):
        done.append(recording)
        return summarize(settings, recording, task)

    monkeypatch.setattr(inputs, "summarize", noting)
    return done


@pytest.fixture
def other_model(tmp_path):
    shipped = model.load_model()
    parts = {}
    for part, scaled in ("embedder", "weights0"), ("jfa", "speaker_loadings"):
        arrays = getattr(shipped, part).to_arrays()
        parts[part] = getattr(shipped, part).from_arrays(arrays | {scaled: 1.01 * arrays[scaled]})
    replace(shipped, **parts).save(tmp_path / "other.npz")
    return tmp_path / "other.npz"


@pytest.fixture
def upgrade(monkeypatch, other_model):
    """Call it to install a release whose model is another."""
    return lambda: monkeypatch.setattr(model, "SHIPPED", other_model)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command line in the scratch folder, and returns all that it prints."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout + result.stderr

    return invoke
