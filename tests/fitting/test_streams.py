import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from spatial_oracle import at_microphones, bursts

from pydiar.cli import main
from pydiar.diarization.ib.combination import combine
from pydiar.errors import InputError
from pydiar.fitting.streams import simplex, smoothed_errors, tune
from pydiar.fitting.streams_plot import plot_errors

pytestmark = pytest.mark.filterwarnings("ignore:recordings without audio")


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    """Two people with one voice, whom only their delays tell apart."""
    folder, rng = tmp_path_factory.mktemp("meeting"), np.random.default_rng(0)
    audio = np.vstack([at_microphones(bursts(rng, 5), [0, 6 - 9 * (i % 2)], rng) for i in range(8)])
    soundfile.write(folder / "a.wav", audio, 16000)
    soundfile.write(folder / "mono.wav", audio[:, 0], 16000)
    (folder / "ref.rttm").write_text(
        "".join(
            f"SPEAKER {name} 1 {5 * i} 5 <NA> <NA> {i % 2} <NA> <NA>\n"
            for name in ("a", "mono")
            for i in range(8)
        )
    )
    return folder


def test_the_grid_is_the_whole_simplex():
    grid = simplex(4)
    assert len(np.unique(grid, axis=0)) == 1771
    assert (grid.sum(axis=1) == 20).all()
    assert grid.min() == 0


def test_smoothing_is_the_papers_kernel_renormalised_at_the_edges():
    grid = simplex(4)
    errors = np.random.default_rng(0).random(len(grid))
    offsets = grid[::7, None, 1:] - grid[:, 1:]
    kernel = np.exp(-np.square(offsets).sum(axis=2)) * (np.abs(offsets).max(axis=2) <= 1)
    assert smoothed_errors(grid, errors)[::7] == pytest.approx(kernel @ errors / kernel.sum(axis=1))


def test_the_command_writes_weights_that_favour_the_useful_stream(meeting, tmp_path):
    config, plot = tmp_path / "weights.toml", tmp_path / "error.svg"
    arguments = [
        meeting / "a.wav",
        "--reference",
        meeting / "ref.rttm",
        "-o",
        config,
        "--plot",
        plot,
    ]
    result = CliRunner().invoke(main, ["tune", *map(str, arguments)])
    assert "speaker error 0.0%" in result.stderr
    assert combine(config=config).weights["tdoa"] > 0.1
    assert "weight of tdoa" in plot.read_text()


def test_four_streams_with_one_of_the_users_own(meeting, tmp_path):
    own = {"who": np.arange(4000) // 500 % 2 + np.random.default_rng(0).normal(0, 0.01, 4000)}
    names = ["mfcc", "modulation", "fdlp", "who"]
    tuning = tune(
        meeting / "mono.wav", meeting / "ref.rttm", streams=names, features=own, smooth=False
    )
    assert tuning.errors[tuning.best] == tuning.errors.min() < 0.1 < tuning.errors[0]
    assert tuning.weights["who"] > 0
    plot_errors(tuning, tmp_path / "error.svg")
    assert (tmp_path / "error.svg").read_text().count("<image") >= 6


def test_delays_are_tuned_on_the_recordings_that_have_them(meeting):
    assert tune(meeting, meeting / "ref.rttm").weights["tdoa"] > 0.1
    with pytest.raises(InputError, match="no recording has a tdoa"):
        tune(meeting / "mono.wav", meeting / "ref.rttm", streams=["mfcc", "tdoa"])


def test_without_delays_the_default_is_the_papers_other_streams(meeting):
    assert tune(meeting / "mono.wav", meeting / "ref.rttm").names == ("mfcc", "modulation", "fdlp")
