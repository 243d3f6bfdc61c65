import tracemalloc

import jfa_oracles as oracle
import numpy as np
import pytest

from pydiar.errors import InputError
from pydiar.linking.jfa_training import JfaOptions, train_jfa
from pydiar.models.gmm import Gmm
from pydiar.models.jfa import Jfa

OPTIONS = JfaOptions(components=8, speaker_factors=4, session_factors=2, ubm_frames=8000)


class Sessions:
    """Drawn afresh on each reading from one model, in which sessions vary as much as speakers."""

    def __init__(self, seed, speakers, each, frames=300):
        self.seed, self.speakers, self.each, self.frames = seed, speakers, each, frames
        small = oracle.random_jfa(np.random.default_rng(0), 8, 12, 4, 2)
        ubm = Gmm(small.ubm.weights, 4 * small.ubm.means, small.ubm.variances)
        self.truth = Jfa(ubm, small.speaker_loadings, 1.4 * small.session_loadings)

    def __iter__(self):
        rng, truth = np.random.default_rng(self.seed), self.truth
        true_factors = rng.normal(size=(self.speakers, 4))
        for speaker in np.tile(np.arange(self.speakers), self.each):
            shift = truth.speaker_loadings @ true_factors[speaker]
            shift += truth.session_loadings @ rng.normal(size=2)
            yield str(speaker), oracle.draw(rng, truth.ubm, self.frames, shift)


@pytest.fixture(scope="module")
def trained():
    return train_jfa(Sessions(1, 60, 8), OPTIONS)


@pytest.mark.parametrize("adapted_to_two", [False, True])
def test_factors_tell_new_speakers_apart_across_sessions(trained, adapted_to_two):
    jfa = train_jfa(Sessions(3, 2, 6), base=trained) if adapted_to_two else trained
    frames = np.concatenate([frames for _, frames in Sessions(2, 20, 2)])
    factors = jfa.factors(jfa.statistics(frames, np.repeat(np.arange(40), 300), 40))
    gaps = np.linalg.norm(factors[:20, None] - factors[20:], axis=2)
    assert (gaps.argmin(axis=1) == np.arange(20)).mean() >= 0.9
    assert 0.6 < factors.std() < 1.4  # minimum divergence keeps the prior true


def test_adapting_learns_what_the_base_lacks(trained):
    def missed(jfa):
        """The part of the true speaker space that lies outside the model's."""
        own, true = (m.speaker_loadings.reshape(-1, 4).astype(float) for m in (jfa, trained))
        return np.linalg.norm(true - own @ np.linalg.lstsq(own, true)[0])

    noise = 0.2 * np.random.default_rng(0).normal(size=trained.speaker_loadings.shape)
    spoilt = Jfa(trained.ubm, trained.speaker_loadings + noise, trained.session_loadings)
    assert missed(train_jfa(Sessions(3, 1000, 2), base=spoilt)) < 0.7 * missed(spoilt)


def test_training_repeats_exactly_and_reports_each_stage_to_its_end():
    last = {}
    one = train_jfa(Sessions(1, 6, 2), OPTIONS, lambda stage, *steps: last.update({stage: steps}))
    np.testing.assert_equal(one.to_arrays(), train_jfa(Sessions(1, 6, 2), OPTIONS).to_arrays())
    assert list(last.values()) == [(1, 1), (12, 12), (10, 10), (10, 10)]


@pytest.mark.parametrize(("each", "session_factors"), [(1, 1), (3, 6)])
def test_little_data_gives_a_small_model(each, session_factors):
    jfa = train_jfa(Sessions(1, 3, each, frames=1200 // each))
    assert jfa.speaker_loadings.shape == (18, 12, 3)
    assert jfa.session_loadings.shape == (18, 12, session_factors)


def test_memory_does_not_follow_the_amount_of_speech():
    def peak(each):
        tracemalloc.start()
        train_jfa(Sessions(1, 10, each, frames=500), OPTIONS)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < 1.5 * peak(15)


@pytest.mark.parametrize("sessions", [[], Sessions(1, 1, 20), Sessions(1, 3, 3)])
def test_too_little_data_is_refused(sessions):
    with pytest.raises(InputError, match="at least 2 speakers and 30 s"):
        train_jfa(sessions)


def test_bad_sessions_are_refused():
    with pytest.raises(InputError, match="'ann' are not all finite"):
        train_jfa([("ann", np.full((5, 3), np.nan))])
    with pytest.raises(ValueError, match="same each time"):
        train_jfa(iter(Sessions(1, 6, 2)), OPTIONS)
