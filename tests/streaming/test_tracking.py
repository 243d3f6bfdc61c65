"""On made-up windows, whose speakers are far apart."""

import numpy as np
import pytest

from pydiar._utils.arrays import unit
from pydiar._utils.blas import blas_threads
from pydiar.core.config import Config
from pydiar.core.live_config import LiveConfig
from pydiar.diarization.initial import SPECTRUM
from pydiar.streaming import tracking
from pydiar.streaming.comparing import Comparer
from pydiar.streaming.windows import Update, window_type

KIND = window_type(32, 0, 0)


@blas_threads(1)
def tracked(people, most=500, **sections):
    """The speaker at the end of each person's turn of 10 s, and the windows left in memory."""
    rng, config = np.random.default_rng(0), Config(**sections)
    truth = np.repeat(people, 64)
    windows = np.zeros(len(truth), KIND)
    windows["number"] = np.arange(len(truth)) + np.arange(len(truth)) // 64
    windows["weight"], windows["overlap_logit"] = 1, -9
    for field, size in ("spectrum", SPECTRUM), ("embedding", 32):
        means = rng.normal(size=(max(people) + 1, size))
        windows[field] = means[truth] + rng.normal(size=(len(truth), size))
    tracker = tracking.Tracker(config, Comparer(config.clustering, None, unit), KIND, most)
    found = []
    for first in range(0, len(truth), 8):
        update = Update(windows[first : first + 16], 8, None, np.empty((0, SPECTRUM), np.float32))
        found += tracker(update)[0].tolist()
    return found[60::64], tracker.windows


def test_someone_who_spoke_once_is_known_long_after():
    found, memory = tracked([0, *[1, 2] * 20, 0])
    assert found == [found[0], *found[1:3] * 20, found[0]] and len(set(found)) == 3
    assert len(memory) < 900
    assert memory["stands_for"].sum() == pytest.approx(42 * 64, rel=0.01)
    for speaker in found[1:3]:
        numbers = memory["number"][memory["given"] == speaker]
        assert numbers.min() < 20 * 64 and numbers.max() > 39 * 64


def test_past_the_most_speakers_the_longest_silent_is_forgotten(monkeypatch):
    monkeypatch.setattr(tracking, "MOST_SPEAKERS", 3)
    found, _ = tracked([0, 1, 2, 3, 4, 5, 4, 0])
    assert found[6] == found[4] and len(set(found)) == 7


def test_a_count_bounds_the_numbers_even_after_someone_is_forgotten(monkeypatch):
    monkeypatch.setattr(tracking, "MOST_SPEAKERS", 2)
    assert set(tracked([0, 1, 2, 3, 4, 5], most=4)[0]) == {0, 1, 2, 3}


def test_a_brief_speaker_is_forgotten_after_a_long_silence():
    found, memory = tracked([1, 0, *[1, 2] * 16], live=LiveConfig(brief_seconds=12))
    assert set(memory["given"]) == {found[0], found[3]} and len(set(found)) == 3
