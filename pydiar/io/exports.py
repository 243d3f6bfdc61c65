"""Writes results in the format that a name or a suffix picks."""

import gzip
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from pydiar.errors import InputError
from pydiar.io import formats
from pydiar.io.files import PathLike
from pydiar.io.formats import Diarized
from pydiar.io.output import check_folder, check_output, whole_or_nothing, write_folder, write_text

_BY_SUFFIX = {
    ".rttm": "rttm",
    ".json": "json",
    ".csv": "csv",
    ".txt": "audacity",
    ".TextGrid": "textgrid",
    ".jsonl": "lhotse",
    ".jsonl.gz": "lhotse",
}
_OF_COLLECTIONS = {
    "rttm": formats.as_rttm,
    "json": formats.as_json,
    "csv": formats.as_csv,
    "lhotse": formats.as_lhotse,
}
_OF_RECORDINGS = {
    "audacity": (".txt", formats.as_audacity),
    "textgrid": (".TextGrid", formats.as_textgrid),
}
FORMATS = (*_OF_COLLECTIONS, *_OF_RECORDINGS, "kaldi")


def check_export(
    path: PathLike | None,
    format: str | None,
    recordings: int,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Refuses now what `export`, or without a path `as_text`, would refuse after the work."""
    if path is None:
        _check_one_file("standard output", _known(format or "rttm"), recordings)
    elif format is not None and _is_folder(path, _known(format)):
        check_folder(path)
    else:
        check_output(path, inputs)
        _check_one_file(path, _format_of(path, format), recordings)


def export(results: Sequence[Diarized], path: PathLike, format: str | None = None) -> None:
    check_export(path, format, len(results), (one.source for one in results))
    format = _format_of(path, format)
    if format == "kaldi":
        write_folder(path, formats.as_kaldi(results))
    elif _is_folder(path, format):
        suffix, render = _OF_RECORDINGS[format]
        write_folder(path, {_file_name(one.recording) + suffix: render(one) for one in results})
    elif str(path).lower().endswith(".gz"):
        text = "".join(as_text(results, format))
        with whole_or_nothing(path) as file:
            file.write(gzip.compress(text.encode(errors="replace"), mtime=0))
    else:
        write_text(path, as_text(results, format))


def as_text(results: Sequence[Diarized], format: str) -> Iterable[str]:
    if format in _OF_COLLECTIONS:
        return _OF_COLLECTIONS[format](results)
    return (part for one in results for part in _OF_RECORDINGS[format][1](one))


def _format_of(path: PathLike, format: str | None) -> str:
    if format is not None:
        return _known(format)
    for suffix, name in _BY_SUFFIX.items():
        if str(path).lower().endswith(suffix.lower()):
            return name
    if Path(path).suffix:
        raise InputError(f"{path}: has no known suffix; use one of {', '.join(_BY_SUFFIX)}")
    return "rttm"


def _known(format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
    return format


def _is_folder(path: PathLike, format: str) -> bool:
    if format in _OF_RECORDINGS:
        return Path(path).is_dir() or not (Path(path).suffix or Path(path).exists())
    return format == "kaldi"


def _check_one_file(name: PathLike, format: str, recordings: int) -> None:
    if format == "kaldi" or (format in _OF_RECORDINGS and recordings > 1):
        raise InputError(
            f"{name}: these results take several files as {format}; "
            f"name a folder, and give {format} as the format"
        )


def _file_name(recording: str) -> str:
    return "".join(quote(char, safe="") if char in "/\\\0" else char for char in recording)
