"""`fit`, from Python and from the command line."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from spoken import EXAMPLES, dialogues

import pydiar
from pydiar import InputError, PydiarWarning
from pydiar.cli import main
from pydiar.fitting import refit
from pydiar.models.model import load_model

SHIPPED = load_model()
# One short recording is held back, on which a fit may lose by chance.
pytestmark = pytest.mark.filterwarnings("ignore:fitting raised the error")


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return dialogues(tmp_path_factory.mktemp("fit") / "set")


def run(*arguments):
    return CliRunner().invoke(main, ["fit", *map(str, arguments)], catch_exceptions=False)


def changed(config, section, **values):
    return replace(config, **{section: replace(getattr(config, section), **values)})


def test_a_spoilt_model_is_mended_and_only_its_preset_changes(labelled, tmp_path):
    good, calibration = SHIPPED.configs["fast"], SHIPPED.configs["fast"].linking.calibration
    bias, *others = good.clustering.merge_weights
    spoilt = changed(good, "clustering", merge_weights=(bias + 40, *others))
    bias, *others = calibration.weights
    calibration = replace(calibration, weights=(bias - 6, *others))
    configs = {**SHIPPED.configs, "fast": changed(spoilt, "linking", calibration=calibration)}
    replace(SHIPPED, configs=configs).save(start := tmp_path / "start.npz")
    assert len(pydiar.diarize(EXAMPLES / "monday.mp3", model=start).speakers) == 1

    reports, output = [], tmp_path / "fitted.npz"
    options = {"thresholds": ["vad.speech_logit"], "progress": lambda *count: reports.append(count)}
    result = pydiar.fit(labelled, output, model=start, **options)
    assert result.before[str(labelled)].wrong_counts == 1
    assert result.after[str(labelled)].total < 0.2 * result.before[str(labelled)].total
    assert reports == sorted(reports) and reports[-1][0] == reports[-1][1]

    fitted = load_model(output)
    assert fitted.configs == result.model.configs
    assert {**fitted.configs, "fast": None} == {**SHIPPED.configs, "fast": None}
    assert fitted.configs["fast"].linking.calibration.weights != calibration.weights
    assert fitted.configs["fast"].linking.calibration.verification[1] > 0
    new, old = (pydiar.link(EXAMPLES, model=one) for one in (output, None))
    assert pydiar.score(EXAMPLES / "ref.rttm", new).ar_der < 0.05
    assert new["monday"].speaker_table.space_id == old["monday"].speaker_table.space_id


def test_the_command_prints_each_sets_errors_and_jobs_change_nothing(labelled, tmp_path):
    result = run(labelled, "-o", tmp_path / "own.npz", "--thresholds", "none", "--jobs", 2)
    head, row = result.stdout.splitlines()
    assert "wrDER" in head
    assert re.fullmatch(rf"{re.escape(str(labelled))}( +[\d.]+ to [\d.]+){{3}}", row)
    alone = pydiar.fit([labelled], thresholds=[], jobs=1).model
    assert load_model(tmp_path / "own.npz").configs == alone.configs != SHIPPED.configs


@pytest.mark.parametrize("preset", ["paper", "neural"])
def test_the_other_presets_can_be_fitted(labelled, tiny, preset):
    options = {"embedder": tiny} if preset == "neural" else {}
    configs = pydiar.fit(labelled, preset=preset, thresholds=[], **options).model.configs
    assert [name for name in configs if configs[name] != SHIPPED.configs[name]] == [preset]
    assert np.isfinite(configs[preset].linking.calibration.weights).all()


def test_a_worse_model_is_not_written_without_saying_so(labelled, tmp_path, monkeypatch):
    seen = []

    def harmful(_fitter, config, sets, *_):
        seen.append(list(sets[0].recordings))
        return changed(config, "clustering", merge_logit=-1e3)

    monkeypatch.setattr(refit._Fitter, "fitted", harmful)
    with pytest.warns(PydiarWarning, match="raised the error on held-back recordings") as caught:
        pydiar.fit(labelled)
    assert caught[0].filename == __file__
    assert seen == [["r0", "r1", "r2"], ["r0", "r1", "r2", "r3"]]


@pytest.mark.filterwarnings("error")
def test_an_equal_model_is_written_in_silence(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(refit._Fitter, "fitted", lambda _fitter, config, *_: config)
    result = pydiar.fit(labelled, tmp_path / "own.npz")
    assert result.before == result.after


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "a set is a folder of recordings with their turns in ref.rttm"),
        (["set/r0.wav"], "a set is a folder"),
        ([EXAMPLES], "4 recordings or more"),
        (["set", "--thresholds", "vad,colour"], "no threshold 'colour'"),
        (["set", "--thresholds", "embedding.jfa_share"], "no threshold"),
        (["set", "--thresholds", "clustering.merge_weights"], "no threshold"),
        (["set", "--model", "set/ref.rttm"], "pydiar model"),
        (["set", "-o", "set/ref.rttm"], "also an input"),
        (["set", "-o", "set/r1.wav"], "also an input"),
    ],
)
def test_refusals_write_nothing(labelled, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(labelled, tmp_path / "set")
    result = run("-o", "own.npz", *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert list(tmp_path.iterdir()) == [folder]
    assert all(one.read_bytes() == (labelled / one.name).read_bytes() for one in folder.iterdir())


def test_a_recording_that_cannot_be_read_is_named(labelled, tmp_path):
    folder = shutil.copytree(labelled, tmp_path / "set")
    (folder / "r2.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"r2\.wav"):
        pydiar.fit(folder)


def test_no_set_is_refused():
    with pytest.raises(InputError, match="needs a set"):
        pydiar.fit([])
