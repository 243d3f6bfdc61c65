"""Puts a transcript on its recording's clock.

A video's sound may start after its picture. Turns and published subtitles count from the start of
the video, but a recogniser counts from the first sample.
"""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np

from pydiar.errors import InputError
from pydiar.io.folders import VIDEO_SUFFIXES
from pydiar.results.types import Diarization
from pydiar.transcripts.labelling import label, seconds_in_silence
from pydiar.transcripts.segments import Entry, flat_words, is_timed
from pydiar.words.pairing import Pairing

_log = logging.getLogger(__name__)

_SHIFTED = "pydiar_offset"
"""A key of the JSON, by which a transcript that was moved once is not moved again."""
_CODEC_DELAY_SECONDS = 0.15
_TELLING_SECONDS = 1.0
"""Of text in silence, by which one clock must beat the other."""


def offset_of(
    document: Entry, recognised: bool, one: Diarization, path: Path | None, pairing: Pairing
) -> float:
    """The start of the sound or zero, whichever leaves less of the text in silence.

    Where that does not tell, a `recognised` transcript counts from the first sample.
    """
    late = round(_start_of_sound(one, path, pairing), 3)
    if late < _CODEC_DELAY_SECONDS or _SHIFTED in document or not document["segments"]:
        return 0.0
    starts, ends = np.array([[s["start"], s["end"]] for s in document["segments"]], float).T
    unmoved, moved = (seconds_in_silence(one, starts + by, ends + by) for by in (0, late))
    if abs(unmoved - moved) >= _TELLING_SECONDS or (not recognised and late < _TELLING_SECONDS):
        counts_from_sound = moved < unmoved
    elif recognised or _speakers(document, one, 0) == _speakers(document, one, late):
        counts_from_sound = recognised
    else:
        raise InputError(
            f"{path}: the sound of {one.recording} starts {late:g} s late, and these subtitles fit"
            f" either clock; give --offset {late:g} if a recogniser made them, or else --offset 0"
        )
    if counts_from_sound:
        _log.info(
            "%s: the sound starts %g s late, which is added to the times", one.recording, late
        )
    return late if counts_from_sound else 0.0


def shift(document: Entry, seconds: float) -> None:
    """Adds to the times of all segments and words."""
    if not seconds:
        return
    segments = document["segments"]
    lists = [segments, *flat_words(document), *(one.get("words") or [] for one in segments)]
    for entry in {id(entry): entry for entries in lists for entry in entries}.values():
        if is_timed(entry):
            entry |= {key: max(round(entry[key] + seconds, 3), 0) for key in ("start", "end")}
    if "chunks" not in document and "transcription" not in document:  # Their own times stay.
        document[_SHIFTED] = seconds


def _start_of_sound(one: Diarization, path: Path | None, pairing: Pairing) -> float:
    """RTTM names no file, so there the video beside the transcript tells."""
    if one.sound is not None:
        return one.sound.start
    with suppress(InputError):
        for file in [one.source] if one.source else pairing.audio_beside(path) if path else []:
            if file.suffix.lower() in VIDEO_SUFFIXES:
                from pydiar.io.packets import first_sample_time

                return first_sample_time(file)
    return 0.0


def _speakers(document: Entry, one: Diarization, seconds: float) -> list[str | None]:
    copy = {"segments": [{"start": s["start"], "end": s["end"]} for s in document["segments"]]}
    shift(copy, seconds)
    label(copy, one.turns)
    return [segment.get("speaker") for segment in copy["segments"]]
