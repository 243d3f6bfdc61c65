import numpy as np
import pytest

import pydiar
from pydiar import InputError, with_embeddings


def recordings(casts, shared, model="theirs"):
    """Everyone's vector has `shared` times a common one added, as uncentred embeddings do."""
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(40, 192))
    return [
        with_embeddings(
            f"r{index:02}",
            [(30 * k, 30 * k + 30, f"s{k}") for k in range(len(cast))],
            {
                f"s{k}": 7
                * (embeddings[person] + 0.5 * rng.normal(size=192) + shared * embeddings[-1])
                for k, person in enumerate(cast)
            },
            model=model,
        )
        for index, cast in enumerate(casts)
    ]


def partition(labels):
    return [labels.index(label) for label in labels]


def found(archive):
    return partition([turn.speaker for one in archive.values() for turn in one])


MEETINGS = [[0, 1, 2], [2, 3], [4, 0, 3], [5], [1, 6, 4]]


@pytest.mark.parametrize("shared", [0, 1, 3])
@pytest.mark.parametrize("casts", [MEETINGS, [[0, 1], [1, 2]], [[0], [1], [0], [2], [1], [3]]])
def test_people_are_found_whatever_all_vectors_share(casts, shared):
    people = [person for cast in casts for person in cast]
    assert found(pydiar.link(recordings(casts, shared))) == partition(people)


@pytest.mark.parametrize("count", [2, 9])
def test_one_person_throughout(count):
    assert len(pydiar.link(recordings([[0]] * count, 0)).people) == 1


@pytest.mark.parametrize("shared", [0, 3])
def test_a_store_grows_one_recording_at_a_time(tmp_path, shared):
    for one in recordings(MEETINGS, shared):
        archive = pydiar.link(one, store=tmp_path / "index")
    assert found(archive) == partition([person for cast in MEETINGS for person in cast])


def test_two_models_are_never_compared():
    with pytest.raises(InputError, match="different models"):
        pydiar.link(recordings([[0]], 0) + recordings([[0]], 0, model="others"))


def test_zeros_link_to_nobody():
    blank = [with_embeddings(n, [(0, 9, "s")], {"s": np.zeros(192)}, model="theirs") for n in "ab"]
    assert len(pydiar.link(blank + recordings([[0, 1], [0]], 0)).people) == 4


def test_labels_and_batches_as_other_tools_give_them():
    one = with_embeddings("a b", [(2, 3, 0), (0, 2, 0)], {0: [[3, 4]], 1: [[0, 0]]}, model="m")
    assert (one.recording, one.turns) == ("a_b", ((0, 3, "0"),))
    np.testing.assert_allclose(one.speaker_table.embeddings, [[0.6, 0.8]])


@pytest.mark.parametrize(
    ("embeddings", "message"),
    [
        ({"a": [1, 2]}, "no embedding for b"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "all of one length"),
        ({"a": np.eye(2), "b": np.eye(2)}, "one vector"),
        ({"a": [1, 2], "b": [1, np.nan]}, "embedding of b is not finite"),
        (np.eye(2), "by speaker"),
    ],
)
def test_bad_embeddings_are_refused(embeddings, message):
    with pytest.raises(InputError, match=f"talk: .*{message}"):
        with_embeddings("talk", [(0, 1, "a"), (1, 2, "b")], embeddings, model="m")
