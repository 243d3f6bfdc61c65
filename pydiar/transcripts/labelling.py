"""Gives each segment and word to whoever talks during it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import Turn, joined
from pydiar.transcripts.segments import Entry, flat_words, is_timed

_REACH_SECONDS = 2.0  # Text further than this from every turn gets no speaker.
_TIE_SECONDS = 1e-3


def label(document: Entry, turns: Iterable[Turn]) -> None:
    """Sets the "speaker" of each segment and word, or removes it where nobody is near."""
    talk, segments = _Talk(turns), document["segments"]
    talk.label(segments, [None] * len(segments))
    _label_words(talk, [(one.get("words") or [], one.get("speaker")) for one in segments])
    for words in flat_words(document):
        held = _by_segment(words, segments)
        _label_words(talk, [(part, one.get("speaker")) for one, part in held])
        for segment, part in held:
            if not segment.get("words"):
                segment["words"] = part


def seconds_in_silence(turns: Iterable[Turn], starts: Floats, ends: Floats) -> float:
    """How much of those spans lies outside all the turns."""
    edges = np.ravel([turn[:2] for turn in joined(Turn(a, b, "") for a, b, _ in turns)] or [(0, 0)])
    return float((ends - starts - _seconds_between(edges, starts, ends)).sum())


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
