"""Puts speakers on the segments and words of a transcript."""

import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from os import PathLike as OsPath
from pathlib import Path
from typing import Any

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.files import PathLike, read_text
from pydiar.io.folders import safe_id
from pydiar.results.types import Turns, turns_by_recording
from pydiar.transcripts import whisper
from pydiar.transcripts.subtitles import Subtitles
from pydiar.transcripts.transcript import Transcript
from pydiar.transcripts.whisper import Entry, is_timed

_REACH_SECONDS = 2.0  # Text further than this from every turn gets no speaker.
_TIE_SECONDS = 1e-3


def attribute(
    transcript: PathLike | Entry | list[Entry], turns: Turns, *, recording: str | None = None
) -> Transcript:
    """Gives each segment and word to whoever talks most during it, or else nearest to it.

    `transcript` is the path of a Whisper or WhisperX JSON, SRT or VTT file, or Whisper's result.
    `turns` is a Diarization, an Archive or an RTTM path. Where it holds several recordings,
    `recording` picks one; by default the transcript's file name does.
    """
    name = str(transcript) if isinstance(transcript, str | OsPath) else "the transcript"
    document, subtitles = _read(transcript, name)
    talk = _Talk(_turns_of(turns_by_recording(turns), recording, name))
    segments = document["segments"]
    talk.label(segments, [None] * len(segments))
    _label_words(talk, [(one.get("words") or [], one.get("speaker")) for one in segments])
    for words in whisper.flat_words(document):
        held = _by_segment(words, segments)
        _label_words(talk, [(part, one.get("speaker")) for one, part in held])
        for segment, part in held:
            if not segment.get("words"):
                segment["words"] = part
    if far := sum("speaker" not in segment for segment in segments):
        message = f"{name}: {far} of {len(segments)} segments lie far from any turn"
        warnings.warn(f"{message}, and have no speaker", PydiarWarning, stacklevel=2)
    return Transcript(document, subtitles)


class _Talk:
    """When each speaker talks."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        edges: defaultdict[str, list[float]] = defaultdict(list)
        for turn in joined(turns):
            edges[turn.speaker] += turn[:2]
        self._edges = {speaker: np.array(times) for speaker, times in edges.items()}

    def label(self, entries: Sequence[Entry], expected: Sequence[str | None]) -> None:
        """A tie goes to the `expected` speaker, or else to the one whose turn fits closest."""
        starts, ends = (np.array([one[key] for one in entries], float) for key in ("start", "end"))
        best = np.full(len(entries), -_REACH_SECONDS)
        chosen = np.array(expected, object)
        favoured = chosen.copy()
        for speaker, edges in self._edges.items():
            during = _seconds_between(edges, starts, ends)
            around = _seconds_between(edges, starts - 1, ends + 1) - during
            claim = during - _distance(edges, starts, ends)
            claim += _TIE_SECONDS * ((favoured == speaker) - around / 4)
            chosen[claim > best] = speaker
            best = np.maximum(best, claim)
        for entry, speaker in zip(entries, chosen, strict=True):
            _set_speaker(entry, speaker)


def _seconds_between(edges: Floats, starts: Floats, ends: Floats) -> Floats:
    steps = np.diff(edges, prepend=edges[0])
    steps[::2] = 0  # The pauses.
    so_far = steps.cumsum()
    return np.asarray(np.interp(ends, edges, so_far) - np.interp(starts, edges, so_far))


def _distance(edges: Floats, starts: Floats, ends: Floats) -> Floats:
    """From each span to the nearest turn; zero where they meet."""
    following = np.searchsorted(edges[1::2], starts)
    before = starts - np.r_[-np.inf, edges[1::2]][following]
    after = np.r_[edges[::2], np.inf][following] - ends
    return np.asarray(np.minimum(before, after).clip(0))


def _label_words(talk: _Talk, groups: Sequence[tuple[list[Entry], str | None]]) -> None:
    """Each group is a segment's words and its speaker. A word without times follows the last."""
    timed = [(word, speaker) for words, speaker in groups for word in words if is_timed(word)]
    talk.label([word for word, _ in timed], [speaker for _, speaker in timed])
    for words, speaker in groups:
        latest = next((word.get("speaker") for word in words if is_timed(word)), speaker)
        for word in words:
            latest = word.get("speaker") if is_timed(word) else latest
            _set_speaker(word, latest)


def _set_speaker(entry: Entry, speaker: str | None) -> None:
    if speaker is None:
        entry.pop("speaker", None)
    else:
        entry["speaker"] = speaker


def _by_segment(words: list[Entry], segments: list[Entry]) -> list[tuple[Entry, list[Entry]]]:
    ordered = sorted(segments, key=lambda segment: segment["start"]) or [{"start": 0}]
    starts = [segment["start"] for segment in ordered]
    parts: list[list[Entry]] = [[] for _ in ordered]
    index = 0
    for word in words:
        if is_timed(word):
            index = max(bisect_right(starts, (word["start"] + word["end"]) / 2) - 1, 0)
        parts[index].append(word)
    return list(zip(ordered, parts, strict=True))


def _read(transcript: Any, name: str) -> tuple[Entry, Subtitles | None]:
    if not isinstance(transcript, str | OsPath):
        return whisper.checked(transcript, name), None
    text = read_text(transcript)
    if Path(name).suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
        return whisper.parse(text, name), None
    subtitles = Subtitles(text, name)
    segments = [{"start": cue.start, "end": cue.end, "text": cue.text} for cue in subtitles.cues]
    return {"segments": segments}, subtitles


def named_by(transcript: str, recordings: Container[str]) -> str:
    """The id that a transcript's file name stands for."""
    recording = safe_id(Path(transcript).stem)
    while recording not in recordings and "." in recording:  # As in monday.en.srt.
        recording = recording.rpartition(".")[0]
    return recording


def _turns_of(
    recordings: Mapping[str, Iterable[Any]], recording: str | None, name: str
) -> list[Turn]:
    if recording is None:
        if len(recordings) <= 1:
            return [Turn(*turn) for turns in recordings.values() for turn in turns]
        recording = named_by(name, recordings)
    if recording not in recordings:
        some = ", ".join(list(recordings)[:5]) + ", ..." * (len(recordings) > 5)
        raise InputError(
            f"{name}: the turns have no recording {recording!r}; "
            f"say which recording it belongs to ({some})"
        )
    return [Turn(*turn) for turn in recordings[recording]]
