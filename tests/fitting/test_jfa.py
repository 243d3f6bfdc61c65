import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from spoken import PEOPLE, conversation, labelled_set, lines

from pydiar.cli import main
from pydiar.core.timeline import Turn
from pydiar.errors import InputError, PydiarWarning
from pydiar.evaluation.metrics import score
from pydiar.fitting import jfa
from pydiar.fitting.jfa import speech_by_speaker, train
from pydiar.linking.jfa_training import JfaOptions
from pydiar.models.model import load_model

EXAMPLES = Path(__file__).parents[2] / "examples"
REFERENCE = EXAMPLES / "ref.rttm"
LINES = REFERENCE.read_text().splitlines(keepends=True)
QUICK = JfaOptions(components=4, iterations=2)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_overlap_and_brief_speakers_are_left_out():
    turns = [Turn(0, 3, "ann"), Turn(1, 2.5, "ann"), Turn(2, 5, "bob"), Turn(5, 5.5, "eve")]
    found = speech_by_speaker(np.arange(700)[:, None], [*turns, Turn(6, 90, "ann")])
    assert {speaker: frames[:, 0].tolist() for speaker, frames in found.items()} == {
        "ann": [*range(200), *range(600, 700)],
        "bob": [*range(300, 500)],
    }


def test_only_the_factors_are_replaced_and_jobs_change_nothing(tmp_path):
    model = train(EXAMPLES, REFERENCE, tmp_path / "own.npz", jobs=1)
    assert model.vad is load_model().vad
    assert model.jfa.rank == load_model().jfa.rank
    assert model.jfa_id != load_model().jfa_id
    for other in load_model(tmp_path / "own.npz"), train(EXAMPLES, REFERENCE, jobs=3):
        np.testing.assert_equal(other.jfa.to_arrays(), model.jfa.to_arrays())


@pytest.mark.parametrize(
    ("flags", "rank"),
    [([], load_model().jfa.rank), (["--from-scratch"], 3), (["--speaker-factors", 2], 2)],
)
def test_a_trained_model_links_the_people_that_it_learned(tmp_path, flags, rank):
    model, linked = tmp_path / "own.npz", tmp_path / "linked.rttm"
    assert run("train", EXAMPLES, "--reference", REFERENCE, "-o", model, *flags).exit_code == 0
    assert load_model(model).jfa.rank == rank
    options = ["--preset", "paper", "--model", model, "--turns", REFERENCE, "--people", 3]
    assert run("link", EXAMPLES, *options, "-o", linked).exit_code == 0
    assert score(REFERENCE, linked).ar_der < 0.01


@pytest.mark.filterwarnings("ignore:training raised")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ([line for line in LINES if "monday" not in line], "not in the reference, .*: monday"),
        ([*LINES, "SPEAKER friday 1 0 5 <NA> <NA> ann\n"], "without audio, .*: friday"),
        ([*LINES, "SPEAKER monday 1 900 5 <NA> <NA> ann\n"], "monday.mp3: ends at .* 905.0 s"),
    ],
)
def test_what_is_unmatched_is_named(tmp_path, text, message):
    (tmp_path / "ref.rttm").write_text("".join(text))
    with pytest.warns(PydiarWarning, match=message):
        train(EXAMPLES, tmp_path / "ref.rttm", from_scratch=QUICK)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SPEAKER monday.mp3 1 0 5 <NA> <NA> ann", "none of the recordings monday; .* monday.mp3"),
        ("", "the reference has no turns"),
        ("SPEAKER monday 1 0 5 <NA> <NA> ann", "2 speakers and 30 s of speech, but has 1 and 5.0"),
    ],
)
def test_a_useless_reference_is_refused(tmp_path, text, message):
    (tmp_path / "ref.rttm").write_text(text)
    with pytest.raises(InputError, match=message):
        train(EXAMPLES / "monday.mp3", tmp_path / "ref.rttm", tmp_path / "own.npz")
    assert not (tmp_path / "own.npz").exists()


def test_a_bad_recording_is_listed_and_the_rest_are_learned(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "audio")
    (folder / "monday.mp3").write_text("not audio")
    result = run("train", folder, "--reference", REFERENCE, "-o", tmp_path / "own.npz")
    assert result.exit_code == 1
    assert "monday.mp3" in result.stderr
    with pytest.warns(PydiarWarning, match="left out .*monday.mp3"):
        assert train(folder, REFERENCE).jfa_id == load_model(tmp_path / "own.npz").jfa_id


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "ref.rttm"], "also an input"), (["-o", "m", "--speaker-factors", 0], "from 1 to 400")],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    reference = Path(shutil.copy(REFERENCE, tmp_path))
    result = run("train", EXAMPLES, "--reference", reference, *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert reference.read_text() == "".join(LINES)


def test_the_trial_run_never_sees_the_held_back_recordings(tmp_path, monkeypatch):
    pairs = [(PEOPLE[n % 3], PEOPLE[(n + 1) % 3]) for n in range(5)]
    said = [[(who, lines(who)[n % 4]) for who in pair] for n, pair in enumerate(pairs)]
    said[3].append(("guest", lines("cori")[0]))
    folder = labelled_set(tmp_path / "set", {f"r{n}": conversation(s) for n, s in enumerate(said)})
    seen = []

    def noting(sessions, **_):
        seen.append([person for person, _ in sessions])
        return load_model().jfa

    monkeypatch.setattr(jfa, "train_jfa", noting)
    result = run("train", folder, "--reference", folder / "ref.rttm", "-o", tmp_path / "m.npz")
    assert sorted((len(people), "guest" in people) for people in seen) == [(8, False), (11, True)]
    assert re.search(r"held-back recordings: (\S+%) before, \1 after", result.stderr)
    assert "raised" not in result.stderr


def test_a_worse_model_is_not_written_without_saying_so(tmp_path):
    """The sign of one factor cannot tell three people apart."""
    poor, output = JfaOptions(components=2, speaker_factors=1, iterations=1), tmp_path / "own.npz"
    with pytest.warns(PydiarWarning, match="training raised the equal error rate") as caught:
        train(EXAMPLES, REFERENCE, output, from_scratch=poor)
    assert caught[0].filename == __file__
    assert load_model(output).jfa.rank == 1
    result = run("train", EXAMPLES, "--reference", REFERENCE, "-o", output, "--speaker-factors", 1)
    assert "the model that it started from is better" in result.stderr


@pytest.mark.parametrize("fault", ["one recording", "nobody returns"])
def test_a_model_that_cannot_be_scored_says_so(tmp_path, fault):
    if fault == "one recording":
        inputs, text = EXAMPLES / "monday.mp3", [line for line in LINES if "monday" in line]
    else:
        inputs, text = EXAMPLES, [re.sub(r"(\w+day)(.*?<NA> <NA> )", r"\1\2\1", x) for x in LINES]
    (tmp_path / "ref.rttm").write_text("".join(text))
    with pytest.warns(PydiarWarning, match="could not be scored"):
        train(inputs, tmp_path / "ref.rttm", tmp_path / "own.npz", from_scratch=QUICK)
    assert (tmp_path / "own.npz").exists()
