import sqlite3
import stat
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from made_up import meeting, season, speakers, turns
from programs import posix_only

import pydiar
from pydiar import Diarization, InputError, PydiarError, Store
from pydiar.core.calibration import Calibration
from pydiar.store.ingest import Ingest


@pytest.mark.parametrize("options", [{}, {"people": 5}, {"threshold": 0.99}])
@pytest.mark.parametrize("relink", [False, True])
def test_a_first_batch_gets_the_ids_of_linking_without_a_store(tmp_path, options, relink):
    episodes = [*season(12, 9), Diarization("silent", (), 5.0)]
    plain = pydiar.link(episodes, **options)
    stored = pydiar.link(episodes[::-1], store=tmp_path / "s", relink=relink, **options)
    assert turns(stored) == turns(plain)
    assert not stored.changes
    for name, one in plain.items():
        assert stored[name].confidence == pytest.approx(one.confidence)


def test_each_recording_keeps_its_own_calibration(tmp_path):
    episodes = [
        replace(
            one, speaker_table=replace(one.speaker_table, calibration=Calibration(offset=offset))
        )
        for one, offset in zip(season(3, 9), (0.3, 0.1, 0.2), strict=True)
    ]
    stored = pydiar.link(episodes, store=tmp_path)
    assert [one.speaker_table.calibration.offset for one in stored.values()] == [0.3, 0.1, 0.2]


def test_one_at_a_time_finds_the_same_people_and_changes_nothing_earlier(tmp_path):
    episodes, before = season(15, 12), {}
    for episode in episodes:
        now = turns(pydiar.link(episode, store=tmp_path / "s"))
        assert now == before | {episode.recording: now[episode.recording]}
        before = now
    assert before == turns(pydiar.link(episodes))


def test_people_are_found_in_every_block(tmp_path):
    crowd = [meeting(f"m{n:03}", range(10 * n, 10 * n + 10), noise=0.1) for n in range(60)]
    pydiar.link(crowd, store=tmp_path)
    new = pydiar.link(meeting("z", [254, 255, 599, 600, 0], noise=0.1), store=tmp_path)
    assert speakers(new)["z"] == ["P255", "P256", "P600", "P601", "P1"]


def test_only_new_gives_the_additions_with_names(store):
    store.people.name("P2", "Ada Lovelace")
    inputs = [meeting("a", [1, 2]), meeting("d", [5, 2])]
    added = pydiar.link(inputs, store=store, only_new=True)
    assert speakers(added) == {"d": ["P5", "Ada Lovelace"]}
    assert 0.5 < added["d"].confidence["P5"] < 1
    assert 0.5 < added["d"].confidence["Ada Lovelace"] <= 1
    assert not pydiar.link(inputs, store=store, only_new=True)
    assert list(pydiar.link(store=store)) == list(store) == ["a", "b", "c", "d"]


def test_a_stricter_threshold_links_less(store):
    doubtful = meeting("d", [(3, 3, 9)])
    strict = pydiar.link(doubtful, store=store, threshold=1 - 1e-9)
    assert speakers(strict)["d"] == ["P5"]
    store.remove("d")
    assert speakers(pydiar.link(doubtful, store=store))["d"] == ["P3"]


def test_voices_that_talk_at_once_never_share_an_id(store):
    new = pydiar.link([meeting("d", [1, 1]), meeting("e", [2, 2], at_once=True)], store=store)
    assert new["d"].speakers == ("P1",)
    assert sorted(new["e"].speakers) == ["P2", "P5"]


def test_a_removed_recording_frees_no_id(store):
    store.remove("c")
    assert [person.id for person in store.people.list()] == ["P1", "P2", "P3"]
    assert speakers(pydiar.link(meeting("d", [7]), store=store))["d"] == ["P5"]
    with pytest.raises(InputError, match="no recording 'c'"):
        store.remove("a", "c")
    assert "a" in store
    assert "c" not in store


def test_namesakes_and_linked_results_can_be_added(store):
    linked = pydiar.link(meeting("a", [3, 4, 3]))
    assert speakers(pydiar.link(linked, store=store, only_new=True)) == {"a_2": ["P3", "P4", "P3"]}


@pytest.mark.parametrize("options", [{"people": 3}, {"distance": "kl"}])
def test_options_for_a_whole_collection_need_a_relink(store, options):
    with pytest.raises(InputError, match="relink"):
        pydiar.link(meeting("d", [1]), store=store, **options)
    assert len(pydiar.link(meeting("a", [1, 2]), store=store, **options)) == 3


def test_bad_embeddings_leave_the_store_usable(store):
    with pytest.raises(InputError, match="recompute"):
        pydiar.link(meeting("d", [1], space="another"), store=store)
    bad = meeting("d", [1])
    bad = replace(
        bad, speaker_table=replace(bad.speaker_table, embeddings=np.full((1, 128), np.nan))
    )
    with pytest.raises(InputError, match="finite"):
        pydiar.link(bad, store=store)
    assert list(pydiar.link(meeting("e", [1]), store=store)) == ["a", "b", "c", "e"]


@posix_only
def test_a_store_is_private(store):
    assert stat.S_IMODE(store.folder.stat().st_mode) == 0o700
    assert [stat.S_IMODE(file.stat().st_mode) for file in store.folder.iterdir()] == [0o600]


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 3", "format 3"), ("application_id = 1", "another")]
)
def test_a_newer_or_foreign_file_is_refused_untouched(store, change, cause):
    file = store.folder / "store.sqlite"
    with closing(sqlite3.connect(file)) as db:
        db.execute(f"PRAGMA {change}")
    before = file.read_bytes()
    for use in store.archive, lambda: pydiar.link(meeting("d", [1]), store=store):
        with pytest.raises(InputError, match=cause):
            use()
    assert file.read_bytes() == before
    assert list(store.folder.iterdir()) == [file]


def test_what_is_no_store_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a store"):
        pydiar.link(store=tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
    (tmp_path / "store.sqlite").write_text("notes " * 100)
    with pytest.raises(PydiarError, match="not a database"):
        Store(tmp_path).archive()
    with pytest.raises(InputError, match="cannot be made a store"):
        pydiar.link(meeting("a", [1]), store=tmp_path / "store.sqlite")
    with pytest.raises(InputError, match="only a store"):
        pydiar.link(meeting("a", [1]), relink=True)


def test_only_new_gives_each_recording_to_the_run_that_was_given_it(store, monkeypatch):
    """The second run links the first one's recording too, which waits at that moment."""
    warn, others = Ingest.warn, []

    def let_another_in(self):
        monkeypatch.setattr(Ingest, "warn", warn)
        others.append(pydiar.link(meeting("e", [2]), store=store, only_new=True))

    monkeypatch.setattr(Ingest, "warn", let_another_in)
    assert list(pydiar.link(meeting("d", [1]), store=store, only_new=True)) == ["d"]
    assert list(others[0]) == ["e"]


def test_a_diarization_whose_turns_were_filtered_is_stored_as_it_now_is(store):
    whole = meeting("d", [1, 2])
    whole = replace(whole, leading_turns=whole.turns)
    given = [replace(whole, turns=()), replace(whole, recording="e", turns=whole.turns[1:])]
    assert given[1].exclusive.turns == whole.turns[1:]
    pydiar.link(given, store=store)
    result = pydiar.link(store=store, relink=True)
    assert [result[name].exclusive.speakers for name in "de"] == [(), ("P2",)]
