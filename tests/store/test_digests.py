import os
import shutil

import numpy as np
import pytest
import soundfile
from made_up import speakers, turns
from programs import ffmpeg, posix_only

import pydiar
from pydiar import InputError, PydiarWarning, Store
from pydiar.pipelines import inputs
from pydiar.store import adding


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


def test_a_moved_and_renamed_file_keeps_its_id(named, audio, work):
    before, moved = turns(named), audio.rename(audio.with_name("elsewhere"))
    (moved / "monday.wav").rename(moved / "first day.wav")
    assert turns(pydiar.link(moved, store=named)) == before
    assert named["monday"].source == moved / "first day.wav"
    assert not work
    named.remove(str(moved / "first day.wav"))
    assert list(named) == ["tuesday", "wednesday"]


def test_a_copy_is_kept_once(audio, tmp_path):
    shutil.copy(audio / "monday.wav", audio / "z.wav")
    for _ in range(2):
        with pytest.warns(PydiarWarning, match="z is monday"):
            assert len(pydiar.link(audio, store=tmp_path / "s")) == 3


def test_a_changed_file_replaces_its_recording_if_asked_and_its_people_stay(
    named, audio, truth, work
):
    named.remove("tuesday", "wednesday")
    path, before = audio / "monday.wav", speakers(named)
    times = path.stat()
    samples, rate = soundfile.read(path)
    soundfile.write(path, samples * 0.9, rate)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    given = {"monday": truth["monday"]}
    again = pydiar.link(path, store=named, only_new=True, replace=True, turns=given)
    assert work == ["monday"]
    assert speakers(again) == speakers(named) == before


def test_another_file_of_the_same_name_replaces_nothing(named, audio, tmp_path):
    (tmp_path / "week2").mkdir()
    other = (audio / "monday.wav").rename(tmp_path / "week2" / "monday.wav")
    shorten(other)
    assert list(pydiar.link(other, store=named)) == [
        "monday",
        "tuesday",
        "wednesday",
        "week2_monday",
    ]


@posix_only
def test_unreadable_files_are_listed_and_lose_nothing(named, audio):
    before = turns(named)
    (audio / "monday.wav").write_text("no longer audio")
    os.mkfifo(audio / "pipe.wav")
    with pytest.warns(PydiarWarning):
        result = pydiar.link([audio, audio / "missing.wav"], store=named)
    assert list(result.failures) == ["missing", "monday", "pipe"]
    assert turns(result) == before


def test_other_options_do_not_pass_in_silence(named, audio):
    with pytest.warns(PydiarWarning, match="other options.*monday"):
        pydiar.link(audio, store=named, speakers=2)


def test_another_model_needs_a_recompute_which_keeps_ids_and_names(named, audio, other_model, work):
    before, people, old = turns(named), named.people.list(), named["monday"].speaker_table
    shorten(shutil.copy(audio / "monday.wav", audio / "again.wav"))
    with pytest.raises(InputError, match="pydiar store recompute"):
        pydiar.link(audio, store=named, model=other_model)
    assert not work
    Store(named, model=other_model).recompute()
    assert (turns(named), named.people.list()) == (before, people)
    assert named["monday"].speaker_table.space_id != old.space_id
    assert not np.array_equal(named["monday"].speaker_table.embeddings, old.embeddings)
    assert "john" in pydiar.link(audio, store=named, model=other_model)["again"].speakers


def test_a_recompute_drops_no_embedding_unasked(named, audio):
    before = turns(named)
    shorten(audio / "monday.wav")
    with pytest.raises(InputError, match=r"gone or changed.*monday\.wav"):
        named.recompute()
    assert named["monday"].speaker_table
    named.recompute(without_missing=True)
    assert named["monday"].speaker_table is None
    assert turns(pydiar.link(store=named, relink=True)) == before


