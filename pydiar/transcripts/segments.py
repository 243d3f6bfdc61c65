"""Segments and words, as Whisper's JSON has them. Every reader gives these."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from pydiar.errors import InputError
from pydiar.transcripts.text import word_starts

Entry: TypeAlias = dict[str, Any]
"""A segment or a word, with every key that its maker gave it."""

SLACK_SECONDS = 1.0
"""Recognisers' times may be this far before zero, or an end this far before its start."""

_FLAT_WORD_LISTS = ("words", "word_segments")
_PAUSE_SECONDS, _LONGEST_SECONDS = 1.0, 10.0
_SENTENCE_END = re.compile(r"[.!?\u061f\u0964\u3002\uff01\uff1f]\W*\Z")


def flat_words(document: Entry) -> list[list[Entry]]:
    """The lists of all words that some makers put beside the segments."""
    return [document[key] for key in _FLAT_WORD_LISTS if document.get(key)]


def is_timed(entry: Entry) -> bool:
    """WhisperX gives no times to words that it cannot align, such as numerals."""
    start, end = entry.get("start"), entry.get("end")
    return start is not None and end is not None and start == start and end == end  # nor NaN


def spelling(word: Entry) -> Any:
    return word.get("word", word.get("text"))


def ends_a_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None


def in_order(start: float, end: float, place: str) -> tuple[float, float]:
    """Times that are only slightly impossible, made possible."""
    if end <= start - SLACK_SECONDS:
        raise InputError(f"{place} ends before it starts")
    return max(start, 0), max(start, end, 0)


def segments_of(words: Sequence[Entry], text: str) -> list[Entry]:
    """Sentences of the text, for a transcript that has only words. Some must have times."""
    starts = word_starts(text, [*map(spelling, words)])
    first = next(filter(is_timed, words))
    cuts, times = [(0, 0)], [[first["start"], first["end"]]]
    for number, (word, start) in enumerate(zip(words, starts, strict=True)):
        if not is_timed(word):
            continue
        began, ended = times[-1]
        if start and (
            ends_a_sentence(text[cuts[-1][1] : start])
            or word["start"] >= min(ended + _PAUSE_SECONDS, began + _LONGEST_SECONDS)
        ):
            cuts.append((number, start))
            times.append([word["start"], word["end"]])
        times[-1][1] = max(times[-1][1], word["end"])
    return [
        {"start": start, "end": end, "text": text[a:b], "words": [*words[m:n]]}
        for (start, end), ((m, a), (n, b)) in zip(
            times, pairwise([*cuts, (len(words), len(text))]), strict=True
        )
    ]
