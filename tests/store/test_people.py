import numpy as np
import pytest
import soundfile
from made_up import meeting, season, speakers, turns

import pydiar
from pydiar import InputError, Turn


def test_list_and_show(store):
    listed = [(one.id, one.seconds, one.recordings) for one in store.people.list()]
    assert listed == [("P1", 180, 3), ("P2", 120, 2), ("P3", 60, 1), ("P4", 60, 1)]
    shown = [(one.recording, one.cluster, one.turns) for one in store.people.show("p2")]
    assert shown == [("a", "S2", (Turn(60, 120, "S2"),)), ("c", "S1", (Turn(0, 60, "S1"),))]
    assert repr(store).endswith("3 recordings, 4 people>")


def test_a_name_stands_for_its_id_however_it_is_typed(store):
    store.people.name("P1", " Zoe\u0308  O'Neil\n")
    assert speakers(store)["a"] == ["Zoë O'Neil", "P2"]
    assert len(store.people.show("zoë_o'neil")) == 3
    store.people.name("ZOË O'NEIL", "")
    assert speakers(store)["a"] == ["P1", "P2"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *[(name, "take it for an id") for name in ("P7", "s1", "New")],
        ("ada_l", "already called"),
        ("\x1b[2J", "printable"),
        ("x" * 201, "at most 200"),
        ("caf\udce9", "not valid text"),
    ],
)
def test_names_that_would_mislead_are_refused(store, name, cause):
    store.people.name("P1", "Ada L")
    with pytest.raises(InputError, match=cause):
        store.people.name("P2", name)


def test_merged_people_share_their_voices_and_a_name(store):
    store.people.name("P4", "Ada")
    store.people.merge("P3", "Ada")
    assert [(one.id, one.name) for one in store.people.list()][2:] == [("P3", "Ada")]
    assert speakers(pydiar.link(meeting("d", [4, 9]), store=store))["d"] == ["Ada", "P5"]
    with pytest.raises(InputError, match="two different"):
        store.people.merge("P3", "Ada")
    with pytest.raises(InputError, match="nobody called 'P4'"):
        store.people.merge("P1", "P4")


def test_an_assigned_cluster_takes_its_voice_along(store):
    assert store.people.assign("b", "new", speaker="S2") == "P5"
    assert speakers(pydiar.link(meeting("d", [3]), store=store))["d"] == ["P5"]
    with pytest.raises(InputError, match=r"it has S1 \(P1\), S2 \(P5\)"):
        store.people.assign("b", "P1", speaker="P2")


def test_a_stretch_is_cut_out_of_the_turns(store):
    store.people.assign("a", "P3", time=(50, 70.5))
    assert store["a"].turns == ((0, 50, "P1"), (50, 70.5, "P3"), (70.5, 120, "P2"))
    store.people.assign("a", "P4", time=(0, 60), speaker="P1")
    expected = ((0, 50, "P4"), (50, 70.5, "P3"), (70.5, 120, "P2"))
    assert pydiar.link(store=store, relink=True)["a"].turns == expected


@pytest.mark.parametrize("time", [None, (5, 5), (-1, 3), (0, np.nan), (500, 600)])
def test_a_bad_stretch_changes_nothing(store, time):
    before = turns(store), store.people.list()
    with pytest.raises(InputError):
        store.people.assign("a", "new", time=time)
    assert (turns(store), store.people.list()) == before


def test_forgetting_leaves_no_byte_of_a_voice_or_a_name(tmp_path):
    store, episodes = pydiar.Store(tmp_path), season(30, 8)
    for first in range(0, 30, 10):
        pydiar.link(episodes[first : first + 10], store=store)
    before = turns(store)
    rows = [
        one.speaker_table.embeddings[one.speaker_table.speakers.index("P1")][:4].tobytes()
        for one in store.values()
        if "P1" in one.speakers
    ]
    with pydiar.store.database.reading(tmp_path) as db:
        pool = pydiar.store.centroids.of_people(db, np.array([1])).sums[0, :4].tobytes()
    store.people.name("P1", "Grace Hopper")
    traces = [*rows, pool, b"Grace Hopper", b"grace_hopper"]

    def found():
        disk = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        return [trace in disk for trace in traces]

    assert all(found())
    store.people.forget("Grace Hopper")
    assert not any(found())
    assert turns(pydiar.link(store=store, relink=True)) == before


