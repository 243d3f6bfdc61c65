"""The speech of a recording with its silences taken out, and the way back to its clock."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import ceil
from typing import TypeAlias

from pydiar.core.timeline import SAMPLE_RATE, Turn, joined
from pydiar.transcripts.segments import Entry

Chunk: TypeAlias = list[tuple[int, int]]
"""Spans of samples, which the recogniser gets as one sound."""

_MARGIN_SECONDS = 0.4
"""Around each turn, for a soft start or end. Twice this is what remains of a long silence."""
_CHUNK_SECONDS = 300


def speech_chunks(turns: Iterable[Turn]) -> list[Chunk]:
    """Some minutes of speech each. One ends in a pause, unless there is none for as long again."""
    size, margin = _CHUNK_SECONDS * SAMPLE_RATE, round(_MARGIN_SECONDS * SAMPLE_RATE)
    speech = joined(Turn(start, end, "") for start, end, _ in turns if start < end)
    runs = [(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)) for start, end, _ in speech]
    middles = [0, *((before[1] + after[0]) // 2 for before, after in pairwise(runs)), 2**62]
    chunks: list[Chunk] = []
    filled = size
    for (start, end), (earliest, latest) in zip(runs, pairwise(middles), strict=False):
        start, end = max(start - margin, earliest), min(end + margin, latest)
        count = ceil((end - start) / size)
        for first, last in pairwise(start + (end - start) * k // count for k in range(count + 1)):
            if filled >= size:
                chunks.append([])
                filled = 0
            filled += last - first
            if chunks[-1] and chunks[-1][-1][1] == first:
                first = chunks[-1].pop()[0]
            chunks[-1].append((first, last))
    return chunks


def on_the_recordings_clock(words: Sequence[Entry], chunk: Chunk) -> list[Entry]:
    """From times in the chunk's sound. A word stays within the span that holds its middle."""
    spans = [(start / SAMPLE_RATE, end / SAMPLE_RATE) for start, end in chunk]
    offsets = [0.0, *accumulate(end - start for start, end in spans[:-1])]
    result, latest = [], 0.0
    for word in words:
        number = max(bisect_right(offsets, (word["start"] + word["end"]) / 2) - 1, 0)
        (first, last), offset = spans[number], offsets[number]
        start, end = (min(max(first + word[k] - offset, first), last) for k in ("start", "end"))
        latest = max(start, latest)  # Whisper's windows may overlap a little.
        result.append(word | {"start": latest, "end": max(end, latest)})
    return result
