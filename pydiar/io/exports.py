"""Writes results in the format that a name or a suffix picks."""

import gzip
import sys
import warnings
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from pydiar.errors import InputError, PydiarWarning
from pydiar.io import formats
from pydiar.io.files import PathLike
from pydiar.io.formats import Diarized
from pydiar.io.output import (
    Sources,
    check_folder,
    check_output,
    is_stream,
    whole_or_nothing,
    write_folder,
    write_text,
)
from pydiar.io.rttm import distinct

_NOT_IN_NAMES = "/\\\0" + '<>:"|?*' * (sys.platform == "win32")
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
    path: PathLike | None, format: str | None, recordings: Collection[str], inputs: Sources = ()
) -> None:
    """Refuses now what `export`, or without a path `as_text`, would refuse after the work."""
    if path is None:
        _check_one_file("standard output", _known(format or "rttm"), len(recordings))
    elif format is not None and _is_folder(path, _known(format)):
        names = formats.KALDI_FILES if format == "kaldi" else _file_names(recordings, format)
        check_folder(path, names, "turns", inputs)
    else:
        check_output(path, "turns", inputs)
        _check_one_file(path, _format_of(path, format), len(recordings))


def export(results: Sequence[Diarized], path: PathLike, format: str | None = None) -> None:
    recordings = [one.recording for one in results]
    check_export(path, format, recordings, {f for one in results for f in one.made_from})
    format = _format_of(path, format)
    if not results and _holds_something(Path(path)):
        message = f"{path}: is left as it was, since there is no new recording to write"
        warnings.warn(message, PydiarWarning, stacklevel=3)
    elif format == "kaldi":
        write_folder(path, formats.as_kaldi(results), "turns")
    elif _is_folder(path, format):
        texts = map(_OF_RECORDINGS[format][1], results)
        write_folder(path, dict(zip(_file_names(recordings, format), texts, strict=True)), "turns")
    elif str(path).lower().endswith(".gz"):
        text = "".join(as_text(results, format))
        with whole_or_nothing(path, "turns") as file:
            file.write(gzip.compress(text.encode(errors="replace"), mtime=0))
    else:
        write_text(path, as_text(results, format), "turns")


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
        return names_a_folder(path)
    return format == "kaldi"


def names_a_folder(path: PathLike) -> bool:
    return Path(path).is_dir() or not (Path(path).suffix or Path(path).exists())


def _check_one_file(name: PathLike, format: str, recordings: int) -> None:
    if format == "kaldi" or (format in _OF_RECORDINGS and recordings > 1):
        raise InputError(
            f"{name}: these results take several files as {format}; "
            f"name a folder, and give {format} as the format"
        )


def _holds_something(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and not is_stream(path) and path.stat().st_size > 0)


def _file_names(recordings: Collection[str], format: str) -> list[str]:
    return file_names(recordings, _OF_RECORDINGS[format][0])


def file_names(recordings: Collection[str], suffix: str) -> list[str]:
    """Distinct even on a file system that ignores letter case."""
    stems = distinct(recordings, _file_stem, str.casefold)
    return [stems[recording] + suffix for recording in recordings]


def _file_stem(recording: str) -> str:
    return "".join(quote(char, safe="") if char in _NOT_IN_NAMES else char for char in recording)
