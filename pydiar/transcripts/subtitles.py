"""SubRip (SRT) and WebVTT subtitles."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pydiar.errors import InputError

_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d(?:[.,]\d{1,9})?)"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_LIKE_TIMING = re.compile(r"\s*-?\d[\d:.,]*\s*-->|\s*\d+:\d+[:.,][\d:.,]+\W+\d+:\d+[:.,]\d")
_VOICE = re.compile(r"<v[ .\t][^<>]*>|</v>")
_VTT_TAG = re.compile(r"<[^<>]*>")
_SRT_TAG = re.compile(r"</?(?:[biu]|font\b[^<>]*)>|\{\\[^{}]*\}", re.IGNORECASE)
_VTT_ASIDE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")
_NOT_MARKUP = str.maketrans("<>{}", "\u2039\u203a()")  # SRT has no way to escape them.


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    speaker: str | None = None


class Subtitles:
    """A file's cues, and the way back to its own text, with styles and notes as they were."""

    def __init__(self, text: str, name: str) -> None:
        self.format = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
        self._lines = text.replace("\ufeff", "").split("\n")
        timings = [row for row, line in enumerate(self._lines) if _LIKE_TIMING.match(line)]
        if not timings and self.format == "srt" and text.strip():
            raise InputError(f"{name}: is not a transcript in Whisper's JSON, SRT or WebVTT")
        self._bodies = [self._body(*rows) for rows in pairwise([*timings, len(self._lines)])]
        self.cues = [
            Cue(*_times(self._lines[row], f"{name}, line {row + 1}"), self._plain(body))
            for row, body in zip(timings, self._bodies, strict=True)
        ]

    def with_speakers(self, speakers: Sequence[str | None]) -> str:
        lines = list(self._lines)
        for body, speaker in zip(self._bodies, speakers, strict=True):
            if body and speaker is not None:
                for row in body:
                    lines[row] = _VOICE.sub("", lines[row])
                lines[body[0]] = _label(speaker, self.format) + lines[body[0]]
        return "\n".join(lines)

    def _body(self, timing: int, following: int) -> list[int]:
        """The rows of a cue's text. The next cue's number or name is none of them."""
        lines = self._lines
        rows = [row for row in range(timing + 1, following) if lines[row].strip()]
        if rows and following < len(lines):
            last = rows[-1]
            if self.format == "vtt":
                is_name = last == following - 1 and not lines[last - 1].strip()
            else:
                is_name = lines[last].strip().isdigit()
            rows = rows[:-1] if is_name else rows
        for index, row in enumerate(rows):
            if self.format == "vtt" and not lines[row - 1] and _VTT_ASIDE.match(lines[row]):
                return rows[:index]
        return rows

    def _plain(self, body: list[int]) -> str:
        text = " ".join(self._lines[row] for row in body)
        if self.format == "vtt":
            return one_line(html.unescape(_VTT_TAG.sub("", text)))
        return one_line(_SRT_TAG.sub("", text))


def as_srt(cues: Sequence[Cue]) -> Iterator[str]:
    for number, cue in enumerate(cues, 1):
        text = _label(cue.speaker, "srt") + re.sub("-+>", "->", cue.text)
        yield f"{number}\n{_stamp(cue.start, ',')} --> {_stamp(cue.end, ',')}\n{text}\n\n"


def as_vtt(cues: Sequence[Cue]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for cue in cues:
        text = _label(cue.speaker, "vtt") + html.escape(cue.text, quote=False)
        yield f"{_stamp(cue.start, '.')} --> {_stamp(cue.end, '.')}\n{text}\n\n"


def one_line(text: str) -> str:
    return " ".join(text.split())


def _times(line: str, place: str) -> tuple[float, float]:
    match = _TIMING.fullmatch(line)
    if not match:
        raise InputError(f"{place}: {line[:60]!r} is not like 00:01:02,500 --> 00:01:04,000")
    start, end = (
        round(3600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", ".")), 3)
        for hours, minutes, seconds in (match.groups()[:3], match.groups()[3:])
    )
    if end < start:
        raise InputError(f"{place}: the cue ends before it starts")
    return start, end


def _label(speaker: str | None, format: str) -> str:
    if speaker is None:
        return ""
    if format == "vtt":
        return f"<v {html.escape(one_line(speaker), quote=False)}>"
    return f"{one_line(speaker).translate(_NOT_MARKUP)}: "


def _stamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
