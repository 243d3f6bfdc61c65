import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from made_up import speakers, turns

import pydiar
from pydiar import InputError, PydiarWarning, Store
from pydiar.models.model import load_model
from pydiar.pipelines import inputs


@pytest.fixture
def work(monkeypatch):
    """The recordings that are diarized from now on."""
    done, summarize = [], inputs.summarize

    def noting(settings, recording, task):
        done.append(recording)
        return summarize(settings, recording, task)

    monkeypatch.setattr(inputs, "summarize", noting)
    return done


def shorten(path):
    samples, rate = soundfile.read(path)
    soundfile.write(path, samples[:-rate], rate)


def test_audio_gives_what_it_gives_without_a_store_and_is_done_once(audio, tmp_path, work):
    first = pydiar.link(audio, store=tmp_path / "s")
    (audio / "monday.wav").touch()
    again = pydiar.link(audio, store=tmp_path / "s")
    assert sorted(work) == ["monday", "tuesday", "wednesday"]
    plain = pydiar.link(audio)
    assert turns(first) == turns(again) == turns(plain)
    assert again["monday"].exclusive.turns == plain["monday"].exclusive.turns


def test_a_moved_and_renamed_file_keeps_its_id(heard, audio, work):
    before, moved = turns(heard), audio.rename(audio.with_name("elsewhere"))
    (moved / "monday.wav").rename(moved / "first day.wav")
    assert turns(pydiar.link(moved, store=heard)) == before
    assert heard["monday"].source == moved / "first day.wav"
    assert not work
    heard.remove(str(moved / "first day.wav"))
    assert list(heard) == ["tuesday", "wednesday"]


def test_a_copy_is_kept_once(audio, tmp_path):
    shutil.copy(audio / "monday.wav", audio / "z.wav")
    for _ in range(2):
        with pytest.warns(PydiarWarning, match="z is monday"):
            assert len(pydiar.link(audio, store=tmp_path / "s")) == 3


def test_a_changed_file_is_done_again_and_its_people_stay(heard, audio, truth, work):
    heard.remove("tuesday", "wednesday")
    path, before = audio / "monday.wav", speakers(heard)
    times = path.stat()
    samples, rate = soundfile.read(path)
    soundfile.write(path, samples * 0.9, rate)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    again = pydiar.link(path, store=heard, only_new=True, turns={"monday": truth["monday"]})
    assert work == ["monday"]
    assert speakers(again) == speakers(heard) == before


def test_another_file_of_the_same_name_replaces_nothing(heard, audio, tmp_path):
    (tmp_path / "week2").mkdir()
    other = (audio / "monday.wav").rename(tmp_path / "week2" / "monday.wav")
    shorten(other)
    assert list(pydiar.link(other, store=heard)) == [
        "monday",
        "tuesday",
        "wednesday",
        "week2_monday",
    ]


def test_unreadable_files_are_listed_and_lose_nothing(heard, audio):
    before = turns(heard)
    (audio / "monday.wav").write_text("no longer audio")
    os.mkfifo(audio / "pipe.wav")
    with pytest.warns(PydiarWarning):
        result = pydiar.link([audio, audio / "missing.wav"], store=heard)
    assert list(result.failures) == ["missing", "monday", "pipe"]
    assert turns(result) == before


def test_other_options_do_not_pass_in_silence(heard, audio):
    with pytest.warns(PydiarWarning, match="other options.*monday"):
        pydiar.link(audio, store=heard, speakers=2)


@pytest.fixture
def other_model(tmp_path):
    model = load_model()
    arrays = model.jfa.to_arrays()
    arrays = {
        name: a * 1.01 if "loadings" in name or "means" in name else a for name, a in arrays.items()
    }
    replace(model, jfa=type(model.jfa).from_arrays(arrays)).save(tmp_path / "other.npz")
    return tmp_path / "other.npz"


def test_another_model_needs_a_recompute_which_keeps_ids_and_names(heard, audio, other_model, work):
    before, people, old = turns(heard), heard.people.list(), heard["monday"].speaker_table
    shorten(shutil.copy(audio / "monday.wav", audio / "again.wav"))
    with pytest.raises(InputError, match="pydiar store recompute"):
        pydiar.link(audio, store=heard, model=other_model)
    assert not work
    Store(heard, model=other_model).recompute()
    assert (turns(heard), heard.people.list()) == (before, people)
    assert heard["monday"].speaker_table.space_id != old.space_id
    assert not np.array_equal(heard["monday"].speaker_table.embeddings, old.embeddings)
    assert "john" in pydiar.link(audio, store=heard, model=other_model)["again"].speakers


def test_a_recompute_drops_no_embedding_unasked(heard, audio):
    before = turns(heard)
    shorten(audio / "monday.wav")
    with pytest.raises(InputError, match=r"gone or changed.*monday\.wav"):
        heard.recompute()
    assert heard["monday"].speaker_table
    heard.recompute(without_missing=True)
    assert heard["monday"].speaker_table is None
    assert turns(pydiar.link(store=heard, relink=True)) == before


def test_format_1_still_opens(tmp_path, audio):
    """The fixture was made from `made_up` meetings. Never make it again."""
    store = Store(shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "s"))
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
