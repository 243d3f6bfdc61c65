"""SubRip (SRT) and WebVTT subtitles."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pydiar.errors import InputError
from pydiar.transcripts.captions import Shown, spoken
from pydiar.transcripts.segments import Entry, in_order
from pydiar.transcripts.text import one_line

_TIME = r"-?(?:\d{1,4}:)?[0-5]?\d:[0-5]?\d(?:[.,]\d{1,9})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_SURELY_TIMING = re.compile(r"\s*-?\d+:[\d:]+[.,]\d+\W+\d+:\d+[:.,]\d")
_LIKE_TIMING = re.compile(r"\s*-?\d[\d:.,]*\s*-->|\s*\d+:\d+[:.,][\d:.,]+\W+\d+:\d+[:.,]\d")
_WORD_TIME = re.compile(rf"<({_TIME})>")
_UNDERLINED = re.compile(r"<u>([^<>]+)</u>")
_VOICE = re.compile(r"<v[ .\t][^<>]*>|</v>")
_VTT_TAG = re.compile(
    rf"<rt>[^<>]*|</?(?:[biuvc]|lang|ruby|rt|font)(?:[ .\t][^<>]*)?>|{_WORD_TIME.pattern}"
)
_SRT_TAG = re.compile(r"</?(?:[biu]|font\b[^<>]*)>|\{\\[^{}]*\}", re.IGNORECASE)
_VTT_ASIDE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")
# Of WhisperX and pyannote, of whisper.cpp, and pydiar's own.
_OLD_LABELS = r"\[SPEAKER_\w+\]:?|\(speaker [\d?]\)|(?:SPEAKER_\d+|Speaker \d+|[PS]\d+):(?= )"
_NOT_MARKUP = str.maketrans("<>{}", "\u2039\u203a()")  # SRT has no way to escape them.


class Cue(NamedTuple):
    """A stretch of text, with its times in seconds."""

    start: float
    end: float
    text: str
    speaker: str | None = None


class Subtitles:
    """A file's segments, and the way back to its own text, with styles and notes as they were.

    Labels that a diarizer put in front of the text are dropped, as are those of the `speakers`.
    """

    def __init__(self, text: str, name: str, speakers: Iterable[str] = ()) -> None:
        self.format = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
        self._lines = text.replace("\ufeff", "").split("\n")
        self._timings = list(self._find_timings())
        if not self._timings and self.format == "srt" and (text.strip() or name.endswith(".vtt")):
            raise InputError(f"{name}: is not a transcript in Whisper's JSON, SRT or WebVTT")
        self._bodies = [self._body(*pair) for pair in pairwise([*self._timings, len(self._lines)])]
        names = (re.escape(_label(one, "srt")).replace("_", "[ _]") for one in speakers)
        old_label = re.compile(rf"^\s*(?:{'|'.join([_OLD_LABELS, *names])})\s*")
        for first, *_ in filter(None, self._bodies):
            self._lines[first] = old_label.sub("", self._lines[first])
        cues = [self._shown(*pair, name) for pair in zip(self._timings, self._bodies, strict=True)]
        self.segments, self.one_per_cue = spoken(cues)

    def with_speakers(self, speakers: Sequence[str | None], offset: float) -> str:
        """With a speaker for each cue, and `offset` seconds added to its times."""
        lines, point = list(self._lines), "." if self.format == "vtt" else ","

        def later(time: re.Match[str]) -> str:
            return _stamp(max(_seconds(time[0]) + offset, 0), point)

        for timing, body, speaker in zip(self._timings, self._bodies, speakers, strict=True):
            for number in body:
                lines[number] = _VOICE.sub("", lines[number])
                if offset:
                    lines[number] = re.sub(f"(?<=<){_TIME}(?=>)", later, lines[number])
            if body:
                lines[body[0]] = _label(speaker, self.format) + lines[body[0]]
            if offset:
                lines[timing] = re.sub(f"(?<!-){_TIME}", later, lines[timing], count=2)
        return "\n".join(lines)

    def _find_timings(self) -> Iterator[int]:
        """Text may hold an arrow too, so a loose timing counts only at the head of a block."""
        head, depth = "", 0
        for number, line in enumerate(self._lines):
            head, depth = (head if depth else line), (depth + 1) * bool(line.strip())
            if self.format == "vtt" and _VTT_ASIDE.match(head) and head.strip() != line.strip():
                continue
            is_label = head.strip().isdigit() or (self.format == "vtt" and "-->" not in head)
            at_head = depth == 1 or (depth == 2 and is_label)
            if (_LIKE_TIMING if at_head else _SURELY_TIMING).match(line):
                yield number

    def _body(self, timing: int, following: int) -> list[int]:
        """The lines of a cue's text. The next cue's number or name is none of them."""
        lines = self._lines
        body = [number for number in range(timing + 1, following) if lines[number].strip()]
        if body and following < len(lines) and self._labels(body[-1], following):
            body.pop()
        for index, number in enumerate(body):
            if self.format == "vtt" and not lines[number - 1] and _VTT_ASIDE.match(lines[number]):
                return body[:index]
        return body

    def _labels(self, number: int, timing: int) -> bool:
        """Whether that line is the number or name of the cue with that timing."""
        lines, first = self._lines, self._timings[0]
        opens_block = number == timing - 1 and not lines[number - 1].strip()
        if self.format == "vtt" or not lines[number].strip().isdigit():
            return opens_block and self.format == "vtt"
        like_first = first - (timing - number)
        return opens_block or (like_first >= 0 and lines[like_first].strip().isdigit())

    def _shown(self, timing: int, body: list[int], name: str) -> Shown:
        place, line = f"{name}, line {timing + 1}", self._lines[timing]
        if not (match := _TIMING.fullmatch(line)):
            raise InputError(f"{place}: {line[:60]!r} is not like 00:01:02,500 --> 00:01:04,000")
        start, end = in_order(_seconds(match[1]), _seconds(match[2]), f"{place}: the cue")
        marked = [self._lines[number] for number in body]
        lines = [*filter(None, map(self._plain, marked))]
        cleared = bool(body) and self._lines[timing + 1].isspace()
        return Shown(start, end, lines, self._timed_words(marked, start, end), cleared)

    def _timed_words(self, marked: list[str], start: float, end: float) -> list[Entry]:
        if timed := [line for line in marked if _WORD_TIME.search(line)]:
            parts = _WORD_TIME.split(" ".join(timed))
            times = [start, *(min(max(_seconds(time), start), end) for time in parts[1::2]), end]
            spans = zip(map(self._plain, parts[::2]), pairwise(times), strict=True)
            return [{"word": word, "start": a, "end": max(a, b)} for word, (a, b) in spans if word]
        underlined = _UNDERLINED.findall(" ".join(marked))
        return [{"word": word, "start": start, "end": end} for word in map(self._plain, underlined)]

    def _plain(self, text: str) -> str:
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


def _seconds(time: str) -> float:
    parts = reversed(time.lstrip("-").replace(",", ".").split(":"))
    seconds = round(sum(float(part) * 60.0**power for power, part in enumerate(parts)), 3)
    return -seconds if time.startswith("-") else seconds


def _label(speaker: str | None, format: str) -> str:
    if speaker is None:
        return ""
    if format == "vtt":
        return f"<v {html.escape(one_line(speaker), quote=False)}>"
    return f"{one_line(speaker).translate(_NOT_MARKUP)}: "


def _stamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
