"""NIST's RTTM (who speaks when) and UEM (what to score)."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.files import PathLike, read_text
from pydiar.io.limits import MAX_HOURS

_OTHER_TYPES = {
    *("A/P", "CB", "EDIT", "FILLER", "IP", "LEXEME", "NO_RT_METADATA", "NON-LEX"),
    *("NON-SPEECH", "NOSCORE", "SEGMENT", "SPKR-INFO", "SU"),
}
_LATEST = MAX_HOURS * 3600.0
_UNSAFE = re.compile(r"[\s\0-\x1f\ufeff\ud800-\udfff]+|;;+")
_CONFIDENCE = re.compile(r"<?N/?A>?|-|[-+]?\d*\.\d+(e[-+]?\d+)?\??|[01]|nan|none", re.IGNORECASE)


def read_rttm(path: PathLike) -> dict[str, list[Turn]]:
    """Each recording's turns, in time order."""
    recordings: dict[str, list[Turn]] = {}
    names: dict[str, str] = {}  # One string per speaker, however many turns they have.
    for number, fields in _records(path):
        try:
            if fields[0] != "SPEAKER" and not _is_speaker_line(fields[0]):
                continue
            if len(fields) != 10 or fields[8] != "<NA>":
                _check_columns(fields)
            start = _seconds(fields[3], "start")
            end = round((start + _seconds(fields[4], "duration")) * 1e6) / 1e6
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        turn = Turn(start, max(start, end), names.setdefault(fields[7], fields[7]))
        recordings.setdefault(fields[1], []).append(turn)
    for turns in recordings.values():
        turns.sort()
    return recordings


def read_uem(path: PathLike) -> dict[str, list[tuple[float, float]]]:
    """Each recording's (start, end) regions, in time order."""
    recordings: dict[str, list[tuple[float, float]]] = {}
    for number, fields in _records(path):
        try:
            if len(fields) != 4:
                raise ValueError(
                    f"has {len(fields)} columns; UEM has 4: recording, channel, start and end"
                )
            start, end = _seconds(fields[2], "start"), _seconds(fields[3], "end", math.inf)
            if end < start:
                raise ValueError(f"ends at {fields[3]}, before its start at {fields[2]}")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        recordings.setdefault(fields[0], []).append((start, end))
    return {recording: sorted(regions) for recording, regions in recordings.items()}


def rttm_lines(recordings: Mapping[str, Iterable[Turn]]) -> Iterator[str]:
    whole = {recording: list(turns) for recording, turns in recordings.items()}
    ids = distinct(whole, one_word)
    names = distinct((speaker for turns in whole.values() for _, _, speaker in turns), one_word)
    for recording, turns in whole.items():
        for start, end, speaker in turns:
            times = f"{start:.3f} {round(end, 3) - round(start, 3):.3f}"
            yield f"SPEAKER {ids[recording]} 1 {times} <NA> <NA> {names[speaker]} <NA> <NA>\n"


def distinct(
    names: Iterable[str], spell: Callable[[str], str], fold: Callable[[str], str] = str
) -> dict[str, str]:
    """How a format spells each name, with a number where two would otherwise read the same."""

    def key(spelling: str) -> str:
        return fold(unicodedata.normalize("NFC", spelling))

    spelled = {name: spell(name) for name in set(names)}
    natural, taken = set(map(key, spelled.values())), set()
    for name in sorted(spelled, key=lambda name: (spelled[name] != name, name)):
        if key(spelled[name]) in taken:
            numbered = (f"{spelled[name]}_{number}" for number in count(2))
            spelled[name] = next(one for one in numbered if key(one) not in natural)
            natural.add(key(spelled[name]))
        taken.add(key(spelled[name]))
    return spelled


def one_word(name: str) -> str:
    """A name as one column of a format that spaces divide."""
    return _UNSAFE.sub("_", name.strip()) or "_"


def _records(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    # Files joined with `cat` keep their byte order marks, and accents have two spellings.
    text = unicodedata.normalize("NFC", read_text(path).replace("\ufeff", ""))
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.partition(";;")[0].split()
        if fields and fields[0][0] not in "#;":
            yield number, fields


def _is_speaker_line(kind: str) -> bool:
    if kind.upper() != "SPEAKER" and kind.upper() not in _OTHER_TYPES:
        raise ValueError(f"is not RTTM: it starts with {kind[:40]!r}, not with SPEAKER")
    return kind.upper() == "SPEAKER"


def _check_columns(fields: list[str]) -> None:
    if len(fields) < 8:
        raise ValueError(f"has {len(fields)} columns; RTTM has 8 to 10")
    if len(fields) > 10:
        raise ValueError(f"has {len(fields)} columns; RTTM has 8 to 10, and no spaces in names")
    if len(fields) > 8 and not _CONFIDENCE.fullmatch(fields[8]):
        raise ValueError(
            f"has {fields[8][:40]!r} where a confidence or <NA> belongs; names cannot hold spaces"
        )


def _seconds(text: str, what: str, latest: float = _LATEST) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if 0 <= value <= latest:
        return value
    if value < 0:
        raise ValueError(f"the {what} {text} is negative")
    if value > 0:
        raise ValueError(f"the {what} {text} s is past the limit of {MAX_HOURS} hours")
    advice = "; write decimals with a point" if "," in text else ""
    raise ValueError(f"the {what} {text[:40]!r} is not a number of seconds{advice}")
