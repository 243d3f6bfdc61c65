"""From what subtitles show to what was said. Some kinds show each line several times."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pydiar.transcripts.segments import Entry
from pydiar.transcripts.text import join

_TOUCHING_SECONDS = 0.15
_HOLD_SECONDS = 0.05
"""A cue this short only holds the text still between two that scroll."""


class Shown(NamedTuple):
    """A cue without its markup."""

    start: float
    end: float
    lines: Sequence[str]
    words: Sequence[Entry]
    """Those that the cue times, by WebVTT's timestamps or by underlining one."""
    cleared: bool
    """Whether it starts with an empty line, where a rolling caption has the line before."""


def spoken(cues: Sequence[Shown]) -> tuple[list[Entry], bool]:
    """The segments, and whether there is one for each cue."""
    repeats = [0, *(_repeated(*pair) for pair in pairwise(cues))][: len(cues)]
    if _rolls(cues, repeats):
        news = (_segment(cue, repeated) for cue, repeated in zip(cues, repeats, strict=True))
        return [segment for segment in news if segment["text"]], False
    segments: list[Entry] = []
    for cue, repeated in zip(cues, repeats, strict=True):
        segment = _segment(cue, 0)
        # With --highlight_words, Whisper repeats a line for each word, and underlines that word.
        if repeated and segment["text"] == segments[-1]["text"] and _goes_on(segments[-1], cue):
            segments[-1]["end"] = cue.end
            segments[-1].setdefault("words", []).extend(cue.words)
        else:
            segments.append(segment)
    _end_at_the_next(segments)
    return segments, len(segments) == len(cues)


def _segment(cue: Shown, repeated: int) -> Entry:
    text = join(cue.lines)[repeated:].strip()
    segment: Entry = {"start": cue.start, "end": cue.end, "text": text}
    if cue.words:
        segment["words"] = list(cue.words)
    return segment


def _goes_on(segment: Entry, cue: Shown) -> bool:
    """Whether some of the line's words are still to be underlined."""
    done = "".join(word["word"] for word in segment.get("words", ()))
    unfinished = len("".join(done.split())) < len("".join(segment["text"].split()))
    return bool(done or cue.words) and unfinished


def _repeated(before: Shown, cue: Shown) -> int:
    """How many characters at the cue's start are the last lines of the cue before."""
    if cue.cleared or cue.start > before.end + _TOUCHING_SECONDS:
        return 0
    text = join(cue.lines)
    tails = [join(before.lines[first:]) for first in range(len(before.lines))[-4:]]
    lengths = [len(tail) for tail in tails if _starts_with(text, tail)]
    # A line that is said twice scrolls up like any other.
    if len(lengths) > 1 and lengths[0] == len(text) and not _holds(cue):
        del lengths[0]
    return lengths[0] if lengths else 0


def _starts_with(text: str, start: str) -> bool:
    return text.startswith(start) and join([start, text[len(start) :]]) == text


def _holds(cue: Shown) -> bool:
    return cue.end - cue.start <= _HOLD_SECONDS


def _rolls(cues: Sequence[Shown], repeats: Sequence[int]) -> bool:
    """In ordinary subtitles a cue may start like the one before, since people repeat things."""
    pairs = list(zip(cues, repeats, strict=True))
    scrolling = sum(0 < repeated < len(join(cue.lines)) for cue, repeated in pairs)
    holding = sum(bool(repeated) and _holds(cue) for cue, repeated in pairs)
    underlined = any(len(cue.words) == 1 and repeated for cue, repeated in pairs)
    telling = scrolling > 1 or (holding > 0 and not underlined)
    return telling and scrolling + holding >= len(cues) / 3


def _end_at_the_next(segments: Sequence[Entry]) -> None:
    """Video sites leave each line on the screen while the next one is spoken."""
    overlapping = [(a, b) for a, b in pairwise(segments) if a["start"] < b["start"] < a["end"]]
    if len(overlapping) > max(len(segments) / 2, 1):
        for segment, following in overlapping:
            segment["end"] = following["start"]
