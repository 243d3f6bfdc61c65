"""The JSON of Whisper, WhisperX and the OpenAI transcription API."""

import json
from numbers import Real
from typing import Any, TypeAlias

from pydiar.errors import InputError
from pydiar.io.limits import MAX_HOURS

Entry: TypeAlias = dict[str, Any]
"""A segment or a word, with every key that its maker gave it."""

_FLAT_WORD_LISTS = ("words", "word_segments")


def parse(text: str, name: str) -> Entry:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: is not JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: has nesting or numbers that no transcript has") from None
    return checked(document, name)


def checked(document: Any, name: str) -> Entry:
    """A copy to put speakers in. A bare list is taken for the segments."""
    if isinstance(document, list):
        document = {"segments": document}
    if not isinstance(document, dict) or "segments" not in document:
        raise InputError(f'{name}: has no "segments", as the JSON of Whisper and WhisperX has')
    result = {**document, "segments": _entries(document["segments"], f"{name}, segment")}
    for number, segment in enumerate(result["segments"], 1):
        place = f"{name}, segment {number}"
        if not is_timed(segment) or not isinstance(segment.get("text"), str):
            raise InputError(f'{place}: needs a "start", an "end" and a "text"')
        if segment.get("words") is not None:
            segment["words"] = _words(segment["words"], f"{place}, word")
    for key in _FLAT_WORD_LISTS:
        if result.get(key) is not None:
            result[key] = _words(result[key], f"{name}, word")
    return result


def flat_words(document: Entry) -> list[list[Entry]]:
    """The lists of all words that some makers put beside the segments."""
    return [document[key] for key in _FLAT_WORD_LISTS if document.get(key)]


def is_timed(entry: Entry) -> bool:
    """WhisperX gives no times to words that it cannot align, such as numerals."""
    start, end = entry.get("start"), entry.get("end")
    return start is not None and end is not None and start == start and end == end  # nor NaN


def spelling(word: Entry) -> Any:
    return word.get("word", word.get("text"))


def _words(items: Any, place: str) -> list[Entry]:
    words = _entries(items, place)
    for number, word in enumerate(words, 1):
        if not isinstance(spelling(word), str):
            raise InputError(f'{place} {number}: needs its text, as "word"')
    return words


def _entries(items: Any, place: str) -> list[Entry]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{place}s: must be a list of objects")
    for number, item in enumerate(items, 1):
        if not is_timed(item):
            continue
        for key in "start", "end":
            value: Any = item[key]
            is_number = isinstance(value, (float, Real)) and not isinstance(value, bool)
            if not (is_number and 0 <= value <= MAX_HOURS * 3600):
                raise InputError(
                    f"{place} {number}: the {key} {value!r:.40} is not a number of seconds "
                    f"from 0 to {MAX_HOURS} hours"
                )
        if item["end"] < item["start"]:
            raise InputError(f"{place} {number}: ends before it starts")
    return [dict(item) for item in items]
