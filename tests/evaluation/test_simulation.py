import numpy as np
import pytest
from spoken import RATE, lines

import pydiar
from pydiar._utils.arrays import unit
from pydiar.core.calibration import Calibration
from pydiar.evaluation.simulation import Collection, draw_collection, draw_embeddings
from pydiar.results.display import talk_times


def test_embeddings_have_the_spread_measured_on_voices():
    """With format 1's model: 256 values, mostly from 16 s, and each person on one channel."""
    random, people = np.random.default_rng(0), np.arange(1600) // 4
    channels, evidence = people % 8, Calibration().evidence(random.lognormal(2.85, 0.55, 1600))
    vectors = unit(draw_embeddings(people, channels, evidence, 256, random))
    one, other = np.triu_indices(1600, 1)
    cosines, same = (vectors @ vectors.T)[one, other], people[one] == people[other]
    near = channels[one] == channels[other]
    for pairs, measured in [
        (same, (0.541, 0.129)),
        (near & ~same, (0.147, 0.117)),
        (~near, (0.052, 0.09)),
    ]:
        assert (cosines[pairs].mean(), cosines[pairs].std()) == pytest.approx(measured, abs=0.025)
    each = cosines[same].reshape(-1, 6)
    assert each.mean(axis=1).std() > each.std(axis=1, ddof=1).mean()


def test_a_collection_is_one_of_the_shipped_model():
    real = pydiar.diarize(lines("lj")[0], rate=RATE).speaker_table
    drawn = draw_collection(4).recordings[0].speaker_table
    assert drawn.calibration == real.calibration
    assert drawn.embeddings.shape == (4, real.embeddings.shape[1])


def test_the_speakers_of_one_recording_share_a_channel():
    vectors = unit(draw_collection(4000).vectors)
    together, apart = (np.vecdot(vectors[:-8:4], vectors[gap : gap - 8 : 4]) for gap in (1, 5))
    assert together.mean() > apart.mean() + 0.05


def test_a_few_people_return_often_and_many_appear_once():
    collection = draw_collection(10_000)
    appearances = np.bincount(collection.people)
    assert appearances.min() == 1
    assert appearances.max() > 100
    assert (appearances == 1).mean() > 0.5
    assert (np.diff(np.sort(collection.people.reshape(-1, 4))) > 0).all()


@pytest.mark.parametrize("clusters", [1, 4, 9])
def test_turns_add_up_to_each_clusters_seconds(clusters):
    collection = draw_collection(clusters, seed=clusters)
    seconds = [talk_times(one)[name] for one in collection.recordings for name in one.speakers]
    assert seconds == pytest.approx(collection.seconds)


def test_the_linking_error_is_the_speech_given_to_the_wrong_person():
    seconds, people = np.array([10.0, 20, 30, 15, 25]), np.array([0, 1, 2, 3, 0])
    collection = Collection(np.eye(5), seconds, people, Calibration())
    assert collection.linking_error(7 - people) == 0
    assert collection.linking_error(np.arange(5)) == pytest.approx(0.1)
    assert collection.linking_error(np.array([0, 1, 1, 3, 0])) == pytest.approx(0.2)
