"""Whatever a store's file holds, each use gives a result or a PydiarError."""

import contextlib
import json
import shutil
import sqlite3
import tracemalloc
import zlib
from dataclasses import asdict

import numpy as np
import pytest
from made_up import meeting

import pydiar
from pydiar.core.calibration import Calibration
from pydiar.results.display import clock
from pydiar.store import database, validation

pytestmark = pytest.mark.filterwarnings("ignore::pydiar.errors.PydiarWarning")


def packed(turns, leading=None):
    return zlib.compress(json.dumps([turns, leading]).encode())


ANYWHERE = [None, -1, 0, 77, 2**62, 1e999, "", "text", b"", b"\0" * 7]
ARRAYS = [np.full(n, x, "<f4").tobytes() for n, x in [(3, 1), (256, np.nan), (256, 1e30), (256, 0)]]
IN_COLUMN = {
    **dict.fromkeys(["vector", "factors", "counts", "rows"], ARRAYS),
    "changed": ["3", "[[]]"],
    "field": ["name", "id = 1; --"],
    "source": ["people", "voiceprints", "facts"],
    "time": [1e14],
    "label": ["S9", "S1; rm x"],
    "json": ["[]", "3", '{"threshold": "a"}', '{"threshold": 7.5}', '{"distance": "x"}'],
    "recipe": ["[]", '{"speakers": 2}', '{"speakers": ["a"]}', '{"audio_track": []}'],
    "calibration": [
        "[]",
        *(json.dumps({name: x}) for name in asdict(Calibration()) for x in ("a", 0, -1, np.nan)),
    ],
    "turns": [
        *map(zlib.compress, [b"", b"3", b"[]", b"[" * 10**5, b"\xff"]),
        *map(packed, [3, [], [3], [[0, 1]], [[0, 1, "S9"]], [[0, 1, []]], [[2, 1, "S1"]]]),
        *(packed([[0, end, "S1"]]) for end in ("a", 1e12, np.nan)),
        packed([[0, 1, "S1"]], [[0, 1, "S9"]]),
    ],
}
TABLES = "facts", "recordings", "people", "clusters", "voiceprints", "pools"
HISTORY = "apart", "corrections", "overwritten"


def execute(store, *statement):
    with contextlib.closing(sqlite3.connect(store.folder / "store.sqlite")) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return db.execute(*statement).fetchall()


def uses(store):
    def listed():
        for one in store.people.list():
            json.dumps([one, clock(one.seconds), f"{one.confidence:.0%}"], allow_nan=False)

    def shown():
        for one in store.people.show("P1"):
            json.dumps([one, max(one.turns), f"{one.confidence:.0%}"], allow_nan=False)

    return [
        listed,
        shown,
        lambda: store.archive().write(store.folder / "all.json"),
        lambda: pydiar.report(store, store.folder / "report.html"),
        lambda: pydiar.link([meeting("d", [1, 5])], store=store),
        lambda: store.people.merge("P1", "P2"),
        lambda: pydiar.link(store=store, relink=True),
        lambda: store.remove("a"),
    ]


def uses_of_history(store):
    return [
        lambda: pydiar.link(store=store, relink=True),
        lambda: store.people.forget("P2"),
        lambda: [store.undo() for _ in store.history()],
        store.archive,
    ]


@pytest.mark.parametrize("table", TABLES + HISTORY)
def test_any_value_in_any_column(store, tmp_path, monkeypatch, table):
    monkeypatch.setattr("os.fsync", lambda _: None)
    if table in HISTORY:
        store.people.merge("P3", "P4")
        store.people.apart("P1", "P3")
    pristine, tried = shutil.copy(store.folder / "store.sqlite", tmp_path), 0
    names = [row[1] for row in execute(store, f"PRAGMA table_info({table})")]
    first = f"{names[0]} = (SELECT min({names[0]}) FROM {table})"
    for column in names:
        for value in ANYWHERE + IN_COLUMN.get(column, []):
            shutil.copy(pristine, store.folder)
            try:
                execute(store, f"UPDATE {table} SET {column} = ? WHERE {first}", [value])
            except sqlite3.IntegrityError:
                continue
            tried += 1
            for use in (uses_of_history if table in HISTORY else uses)(store):
                with contextlib.suppress(pydiar.PydiarError):
                    use()
    assert tried >= 10


def test_a_sound_store_serves_every_use(store):
    for use in uses(store):
        use()
    assert list(store) == ["b", "c", "d"]


def test_turns_are_not_unpacked_past_the_limit(store, monkeypatch):
    monkeypatch.setattr(validation, "MOST_UNPACKED_BYTES", 10_000)
    execute(store, "UPDATE recordings SET turns = ?", [zlib.compress(b" " * 10**7 + b"[[],null]")])
    tracemalloc.start()
    with pytest.raises(pydiar.PydiarError, match="damaged, in its turns"):
        store["a"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize(
    "statements",
    [
        ["CREATE TRIGGER t AFTER UPDATE ON people BEGIN DELETE FROM clusters; END"],
        ["ALTER TABLE people RENAME TO old", "CREATE VIEW people AS SELECT * FROM old"],
    ],
)
def test_no_sql_in_the_file_is_run(store, statements):
    for statement in statements:
        execute(store, statement)
    with pytest.raises(pydiar.PydiarError, match="damaged, in its tables"):
        store.people.name("P1", "Ada")


@pytest.mark.parametrize("seconds", [1e9, -60])
def test_what_could_not_be_read_back_is_not_stored(store, seconds):
    with pytest.raises(pydiar.InputError, match=r"d: .* 200 hours"):
        pydiar.link([meeting("d", [1, 5], seconds=seconds)], store=store)
    assert list(store.archive()) == ["a", "b", "c"]


def test_an_error_that_is_kept_leaves_no_lock(store, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE_S", 0)
    execute(store, "UPDATE clusters SET label = 'x' WHERE id = 1")
    with pytest.raises(pydiar.PydiarError, match="label") as kept:  # as a notebook keeps it
        store.people.show("P1")
    store.people.name("P1", "Ada")
    assert store.people.list()[0].name == "Ada"
    assert kept.traceback
