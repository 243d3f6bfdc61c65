import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from made_up import meeting, turns
from programs import posix_only

import pydiar
from pydiar import PydiarError, PydiarWarning, Store
from pydiar.models import model
from pydiar.store import settings


def spans(one):
    return [turn[:2] for turn in one]


def test_the_papers_options_are_remembered_without_their_file(audio, tmp_path):
    config = tmp_path / "weights.toml"
    config.write_text('realign = "none"\n[streams]\nmfcc = 0.4\nmodulation = 0.6\n')
    twin = Store(tmp_path / "twin")
    for store in twin, tmp_path / "s":
        pydiar.link(audio / "monday.wav", store=store, config=config)
    pydiar.link(audio / "tuesday.wav", store=twin, config=config)
    config.unlink()
    assert turns(pydiar.link(audio / "tuesday.wav", store=tmp_path / "s")) == turns(twin)
    assert spans(twin["tuesday"]) != spans(pydiar.diarize(audio / "tuesday.wav", preset="paper"))
    for options in {"realign": "kl"}, {"streams": ["mfcc"]}:
        with pytest.warns(PydiarWarning, match=rf"--replace: monday \({next(iter(options))}\)"):
            pydiar.link(audio / "monday.wav", store=twin, **options)


def test_what_describes_one_recording_does_not_stick(audio, tmp_path):
    path = audio / "monday.wav"
    pitch = np.random.default_rng(0).normal(size=round(100 * pydiar.diarize(path).duration))
    pydiar.link(path, store=tmp_path, speakers=1, features={"pitch": pitch})
    added = pydiar.link(audio / "wednesday.wav", store=tmp_path)["wednesday"]
    assert len(added.speaker_table.speakers) == len(
        pydiar.diarize(added.source, preset="paper").speakers
    )


def test_a_number_of_speakers_holds_through_a_relink(audio, tmp_path):
    pydiar.link(audio / "monday.wav", store=tmp_path, speakers=5)
    assert len(pydiar.link(store=tmp_path, relink=True, threshold=1e-9)["monday"].speakers) == 5


def test_the_threshold_of_the_whole_store_is_remembered(tmp_path):
    def remembered(**options):
        pydiar.link(meeting(f"m{len(steps)}", [1]), store=tmp_path, **options)
        steps.append(settings.pipeline_of(tmp_path, {}).settings.linking.threshold)

    steps = []
    remembered(threshold=0.9)
    remembered(threshold=0.2)
    remembered(relink=True)
    remembered(relink=True, threshold=0.7)
    remembered(relink=True, people=1)
    assert steps == [0.9, 0.9, 0.9, 0.7, None]


@posix_only
def test_a_store_outlives_its_models_file_and_its_own_folder(audio, other_model, tmp_path, run):
    first = pydiar.link(audio / "monday.wav", store="s", model=other_model)["monday"]
    other_model.write_text("trained again")
    store = Store(shutil.move("s", "moved"))
    run("link audio --store moved")
    run("people enroll --store moved P1 audio/monday.wav")
    run("people assign --store moved monday new --time 1-5")
    store.recompute()
    assert {one.speaker_table.space_id for one in store.values()} == {first.speaker_table.space_id}
    assert {file.stat().st_mode & 0o777 for file in store.folder.iterdir()} == {0o600}
    (copy,) = store.folder.glob("model-*")
    assert "a store's own file" in run(f"train audio --reference ref.rttm -o {copy}", 1)
    copy.unlink()
    assert "copy of its model is gone" in run("link audio --store moved", 1)
    run("store recompute --store moved --model default")
    assert store["monday"].speaker_table.space_id != first.speaker_table.space_id


def test_no_upgrade_strands_a_store(audio, upgrade, other_model, monkeypatch, run):
    space = pydiar.link(audio / "monday.wav", store="s")["monday"].speaker_table.space_id
    upgrade()
    monkeypatch.setattr(model, "FORMAT1_SHIPPED", other_model)
    assert "Note: this store goes on" in run("link audio/tuesday.wav --store s")
    by_the_new_model = pydiar.diarize(audio / "wednesday.wav")
    archive = pydiar.link(by_the_new_model, store="s")
    assert {one.speaker_table.space_id for one in archive.values()} == {space}
    Store("s").recompute()
    assert Store("s")["monday"].speaker_table.space_id == by_the_new_model.speaker_table.space_id
    assert "Note" not in run("link audio --store s")


def test_an_embedder_is_copied_and_can_be_left(audio, tiny, tmp_path):
    store = Store(tmp_path / "s")
    pydiar.link(audio / "monday.wav", store=store, embedder=tiny)
    tiny.unlink()
    assert pydiar.link(audio, store=store)["tuesday"].speaker_table.embeddings.shape[1] == 16
    with pytest.warns(PydiarWarning, match="other options"):
        pydiar.link(audio, store=store, preset="fast")
    Store(store, preset="fast").recompute()
    assert store.people.find(audio / "monday.wav")
    assert store["tuesday"].speaker_table.jfa


def test_another_model_for_known_recordings_does_not_pass_in_silence(named, audio, other_model):
    with pytest.warns(PydiarWarning, match=r"monday \(model\)"):
        pydiar.link(audio, store=named, model=other_model)


@pytest.mark.parametrize(
    "stored",
    ['{"model": "../../x"}', '{"preset": 3}', '{"preset": "x"}', '{"features": {"a": 1}}', "[]"],
)
def test_damaged_settings_are_an_error(store, audio, stored):
    with closing(sqlite3.connect(store.folder / "store.sqlite")) as db, db:
        db.execute("REPLACE INTO facts VALUES ('settings', ?)", [stored])
    with pytest.raises(PydiarError, match=r"damaged|preset must be"):
        pydiar.link(audio, store=store)
