import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from programs import posix_only

import pydiar
from pydiar import Archive, Diarization, Turn
from pydiar.diarization.ib.combination import write_config
from pydiar.errors import InputError
from pydiar.io.figures import write_figure
from pydiar.io.output import check_output, whole_or_nothing, write_text
from pydiar.io.sound import write_sound
from pydiar.models.model import load_model

MONDAY = Path(__file__).parents[2] / "examples" / "monday.mp3"
TURN = "SPEAKER a 1 0.000 1.000 <NA> <NA> S1 <NA> <NA>\n"
ONE = Diarization("a", (Turn(0, 2, 'Zoë "Z"'), Turn(2, 4.5, "B")), 5.0, MONDAY)
SEGMENTS = [{"start": 0, "end": 2, "text": "Hi."}, {"start": 2, "end": 4, "text": "Ho."}]
SRT = "1\n00:00:00,000 --> 00:00:02,000\nHi.\n\n2\n00:00:02,000 --> 00:00:04,000\nSo: ho.\n"
WRITERS = {
    **dict.fromkeys(["a.rttm", "a.json", "a.csv", "a.txt", "a.TextGrid", "a.jsonl.gz"], ONE.write),
    **dict.fromkeys(
        ["b.json", "b.srt", "b.vtt", "b.txt", "b.md", "b.docx"],
        pydiar.attribute(SEGMENTS, ONE).write,
    ),
    **dict.fromkeys(["a.wav", "a.flac"], lambda path: write_sound(path, [np.zeros(99)])),
    **dict.fromkeys(
        ["a.png", "a.svg", "a.pdf"], lambda p: write_figure(p, pydiar.plots.timeline(ONE))
    ),
    "a.toml": lambda path: write_config(path, {"mfcc": 0.7, "my pitch": 0.3}),
    "a.npz": lambda path: load_model().save(path),
    "data": lambda path: ONE.write(path, "kaldi"),
}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.rttm"
    write_text(path, [TURN], "turns")
    with pytest.raises(KeyboardInterrupt), whole_or_nothing(path, "turns") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == TURN


@posix_only
def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "a.rttm", tmp_path / "link.rttm"
    path.touch(0o600)
    link.symlink_to(path)
    write_text(link, ["new"], "turns")
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_text(tmp_path / "pipe", ["through"], "turns")
    assert os.read(reader, 99) == b"through"
    os.close(reader)


def test_bad_outputs_are_refused(tmp_path):
    source = tmp_path / "ref.rttm"
    source.touch()
    (tmp_path / "alias.rttm").hardlink_to(source)
    causes = {"ref.rttm": "an input", "alias.rttm": "an input", ".": "folder", "no/a": "No such"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name, "turns", [None, tmp_path / "gone", source])
    check_output(tmp_path / "new.rttm", "turns", [source])
    assert len(list(tmp_path.iterdir())) == 2


def unmarked(path):
    """As on a file system without extended attributes, or from release 0.1.0."""
    for file in path.iterdir() if path.is_dir() else [path]:
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content)


@pytest.mark.parametrize("name", WRITERS)
def test_an_earlier_output_is_replaced_and_typed_text_is_not(tmp_path, name):
    write, path = WRITERS[name], tmp_path / name
    write(path)
    write(path)
    unmarked(path)
    write(path)
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        file.write_text("a-001 shall we begin\n")
        unmarked(file)
        with pytest.raises(InputError, match=f"{file.name}: would be overwritten"):
            write(path)
        assert file.read_text() == "a-001 shall we begin\n"
        file.unlink()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rttm", "SPEAKER a 1 0 8 <NA> <NA> Ann <NA> <NA>\n"),
        ("a.txt", "0.500000\t2.000000\tfrom Audacity\n"),
        ("a.txt", "[0:00] Ann: A transcript is not turns.\n"),
        ("a.json", '{"text": " Hi.", "segments": []}'),
        ("b.json", '{"segments": [{"speaker": "SPEAKER_00"}]}\n'),
        ("b.srt", SRT),
        ("b.srt", SRT.replace("Hi", "Note: hi").replace("So:", "So")),
        ("b.srt", SRT.replace("Hi", "[SPEAKER_00]: Hi")),
        ("b.vtt", "WEBVTT\n\n00:00.000 --> 00:02.000\n<v Ann Lee>Hi.</v>\n"),
        ("b.md", "# Notes\n\nMine.\n"),
        ("a.toml", TURN),
    ],
)
def test_other_programs_files_are_kept(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="would be overwritten"):
        WRITERS[name](tmp_path / name)


def test_words_typed_into_our_own_exports_are_kept(tmp_path):
    edits = {"data": ("text", "\n", " hello\n"), "a.TextGrid": ("", 'text = "B"', 'text = "hello"')}
    for name, (inner, old, new) in edits.items():
        WRITERS[name](tmp_path / name)
        file = tmp_path / name / inner
        file.write_text(file.read_text().replace(old, new))
        unmarked(file)
        with pytest.raises(InputError, match="would be overwritten"):
            WRITERS[name](tmp_path / name)


def test_an_edit_that_keeps_the_layout_is_kept_where_files_have_attributes(tmp_path):
    ONE.write(path := tmp_path / "a.txt")
    if not (hasattr(os, "listxattr") and "user.pydiar" in os.listxattr(path)):
        pytest.skip("this file system has no extended attributes")
    path.write_text(path.read_text().replace("B", "Bob"))
    with pytest.raises(InputError, match="would be overwritten"):
        ONE.write(path)


def test_a_recording_is_never_replaced(tmp_path):
    soundfile.write(tmp_path / "mic1.wav", np.zeros(99), 16000)
    with pytest.raises(InputError, match="would be overwritten"):
        WRITERS["a.wav"](tmp_path / "mic1.wav")


def test_a_folder_is_written_whole_or_not_at_all_and_through_links(tmp_path):
    both, folder = Archive({"a": ONE, "b": replace(ONE, recording="b")}), tmp_path / "out"
    folder.mkdir()
    (tmp_path / "notes.txt").write_text("mine")
    (folder / "b.txt").symlink_to(tmp_path / "notes.txt")
    with pytest.raises(InputError, match=r"b\.txt"):
        both.write(folder, "audacity")
    assert [file.name for file in folder.iterdir()] == ["b.txt"]
    (tmp_path / "notes.txt").write_text("")
    both.write(folder, "audacity")
    assert (tmp_path / "notes.txt").read_text() == (folder / "a.txt").read_text()


def test_python_spares_the_files_that_a_result_was_made_from(tmp_path):
    (tmp_path / "data").mkdir()
    given = tmp_path / "data" / "rttm"
    replace(ONE, recording="monday").write(given)
    (tmp_path / "alias.rttm").symlink_to(given)
    results = [
        pydiar.diarize(MONDAY, speech=given),
        pydiar.link(MONDAY, turns=given),
        pydiar.link(MONDAY, turns=given, store=tmp_path / "index"),
    ]
    for result in results:
        for target in (tmp_path / "alias.rttm", None), (tmp_path / "index/../data", "kaldi"):
            with pytest.raises(InputError, match="also an input"):
                result.write(*target)
    pydiar.attribute(SEGMENTS, ONE).write(tmp_path / "a.srt")
    with pytest.raises(InputError, match="also an input"):
        pydiar.attribute(tmp_path / "a.srt", ONE).write(tmp_path / "a.srt")