def test_tags_and_a_lossless_conversion_keep_corrections_and_forgetting(named, audio, work):
    named.people.forget("john")
    before, people = turns(named), named.people.list()
    ffmpeg("-i", audio / "monday.wav", "-c", "copy", "-metadata", "title=Monday", audio / "x.wav")
    (audio / "x.wav").replace(audio / "monday.wav")
    assert not pydiar.link(audio, store=named, only_new=True)
    assert not work
    ffmpeg("-i", audio / "tuesday.wav", audio / "second day.flac")
    (audio / "tuesday.wav").unlink()
    for _ in range(2):
        assert (turns(pydiar.link(audio, store=named)), named.people.list()) == (before, people)
    assert work == ["second_day"]
    assert named["tuesday"].source == audio / "second day.flac"


def test_a_tagged_file_still_serves_as_the_recordings_audio(named, audio):
    with (audio / "monday.wav").open("ab") as file:
        file.write(b"id3 \4\0\0\0tags")
    named.recompute()
    assert named["monday"].speaker_table


def test_of_two_forms_of_one_sound_the_first_by_name_is_kept_in_any_order(
    audio, tmp_path, monkeypatch
):
    ffmpeg("-i", audio / "monday.wav", audio / "a.flac")
    monkeypatch.setattr(adding, "summaries", lambda *job: reversed([*inputs.summaries(*job)]))
    with pytest.warns(PydiarWarning, match="monday is a"):
        assert list(pydiar.link([audio / "a.flac", audio / "monday.wav"], store=tmp_path)) == ["a"]


def test_other_sound_at_a_known_path_is_added_beside_the_old(named, audio, run):
    before = turns(named)
    shutil.copy(audio / "monday.wav", audio.parent / "kept.wav")
    shorten(audio / "monday.wav")
    assert "added as monday_2" in run("link audio --store named")
    assert turns(named).items() > before.items()
    assert (named["monday"].source, named["monday_2"].source) == (None, audio / "monday.wav")
    assert not pydiar.link("kept.wav", store=named, only_new=True)
    assert named["monday"].source == audio.parent / "kept.wav"
    named.remove(str(audio / "monday.wav"))
    assert turns(named) == before


def test_files_that_swap_names_keep_their_recordings(named, audio, work):
    before = turns(named)
    for old, new in ("monday", "x"), ("tuesday", "monday"), ("x", "tuesday"):
        (audio / f"{old}.wav").rename(audio / f"{new}.wav")
    assert turns(pydiar.link(audio, store=named)) == before
    assert [path.stem for path in named.sources().values()] == ["tuesday", "monday", "wednesday"]
    assert not work


def test_a_diarization_is_known_by_the_sound_that_it_was_made_from(audio, tmp_path):
    path = audio / "monday.wav"
    first = pydiar.diarize(path)
    shutil.copy(audio / "tuesday.wav", path)
    pydiar.link(path, store=tmp_path)
    assert list(pydiar.link(first, store=tmp_path)) == ["monday", "monday_2"]
    assert not pydiar.link([pydiar.diarize(path), first], store=tmp_path, only_new=True)
    assert Store(tmp_path)["monday"].source == path


def test_replacing_takes_other_options_but_brings_back_no_forgotten_voice(named, audio):
    named.people.forget("cori")
    before = turns(named)
    with pytest.warns(PydiarWarning, match="forgotten person's voice"):
        result = pydiar.link(audio, store=named, speakers=1, replace=True, relink=True)
    assert list(result.failures) == ["tuesday", "wednesday"]
    assert len(result["monday"].speakers) == 1
    assert result["tuesday"].turns == before["tuesday"]
    assert not pydiar.link(
        audio / "monday.wav", store=named, speakers=1, replace=True, only_new=True
    )


def test_removing_leaves_no_byte_of_a_name_or_a_path(named, audio):
    shutil.copy(audio / "monday.wav", audio / "Rosalind's interview.wav")
    with pytest.warns(PydiarWarning, match="copies"):
        pydiar.link(audio, store=named)
    named.people.name(named.people.assign("monday", "new", speaker="S1"), "Rosalind")
    named.remove("monday")
    assert b"rosalind" not in (named.folder / "store.sqlite").read_bytes().lower()
    assert {one.name for one in named.people.list()} == {"lj", "john", "cori"}
