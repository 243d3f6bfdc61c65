import logging
import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from made_up import contents, meeting, speakers

import pydiar
from pydiar import InputError, Store
from pydiar.store import database

CORRECTIONS = {
    'Named P1 "Ada".': lambda people: people.name("P1", "Ada"),
    "Merged P2, with 2:00 in 2 recordings, into P3.": lambda people: people.merge("P3", "P2"),
    "Marked P3 and P4 as different people.": lambda people: people.apart("P3", "P4"),
    "Moved S2 of b (1:00) from P3 to P4.": lambda people: people.assign("b", "P4", speaker="P3"),
    "Confirmed S1 of b (1:00) as P1.": lambda people: people.assign("b", "P1", speaker="S1"),
    "Moved 0:50-2:00 of b from P1, P3 to a new person, P5.": lambda people: people.assign(
        "b", "new", time=(50, 120)
    ),
}


def texts(store):
    return [one.text for one in store.history()]


@pytest.mark.parametrize("text", CORRECTIONS)
def test_a_correction_says_what_it_changed_and_is_undone_exactly(store, text, caplog):
    before = contents(store)
    with caplog.at_level(logging.INFO, "pydiar"):
        CORRECTIONS[text](store.people)
    assert caplog.messages == texts(store) == [text]
    assert contents(store) != before
    assert Store(store.folder).undo().text == text
    assert contents(store) == before
    with pytest.raises(InputError, match="no correction"):
        store.undo()


def test_what_is_refused_or_changes_nothing_is_not_listed(store):
    store.people.name("P1", "Ada")
    assert store.people.name("P1", "Ada").startswith("Nothing changed")
    with pytest.raises(InputError):
        store.people.name("P2", "Ada")
    assert len(store.history()) == 1


def test_an_undo_that_another_correction_has_overtaken_is_refused(store):
    store.people.name("P1", "Ada")
    (mine,) = store.history()
    store.people.name("P2", "Bob")
    with pytest.raises(InputError, match="Bob"):
        store.undo(mine.number)
    assert len(store.history()) == 2


def test_a_name_goes_back_with_its_person_and_their_voice(store):
    store.people.name("P4", "Ada")
    store.people.merge("P3", "Ada")
    pydiar.link(meeting("d", [3]), store=store)
    store.undo()
    pydiar.link(meeting("e", [4, 3]), store=store)
    assert [speakers(store)[name] for name in "bde"] == [["P1", "P3"], ["P3"], ["Ada", "P3"]]


def test_a_new_person_who_has_since_been_linked_to_stays(store):
    store.people.assign("b", "new", speaker="S2")
    pydiar.link(meeting("d", [3]), store=store)
    store.undo()
    assert [speakers(store)[name] for name in "bd"] == [["P1", "P3"], ["P5"]]


def test_embeddings_come_back_without_the_audio(named, audio, truth):
    before = contents(named)
    named.people.assign("monday", "new", time=truth["monday"][0][:2])
    named.people.enroll("john", audio / "tuesday.wav")
    for file in audio.iterdir():
        file.unlink()
    named.undo()
    named.undo()
    assert contents(named) == before


def test_after_a_change_of_model_undoing_embeds_again(named, truth, other_model):
    named.people.assign("monday", "new", time=truth["monday"][0][:2])
    Store(named.folder, model=other_model).recompute()
    named.undo()
    undone = contents(named)
    named.recompute()
    assert undone == contents(named)


def test_forgetting_purges_every_trace_and_spares_other_corrections(store):
    voice = store["b"].speaker_table.embeddings[1, :4].tobytes()
    store.people.name("P2", "Bob")
    store.people.name("P3", "Grace Brewster")
    store.people.name("P3", "Grace Hopper")
    store.people.apart("P3", "P2")
    store.people.assign("b", "P3", time=(50, 120))  # Only the history now has that embedding.
    store.people.merge("P4", "P3")
    assert voice in (store.folder / database.FILE).read_bytes()
    store.people.forget("P4")
    disk = b"".join(file.read_bytes() for file in store.folder.iterdir())
    assert voice not in disk
    assert b"grace" not in disk.lower()
    assert texts(store) == ['Named P2 "Bob".']


def test_removing_purges_the_recording_and_those_who_were_only_in_it(store):
    store.people.name("P3", "Grace")
    store.people.name("P1", "Ada")
    store.people.assign("b", "P1", speaker="S1")
    store.people.assign("a", "P1", speaker="S1")
    store.remove("b")
    assert texts(store) == ["Confirmed S1 of a (1:00) as Ada (P1).", 'Named P1 "Ada".']
    assert b"Grace" not in (store.folder / database.FILE).read_bytes()


def test_the_commands(run, store):
    assert run("people apart --store index P1 P2") == "Marked P1 and P2 as different people.\n"
    assert "though they were marked as different" in run("people merge --store index P1 P2")
    lines = run("store history --store index").splitlines()
    assert [line.split()[3] for line in lines[1:]] == ["Merged", "Marked"]
    assert run("store undo --store index").startswith("Undone: Merged P2")
    assert speakers(store)["a"] == ["P1", "P2"]
    assert "are one person" in run("people apart --store index P1 p1", 1)


@pytest.mark.parametrize(
    ("line", "answer", "erased"),
    [
        ("people forget P1", "n", False),
        ("store remove a", "", False),
        ("store remove a", "y", True),
    ],
)
def test_what_is_final_asks_first_on_a_terminal(store, line, answer, erased):
    before, (keyboard, terminal) = contents(store), pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = sys.executable, "-m", "pydiar", *line.split(), "--store", store.folder
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert "cannot be undone" in done.stderr
    assert (contents(store) != before) == (done.returncode == 0) == erased


def test_a_busy_store_says_so_and_loses_nothing(store):
    with closing(sqlite3.connect(store.folder / database.FILE)) as other:
        other.execute("BEGIN IMMEDIATE")
        with database.waiting_at_most(0), pytest.raises(pydiar.PydiarError, match="is busy"):
            store.people.name("P1", "Ada")
    assert not store.history()


def test_words_go_back_to_their_speaker(store):
    said = {"segments": [{"start": 10, "end": 12, "text": "The budget."}]}
    pydiar.attribute(said, store, recording="a", keep=True)
    store.people.assign("a", "P3", time=(5, 20))
    assert [hit.person for hit in store.search("budget")] == ["P3"]
    store.undo()
    assert [hit.person for hit in store.search("budget")] == ["P1"]
