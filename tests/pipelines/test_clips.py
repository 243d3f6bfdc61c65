"""`embed` and `compare`."""

import io

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner
from spoken import EXAMPLES, PEOPLE, RATE, lines

import pydiar
from pydiar.cli import main
from pydiar.models.model import FORMAT1_SHIPPED


def saved(path, samples):
    soundfile.write(path, samples, RATE, "FLOAT")
    return path


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"model": FORMAT1_SHIPPED}])
def test_an_embedding_is_the_unit_vector_that_linking_uses(options):
    vector = pydiar.embed(clip := lines("lj")[0], rate=RATE, **options)
    (linked,) = pydiar.diarize(clip, rate=RATE, speakers=1, **options).speaker_table.embeddings
    assert (vector.dtype, vector.shape) == (np.float32, linked.shape)
    assert [vector @ vector, vector @ linked] == pytest.approx([1, np.linalg.norm(linked)], 1e-4)


def test_a_path_bytes_a_file_and_samples_give_one_embedding(tmp_path):
    path = saved(tmp_path / "clip.wav", samples := lines("john")[0])
    expected = pydiar.embed(samples, rate=RATE)
    with path.open("rb") as file:
        for given in path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), file:
            np.testing.assert_allclose(pydiar.embed(given), expected, atol=1e-5)
    assert pydiar.embed(0.1 * soxr.resample(samples, RATE, 44_100), rate=44_100) @ expected > 0.97


def test_a_clip_of_two_people_still_gives_one_embedding():
    assert pydiar.embed(EXAMPLES / "monday.mp3").ndim == 1


@pytest.mark.parametrize("person", PEOPLE)
@pytest.mark.parametrize("other", PEOPLE)
def test_one_person_is_probable_and_two_are_not(person, other):
    clips = lines(person)[0], lines(other)[-1]
    probability = pydiar.compare(*clips, rate=RATE)
    assert type(probability) is float
    assert 0.5 < probability < 1 if person == other else 0 < probability < 0.5
    assert pydiar.compare(*clips[::-1], rate=RATE) == pytest.approx(probability, abs=1e-5)


def test_less_speech_proves_less():
    one, other = lines("lj")[:2]
    brief = pydiar.compare(one[:RATE], other[:RATE], rate=RATE)
    assert brief < pydiar.compare(one, other, rate=RATE)


def test_the_rate_is_for_whichever_clip_is_samples(tmp_path):
    one, other = lines("cori")[:2]
    path, expected = saved(tmp_path / "one.wav", one), pydiar.compare(one, other, rate=RATE)
    for clips in (path, other), (other, path.read_bytes()):
        assert pydiar.compare(*clips, rate=RATE) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(pydiar.InputError, match="rate"):
        pydiar.compare(path, other)


@pytest.mark.parametrize("samples", [0, 10, 5 * RATE])
def test_a_clip_without_speech_is_named(tmp_path, samples):
    quiet = saved(tmp_path / "quiet.wav", np.zeros(samples))
    with pytest.raises(pydiar.InputError, match=r"quiet\.wav: holds no speech"):
        pydiar.embed(quiet)
    with pytest.raises(pydiar.InputError, match=r"quiet\.wav: holds no speech"):
        pydiar.compare(EXAMPLES / "monday.mp3", quiet)
    with pytest.raises(pydiar.InputError, match="holds no speech"):
        pydiar.embed(np.zeros(samples), rate=RATE)


def test_what_is_no_clip_is_refused(tmp_path):
    with pytest.raises(pydiar.InputError, match=r"missing\.wav"):
        pydiar.embed(tmp_path / "missing.wav")
    with pytest.raises(pydiar.InputError, match="folder"):
        pydiar.embed(EXAMPLES)
    with pytest.raises(pydiar.InputError):
        pydiar.embed(b"not audio")


def test_the_neural_preset_embeds_and_compares(tiny):
    one, other = lines("lj")[:2]
    assert np.linalg.norm(pydiar.embed(one, rate=RATE, embedder=tiny)) == pytest.approx(1)
    assert 0 <= pydiar.compare(one, other, rate=RATE, embedder=tiny) <= 1


def test_a_function_embeds_too():
    vector = pydiar.embed(lines("lj")[0], rate=RATE, embedder=lambda *_: np.array([3.0, 4.0]))
    assert vector == pytest.approx([0.6, 0.8])


def test_the_command_prints_the_probability(tmp_path):
    paths = [str(saved(tmp_path / f"{n}.wav", clip)) for n, clip in enumerate(lines("john")[:2])]
    result = CliRunner().invoke(main, ["compare", *paths])
    assert float(result.stdout) == pytest.approx(pydiar.compare(*paths), abs=1e-4)
    result = CliRunner().invoke(main, ["compare", paths[0], str(tmp_path / "missing.wav")])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "missing.wav" in result.stderr
