"""From recordings with speakers of their own to recordings with one id per person."""

from collections.abc import Mapping, Sequence
from itertools import combinations, repeat
from math import inf
from operator import itemgetter
from typing import TypeVar

import numpy as np

from pydiar._utils.arrays import Ints
from pydiar._utils.system import garbage_collector_paused
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError
from pydiar.linking.base import Links
from pydiar.results.types import Diarization

_LEAST_OVERLAP_S = 0.1
"""Less may be the rounding of two turns that touch."""

_Frozen = TypeVar("_Frozen", Diarization, SpeakerTable)


def speaker_table(recordings: Sequence[Diarization], with_jfa: bool = False) -> SpeakerTable | None:
    """Of all the recordings' speakers, if there are any."""
    tables = {r.recording: r.speaker_table for r in recordings if r.speaker_table and r.turns}
    by_space = {one.space_id: recording for recording, one in tables.items()}
    if len(by_space) > 1:
        one, other, *_ = by_space.values()
        raise InputError(f"{one} and {other} were diarized with different models, so cannot link")
    return SpeakerTable.concat(list(tables.values()), with_jfa) if tables else None


def cannot_link(recordings: Sequence[Diarization], all_distinct: bool = False) -> Ints:
    """The pairs of speakers who talk at once, or with `all_distinct` who share a recording."""
    pairs: list[tuple[int, int]] = []
    first = 0
    for recording in recordings:
        speakers = speakers_of(recording)
        if all_distinct:
            pairs += combinations(range(first, first + len(speakers)), 2)
        elif len(speakers) > 1 and (together := talking_at_once(recording.turns)):
            number = {speaker: index for index, speaker in enumerate(speakers, first)}
            pairs += [(number[a], number[b]) for a, b in together if a in number and b in number]
        first += len(speakers)
    return np.array(pairs, np.int64).reshape(-1, 2)


def speakers_of(recording: Diarization) -> tuple[str, ...]:
    """Those that it adds to `speaker_table`."""
    return recording.speaker_table.speakers if recording.speaker_table and recording.turns else ()


def talking_at_once(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    """The pairs of speakers whose turns, in time order, overlap."""
    pairs = set()
    latest = -inf
    ends: dict[str, float] = {}
    for start, end, speaker in turns:
        if latest >= (since := start + _LEAST_OVERLAP_S):
            for other, other_end in ends.items():
                if other_end >= since and other != speaker:
                    pairs.add((other, speaker) if other < speaker else (speaker, other))
        if end > ends.get(speaker, -inf):
            ends[speaker] = end
        if end > latest:
            latest = end
    return sorted(pairs)


def person_id(number: int) -> str:
    return f"P{number}"


@garbage_collector_paused()
def with_people(recordings: Sequence[Diarization], links: Links) -> list[Diarization]:
    people = [person_id(label + 1) for label in range(links.labels.max(initial=-1) + 1)]
    ids = [people[label] for label in links.labels.tolist()]
    confidence, first, result = links.confidence.tolist(), 0, []
    for recording in recordings:
        last = first + len(speakers_of(recording))
        result.append(renamed(recording, ids[first:last], confidence[first:last]))
        first = last
    return result


def renamed(recording: Diarization, ids: Sequence[str], confidence: Sequence[float]) -> Diarization:
    """With an id, and the confidence in it, for each speaker of its table."""
    if recording.speaker_table is None or not recording.turns:
        return recording
    names: Mapping[str, str] = dict(zip(recording.speaker_table.speakers, ids, strict=True))
    merged = len(set(ids)) < len(ids)

    def rename(turns: Sequence[Turn]) -> tuple[Turn, ...]:
        # Turn's own constructor is Python code, and there may be millions of turns.
        rows = [(start, end, names[speaker]) for start, end, speaker in turns]
        named = map(tuple.__new__, repeat(Turn), rows)
        return tuple(joined(named) if merged else named)

    least_sure_last = sorted(zip(ids, confidence, strict=True), key=itemgetter(1), reverse=True)
    return _changed(
        recording,
        turns=rename(recording.turns),
        leading_turns=recording.leading_turns and rename(recording.leading_turns),
        speaker_table=_changed(recording.speaker_table, speakers=tuple(ids)),
        confidence=dict(least_sure_last),
    )


def _changed(original: _Frozen, **changes: object) -> _Frozen:
    """`dataclasses.replace` in a tenth of its time, since nothing is checked again."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **changes)
    return copy
