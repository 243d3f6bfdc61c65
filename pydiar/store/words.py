"""The words of recordings. They are kept by time alone, and get their speakers from the turns.

`passages` and its full-text index are derived from both, and `index` makes them anew.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from sqlite3 import Connection
from typing import Any

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.limits import MAX_HOURS
from pydiar.store import validation
from pydiar.store.queries import value
from pydiar.store.terms import terms
from pydiar.transcripts.labelling import label
from pydiar.transcripts.segments import Entry, ends_a_sentence, is_timed, spelling
from pydiar.transcripts.subtitles import Cue
from pydiar.transcripts.text import join, printable
from pydiar.transcripts.transcript import Transcript

_LATEST_SECONDS = 2 * MAX_HOURS * 3600
_PASSAGE_PAUSE_SECONDS, _PASSAGE_SECONDS = 2.0, 30.0


def save(
    db: Connection,
    recording: int,
    turns: Iterable[Turn],
    segments: Iterable[Entry],
    recogniser: str | None = None,
) -> None:
    """In place of any that it had. `turns` are under the labels of its clusters."""
    query = "REPLACE INTO transcripts VALUES (?, ?, ?)"
    db.execute(query, (recording, recogniser, _packed(segments)))
    db.execute("DELETE FROM transcript_parts WHERE recording = ?", (recording,))
    index(db, recording, turns)


def save_part(db: Connection, recording: int, digest: str, segments: Iterable[Entry]) -> None:
    """Of a recording that is still being transcribed. The digest names the work that made it."""
    query = "REPLACE INTO transcript_parts VALUES (?, ?, ?)"
    db.execute(query, (recording, digest, _packed(segments)))


def saved_parts(db: Connection, recording: int) -> set[str]:
    rows = db.execute("SELECT digest FROM transcript_parts WHERE recording = ?", (recording,))
    return {digest for (digest,) in rows}


def load_part(db: Connection, recording: int, digest: str) -> list[Entry]:
    query = "SELECT segments FROM transcript_parts WHERE recording = ? AND digest = ?"
    return _unpacked(value(db, query, recording, digest))


def recogniser_of(db: Connection, recording: int) -> str | None:
    """None if its words came from a transcript."""
    found: str | None = value(
        db, "SELECT recogniser FROM transcripts WHERE recording = ?", recording
    )
    return found


def exist(db: Connection, recording: int) -> bool:
    """True also where a recogniser found nothing to write down."""
    return bool(value(db, "SELECT 1 FROM transcripts WHERE recording = ?", recording))


def untranscribed(db: Connection) -> int:
    """How many recordings have no words."""
    query = "SELECT count(*) FROM recordings WHERE state = 'linked' AND id NOT IN"
    return int(value(db, f"{query} (SELECT recording FROM transcripts)"))


def load(
    db: Connection, recording: int, turns: Iterable[Turn], start: float = 0, end: float = inf
) -> list[Entry]:
    """The segments that reach into that stretch, with the speakers of those turns."""
    packed = value(db, "SELECT segments FROM transcripts WHERE recording = ?", recording)
    segments = [] if packed is None else _unpacked(packed, start, end)
    label({"segments": segments}, turns)
    return segments


def index(db: Connection, recording: int, turns: Iterable[Turn]) -> None:
    """Whatever changes a recording's turns must call this. A change of people need not."""
    unindex(db, recording)
    cues = Transcript({"segments": load(db, recording, turns)})
    for start, end, text, speaker in _passages(cues):
        row = recording, speaker, start, end, text
        number = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        db.execute("INSERT INTO passage_index (rowid, terms) VALUES (?, ?)", (number, terms(text)))


def unindex(db: Connection, recording: int) -> None:
    own = "FROM passages WHERE recording = ?"
    db.execute(f"DELETE FROM passage_index WHERE rowid IN (SELECT id {own})", (recording,))
    db.execute(f"DELETE {own}", (recording,))


def purge(db: Connection) -> None:
    """FTS5 only marks a deleted term, which stays in the file until the index is merged."""
    db.execute("INSERT INTO passage_index (passage_index) VALUES ('optimize')")


def _passages(cues: Iterable[Cue]) -> Iterator[Cue]:
    """Cues of one speaker, joined to the end of a sentence, since subtitles cut anywhere."""
    run: list[Cue] = []
    for cue in cues:
        if run and (
            cue.speaker != run[-1].speaker
            or ends_a_sentence(run[-1].text)
            or cue.start > run[-1].end + _PASSAGE_PAUSE_SECONDS
            or cue.end > run[0].start + _PASSAGE_SECONDS
        ):
            yield _joined(run)
            run = []
        run.append(cue)
    if run:
        yield _joined(run)


def _joined(run: Sequence[Cue]) -> Cue:
    return run[0]._replace(end=max(cue.end for cue in run), text=join(cue.text for cue in run))


def _packed(segments: Iterable[Entry]) -> bytes:
    stored = sorted(map(_compact, segments), key=lambda segment: segment[0])
    text = json.dumps(stored, separators=(",", ":"), ensure_ascii=False).encode()
    if len(text) > validation.MOST_UNPACKED_BYTES or not all(map(_is_segment, stored)):
        most = f"{validation.MOST_UNPACKED_BYTES >> 20} MiB of words within {2 * MAX_HOURS} hours"
        raise InputError(f"a store holds, of one recording, up to {most}")
    return zlib.compress(text)


def _unpacked(packed: bytes, start: float = 0, end: float = inf) -> list[Entry]:
    stored = validation.from_json(validation.unpacked(packed), "words")
    validation.require(type(stored) is list and all(map(_is_segment, stored)), "words")
    return [
        {"start": first, "end": last, "text": text}
        | ({"words": [{"word": w, "start": a, "end": b} for a, b, w in words]} if words else {})
        for first, last, text, words in stored
        if first < end and (start < last or start == first)
    ]


def _compact(segment: Entry) -> list[Any]:
    def timed(entry: Entry, text: str) -> list[Any]:
        keys = "start", "end"
        times = (round(float(entry[key]), 3) if is_timed(entry) else None for key in keys)
        return [*times, printable(text)]

    words = [timed(word, spelling(word)) for word in segment.get("words") or []]
    return [*timed(segment, segment["text"]), words]


def _is_segment(stored: Any) -> bool:
    match stored:
        case [float(start), float(end), str(), list(words)]:
            return 0 <= start <= end <= _LATEST_SECONDS and all(map(_is_word, words))
    return False


def _is_word(stored: Any) -> bool:
    match stored:
        case [float(start), float(end), str()]:
            return 0 <= start <= end <= _LATEST_SECONDS
        case [None, None, str()]:
            return True
    return False
