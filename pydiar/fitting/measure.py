"""How well a pipeline does on a labelled set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pydiar._utils.threads import map_ahead
from pydiar.core.timeline import Turn, joined, to_mask
from pydiar.evaluation.metrics import Score, score
from pydiar.fitting.calibration import Labelled
from pydiar.fitting.sets import LabelledSet, Recording
from pydiar.linking.collection import speaker_table, speakers_of, with_people
from pydiar.pipelines.pipeline import Pipeline
from pydiar.results.types import Diarization

_PER_WRONG_COUNT = 0.05
"""A speaker too many or too few costs little DER, and yet users must mend it."""


class Errors(NamedTuple):
    """A set's within- and across-recording DER and its wrong counts, as fractions."""

    wr_der: float
    ar_der: float
    wrong_counts: float
    """The recordings whose number of speakers is wrong."""

    @property
    def total(self) -> float:
        return (self.wr_der + self.ar_der) / 2 + _PER_WRONG_COUNT * self.wrong_counts


def diarized(
    pipeline: Pipeline, labelled: LabelledSet, threads: int, embed: bool
) -> list[Diarization]:
    def summary(one: Recording) -> Diarization:
        result, features = pipeline.diarize(one.features, one.job)
        return (
            replace(result, speaker_table=pipeline.embed(result, features, one.job))
            if embed
            else result
        )

    return list(map_ahead(summary, labelled.recordings.values(), threads))


def errors(pipeline: Pipeline, labelled: LabelledSet, threads: int, link: bool = True) -> Errors:
    """Without `link`, arDER is given as wrDER."""
    results = diarized(pipeline, labelled, threads, link)
    found = _score(labelled, with_people(results, pipeline.link(results)) if link else results)
    wrong = [
        len(result.speakers) != len({turn.speaker for turn in one.turns})
        for result, one in zip(results, labelled.recordings.values(), strict=True)
    ]
    return Errors(found.wr_der, found.ar_der if link else found.wr_der, float(np.mean(wrong)))


def _score(labelled: LabelledSet, results: Sequence[Diarization]) -> Score:
    reference: Mapping[str, Sequence[Turn]] = {
        name: joined(turn._replace(speaker=one.turns[0].speaker) for turn in result)
        if one.is_solo_label
        else one.turns
        for result, (name, one) in zip(results, labelled.recordings.items(), strict=True)
    }
    uem = labelled.uem and {name: labelled.uem[name] for name in reference if name in labelled.uem}
    return score(reference, {result.recording: result for result in results}, uem=uem or None)


def labelled_speakers(pipeline: Pipeline, labelled: LabelledSet, threads: int) -> Labelled | None:
    results = diarized(pipeline, labelled, threads, embed=True)
    if (table := speaker_table(results)) is None:
        return None
    people = []
    for result, one in zip(results, labelled.recordings.values(), strict=True):
        talking = one.talking(names := sorted({turn.speaker for turn in one.turns}))
        for speaker in speakers_of(result):
            own = to_mask((turn for turn in result if turn.speaker == speaker), len(talking))
            people.append(names[talking[own].sum(axis=0).argmax()])
    return Labelled(table, pipeline.cannot_link(results), np.unique(people, return_inverse=True)[1])
