import numpy as np
import pytest

from pydiar._utils.arrays import unit
from pydiar.evaluation.simulation import Collection, draw_collection
from pydiar.results.display import talk_times


def test_embeddings_have_the_spread_measured_on_meet56ch():
    collection = draw_collection(2000)
    first, second = np.triu_indices(2000, 1)
    vectors = unit(collection.vectors)
    cosines = (vectors @ vectors.T)[first, second]
    same = collection.people[first] == collection.people[second]
    assert [cosines[same].mean(), cosines[same].std()] == pytest.approx([0.595, 0.138], abs=0.025)
    assert [cosines[~same].mean(), cosines[~same].std()] == pytest.approx([0.062, 0.107], abs=0.01)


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
    collection = Collection(np.eye(5), seconds, people)
    assert collection.linking_error(7 - people) == 0
    assert collection.linking_error(np.arange(5)) == pytest.approx(0.1)
    assert collection.linking_error(np.array([0, 1, 1, 3, 0])) == pytest.approx(0.2)
