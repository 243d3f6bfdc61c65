import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from made_up import meeting, season

import pydiar
from pydiar import plots
from pydiar.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_a_timeline_has_a_lane_per_speaker_and_keeps_names_as_text():
    one = pydiar.Diarization("$\\bad$", (pydiar.Turn(1, 3, "$\\x$"), pydiar.Turn(2, 9, "b")), 10)
    figure = plots.timeline(one)
    figure.savefig(io.BytesIO())
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["b", "$\\x$"]
    assert figure.axes[0].collections[0].get_paths()[0].get_extents().intervalx.tolist() == [2, 9]


@pytest.mark.parametrize("threshold", [None, 0.01, 1 - 1e-6, 1 - 1e-15])
def test_the_dendrogram_is_cut_where_link_cuts(threshold):
    episodes = [*season(6, 7), meeting("z", [1, 1], at_once=True)]
    people = len(pydiar.link(episodes, threshold=threshold).people)
    (axes,) = plots.dendrogram({one.recording: one for one in episodes}, threshold=threshold).axes
    assert axes.get_title() == f"26 clusters, cut into {people} people"
    tops = np.array([line[1, 1] for line in axes.collections[0].get_segments()])
    assert (tops <= axes.lines[0].get_ydata()[0]).sum() == 26 - people


def test_gains_and_errors_show_what_linking_mends():
    diarized = {"a": meeting("a", [1, 1]), "b": meeting("b", [2, 1])}
    truth = {"a": [(0, 120, "x")], "b": [(0, 60, "y"), (60, 120, "x")]}
    figure = plots.gains(truth, diarized, pydiar.link(diarized.values()))
    assert figure.axes[0].get_title() == "1 gained, 1 unchanged, 0 lost"
    across = plots.errors(truth, diarized, thresholds=[0.5, 1 - 1e-15]).axes[0].lines[0]
    assert across.get_ydata() == pytest.approx([0, 50], abs=0.5)
    with pytest.raises(pydiar.InputError, match="lack embeddings"):
        plots.errors(truth, {"a": replace(diarized["a"], speaker_table=None)})


@pytest.mark.parametrize(
    "words", ["timeline", "dendrogram --distance kl", "gains", "errors --preset paper"]
)
def test_the_command_writes_a_picture(tmp_path, words):
    inputs = EXAMPLES / "monday.mp3" if words == "timeline" else EXAMPLES
    rest = [inputs, "-o", tmp_path / "x.png", "--reference", EXAMPLES / "ref.rttm"]
    result = CliRunner().invoke(main, ["plot", *words.split(), *map(str, rest)])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
