"""From recordings with speakers of their own to recordings with one id per person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, repeat
from math import inf
from numbers import Integral
from operator import attrgetter, itemgetter
from typing import TypeVar

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar._utils.system import garbage_collector_paused
from pydiar.clustering.tree import NO_PAIRS, Tree
from pydiar.core.calibration import Calibration
from pydiar.core.speakers import Voiceprints
from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError
from pydiar.linking.calibrated import (
    Links,
    centre,
    confidences,
    crowd_size,
    link_by_probability,
    needed_log_ratio,
    probable_tree,
)
from pydiar.linking.ward import DEFAULT_DISTANCE, HEIGHTS, dendrogram, link_by_ward
from pydiar.models.model import load_model
from pydiar.pipelines.options import Settings
from pydiar.results.types import Diarization

_LEAST_OVERLAP_S = 0.1
"""Less may be the rounding of two turns that touch."""

_Frozen = TypeVar("_Frozen", Diarization, Voiceprints)


@dataclass(frozen=True)
class Linker:
    settings: Settings
    threshold: float | None = None
    people: int | None = None
    distance: str | None = None
    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.people is not None and not (isinstance(self.people, Integral) and self.people > 0):
            raise InputError(f"people must be a whole number from 1, not {self.people!r}")
        if self.people is not None and self.threshold is not None:
            raise InputError("give a threshold or a number of people, not both")
        if self.distance not in (None, *HEIGHTS):
            raise InputError(f"the distance must be one of {', '.join(HEIGHTS)}")
        if self.distance and self.settings.networks:
            raise InputError("the paper's distances need JFA, which the neural preset replaces")
        if self.settings.preset != "paper":
            needed_log_ratio(self.threshold, 1)

    @property
    def uses_ward(self) -> bool:
        return self.settings.preset == "paper" or self.distance is not None

    @property
    def _counted(self) -> bool:
        """Whether merging a recording's speakers could leave fewer than the user asked for."""
        return self.settings.speakers is not None and self.settings.speakers[0] > 1

    def link(self, recordings: Sequence[Diarization]) -> Links:
        """A label and a confidence for each row of the recordings' voiceprints."""
        prints = _comparable(recordings)
        if not prints:
            return Links(np.empty(0, int), np.empty(0))
        vectors, seconds, calibration = _stacked(prints)
        apart, people = self.apart(recordings), self.people
        if self.settings.preset != "paper":
            links = link_by_probability(
                vectors,
                seconds,
                calibration,
                apart,
                threshold=self.threshold,
                people=people,
                jobs=self.jobs,
            )
            if self.distance is None:
                return links
            people = int(links.labels.max()) + 1  # so that the threshold keeps its meaning
        model = load_model(self.settings.model)
        if prints[0].space != model.fingerprint:
            raise InputError("the paper's distances need the model that made the voiceprints")
        labels = link_by_ward(
            prints,
            model.jfa,
            self.distance or DEFAULT_DISTANCE,
            height=None if people else self.threshold,
            people=people,
            apart=apart if self._counted else NO_PAIRS,
            jobs=self.jobs,
        )
        evidence = calibration.evidence(seconds)
        crowd = crowd_size(len(labels), int(labels.max()) + 1)
        return Links(labels, confidences(vectors, evidence, labels, calibration, crowd))

    def hierarchy(self, recordings: Sequence[Diarization]) -> tuple[Tree, float]:
        """The tree that `link` cuts by its threshold, and the height of that cut."""
        prints = _comparable(recordings)
        if not self.uses_ward:
            return probable_tree(*_stacked(prints), self.apart(recordings), self.threshold)
        distance = self.distance or DEFAULT_DISTANCE
        apart = self.apart(recordings if self._counted else ())
        tree = dendrogram(prints, load_model(self.settings.model).jfa, distance, apart, self.jobs)
        if self.settings.preset == "paper":
            return tree, HEIGHTS[distance] if self.threshold is None else self.threshold
        made = tree.leaves - int(self.link(recordings).labels.max()) - 1
        return tree, float(np.r_[0, tree.heights][made : made + 2].mean())

    def apart(self, recordings: Sequence[Diarization]) -> Ints:
        """The pairs of rows that cannot be one person."""
        pairs: list[tuple[int, int]] = []
        first = 0
        for recording in recordings:
            speakers = recording.voiceprints.speakers if recording.voiceprints else ()
            if self._counted:
                pairs += combinations(range(first, first + len(speakers)), 2)
            elif len(speakers) > 1 and (together := talking_at_once(recording.turns)):
                row = {speaker: index for index, speaker in enumerate(speakers, first)}
                pairs += [(row[a], row[b]) for a, b in together if a in row and b in row]
            first += len(speakers)
        return np.array(pairs, np.int64).reshape(-1, 2)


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


def _comparable(recordings: Sequence[Diarization]) -> list[Voiceprints]:
    prints = {r.recording: r.voiceprints for r in recordings if r.voiceprints and r.turns}
    by_space = {one.space: recording for recording, one in prints.items()}
    if len(by_space) > 1:
        one, other, *_ = by_space.values()
        raise InputError(f"{one} and {other} were diarized with different models, so cannot link")
    return list(prints.values())


def _stacked(prints: Sequence[Voiceprints]) -> tuple[Floats, Floats, Calibration]:
    vectors = np.concatenate([one.vectors for one in prints], dtype=np.float32)
    seconds = np.concatenate([one.seconds for one in prints])
    recordings = np.arange(len(prints)).repeat([len(one.speakers) for one in prints])
    calibration = typical([one.calibration for one in prints])
    return vectors, seconds, centre(vectors, seconds, recordings, calibration)


def typical(calibrations: Sequence[Calibration]) -> Calibration:
    return sorted(calibrations, key=attrgetter("offset"))[len(calibrations) // 2]


def person_id(number: int) -> str:
    return f"P{number}"


@garbage_collector_paused()
def with_people(recordings: Sequence[Diarization], links: Links) -> list[Diarization]:
    people = [person_id(label + 1) for label in range(links.labels.max(initial=-1) + 1)]
    ids = [people[label] for label in links.labels.tolist()]
    confidence, first, result = links.confidence.tolist(), 0, []
    for recording in recordings:
        last = first + len(recording.voiceprints.speakers if recording.voiceprints else ())
        result.append(renamed(recording, ids[first:last], confidence[first:last]))
        first = last
    return result


def renamed(recording: Diarization, ids: Sequence[str], confidence: Sequence[float]) -> Diarization:
    """With an id, and the confidence in it, for each row of its voiceprints."""
    if recording.voiceprints is None:
        return recording
    names: Mapping[str, str] = dict(zip(recording.voiceprints.speakers, ids, strict=True))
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
        voiceprints=_changed(recording.voiceprints, speakers=tuple(ids)),
        confidence=dict(least_sure_last),
    )


def _changed(original: _Frozen, **changes: object) -> _Frozen:
    """`dataclasses.replace` in a tenth of its time, since nothing is checked again."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **changes)
    return copy
