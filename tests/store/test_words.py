"""Words in a store, and the search for them."""

import contextlib
import json
import sqlite3
import zlib
from dataclasses import replace

import pytest
from made_up import meeting, said

import pydiar
from pydiar import InputError, Turn
from pydiar.store import database
from pydiar.store.search import Hit


def keep(store, recording, *segments):
    return pydiar.attribute(list(segments), store, recording=recording, keep=True)


@pytest.fixture
def worded(store):
    """Speakers change every 60 s."""
    keep(store, "b", said(1, "No budget today."), said(70, "My budget is spent."))
    keep(store, "a", said(57, "The annual budget grows too fast."), said(90, "Lunch?"))
    store.people.name("P1", "Ada")
    return store


def found(store, *words, **options):
    return [(hit.recording, hit.person, hit.text) for hit in store.search(*words, **options)]


def test_words_a_person_or_both(worded):
    assert worded.search("budget") == [
        Hit("a", 57, 59.9, "Ada", "The annual budget"),
        Hit("b", 1, 3.9, "Ada", "No budget today."),
        Hit("b", 70, 73.9, "P3", "My budget is spent."),
    ]
    assert found(worded, "budget", person="p3") == [("b", "P3", "My budget is spent.")]
    assert [hit.text for hit in worded.search(person="P2")] == ["grows too fast.", "Lunch?"]
    assert worded.search("budget", limit=2) == worded.search("budget")[:2]
    assert len(worded.search("spent budget")) == len(worded.search("budget is", phrase=True)) == 1
    assert worded.search("spent budget", phrase=True) == worded.search("budge") == []
    assert worded.search("lunch", person="ada") == worded.search(person="P4") == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"words": " "}, "give words"),
        ({"person": "Bob"}, "nobody called"),
        ({"words": "a" * 1001}, "at most"),
        ({"words": "a", "limit": -1}, "limit"),
    ],
)
def test_bad_searches(worded, options, cause):
    with pytest.raises(InputError, match=cause):
        worded.search(**options)


@pytest.mark.parametrize(
    ("text", "finding", "missing"),
    [
        ("L'Été à Zürich.", ["ete", "ÉTÉ", "e\u0301te\u0301", "l\u2019été", "zurich"], ["et"]),
        ("Die Straße in Łódź, Tromsø, \u0130zmir.", ["STRASSE lodz tromso izmir"], ["stra"]),
        ("Ο προϋπολογισμός. Ещё раз.", ["ΠΡΟΥΠΟΛΟΓΙΣΜΟΣ", "еще"], []),  # noqa: RUF001
        ("我们明年的预算是Python的两倍。", ["预算", "预", "明年 两倍", "python"], ["算预", "预两"]),
        ("来年のガス予算です。", ["予算", "ｶﾞｽ"], ["カス"]),
        ("งบประมาณปีหน้า", ["งบประมาณ", "หน้า"], ["หนา"]),
        ("내년 예산은 얼마입니까?", ["예산"], ["예사"]),
        ("यह बजट किताब में है।", ["बजट", "किताब"], ["कातिब", "ब"]),
        ("هَذِهِ المِيزَانِيَّة", ["الميزانية"], []),
        ("A co\u00adoperative of 3,000 well-known firms.", ["cooperative 3,000 well-known"], []),
    ],
)
def test_case_accents_and_scripts(store, text, finding, missing):
    keep(store, "a", {"start": 1, "end": 5, "text": text})
    assert [found(store, words) for words in finding] == [[("a", "P1", text)]] * len(finding)
    assert not any(map(store.search, missing))


def test_the_query_stays_text(worded):
    for words in '"lunch', "lunch*", "-lunch", "^lunch", "(lunch)", "lunch\0", "lunch\ud800":
        assert found(worded, words) == [("a", "P2", "Lunch?")]
    for words in "lunch OR budget", "lunch NOT x", "lun*", "terms:lunch", "*", '"', "'; --", "%":
        assert worded.search(words) == []
    assert worded.search(" ".join(f"{n:x}" for n in range(300))) == []


def test_a_sentence_that_subtitles_cut_is_one_passage(store):
    parts = [(1, "We passed the annual"), (4, "budget."), (7, "Then we"), (20, "left")]
    keep(store, "a", *({"start": at, "end": at + 3, "text": text} for at, text in parts))
    assert store.search("annual budget") == [Hit("a", 1, 7, "P1", "We passed the annual budget.")]
    assert len(store.search(person="P1")) == 3
    assert [cue.text for cue in store.transcript("a")] == [text for _, text in parts]


def test_corrections_show_everywhere_at_once(worded):
    worded.people.merge("Ada", "P3")
    worded.people.name("Ada", "Ada L")
    assert {hit.person for hit in worded.search("budget")} == {"Ada L"}
    worded.people.assign("b", "P2", time=(2, 3))
    assert found(worded, "budget", person="P2") == [("b", "P2", "budget")]
    assert [cue[2:] for cue in worded.transcript("b", 0, 10)] == [
        ("No", "Ada L"),
        ("budget", "P2"),
        ("today.", "Ada L"),
    ]
    worded.people.forget("Ada L")
    assert found(worded, "spent") == [("b", "P1", "My budget is spent.")]


