import numpy as np
import pytest

from pydiar.clustering.greedy import Merge, best_pair, greedy_merges, merged


@pytest.mark.parametrize(
    ("bounds", "expected"), [((1, 9), [0, 0, 1]), ((3, 9), [0, 1, 2]), ((1, 1), [0, 0, 0])]
)
def test_merging_stops_at_the_first_unlikely_merge_within_the_bounds(bounds, expected):
    assert merged([Merge(0, 1, True), Merge(0, 2, False)], 3, bounds).tolist() == expected


class Points:
    """On a line. A group stays where its kept member is."""

    def __init__(self, positions):
        self.positions, self.joined = np.array(positions), []

    def best(self, left):
        gaps = abs(self.positions[left, None] - self.positions[left])
        pair = best_pair(-gaps)
        return Merge(*left[list(pair)], gaps[pair] < 5)

    def join(self, kept, absorbed):
        self.joined.append((kept, absorbed))


def test_no_merge_is_made_past_the_one_that_stops_it():
    points = Points([0, 50, 1, 52, 99])
    assert merged(greedy_merges(points, 5), 5, (1, 9)).tolist() == [0, 1, 0, 1, 2]
    assert points.joined == [(0, 2), (1, 3)]
