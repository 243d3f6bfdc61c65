"""The named transcripts of many recordings, in one document or a file each."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

from pydiar.errors import InputError, PydiarWarning
from pydiar.io.exports import file_names, names_a_folder
from pydiar.io.files import PathLike, explained
from pydiar.io.output import Sources, check_folder, check_output, print_text, write_text
from pydiar.store import Store, records, words
from pydiar.store.database import reading
from pydiar.transcripts.documents import as_markdown, as_sections_of_lines, write_docx
from pydiar.transcripts.transcript import Transcript, transcript_format

_OF_SEVERAL = {"txt": as_sections_of_lines, "md": as_markdown}


def export_transcripts(
    store: PathLike,
    output: PathLike | None,
    *,
    recordings: Iterable[str] = (),
    format: str | None = None,
) -> None:
    """Writes a store's words, with the names that their speakers have now.

    Args:
        store: A `Store`, or its folder.
        output: A file, whose suffix picks the format; a folder, for a file per recording; or None
            for standard output. Only txt, md and docx hold several recordings in one file.
        recordings: Ids, or the paths of their files. By default, all that have words.
        format: "json", "srt", "vtt", "txt", "md" or "docx".

    Raises:
        InputError: One of the recordings has no words, or the output cannot be written.
    """
    opened = Store(store)
    with reading(opened.folder) as db:
        chosen = records.chosen(db, recordings)
        lacking = [name for name, number in chosen.items() if not words.exist(db, number)]
    message = f"the store has no words for {', '.join(lacking) or 'any recording':.300}"
    if len(lacking) == len(chosen) or (lacking and recordings):
        raise InputError(f"{message}; see `pydiar transcribe` and `pydiar attribute --keep`")
    if lacking:
        warnings.warn(message, PydiarWarning, stacklevel=2)
    names = sorted(chosen.keys() - {*lacking})
    write_all(map(opened.transcript, names), names, output, format)


def write_all(
    transcripts: Iterator[Transcript],
    recordings: Collection[str],
    path: PathLike | None,
    format: str | None,
    inputs: Sources = (),
) -> None:
    """Checks the output before it takes a transcript. They are of those recordings, or of fewer."""
    inputs = list(inputs)
    if path is not None and names_a_folder(path):
        format = transcript_format(None, format)
        names = dict(zip(recordings, file_names(recordings, f".{format}"), strict=True))
        check_folder(path, names.values(), "transcript", inputs)
        for one in transcripts:
            with explained(path, "written"):
                Path(path).mkdir(exist_ok=True)
            one.write(Path(path, names[str(one.recording)]), format)
        return
    format = transcript_format(path, format, as_text=path is None)
    if path is not None:
        check_output(path, "transcript", inputs)
    if len(recordings) > 1 and format not in (*_OF_SEVERAL, "docx"):
        raise InputError(
            f"{path or 'standard output'}: {format} holds one recording;"
            f" name a folder, and give {format} as the format"
        )
    if (first := next(transcripts, None)) is None:
        return  # An earlier output is not replaced by nothing.
    sections = ((one.recording, one) for one in chain([first], transcripts))
    if path is not None and format == "docx":
        return write_docx(path, sections)
    parts = _OF_SEVERAL[format](sections) if len(recordings) > 1 else [first.to_text(format)]
    if path is None:
        print_text(parts)
    else:
        write_text(path, parts, "transcript")