def test_a_stretch_and_its_words(worded):
    assert worded.transcript("a", 63, 90).segments == worded.transcript("c").segments == []
    assert worded.transcript("a", 59.5, 60).words[2:4] == [
        (59, 59.9, "budget", "Ada"),
        (60, 60.9, "grows", "P2"),
    ]
    with pytest.raises(InputError, match="no recording 'd'"):
        worded.transcript("d")


def test_words_that_lack_times_or_a_speaker_or_are_not_text(store):
    untimed = said(1, "In 2014 \x1b[2J\ud83d ended.")
    untimed["words"][1] = {"word": "2014"}
    with pytest.warns(pydiar.PydiarWarning, match="far from any turn"):
        keep(store, "a", untimed, said(500, "Thanks for watching."))
    assert found(store, "2014") == [("a", "P1", "In 2014 \ufffd[2J\ufffd ended.")]
    assert found(store, "thanks") == [("a", None, "Thanks for watching.")]
    with pytest.raises(InputError, match="200 hours"), pytest.warns(pydiar.PydiarWarning):
        pydiar.attribute([said(1, "Late.")], store, recording="a", offset=1e9, keep=True)
    assert store.search("2014")


def test_an_empty_transcript_erases_nothing(worded):
    with pytest.warns(pydiar.PydiarWarning, match="nothing is kept"):
        keep(worded, "a", {"start": 1, "end": 2, "text": " "})
    assert worded.search("lunch")


def test_only_a_store_keeps_words(store):
    with pytest.raises(InputError, match="only a store"):
        pydiar.attribute([said(1, "Hi.")], store["a"], keep=True)


def test_remove_leaves_no_word_in_the_file(worded):
    keep(worded, "c", said(1, "An early xylophone draft."))
    keep(worded, "c", *(said(n / 20, f"Quokka{n} zeppelin.") for n in range(3000)))
    assert not worded.search("xylophone")
    file = worded.folder / database.FILE
    assert b"zeppelin" in file.read_bytes()
    worded.remove("c")
    for word in b"ylophone", b"eppelin", b"uokka":
        assert word not in file.read_bytes()
    assert len(worded.search("budget")) == 3
    with contextlib.closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT recording FROM transcripts").fetchall() == [(1,), (2,)]


def test_words_outlast_new_turns_for_the_same_sound_only(audio, tmp_path):
    store, file = pydiar.Store(tmp_path / "index"), audio / "monday.wav"
    pydiar.link(file, store=store, turns={"monday": [Turn(0, 30, "a")]})
    keep(store, "monday", said(9, "Forty trees."))
    halves = {"monday": [Turn(0, 10, "a"), Turn(10, 30, "b")]}
    pydiar.link(file, store=store, turns=halves, replace=True)
    assert [hit.text for hit in store.search("trees")] == ["trees."]
    (audio / "tuesday.wav").replace(file)
    pydiar.link(file, store=store, turns=halves, replace=True)
    assert store.search("trees") == store.transcript("monday").segments == []


def test_a_recording_without_speakers_keeps_words_too(store):
    pydiar.link(replace(meeting("d", [1]), turns=()), store=store)
    with pytest.warns(pydiar.PydiarWarning):
        keep(store, "d", said(1, "Music."))
    assert found(store, "music") == [("d", None, "Music.")]


BAD_SEGMENTS = [
    3,
    [3],
    [[1.0, 0.0, "", []]],
    [[0.0, 1.0, 3, []]],
    [[0.0, 1.0, "", [[0.0, None, ""]]]],
]


@pytest.mark.parametrize(
    ("statement", "values"),
    [
        ("UPDATE transcripts SET segments = ?", ["text", b"", b"\0" * 7]),
        (
            "UPDATE transcripts SET segments = ?",
            [zlib.compress(json.dumps(one).encode()) for one in BAD_SEGMENTS],
        ),
        ("UPDATE passages SET start = ?", ["text", -1, 1e999]),
        ("UPDATE passages SET text = ?", [b"\xff"]),
        ("UPDATE passage_index_data SET block = ? WHERE id = 10", [b"\xff" * 30]),
        (
            "DROP TABLE passage_index; CREATE VIRTUAL TABLE passage_index USING fts5(terms, more)",
            [None],
        ),
    ],
)
def test_damaged_words_are_an_error(worded, statement, values):
    for value in values:
        with contextlib.closing(sqlite3.connect(worded.folder / database.FILE)) as db, db:
            db.executescript(statement) if value is None else db.execute(statement, [value])
        with pytest.raises(pydiar.PydiarError, match="the store cannot be used"):
            worded.search("budget")
            worded.transcript("a")
