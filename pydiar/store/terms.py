"""What text is searched by. No tokenizer of SQLite finds short words where there are no spaces."""

import re
import unicodedata
from functools import cache

from pydiar.transcripts.text import UNSPACED

# Accents, the vowel points of Hebrew and Arabic, and variation selectors. The marks of other
# scripts are vowels and tones, without which a word is another word.
_OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff"
    "\ufe00-\ufe2f\U000e0100-\U000e01ef]"
)
# Letters that Unicode does not take apart, and the Arabic stroke that only stretches a word.
_PLAIN = {
    **dict(zip("øłđðħŧ\u0131", "olddhti", strict=True)),
    **{"æ": "ae", "œ": "oe", "\u0640": "", "\u02bc": " "},
}
# Korean has spaces, but joins its particles to the word before.
_OWN_TERM = re.compile(f"[{UNSPACED}\uac00-\ud7a3]")


def terms(text: str) -> str:
    """Words without case or accents, a space apart. In scripts without spaces, each character."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    composed = unicodedata.normalize("NFC", "".join(map(_plain, folded)))
    return " ".join(_OWN_TERM.sub(r" \g<0> ", composed).split())


@cache
def _plain(char: str) -> str:
    category = unicodedata.category(char)
    if char != "\u200b" and (category == "Cf" or (category == "Mn" and _OPTIONAL_MARK.match(char))):
        return ""
    return _PLAIN.get(char, char if category[0] in "LMN" else " ")
