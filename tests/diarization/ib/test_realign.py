import bottleneck_oracle as oracle
import numpy as np
import pytest

from pydiar import _core
from pydiar.diarization.ib.realign import realign


@pytest.mark.parametrize("seed", range(20))
def test_the_path_is_the_cheapest_with_long_enough_turns(seed):
    rng = np.random.default_rng(seed)
    frames, speakers = rng.integers(12, 150), rng.integers(1, 6)
    shortest, change = rng.integers(1, 13), rng.uniform(0, 2)
    parts = [(rng.integers(n, size=frames), rng.standard_normal((n, speakers))) for n in (7, 50)]
    costs = sum(table[rows] for rows, table in parts)
    path = _core.cheapest_path(parts, shortest, change)
    lengths = np.diff(np.flatnonzero(np.diff(path, prepend=-1, append=-1)))
    assert lengths.min() >= shortest
    total = costs[np.arange(frames), path].sum() + change * (len(lengths) - 1)
    assert total == pytest.approx(oracle.least_path_cost(costs, shortest, change), abs=1e-4)


@pytest.mark.parametrize(
    ("rows", "table", "shortest"),
    [([0, 2], np.ones((2, 2)), 1), ([0], [[np.nan]], 1), ([0], [[1]], 2), ([0], [1], 1)],
)
def test_the_kernel_refuses_bad_costs(rows, table, shortest):
    with pytest.raises(ValueError, match="must"):
        _core.cheapest_path([(rows, table)], shortest, 1)


@pytest.mark.parametrize("least", [1, 2, 4])
def test_speakers_that_lose_every_frame_go_unless_they_are_needed(least):
    def first_wins(labels):
        return [(np.zeros(40, int), np.arange(labels.max() + 1.0)[None])]

    labels = realign(np.arange(40) // 10, first_wins, 5, least)
    assert np.unique(labels).tolist() == list(range(least))
