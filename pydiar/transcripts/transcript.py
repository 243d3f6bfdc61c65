"""What `attribute` returns."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from pydiar.errors import InputError
from pydiar.io.files import PathLike
from pydiar.io.output import write_text
from pydiar.results.display import clock
from pydiar.transcripts.subtitles import Cue, Subtitles, as_srt, as_vtt, one_line
from pydiar.transcripts.whisper import Entry, is_timed, spelling

_FORMATS = ("json", "srt", "vtt", "txt")
_CLOSING = ".,;:!?)\u2026\u3001\u3002\uff01\uff0c\uff1f"  # Some makers leave it off their words.


@dataclass(frozen=True, eq=False, repr=False)
class Transcript:
    """A transcript with speakers. Iterating gives cues of (start, end, text, speaker)."""

    document: Entry
    """As Whisper's JSON, with a "speaker" in each segment and word that has one."""
    _subtitles: Subtitles | None = None

    @property
    def segments(self) -> list[Entry]:
        return list(self.document["segments"])

    def __iter__(self) -> Iterator[Cue]:
        return (cue for segment in self.segments for cue in _cues(segment) if cue.text)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        speakers = dict.fromkeys(cue.speaker for cue in self if cue.speaker is not None)
        return f"<Transcript: {len(self.segments)} segments, spoken by {', '.join(speakers)}>"

    def to_text(self, format: str = "txt") -> str:
        format = transcript_format(None, format)
        if self._subtitles and format == self._subtitles.format:
            return self._subtitles.with_speakers([one.get("speaker") for one in self.segments])
        if format == "json":
            return json.dumps(self.document, ensure_ascii=False, default=_plain_number) + "\n"
        render = {"srt": as_srt, "vtt": as_vtt, "txt": _as_paragraphs}[format]
        return "".join(render(list(self)))

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Writes json, srt, vtt or txt: what the suffix picks, unless `format` names one."""
        write_text(path, [self.to_text(transcript_format(path, format))])


def transcript_format(path: PathLike | None, format: str | None) -> str:
    format = format or Path(path or "").suffix[1:].lower() or "txt"
    if format not in _FORMATS:
        raise InputError(f"a transcript is written as {', '.join(_FORMATS)}, not as {format}")
    return format


def _cues(segment: Entry) -> Iterator[Cue]:
    """The segment, cut where its words change speaker. The text is its own, spaces and all."""
    text, start, speaker = segment["text"], segment["start"], segment.get("speaker")
    cut = cursor = 0
    spoken_until = None
    for word in segment.get("words") or ():
        letters = spelling(word).strip()
        found = text.find(letters, cursor)
        if found < 0:
            continue
        if is_timed(word):
            if spoken_until is not None and word.get("speaker") != speaker:
                yield Cue(start, max(start, spoken_until), one_line(text[cut:cursor]), speaker)
                start, cut = word["start"], cursor
            speaker, spoken_until = word.get("speaker"), word["end"]
        cursor = found + len(letters)
        while cursor < len(text) and text[cursor] in _CLOSING:
            cursor += 1
    yield Cue(start, max(start, segment["end"]), one_line(text[cut:]), speaker)


def _as_paragraphs(cues: list[Cue]) -> Iterator[str]:
    for speaker, run in groupby(cues, lambda cue: cue.speaker):
        said = list(run)
        label = "" if speaker is None else f"{one_line(speaker)}: "
        yield f"[{clock(said[0].start)}] {label}{' '.join(cue.text for cue in said)}\n"


def _plain_number(value: Any) -> Any:
    """Results held in memory have NumPy's numbers in them."""
    return value.tolist()
