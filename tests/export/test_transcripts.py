from pathlib import Path

import docx
import pytest
from click.testing import CliRunner
from made_up import meeting, said
from markdown_it import MarkdownIt

import pydiar
from pydiar import InputError, PydiarWarning
from pydiar.cli import main

NAME = "<b>A*d_a</b> & [co](x)"
TEXT = "# 1. *No* `budget` <script> \\ ![a](b) &amp; ~~x~~ 预算"


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = pydiar.Store("index")
    pydiar.link([meeting("../a", [1, 2]), meeting("b", [1], seconds=200)], store=made)
    pydiar.attribute([said(1, TEXT), said(61, "Yes.")], made, recording="../a", keep=True)
    speech = [said(n, "Go on.") for n in range(0, 100, 10)]
    pydiar.attribute(speech, made, recording="b", keep=True)
    made.people.name("P1", NAME)
    return made


PARAGRAPHS = [
    "../a",
    f"[0:01] {NAME}: {TEXT}",
    "[1:01] P2: Yes.",
    "b",
    f"[0:00] {NAME}:" + " Go on." * 7,
    f"[1:10] {NAME}:" + " Go on." * 3,
]


def test_word_reads_it(store):
    pydiar.export_transcripts(store, "all.docx")
    *paragraphs, _ = (document := docx.Document("all.docx")).paragraphs
    assert [one.text for one in paragraphs] == PARAGRAPHS
    assert paragraphs[0].style.name == "Heading 1"
    assert [run.text for run in paragraphs[2].runs if run.bold] == ["P2: "]
    document.save("edited.docx")
    with pytest.raises(InputError, match="would be overwritten"):
        pydiar.export_transcripts(store, "edited.docx")


def test_in_markdown_names_and_words_stay_text():
    text = CliRunner().invoke(main, ["transcripts", "--store", "index", "--format", "md"]).stdout
    blocks = [token.children for token in MarkdownIt("js-default").parse(text) if token.children]
    assert ["".join(part.content for part in parts) for parts in blocks] == PARAGRAPHS
    kinds = {part.type for parts in blocks for part in parts}
    assert kinds == {"text", "strong_open", "strong_close"}


@pytest.mark.parametrize("format", ["json", "srt", "vtt", "txt", "md", "docx"])
def test_a_file_for_each_recording_or_for_one(store, format):
    pydiar.export_transcripts(store, "out", format=format)
    assert sorted(file.name for file in Path("out").iterdir()) == [
        f"..%2Fa.{format}",
        f"b.{format}",
    ]
    pydiar.export_transcripts(store, f"b.{format}", recordings=["b"])
    if format == "docx":
        assert [one.text for one in docx.Document("b.docx").paragraphs[:-1]] == PARAGRAPHS[3:]
    else:
        texts = {Path(folder, f"b.{format}").read_text("utf-8") for folder in (".", "out")}
        assert texts == {store.transcript("b").to_text(format)}


def test_recordings_without_words_are_named(store):
    pydiar.link(meeting("c", [1]), store=store)
    with pytest.warns(PydiarWarning, match="no words for c$"):
        pydiar.export_transcripts(store, "all.txt")
    with pytest.raises(InputError, match="no words for c;"):
        pydiar.export_transcripts(store, "all.txt", recordings=["b", "c"])
    assert Path("all.txt").read_text("utf-8").count("==") == 4
