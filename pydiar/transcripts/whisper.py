"""The JSON of Whisper, WhisperX, whisper.cpp, transformers and the OpenAI transcription API."""

import json
from collections.abc import Callable
from itertools import pairwise
from numbers import Real
from statistics import median
from typing import Any

from pydiar.errors import InputError
from pydiar.io.limits import MAX_HOURS
from pydiar.transcripts.segments import (
    SLACK_SECONDS,
    Entry,
    flat_words,
    in_order,
    is_timed,
    segments_of,
    spelling,
)
from pydiar.transcripts.text import join

_LETTERS_PER_SECOND = 15
_LONGEST_WORD_SECONDS = 1.0
_RESTART_SECONDS = 15
"""Chunks whose times go back by this much count from the start of each 30 s window."""


def parse(text: str, name: str) -> Entry:
    try:
        document = json.loads(text, strict=False)  # whisper.cpp leaves tabs and newlines bare.
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: is not JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: has nesting or numbers that no transcript has") from None
    return checked(document, name)


def checked(document: Any, name: str) -> Entry:
    """A copy with "segments", to put speakers in. A bare list is taken for the segments."""
    if isinstance(document, list):
        document = {"segments": document}
    result = dict(document) if isinstance(document, dict) else {}
    for key in "words", "word_segments":
        if result.get(key) is not None:
            result[key] = _words(result[key], f"{name}, word")
    for key, read in _OTHER_LISTS.items():
        if isinstance(result.get(key), list):
            place = f"{name}, segment"
            result[key] = _segments(read(_objects(result[key], place), name), place)
            result["segments"] = _grouped(result[key], result.get("text"))
            return result
    words = next(iter(flat_words(result)), [])
    # Other makers, who spell a word as "text", count in other units.
    if not result.get("segments") and any("word" in word and is_timed(word) for word in words):
        text = result.get("text")
        has_text = isinstance(text, str) and text.strip()
        result["segments"] = segments_of(words, str(text) if has_text else _text_of(words))
    elif "segments" in result:
        result["segments"] = _segments(result["segments"], f"{name}, segment")
    else:
        raise InputError(
            f'{name}: has no "segments", "chunks", "transcription" or timed "words";'
            " ask the recogniser for timestamps"
        )
    return result


def _from_whisper_cpp(items: list[Entry], name: str) -> list[Entry]:
    for item in items:
        item |= _offsets(item)
        if words := _words_of_tokens(item, name):
            item["words"] = words
    return items


def _offsets(item: Entry) -> Entry:
    """In seconds, from whisper.cpp's milliseconds."""
    offsets = item.get("offsets")
    pair: list[Any] = [offsets.get("from"), offsets.get("to")] if isinstance(offsets, dict) else []
    if not pair or not all(_is_number(time) and abs(time) < 1e15 for time in pair):
        return {}
    return {"start": pair[0] / 1000, "end": pair[1] / 1000}


def _words_of_tokens(segment: Entry, name: str) -> list[Entry]:
    """`--output-json-full` times each token. One that starts a word starts with a space."""
    words: list[Entry] = []
    for token in _objects(segment.get("tokens", []), f"{name}, token"):
        text, times = str(token.get("text", "")), _offsets(token)
        if text.startswith("[_"):  # such as [_BEG_]
            continue
        if not (times and is_timed(segment)):
            return []
        start, end = segment["start"] - SLACK_SECONDS, segment["end"] + SLACK_SECONDS
        if not start <= times["start"] <= times["end"] <= end:  # Its VAD moves only the segments.
            return []
        if words and not text.startswith(" ") and _is_one_word(words[-1]["word"], text):
            words[-1] |= {"word": words[-1]["word"] + text, "end": times["end"]}
        else:
            words.append({"word": text, **times})
    return words


def _is_one_word(first: str, second: str) -> bool:
    return " " in join([first, second], words=True)


def _from_transformers(items: list[Entry], name: str) -> list[Entry]:
    """Whisper may predict no end for a chunk, which then lasts as long as its text takes."""
    for item in items:
        if isinstance(times := item.get("timestamp"), list | tuple) and len(times) == 2:
            item["start"], item["end"] = times
    ended = 0
    for number, (item, following) in enumerate(pairwise([*items, {}]), 1):
        start: Any = ended if item.get("start", 0) is None else item.get("start")
        if not _is_number(start) or not 0 <= start <= MAX_HOURS * 3600:
            continue
        later: Any = following.get("start")
        if _is_number(later) and later < start - _RESTART_SECONDS:
            raise InputError(
                f"{name}, segment {number + 1}: its clock starts again, at {later} s after"
                f" {start} s; transcribe with chunk_length_s, which counts from the file's start"
            )
        if item.get("end") is None:
            guess = start + len(str(item.get("text"))) / _LETTERS_PER_SECOND
            item["end"] = max(start, min(guess, later)) if _is_number(later) else guess
        item["start"], ended = start, item["end"]
    return items


_OTHER_LISTS: dict[str, Callable[[list[Entry], str], list[Entry]]] = {
    "transcription": _from_whisper_cpp,
    "chunks": _from_transformers,
}


def _grouped(pieces: list[Entry], text: Any) -> list[Entry]:
    """These makers put single words or tokens in the same list as segments, if asked to."""
    if (
        len(pieces) < 2
        or any(" " in piece["text"].strip() for piece in pieces)
        or median(piece["end"] - piece["start"] for piece in pieces) >= _LONGEST_WORD_SECONDS
    ):
        return pieces
    return segments_of(pieces, text if isinstance(text, str) and text else _text_of(pieces))


def _text_of(words: list[Entry]) -> str:
    spellings = [*map(spelling, words)]
    have_own_spaces = any(one.startswith(" ") for one in spellings[1:])
    return "".join(spellings) if have_own_spaces else join(spellings, words=True)


def _segments(items: Any, place: str) -> list[Entry]:
    segments = _timed(items, place)
    for number, segment in enumerate(segments, 1):
        if not is_timed(segment) or not isinstance(segment.get("text"), str):
            raise InputError(f'{place} {number}: needs a "start", an "end" and a "text"')
        if segment.get("words") is not None:
            segment["words"] = _words(segment["words"], f"{place} {number}, word")
    return segments


def _words(items: Any, place: str) -> list[Entry]:
    words = _timed(items, place)
    for number, word in enumerate(words, 1):
        if not isinstance(spelling(word), str):
            raise InputError(f'{place} {number}: needs its text, as "word"')
    return words


def _timed(items: Any, place: str) -> list[Entry]:
    entries = _objects(items, place)
    for number, entry in enumerate(entries, 1):
        if not is_timed(entry):
            continue
        for key in "start", "end":
            if not (_is_number(time := entry[key]) and -SLACK_SECONDS < time <= MAX_HOURS * 3600):
                raise InputError(
                    f"{place} {number}: the {key} {time!r:.40} is not a number of seconds "
                    f"from 0 to {MAX_HOURS} hours"
                )
        if not 0 <= entry["start"] <= entry["end"]:
            times = in_order(entry["start"], entry["end"], f"{place} {number}:")
            entry["start"], entry["end"] = times
    return entries


def _objects(items: Any, place: str) -> list[Entry]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{place}s: must be a list of objects")
    return [dict(item) for item in items]


def _is_number(value: Any) -> bool:
    return isinstance(value, (float, Real)) and not isinstance(value, bool)
