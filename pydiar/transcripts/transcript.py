"""What `attribute` returns."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydiar.errors import InputError
from pydiar.io.files import PathLike
from pydiar.io.output import write_text
from pydiar.transcripts.documents import as_lines, as_markdown, write_docx
from pydiar.transcripts.segments import Entry, is_timed, spelling
from pydiar.transcripts.subtitles import Cue, Subtitles, as_srt, as_vtt
from pydiar.transcripts.text import join, one_line, word_starts

FORMATS = ("json", "srt", "vtt", "txt", "md", "docx")


@dataclass(frozen=True, eq=False, repr=False)
class Transcript:
    """A transcript with speakers. Iterating gives cues of (start, end, text, speaker)."""

    document: Entry
    """As Whisper's JSON, with a "speaker" in each segment and word that has one."""
    recording: str | None = None
    """The id of the recording whose turns gave the speakers."""
    offset: float = 0.0
    """The seconds that were added to its times, to put them on the recording's clock."""
    inputs: tuple[Path, ...] = ()
    """The files that it was made from, which `write` never replaces."""
    _subtitles: Subtitles | None = None

    @property
    def segments(self) -> list[Entry]:
        """Those of `document`."""
        return list(self.document["segments"])

    @property
    def words(self) -> list[Cue]:
        """A cue for each timed word, with its punctuation, or for a segment that times none."""
        return [cue for one in self.segments for cue in _cues(one, each_word=True) if cue.text]

    def __iter__(self) -> Iterator[Cue]:
        return (cue for segment in self.segments for cue in _cues(segment) if cue.text)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        speakers = dict.fromkeys(cue.speaker for cue in self if cue.speaker is not None)
        return f"<Transcript: {len(self.segments)} segments, spoken by {', '.join(speakers)}>"

    def to_text(self, format: str = "txt") -> str:
        """The transcript as the text of a file.

        Args:
            format: "json", "srt", "vtt", "txt" or "md".

        Returns:
            The text. Subtitles in their own format keep their styles and notes, unless their cues
            had to be joined or cut.

        Raises:
            InputError: There is no such format of text.
        """
        format, original = transcript_format(None, format, as_text=True), self._subtitles
        if format == "md":
            return "".join(as_markdown([(self.recording, self)]))
        if format == "json":
            return json.dumps(self.document, ensure_ascii=False, default=_plain_number) + "\n"
        if original and original.format == format and original.one_per_cue:
            cues = [cue for segment in self.segments for cue in _cues(segment)]
            if len(cues) == len(self.segments):
                return original.with_speakers([cue.speaker for cue in cues], self.offset)
        render = {"srt": as_srt, "vtt": as_vtt, "txt": as_lines}[format]
        return "".join(render(list(self)))

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Writes the transcript to a file.

        Args:
            path: Where to write. Its suffix picks the format.
            format: "json", "srt", "vtt", "txt", "md" or "docx", whatever the suffix.

        Raises:
            InputError: The path cannot be written, is one of the inputs, or holds something other
                than an earlier transcript from pydiar.
        """
        if (format := transcript_format(path, format)) == "docx":
            write_docx(path, [(self.recording, self)], self.inputs)
        else:
            write_text(path, [self.to_text(format)], "transcript", self.inputs)


def transcript_format(path: PathLike | None, format: str | None, as_text: bool = False) -> str:
    format = format or Path(path or "").suffix[1:].lower() or "txt"
    if format not in FORMATS:
        raise InputError(f"a transcript is written as {', '.join(FORMATS)}, not as {format}")
    if as_text and format == "docx":
        raise InputError("docx is not text; name a file to write it to")
    return format


def _cues(segment: Entry, each_word: bool = False) -> Iterator[Cue]:
    """The segment, cut where its words change speaker. The text is its own, spaces and all."""
    text, start, words = segment["text"], segment["start"], segment.get("words") or []
    if not text.strip():
        text = join(map(spelling, words), words=True)
    timed, end = [*filter(is_timed, words)], segment["end"]
    if each_word and timed:
        start, end = timed[0]["start"], timed[-1]["end"]
    speakers = [word.get("speaker") for word in timed or [segment]]
    speaker, cut, spoken_until = speakers[0], 0, start
    if each_word or len(set(speakers)) > 1:
        for word, found in zip(words, word_starts(text, [*map(spelling, words)]), strict=True):
            if found is None or not is_timed(word):
                continue
            if (each_word or word.get("speaker") != speaker) and found > cut:
                yield Cue(start, max(start, spoken_until), one_line(text[cut:found]), speaker)
                start, cut = word["start"], found
            speaker, spoken_until = word.get("speaker"), word["end"]
    yield Cue(start, max(start, end), one_line(text[cut:]), speaker)


def _plain_number(value: Any) -> Any:
    """Results held in memory have NumPy's numbers in them."""
    return value.tolist()
