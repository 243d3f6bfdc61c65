"""Stores and a model that release 0.1.0 wrote, from examples/. Never make them again."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from made_up import turns
from programs import ffmpeg

import pydiar
from pydiar import InputError, Store
from pydiar.models import model
from pydiar.pipelines.presets import build, settle
from pydiar.store import database, migration

FIXTURES = Path(__file__).with_name("format1")
EXAMPLES = Path(__file__).parents[2] / "examples"
AS_WRITTEN = json.loads((FIXTURES / "corrected.json").read_bytes())


@pytest.fixture
def old(tmp_path):
    """Opens a copy of a fixture, whose audio is in the scratch folder."""
    episodes = shutil.copytree(EXAMPLES, tmp_path / "episodes")

    def opened(name):
        (tmp_path / "index").mkdir()
        file = shutil.copy(FIXTURES / f"{name}.sqlite", tmp_path / "index" / "store.sqlite")
        with closing(sqlite3.connect(file)) as db, db:
            for number, path in db.execute("SELECT id, path FROM recordings").fetchall():
                here = os.fsencode(episodes / Path(os.fsdecode(path)).name)
                db.execute("UPDATE recordings SET path = ? WHERE id = ?", (here, number))
        return Store(tmp_path / "index")

    return opened


@pytest.fixture
def own_model(tmp_path):
    """The fixture holds only the arrays that `train` changed."""
    with np.load(model.FORMAT1_SHIPPED) as rest, np.load(FIXTURES / "own_model_parts.npz") as own:
        np.savez(tmp_path / "own.npz", **{**rest, **own})
    return tmp_path / "own.npz"


def contents(store):
    recordings = {name: store[name].turns for name in AS_WRITTEN["turns"]}
    return json.loads(json.dumps({"turns": recordings, "people": store.people.list()}))


def space(**options):
    return build(settle(**options)).embedder.space_id


def test_every_correction_is_there_and_outlasts_a_relink(old):
    store = old("corrected")
    assert contents(store) == AS_WRITTEN
    assert store["tuesday"].speaker_table is None  # P3 is forgotten.
    pydiar.link(store=store, relink=True, threshold=1 - 1e-12)
    assert contents(store)["turns"]["tuesday"] == AS_WRITTEN["turns"]["tuesday"]
    assert (2, 6, "Zoë") in store["monday"].turns
    assert "Ada Lovelace" in store["wednesday"].speakers


def test_its_files_are_recognised_and_then_known_by_their_sound(old, tmp_path, work):
    store, episodes = old("corrected"), tmp_path / "episodes"
    moved = episodes.rename(tmp_path / "moved")
    assert not pydiar.link(moved, store=store, only_new=True)
    assert not pydiar.link(moved / "wednesday.mp3", store=store, only_new=True, speakers=3)
    assert not work
    ffmpeg("-i", moved / "tuesday.mp3", "-c", "copy", tmp_path / "remuxed.mka")
    shutil.rmtree(moved)
    assert not pydiar.link(tmp_path / "remuxed.mka", store=store, only_new=True)
    assert contents(store) == AS_WRITTEN


def test_a_remuxed_copy_is_recognised_while_the_original_is_at_hand(old, tmp_path):
    store = old("corrected")
    ffmpeg("-i", EXAMPLES / "monday.mp3", "-c", "copy", tmp_path / "remuxed.mka")
    with pytest.warns(pydiar.PydiarWarning, match="remuxed is monday"):
        assert not pydiar.link(tmp_path / "remuxed.mka", store=store, only_new=True)


@pytest.mark.parametrize(("change", "added"), [("-c copy", []), ("-af areverse", ["tuesday_2"])])
def test_a_file_that_changed_before_the_upgrade(old, tmp_path, change, added):
    store, path = old("corrected"), tmp_path / "episodes" / "tuesday.mp3"
    ffmpeg("-i", EXAMPLES / "tuesday.mp3", *change.split(), "-metadata", "title=Tuesday", path)
    assert list(pydiar.link(path, store=store, only_new=True)) == added
    assert contents(store)["turns"] == AS_WRITTEN["turns"]


@pytest.mark.parametrize(("name", "preset"), [("corrected", "fast"), ("paper", "paper")])
def test_it_goes_on_under_its_own_model_without_options_or_audio(
    old, upgrade, run, audio, tmp_path, name, preset
):
    upgrade()
    store = old(name)
    shutil.rmtree(tmp_path / "episodes")
    printed = run("link audio/wednesday.wav --store index --only-new")
    assert printed.count("Note: ") == printed.count("`pydiar store recompute` moves it") == 1
    assert "Warning" not in printed
    spaces = {one.speaker_table.space_id for one in store.values() if one.speaker_table}
    assert spaces == {space(preset=preset, model=model.FORMAT1_SHIPPED)}
    assert "keeps working under its own model" in run("store recompute --store index", 1)
    run("people find --store index audio/monday.wav")


def test_a_recompute_moves_it_to_the_current_model_and_keeps_its_preset(old, upgrade, run):
    upgrade()
    store = old("paper")
    before = turns(store)
    run("store recompute --store index")
    assert turns(store) == before
    assert store["monday"].speaker_table.space_id == space(preset="paper")
    assert "Note" not in run("link episodes --store index")


def test_a_preset_that_the_store_does_not_show_is_taken_when_it_is_given(old, audio):
    store = old("corrected")
    assert len(pydiar.link(audio / "monday.wav", store=store, preset="paper")) == 4
    expected = space(preset="paper", model=model.FORMAT1_SHIPPED)
    assert store["monday"].speaker_table.space_id == expected


def test_a_users_model_is_adopted_when_it_is_first_given(old, own_model, other_model, run):
    store, expected = old("own_model"), space(model=own_model)
    for option in "", "--model other.npz":
        assert "--embedder once" in run(f"link episodes --store index {option}", 1)
    run("people find --store index episodes/monday.mp3 --model own.npz")
    own_model.unlink()
    assert "Note" not in run("link episodes --store index")
    store.recompute()
    assert {one.speaker_table.space_id for one in store.values()} == {expected}


def test_a_users_embedder_is_adopted_when_it_is_first_given(old, tiny, upgrade, run):
    upgrade()
    store = old("own_embedder")
    assert "--embedder once" in run("link episodes --store index", 1)
    shutil.copy(FIXTURES / "own_embedder.onnx", "own.onnx")
    run("link --store index --embedder own.onnx")
    expected = space(embedder="own.onnx", model=model.FORMAT1_SHIPPED)
    Path("own.onnx").unlink()
    run("link episodes --store index")
    assert {one.speaker_table.space_id for one in store.values()} == {expected}


def test_the_default_embedder_needs_no_option(old, tiny, run, monkeypatch):
    embedder = FIXTURES / "own_embedder.onnx"
    digest = pydiar.models.hub.digest(embedder)
    monkeypatch.setattr(migration, "_FORMAT1_EMBEDDER", digest)
    monkeypatch.setattr("pydiar.models.hub.EMBEDDER", pydiar.models.hub.HubFile("", sha256=digest))
    monkeypatch.setattr("pydiar.pipelines.neural.EMBEDDER", embedder)
    store = old("own_embedder")
    run("link episodes --store index")
    assert {one.speaker_table.embeddings.shape[1] for one in store.values()} == {16}


def test_a_store_that_cannot_be_written_is_read_as_it_is(old, tmp_path, monkeypatch, run):
    store, connect = old("corrected"), database._Interruptible.__init__

    def read_only(self, path):  # File modes would not stop the root user.
        connect(self, f"{path.as_uri()}?mode=ro" if isinstance(path, Path) else path)

    monkeypatch.setattr(database._Interruptible, "__init__", read_only)
    monkeypatch.setattr("os.access", lambda path, _: store.folder not in Path(path).parents)
    before = (store.folder / "store.sqlite").read_bytes()
    assert contents(store) == AS_WRITTEN
    assert "Ada_Lovelace" in run("link episodes --store index")
    run("people find --store index episodes/monday.mp3")
    run("report --store index --clips 1")
    assert "readonly" in run("people name --store index P1 Ann", 1)
    assert [file.read_bytes() for file in store.folder.iterdir()] == [before]


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    store = old("corrected")
    before = (store.folder / "store.sqlite").read_bytes()
    with monkeypatch.context() as patch, pytest.raises(InputError, match="gone"):
        patch.setattr(model, "FORMAT1_SHIPPED", Path("gone.npz"))
        len(store)
    assert (store.folder / "store.sqlite").read_bytes() == before
    assert contents(store) == AS_WRITTEN


def test_a_store_of_given_embeddings(tmp_path, audio):
    """The fixture was made from `made_up` meetings."""
    store = Store(shutil.copytree(FIXTURES, tmp_path / "s"))
    store.people.name("P2", "Grace")
    assert turns(store) == {
        "a": ((0, 60, "Ada Lovelace"), (60, 120, "Grace")),
        "b": (
            (0, 30, "Ada Lovelace"),
            (30, 45.5, "Grace"),
            (45.5, 60, "Ada Lovelace"),
            (60, 120, "P3"),
        ),
        "c": ((0, 60, "Grace"), (60, 120, "Ada Lovelace"), (120, 180, "P4")),
    }
    assert [one.id for one in store.people.list() if one.forgotten] == ["P4"]
    assert store["a"].speaker_table.embeddings.shape == (2, 128)
    with pytest.raises(InputError, match="recompute"):
        pydiar.link(audio, store=store)
