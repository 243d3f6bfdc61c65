"""Transcripts to be read: plain text, Markdown and Word."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeAlias
from zipfile import ZipFile

from pydiar.io.files import PathLike
from pydiar.io.output import Sources, whole_or_nothing
from pydiar.io.provenance import DOCX_COMMENT
from pydiar.results.display import clock
from pydiar.transcripts.segments import ends_a_sentence
from pydiar.transcripts.subtitles import Cue
from pydiar.transcripts.text import join, one_line, printable

Section: TypeAlias = tuple[str | None, Iterable[Cue]]
"""A recording's id, if it is known, and its cues."""

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$]")
_PARAGRAPH_SECONDS = 60


def as_lines(cues: Iterable[Cue]) -> Iterator[str]:
    """A line for each change of speaker."""
    for speaker, run in groupby(cues, lambda cue: cue.speaker):
        said = list(run)
        label = "" if speaker is None else f"{one_line(speaker)}: "
        yield f"[{clock(said[0].start)}] {label}{join(cue.text for cue in said)}\n"


def as_sections_of_lines(sections: Iterable[Section]) -> Iterator[str]:
    for number, (title, cues) in enumerate(sections):
        yield "\n" * bool(number) + f"== {_shown(title or '')} ==\n"
        yield from as_lines(cues)


def as_markdown(sections: Iterable[Section]) -> Iterator[str]:
    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", text)

    for title, cues in sections:
        if title:
            yield f"# {escaped(_shown(title))}\n\n"
        for time, label, text in _paragraphs(cues):
            yield f"{escaped(time)} {label and f'**{escaped(label)}** '}{escaped(text)}\n\n"


def write_docx(path: PathLike, sections: Iterable[Section], inputs: Sources = ()) -> None:
    import docx

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    last = document.add_paragraph()  # Adding before it takes constant time; appending does not.
    for title, cues in sections:
        if title:
            last.insert_paragraph_before(_shown(title), "Heading 1")
        for time, label, text in _paragraphs(cues):
            paragraph = last.insert_paragraph_before(f"{time} ")
            if label:
                paragraph.add_run(f"{label} ").bold = True
            paragraph.add_run(text)
    document.save(content := io.BytesIO())
    with ZipFile(content, "a") as archive:
        archive.comment = DOCX_COMMENT.encode()
    with whole_or_nothing(path, "transcript", inputs) as file:
        file.write(content.getvalue())


def _paragraphs(cues: Iterable[Cue]) -> Iterator[tuple[str, str, str]]:
    """The time, label and text of each. A long speech is broken between sentences."""
    runs: list[list[Cue]] = []
    for cue in cues:
        if runs and cue.speaker == runs[-1][0].speaker:
            is_long = cue.start > runs[-1][0].start + _PARAGRAPH_SECONDS
            if not (is_long and ends_a_sentence(runs[-1][-1].text)):
                runs[-1].append(cue)
                continue
        runs.append([cue])
    for run in runs:
        label = "" if run[0].speaker is None else f"{_shown(run[0].speaker)}:"
        yield f"[{clock(run[0].start)}]", label, _shown(join(cue.text for cue in run))


def _shown(text: str) -> str:
    return printable(one_line(text))
