"""What `fit` is made of."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import drawn
from scipy.optimize import minimize

from pydiar._utils.arrays import logistic
from pydiar.clustering.tree import NO_PAIRS
from pydiar.core.calibration import Calibration
from pydiar.core.config import Config
from pydiar.fitting.calibration import Labelled, fit_calibration, reliability
from pydiar.fitting.logistic import examples_of, joined, regression
from pydiar.fitting.search import places, search


@pytest.mark.parametrize("ridge", [0.05, 50])
@pytest.mark.parametrize("prior", [(0, 0, 0), (9, -9, 9), (300, 300, -300)])
def test_regression_equals_scipys_minimum(prior, ridge):
    rng = np.random.default_rng(0)
    features, weights = rng.standard_normal((300, 3)), rng.random(300)
    answers = logistic(features @ [1, -2, 0.5] + rng.logistic(size=300))

    def loss(fitted):
        logits = features @ fitted + 0.7
        misfit = answers * np.logaddexp(0, -logits) + (1 - answers) * np.logaddexp(0, logits)
        return weights @ misfit + ridge / 2 * np.square(fitted - prior).sum()

    found = regression(examples_of(features, answers, weights, 0.7), prior, ridge)
    assert found == pytest.approx(minimize(loss, np.zeros(3)).x, abs=2e-3)


def test_regression_finds_its_way_from_logits_that_are_all_far_too_low():
    logits = np.r_[np.linspace(-22, -17, 40), np.linspace(-14, -9, 40)]
    examples = examples_of(np.c_[np.ones(80), logits], np.repeat([0.0, 1], 40), np.ones(80))
    fitted = examples.features @ regression(examples, (0, 1), 0.05)
    np.testing.assert_array_equal(fitted > 0, examples.answers)


def test_without_examples_the_weights_stay():
    nothing = examples_of(np.empty((0, 2)), np.empty(0), np.empty(0))
    assert regression(joined([nothing]), [1.5, -2], 1) == (1.5, -2)


def test_the_search_moves_only_what_lowers_the_error():
    start = Config()

    def error(config):
        logit, rounds = config.vad.speech_logit, config.resegmentation.rounds
        return 0.1 + abs(logit - start.vad.speech_logit + 0.8) + abs(rounds - 6)

    found = search(start, ["vad", "resegmentation.rounds"], error, lambda *_: None)
    assert error(found) == pytest.approx(0.1)
    vad = replace(start.vad, speech_logit=found.vad.speech_logit)
    resegmentation = replace(start.resegmentation, rounds=6)
    assert found == replace(start, vad=vad, resegmentation=resegmentation)


def test_a_name_is_a_whole_section_or_setting():
    assert [*places(Config(), ["vad.peak_logit", "vad.peak", "va"])] == [("vad", "peak_logit")]


def test_a_fitted_calibration_is_honest_on_other_people():
    def collection(seed):
        rng = np.random.default_rng(seed)
        people = rng.integers(40, size=120)
        table = drawn(Calibration(), people, rng.lognormal(0.7, 0.7, 120), shared=0.1, seed=seed)
        return Labelled(table, NO_PAIRS, people)

    bias, *others = Calibration().weights
    start = Calibration(weights=(bias + 4, *others), false_link_cost=1)
    fitted = fit_calibration(start, [collection(0)])
    before, after = (
        abs(np.subtract(*reliability(one, [collection(1)])).mean()) for one in (start, fitted)
    )
    assert after < 0.05 < before
