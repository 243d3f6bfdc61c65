"""Joining and cutting text in any script, with its spaces and punctuation as they were written."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_BREAKS = re.compile(r"[ \t-\r\x1c-\x1e\x85\u2028\u2029]+")  # Not the no-break and wide spaces.
_HAN_AND_KANA = "\u2e80-\u30ff\u31c0-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
_SOUTHEAST_ASIAN = "\u0e00-\u109f\u1780-\u17ff"
UNSPACED = _HAN_AND_KANA + _SOUTHEAST_ASIAN
"""The ranges of the scripts that put no space between words."""
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_NO_SPACE_BETWEEN_PHRASES = re.compile(
    f"[{_HAN_AND_KANA}]{{2}}|[\u3001-\u303f\uff01-\uff0f\uff1f]."
)
_NO_SPACE_BETWEEN_WORDS = re.compile(f"[{UNSPACED}]{{2}}")
# Through its last space, unless that follows a French opening quote or a dash of dialogue.
_END_OF_SPACED = re.compile(r"(?s:.*?)\s+(?=(?:[\u00ab\u2039\u2013\u2014>-]+\s+)?\S*\Z)")
_MOST_SKIPPED_LETTERS = 30


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", text).strip()


def printable(text: str) -> str:
    """With U+FFFD for what a terminal would obey, or XML or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def join(parts: Iterable[str], words: bool = False) -> str:
    """Phrases, or `words`, with a space between two wherever their script has one."""
    tight = _NO_SPACE_BETWEEN_WORDS if words else _NO_SPACE_BETWEEN_PHRASES
    result: list[str] = []
    for part in filter(None, map(one_line, parts)):
        if result and not tight.match(result[-1][-1] + part[0]):
            result.append(" ")
        result.append(part)
    return "".join(result)


def word_starts(text: str, words: Sequence[str]) -> list[int | None]:
    """Where each word starts in the text, its opening punctuation included. None if it is absent.

    Letter case, accents and punctuation need not agree, since makers strip them from timed words.
    """
    pairs = [(index, letter) for index, char in enumerate(text) for letter in _letters(char)]
    letters = "".join(letter for _, letter in pairs)
    starts: list[int | None] = []
    cursor, slack = 0, _MOST_SKIPPED_LETTERS
    for word in map(_letters, words):
        found = letters.find(word, cursor, cursor + slack + len(word)) if word else -1
        if found < 0:
            starts.append(None)
            slack += len(word)
        else:
            starts.append(_cut(text, pairs[cursor - 1][0] + 1, pairs[found][0]) if cursor else 0)
            cursor, slack = found + len(word), _MOST_SKIPPED_LETTERS
    return starts


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _cut(text: str, after: int, before: int) -> int:
    """Between one word's last letter and the next word's first."""
    if spaced := _END_OF_SPACED.match(text, max(after, before - 80), before):
        return spaced.end()
    while before > after and _opens(text, before - 1):
        before -= 1
    return before


def _opens(text: str, index: int) -> bool:
    if text[index] == '"':
        return text.count('"', 0, index) % 2 == 0
    return unicodedata.category(text[index]) in ("Ps", "Pi") or text[index] in "¿¡"