def test_a_forgotten_person_is_a_stranger(store):
    store.people.forget("P1")
    assert speakers(pydiar.link(meeting("d", [1, 2]), store=store))["d"] == ["P5", "P2"]
    with pytest.raises(InputError, match="was forgotten"):
        store.people.name("P1", "Ada")


def speech_of(audio, truth, name):
    parts = []
    for recording, spoken in truth.items():
        samples = soundfile.read(audio / f"{recording}.wav")[0]
        parts += [samples[int(a * 16000) : int(b * 16000)] for a, b, who in spoken if who == name]
    return np.concatenate(parts)


def test_find_knows_a_voice_until_it_is_forgotten(named, audio, truth):
    clip = speech_of(audio, truth, "john")
    best = named.people.find(clip, rate=16000)[0]
    assert best.name == "john"
    assert best.probability > 0.5
    assert best.seconds > 5
    named.people.forget("john")
    named.recompute()
    assert named.people.find(clip, rate=16000, threshold=0.99)[0][:2] == (None, None)
    with pytest.raises(InputError, match="no speech"):
        named.people.find(np.zeros(16000), rate=16000)


def test_enrolling_names_a_known_voice(named, audio, truth):
    (john,) = (one.id for one in named.people.list() if one.name == "john")
    clip = speech_of(audio, truth, "john")
    with pytest.warns(pydiar.PydiarWarning, match="Twin sounds like john"):
        assert named.people.enroll("Twin", clip, rate=16000) != john
    named.people.forget("Twin")
    named.people.name(john, None)
    assert named.people.enroll("John", clip, rate=16000) == john
    assert named.people.enroll("John", clip[:80000], rate=16000) == john
    assert len(named.people.list()) == len(named) == 3


def test_a_voice_enrolled_first_is_named_when_it_comes(audio, truth, tmp_path):
    store = pydiar.Store(tmp_path / "s")
    soundfile.write(tmp_path / "john.wav", speech_of(audio, truth, "john"), 16000)
    store.people.enroll("john", tmp_path / "john.wav")
    pydiar.link(audio, store=store, turns=truth)
    store.recompute()
    pydiar.link(store=store, relink=True)
    johns = [
        [turn for turn in one if turn.speaker == "john"]
        for one in (store["monday"], truth["monday"])
    ]
    assert johns[0] == johns[1]


def test_a_stretch_gets_an_embedding_from_the_audio(named, truth):
    start, end, _ = truth["monday"][0]
    before = named["monday"].speaker_table
    person = named.people.assign("monday", "new", time=(start, end))
    after = named["monday"].speaker_table
    assert after.speakers == (*before.speakers, person)
    assert after.seconds[0] < before.seconds[0]


def test_a_merge_loses_no_name(store):
    store.people.name("P1", "Ann")
    store.people.name("P2", "Bob Ray")
    before = store.people.list()
    with pytest.raises(InputError, match="people name 'Bob Ray'"):
        store.people.merge("P3", "P1", "P2")
    assert store.people.list() == before


def test_a_stretch_that_is_a_whole_cluster_keeps_its_embedding_without_audio(store):
    person = store.people.assign("b", "new", time=(60, 120))
    assert speakers(pydiar.link(meeting("d", [3]), store=store))["d"] == [person]


@pytest.mark.filterwarnings("ignore:.*sounds like")
def test_two_enrolled_people_survive_a_relink_and_a_sample_counts_once(audio, truth, tmp_path):
    store = pydiar.Store(tmp_path / "s")
    for name in "john", "cori", "john":
        store.people.enroll(name, speech_of(audio, truth, name), rate=16000)
    assert not pydiar.link(store=store, relink=True).changes
    assert [one.name for one in store.people.list()] == ["john", "cori"]
    with pydiar.store.database.reading(store.folder) as db:
        assert len(pydiar.store.records.in_state(db, "sample")) == 2
