import numpy as np
import pytest

from pydiar.core.config import Config
from pydiar.diarization.ib import diarizer
from pydiar.diarization.ib.relevance import Stream


def diarize_streams(streams, speech, *options):
    return diarizer.diarize_streams(streams, speech, Config(), *options)


def conversation(rng, speakers, turns):
    return np.repeat(np.arange(turns) % speakers, rng.integers(400, 900, turns))


def mfcc_of(rng, truth):
    return rng.normal(0, 0.6, (truth.max() + 1, 19))[truth] + rng.standard_normal((len(truth), 19))


def agreement(labels, truth):
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    return min(table.max(axis=0).sum(), table.max(axis=1).sum()) / len(truth)


@pytest.mark.parametrize("realigner", ["kl", "gmm", "none"])
def test_realignment_moves_the_boundaries_off_the_segments(realigner):
    rng = np.random.default_rng(0)
    truth = conversation(rng, 3, 20)
    speech = np.arange(len(truth)) % 3000 > 100
    labels = diarize_streams([Stream(mfcc_of(rng, truth))], speech, (3, 3), realigner)
    assert np.array_equal(labels >= 0, speech)
    found = agreement(labels[speech], truth[speech])
    assert 0.8 < found < 0.95 if realigner == "none" else found > 0.98


def test_two_streams_tell_apart_what_neither_does_alone():
    rng = np.random.default_rng(1)
    truth = conversation(rng, 4, 32)
    speech = np.ones(len(truth), bool)
    mfcc = Stream(mfcc_of(rng, truth // 2), 0.5)
    tdoa = Stream(np.array([[0.0, 3], [4, -1]])[truth % 2], 0.5, soft=True)
    assert agreement(diarize_streams([mfcc, tdoa], speech, (4, 4)), truth) > 0.97
    assert agreement(diarize_streams([mfcc], speech, (4, 4)), truth) < 0.8


@pytest.mark.parametrize("frames", [1, 10, 300, 4000])
@pytest.mark.parametrize("speakers", [(1, 1), (2, 2), (3, 6), (14, 14)])
@pytest.mark.parametrize("realigner", ["kl", "gmm"])
def test_the_count_is_honoured(frames, speakers, realigner):
    features = np.random.default_rng(frames).standard_normal((frames, 19))
    labels = diarize_streams([Stream(features)], np.ones(frames, bool), speakers, realigner)
    assert min(speakers[0], frames) <= len(np.unique(labels)) <= speakers[1]


@pytest.mark.parametrize("soft", [False, True])
def test_constant_features_are_one_speaker(soft):
    assert not diarize_streams([Stream(np.ones((3000, 4)), soft=soft)], np.ones(3000, bool)).any()


def test_no_speech_is_nobody():
    assert diarize_streams([Stream(np.ones((5, 4)))], np.zeros(5, bool)).tolist() == [-1] * 5
