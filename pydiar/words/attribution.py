"""Puts speakers on the segments and words of a transcript."""

import logging
import re
import warnings
from collections.abc import Iterable
from math import isfinite
from os import PathLike as OsPath
from pathlib import Path
from typing import Any

from pydiar.errors import InputError, PydiarWarning
from pydiar.io.files import PathLike, read_text
from pydiar.results.types import Diarization, Turns
from pydiar.transcripts import whisper
from pydiar.transcripts.labelling import label
from pydiar.transcripts.segments import Entry
from pydiar.transcripts.subtitles import Subtitles
from pydiar.transcripts.transcript import Transcript
from pydiar.words import clock
from pydiar.words.pairing import Pairing

_log = logging.getLogger(__name__)

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_IN_A_WORD = re.compile(f"[A-Za-z]{_STRAY_BYTE.pattern}|{_STRAY_BYTE.pattern}[A-Za-z]")


def attribute(
    transcript: PathLike | Entry | list[Entry],
    turns: Turns,
    *,
    recording: str | None = None,
    offset: float | None = None,
    keep: bool = False,
) -> Transcript:
    """Gives each segment and word to whoever talks most during it, or else nearest to it.

    Args:
        transcript: The path of a JSON, SRT or VTT file, or a recogniser's result.
        turns: A `Diarization`, an `Archive`, a `Store`, or the path of an RTTM file or a store.
        recording: The id of the transcript's recording. By default its file name tells.
        offset: Seconds to add to the transcript's times. By default, the time at which a video's
            sound starts, if the transcript counts from there.
        keep: Whether to put the words in the store, in place of any that the recording has.

    Returns:
        The transcript with speakers, on the recording's clock.

    Raises:
        InputError: The transcript cannot be read, or its recording or its clock cannot be told;
            or `keep` is asked of turns that are no store.
    """
    store = store_of(turns) if keep else None
    return attributed(transcript, Pairing(turns), recording, offset, store)


def attributed(
    transcript: PathLike | Entry | list[Entry],
    pairing: Pairing,
    recording: str | None,
    offset: float | None,
    store: Path | None,
) -> Transcript:
    path = Path(transcript) if isinstance(transcript, str | OsPath) else None
    name = "the transcript" if path is None else str(transcript)
    if offset is not None and not isfinite(offset):
        raise InputError(f"the offset must be a number of seconds, not {offset}")
    text = None if path is None else read_text(path, keep_stray_bytes=True)
    one = pairing.paired(path, recording)
    document, subtitles = _read(transcript, text, name, one.speakers)
    if offset is None:
        offset = clock.offset_of(document, subtitles is None, one, path, pairing)
    clock.shift(document, offset)
    label(document, one.turns)
    if far := sum("speaker" not in segment for segment in document["segments"]):
        message = f"{name}: {far} of {len(document['segments'])} segments lie far from any turn"
        warnings.warn(f"{message}, and have no speaker", PydiarWarning, stacklevel=3)
    inputs = one.made_from if path is None else (path.absolute(), *one.made_from)
    result = Transcript(document, one.recording or None, offset, inputs, subtitles)
    if store and any(result):
        _keep(store, one, document)
    elif store:  # A failed export must not erase the stored words.
        warnings.warn(f"{name}: has no text, so nothing is kept", PydiarWarning, stacklevel=3)
    return result


def store_of(turns: Turns) -> Path:
    if not (isinstance(turns, str | OsPath) and Path(turns).is_dir()):
        raise InputError("only a store can keep words; `pydiar link --store` makes one")
    return Path(turns).absolute()


def _keep(folder: Path, one: Diarization, document: Entry) -> None:
    from pydiar.store import database, records, words

    with database.writing(folder) as db:
        (recording,) = records.require(db, one.recording)
        replaces = words.exist(db, recording)
        words.save(db, recording, records.load_turns(db, recording).turns, document["segments"])
    if replaces:
        _log.info("%s: the transcript takes the place of its stored words", one.recording)


def _read(
    given: Any, text: str | None, name: str, speakers: Iterable[str]
) -> tuple[Entry, Subtitles | None]:
    if text is None:
        return whisper.checked(given, name), None
    if _STRAY_BYTE.search(text):
        _require_utf8(text, name)
        text = _STRAY_BYTE.sub("\ufffd", text)
    if Path(name).suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
        return whisper.parse(text, name), None
    subtitles = Subtitles(text, name, speakers)
    return {"segments": subtitles.segments}, subtitles


def _require_utf8(text: str, name: str) -> None:
    """A recogniser may cut a character in half. Text in another encoding would lose them all."""
    if '"systeminfo"' in text[:100]:  # whisper.cpp writes UTF-8, and cuts it into tokens.
        return
    stray = len(_STRAY_BYTE.findall(text))
    whole = len(text) - len(text.encode("ascii", "ignore")) - stray
    if stray > max(whole, 3) or (not whole and _STRAY_IN_A_WORD.search(text)):
        raise InputError(f"{name}: is not UTF-8 text; save it as UTF-8")
