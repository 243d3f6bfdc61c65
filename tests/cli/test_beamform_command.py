import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from spatial_oracle import at_microphones, bursts, mixes

from pydiar.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["beamform", *map(str, arguments)])


@pytest.fixture
def audio(tmp_path):
    rng = np.random.default_rng(0)
    audio = at_microphones(bursts(rng, 2), [0, 4, -9], rng)
    audio[-500:, 1] = 0
    soundfile.write(tmp_path / "all.wav", audio, 16000, "FLOAT")
    (tmp_path / "each").mkdir()
    (tmp_path / "each" / "notes.txt").touch()
    for index, channel in enumerate(audio.T):
        soundfile.write(tmp_path / "each" / f"{index}.wav", np.trim_zeros(channel), 16000, "FLOAT")
    return audio


@pytest.mark.parametrize("inputs", [["all.wav"], ["each"], [f"each/{i}.wav" for i in range(3)]])
@pytest.mark.parametrize("output", ["out.wav", "out.flac"])
def test_a_file_a_folder_and_files_of_unequal_length_agree(audio, tmp_path, inputs, output):
    assert run(*(tmp_path / name for name in inputs), "-o", tmp_path / output).exit_code == 0
    (expected,) = mixes(audio)
    np.testing.assert_allclose(soundfile.read(tmp_path / output)[0], expected.samples, atol=1e-4)


@pytest.mark.parametrize(("output", "cause"), [("each/0.wav", "also an input"), ("a.mp3", ".flac")])
def test_bad_outputs_are_refused(audio, tmp_path, output, cause):
    result = run(tmp_path / "each", "-o", tmp_path / output)
    assert result.exit_code == 1
    assert cause in result.stderr
