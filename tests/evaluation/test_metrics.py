import json
import warnings

import numpy as np
import pytest
from pyannote.core import Annotation, Segment
from pyannote.metrics.diarization import DiarizationCoverage, DiarizationPurity
from scipy.optimize import linear_sum_assignment

from pydiar import _core
from pydiar.core.timeline import Turn
from pydiar.errors import InputError, PydiarWarning
from pydiar.evaluation.metrics import score
from pydiar.results.types import Archive, Diarization

FRAMES = 400  # The random turns lie on a grid of tenths of a second.


def random_turns(rng, people, recordings=4):
    return {
        f"r{index}": [
            Turn(start / 10, (start + rng.integers(1, 40)) / 10, f"s{rng.integers(people)}")
            for start in rng.integers(0, FRAMES - 40, rng.integers(1, 30))
        ]
        for index in range(recordings)
    }


def speaker_masks(turns, people):
    active = np.zeros((people, FRAMES))
    for start, end, speaker in turns:
        active[int(speaker[1:]), round(start * 10) : round(end * 10)] = 1
    return active


def best(weights):
    return weights[linear_sum_assignment(weights, maximize=True)].sum()


def annotation(turns):
    result = Annotation()
    for track, (start, end, speaker) in enumerate(turns):
        result[Segment(start, end), track] = speaker
    return result.support()


def test_every_case_equals_md_eval(shared):
    cases = sorted((shared / "scoring").iterdir())
    assert len(cases) >= 9
    for case in cases:
        uem = case / "all.uem" if (case / "all.uem").exists() else None
        for expected in json.loads((case / "expected.json").read_text()):
            options = {key: expected.pop(key) for key in ("collar", "skip_overlap")}
            result = score(case / "ref.rttm", case / "hyp.rttm", uem=uem, **options).to_dict()
            found = {key: result[key] for key in expected}
            assert found == pytest.approx(expected, abs=1e-4), (case.name, options)


@pytest.mark.parametrize("seed", range(40))
def test_der_and_dscores_jer_equal_a_count_of_frames(seed):
    rng = np.random.default_rng(seed)
    people, clusters = rng.integers(1, 25, 2)
    reference, hypothesis = random_turns(rng, people), random_turns(rng, clusters)
    result = score(reference, hypothesis, collar=0)
    speech = possible = within = together = 0
    jers = []
    for name in reference:
        truth, guess = (
            speaker_masks(reference[name], people),
            speaker_masks(hypothesis[name], clusters),
        )
        both = truth @ guess.T
        either = truth.sum(1)[:, None] + guess.sum(1) - both
        speakers = truth.any(1).sum()
        jer = 1 - best(both / np.maximum(either, 1)) / speakers
        worst = np.maximum(truth.sum(0), guess.sum(0)).sum()
        assert result[name].jer == pytest.approx(jer)
        assert result[name].wr_der == pytest.approx((worst - best(both)) / truth.sum())
        assert result[name].purity == pytest.approx(both.max(0).sum() / guess.sum())
        assert result[name].coverage == pytest.approx(both.max(1).sum() / truth.sum())
        jers += [jer] * speakers
        speech, possible = speech + truth.sum(), possible + worst
        within, together = within + best(both), together + both
    assert result.wr_der == pytest.approx((possible - within) / speech)
    assert result.ar_der == pytest.approx((possible - best(together)) / speech)
    assert result.ar_coverage == pytest.approx(together.max(1).sum() / speech)
    assert result.jer == pytest.approx(np.mean(jers))
    shares = [one.ar_der * one.scored_seconds for one in result.recordings.values()]
    assert sum(shares) == pytest.approx(result.ar_der * result.scored_seconds)


@pytest.mark.parametrize("seed", range(3))
def test_purity_and_coverage_equal_pyannotes(seed):
    pytest.importorskip("pyannote.metrics", "4")  # Version 3 divides by the time that both speak.
    rng = np.random.default_rng(seed)
    reference, hypothesis = random_turns(rng, 4), random_turns(rng, 6)
    result = score(reference, hypothesis)
    for figure, metric in ("purity", DiarizationPurity()), ("coverage", DiarizationCoverage()):
        for name in reference:
            expected = metric(annotation(reference[name]), annotation(hypothesis[name]))
            assert getattr(result[name], figure) == pytest.approx(expected)
        assert getattr(result, figure) == pytest.approx(abs(metric))


def test_results_are_scored_like_mappings():
    one = Diarization("a", (Turn(0, 4, "x"), Turn(4, 10, "y")))
    reference = {"a": [(0, 5, "A"), (5, 10, "B")]}
    for hypothesis in one, Archive({"a": one}), {"a": iter(one)}:
        assert score(reference, hypothesis, collar=0).wr_der == pytest.approx(0.1)


def test_turns_that_touch_keep_their_collar_as_in_md_eval():
    assert score({"a": [(0, 0.1 + 2.2, "A"), (2.3, 5, "A")]}, {}).scored_seconds == 4


def test_unmatched_recordings_are_named():
    turns = [(0, 10, "A")]
    reference = dict.fromkeys(["both", "missed", "unlisted"], turns)
    hypothesis = dict.fromkeys(["both", "quiet", "stray"], turns)
    uem = {name: [(0, 10)] for name in ("both", "missed", "quiet", "ghost")}
    with pytest.warns(PydiarWarning) as caught:
        result = score(reference, hypothesis, uem=uem, collar=0)
    named = {str(warning.message).split(": ")[1] for warning in caught}
    assert named == {"unlisted", "quiet", "stray", "ghost"}
    assert (result.scored_seconds, result.miss, result.false_alarm) == (20, 0.5, 0.5)


@pytest.mark.parametrize("uem", [{}, {"a.wav": [(0, 1)]}])
def test_a_uem_that_matches_nothing_is_no_perfect_score(uem):
    with pytest.raises(InputError, match="none of the reference's recordings"):
        score({"a": [(0, 1, "A")]}, {}, uem=uem)


def test_no_scored_speech_divides_by_nothing():
    with warnings.catch_warnings(action="error"):
        assert score({}, {}).wr_der == score({"a": [(1, 1.2, "A")]}, {}).ar_der == 0
        wrong = score({"a": []}, {"a": [(0, 1, "x")]})
    assert (wrong.wr_der, wrong.jer, wrong.purity) == (1, 1, 0)


@pytest.mark.parametrize("turn", [(2, 1, "A"), (0, np.nan, "A"), ("A", 0, 1), (0, 1), None])
def test_bad_turns_are_refused(turn):
    with pytest.raises(InputError, match="hypothesis"):
        score({"a": []}, {"a": [turn]})


@pytest.mark.parametrize(
    ("spans", "counts"),
    [
        ([[0, 1, 1]], [1]),
        ([[0, 1, -1]], [1]),
        ([[0, 1, 0]], [2]),
        ([[0, 1]], [1]),
        ([[0, 1, 0]], [1, 0]),
    ],
)
def test_the_kernel_checks_its_tables(spans, counts):
    good = [[0, 1, 0]], [1]
    with pytest.raises(ValueError, match=r"must|range|needs"):
        _core.tally_errors(spans, counts, *good, *good, 0, False)
