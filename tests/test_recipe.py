"""The recipe from end to end, on next to no material."""

import importlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from programs import require_package
from spoken import EXAMPLES, PEOPLE, RATE, dialogues, lines

import pydiar
from pydiar.models.model import load_model

pytestmark = pytest.mark.filterwarnings("ignore::pydiar.PydiarWarning")


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs the command in the scratch folder, which holds the material."""
    require_package("torch")
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    sounds = {
        f"voices/{person}{half}/{take}.wav": samples
        for person in PEOPLE
        for half in range(2)
        for take, samples in enumerate(lines(person)[half::2][:2])
    }
    sounds["noise/hiss.wav"] = 0.1 * rng.standard_normal(6 * RATE)
    sounds["music/tone.wav"] = 0.1 * np.sin(0.2 * np.arange(6 * RATE))
    sounds["rooms/hall.wav"] = 0.2 * rng.standard_normal(4000) * np.geomspace(1, 1e-3, 4000)
    for name, samples in sounds.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, samples, RATE)
    dialogues(tmp_path / "set")

    def main(more):
        material = " ".join(f"--{kind} {kind}" for kind in ("voices", "noise", "music", "rooms"))
        line = f"recipe {material} --work work --size 0.001 --fit set {more}"
        monkeypatch.setattr(sys, "argv", line.split())
        importlib.import_module("recipe.__main__").main()

    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield main
    torch.set_num_threads(threads)
    torch.set_flush_denormal(False)


def repeating(make):
    """Makes the first of hundreds of sounds, and gives it again for the rest."""
    made = []

    def first(*arguments):
        if not made:
            made.append(make(*arguments))
        return made[0]

    return first


def test_one_command_makes_a_fitted_model_and_a_second_run_trains_nothing(run, tiny, monkeypatch):
    from recipe import embedder, sounds, vad
    from recipe.__main__ import CONFIGS

    for kind in "music", "background", "event":
        monkeypatch.setattr(sounds, kind, repeating(getattr(sounds, kind)))
    monkeypatch.setattr(embedder, "BATCH", 5)
    monkeypatch.setattr(embedder, "LONG_BATCH", 5)
    monkeypatch.setattr(vad, "BATCH", 2)
    run("-o first.npz")
    first = load_model("first.npz")
    assert first.embedder.outputs == first.cohort.embeddings.shape[1] == embedder.OUTPUTS
    assert first.configs["fast"].embedding == embedder.CONFIG
    assert first.configs["paper"].embedding == replace(embedder.CONFIG, jfa_frame_stride=1)

    # Twenty steps make no VAD that finds speech, and without speech there is nothing to fit.
    np.savez("work/vad.npz", **load_model().vad.to_arrays())
    for module in embedder, vad:
        monkeypatch.delattr(module, "train")
    run(f"--embedder {tiny} -o second.npz")
    second = load_model("second.npz")
    assert (second.embedder_id, second.jfa_id) == (first.embedder_id, first.jfa_id)
    assert all(second.configs[name] != CONFIGS[name] for name in ("fast", "neural"))
    assert second.configs["paper"].linking.calibration == second.configs["fast"].linking.calibration
    for preset in "fast", "paper":
        table = pydiar.diarize(
            EXAMPLES / "monday.mp3", model="second.npz", preset=preset
        ).speaker_table
        assert np.linalg.norm(table.embeddings, axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--rooms attic -o m", "attic: is not a folder"),
        ("--fit noise -o m", "ref.rttm"),
        ("--embedder set/ref.rttm -o m", "ref.rttm"),
        ("-o set/ref.rttm", "also an input"),
        ("--size 0 -o m", "above 0"),
    ],
)
def test_bad_arguments_are_refused_before_any_training(run, tiny, capsys, arguments, message):
    with pytest.raises(SystemExit):
        run(arguments)
    assert message in capsys.readouterr().err
    assert not any(Path().glob("work/*"))
