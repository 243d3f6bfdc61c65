"""Tells pydiar's own earlier outputs from the user's files.

A file is known by the exact layout that pydiar writes. Where the file system has extended
attributes, a checksum kept in one also shows any later edit.
"""

import mmap
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeAlias

from pydiar.io.limits import MAX_TEXT_BYTES

Kind: TypeAlias = Literal[
    "turns", "transcript", "audio", "clips", "plot", "model", "weights", "report"
]

DOCX_COMMENT = "A transcript from pydiar"
"""Of the ZIP file, which a word processor drops as it saves."""

_ATTRIBUTE = "user.pydiar"
_TIME = r"\d+\.\d{3}"
_UTTERANCE = r"[^ \n]+-\d{6}"
_NUMBER = r"[\d.e+-]+"
_NAMED_CUE = r"[\d:,. ]+-->.*\s+[^\[:\n]+: "
_TIER = (
    r' {4}item \[\d+\]:\n {8}class = "IntervalTier"\n {8}name = (".*")\n'
    rf" {{8}}xmin = 0\n {{8}}xmax = {_NUMBER}\n {{8}}intervals: size = \d+\n"
    rf"(?: {{8}}intervals \[\d+\]:\n {{12}}xmin = {_NUMBER}\n {{12}}xmax = {_NUMBER}\n"
    r' {12}text = (?:""|\1)\n)+'
)


def _lines(pattern: str) -> str:
    return rf"(?:{pattern}\n)++\Z"


_LAYOUTS: dict[Kind, tuple[str, ...]] = {
    "turns": (
        _lines(rf"SPEAKER [^ ]+ 1 {_TIME} {_TIME} <NA> <NA> [^ ]+ <NA> <NA>"),
        r'\{"recordings": \{\n(?:".*": \{"source": .*\]\},?\n)*+\}\}\n\Z',
        rf'recording,start,end,speaker\r\n(?:"(?:[^"]|"")*+",(?:{_NUMBER},){{2}}"(?:[^"]|"")*+"\r\n)*+\Z',
        _lines(rf"{_TIME}\t{_TIME}\t[^\t\n]*"),
        _lines(r'\{"id": ".*, "channel": 0, "speaker": "(?:[^"\\]|\\.)*+"\}'),
        rf'File type = "ooTextFile"\n.*\n\nxmin = 0\n(?:.*\n){{3}}item \[\]:\n(?:{_TIER})+\Z',
        # Kaldi: wav.scp; segments; utt2spk; spk2utt; text; reco2dur.
        _lines(r"[^ ]+ ffmpeg -nostdin -v error .* -f wav - \|"),
        _lines(rf"{_UTTERANCE} [^ ]+ {_TIME} {_TIME}"),
        r"(?:([^ \n-]+)-[^ \n]+-\d{6} \1\n)+\Z",
        _lines(rf"[^ \n]+(?: {_UTTERANCE})++"),
        _lines(_UTTERANCE),
        _lines(r"[^ \n]+ \d+\.\d+"),
    ),
    "transcript": (
        _lines(r"(?:\n?== .* ==|\[\d+:[\d:]+\] .*)"),
        r"(?:# .*\n\n|\\\[\d+:[\d:]+\\\] .*\n\n)++\Z",
        rf"(?s:PK.*){DOCX_COMMENT}\Z",
        r'(?=\{.*+\n\Z).*"speaker": "(?!SPEAKER_)',
        r"WEBVTT(?s:(?!.*</v>).*?)\n<v (?!Speaker\d)",
        # In SubRip the first two cues, or the only one, have a speaker.
        rf"[\s\d]*(?:{_NAMED_CUE}(?>(?:.+\n)*\s*)(?:\d+\s+)?{_NAMED_CUE}|{_NAMED_CUE}(?s:(?!.*-->)))",
    ),
    "audio": (r"(?s:(?:RIFF|fLaC).{0,200}pydiar \(libsndfile)",),
    "clips": (
        r"(?s:RIFF.{0,200}pydiar clips \(libsndfile)",
        r"file_name,person,recording,start,end,text\r\n"
        rf'(?:(?:"(?:[^"]|"")*+",){{3}}(?:{_NUMBER},){{2}}"(?:[^"]|"")*+"\r\n)*+\Z',
        _lines(r'\{"type": "MonoCut", "id": .*'),
    ),
    "plot": (r"(?s:(?:\x89PNG|<\?xml|%PDF).*Matplotlib)",),
    "model": (r"(?s:PK.*metadata\.npy.*jfa\.)",),
    "weights": (r"\[streams\]\n" + _lines(rf".* = {_NUMBER}"),),
    "report": (r"<!doctype html>(?s:.{0,500})<title>Who speaks when</title>",),
}


def is_own(path: Path, kind: Kind) -> bool:
    """Whether a file that is not empty is an output of that kind, as pydiar left it."""
    with _mapped(path) as content:
        if sys.platform == "linux":
            with suppress(OSError):
                return os.getxattr(path, _ATTRIBUTE) == _signature(content, kind)
        text = _unzipped(content) if content[:2] == b"\x1f\x8b" else content
        return any(re.match(layout.encode(), text) for layout in _LAYOUTS[kind])


def mark(path: Path, kind: Kind) -> None:
    """Notes the checksum of a file that was just written, where that is possible."""
    if sys.platform == "linux" and path.stat().st_size:
        with suppress(OSError), _mapped(path) as content:
            os.setxattr(path, _ATTRIBUTE, _signature(content, kind))


def _signature(content: mmap.mmap, kind: Kind) -> bytes:
    return f"{kind} {zlib.crc32(content):x}".encode()


def _unzipped(content: mmap.mmap) -> bytes:
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, MAX_TEXT_BYTES)
    except zlib.error:
        return b""


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content
