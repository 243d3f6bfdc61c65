"""Collections of any size without audio, for measuring the linker.

An embedding is its person's direction plus noise, as the shipped calibration has it, and a channel
that strangers share. The constants are fitted to the real `voices`, and bench/accuracy.py prints
the two side by side.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pydiar._utils.arrays import Floats, Ints, slices, unit
from pydiar._utils.system import garbage_collector_paused
from pydiar.core.calibration import Calibration, fidelity
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn
from pydiar.evaluation.metrics import score
from pydiar.models.model import load_model
from pydiar.results.types import Diarization

SPEAKERS_PER_RECORDING = 4
_ONE_TIMERS = 0.3
"""The share of the speakers whose person is drawn to appear once."""
_SHARED, _OF_THE_CHANNEL = 0.05, 0.095
"""The shares of an embedding's power that all have in common, and that those of a channel do."""
_CHANNELS = 16
_EVIDENCE, _BETWEEN_PEOPLE, _BETWEEN_DAYS = 0.41, 0.5, 0.6
"""The median against the calibration's, and the spreads of its logarithm."""
_VOICE_DIMENSIONS = 20
"""Voices differ in far fewer directions than noise does."""
_TURN_S = 8
_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Collection:
    """An entry for each speaker. A recording's speakers are neighbours, and different people."""

    vectors: Floats
    seconds: Floats
    people: Ints
    calibration: Calibration

    @cached_property
    def recordings(self) -> list[Diarization]:
        """The summaries that workers would return."""
        with garbage_collector_paused():
            return [self._recording(own) for own in self._by_recording()]

    def linking_error(self, labels: Ints) -> float:
        """The share of the speech that a label for each speaker gives to the wrong person."""
        edges = [0.0, *self.seconds.cumsum().tolist()]

        def turns(ids: Ints) -> dict[str, list[Turn]]:
            named = list(map(Turn, edges, edges[1:], map(str, ids.tolist())))
            return {str(own.start): named[own] for own in self._by_recording()}

        return score(turns(self.people), turns(labels), collar=0).ar_der

    def _by_recording(self) -> list[slice]:
        firsts = range(0, len(self.people), SPEAKERS_PER_RECORDING)
        return [slice(first, first + SPEAKERS_PER_RECORDING) for first in firsts]

    def _recording(self, own: slice) -> Diarization:
        seconds = self.seconds[own]
        speakers = tuple(f"S{number + 1}" for number in range(len(seconds)))
        left, turns, now = dict(zip(speakers, seconds.tolist(), strict=True)), [], 0.0
        while left:
            for speaker, owed in left.items():
                turns.append(Turn(now, now + min(owed, _TURN_S), speaker))
                now = turns[-1].end + 0.5
            left = {speaker: owed - _TURN_S for speaker, owed in left.items() if owed > _TURN_S}
        table = SpeakerTable(speakers, self.vectors[own], seconds, "simulated", self.calibration)
        return Diarization(f"r{own.start:010}", tuple(turns), now, speaker_table=table)


def draw_collection(clusters: int, seed: int = 0, dimensions: int | None = None) -> Collection:
    """A few people return often and many appear once; speakers talk from seconds to minutes.

    The embeddings are those of the default preset, and by default as wide.
    """
    random, model = np.random.default_rng(seed), load_model()
    config = model.configs["fast"]
    width = model.embedder.outputs + model.jfa.rank * bool(config.embedding.jfa_share)
    people = _draw_people(clusters, random)
    seconds = np.ceil(random.gamma(1.8, 30, clusters))
    channels = random.integers(_CHANNELS, size=clusters)[
        np.arange(clusters) // SPEAKERS_PER_RECORDING
    ]
    calibration = config.linking.calibration
    evidence = calibration.evidence(seconds)
    vectors = draw_embeddings(people, channels, evidence, dimensions or width, random)
    return Collection(vectors, seconds, people, calibration)


def draw_embeddings(
    people: Ints, channels: Ints, evidence: Floats, dimensions: int, random: np.random.Generator
) -> Floats:
    """One for each speaker, from their person, their channel and their calibration's evidence."""

    def directions(count: int, sigmas: Floats | float = 1) -> Floats:
        drawn = random.standard_normal((count, dimensions), np.float32)
        drawn *= sigmas
        return unit(drawn)

    voices = directions(people.max() + 1, np.exp(-np.arange(dimensions) / _VOICE_DIMENSIONS))
    common = _SHARED**0.5 * directions(1) + _OF_THE_CHANNEL**0.5 * directions(channels.max() + 1)
    steadiness = _EVIDENCE * random.lognormal(0, _BETWEEN_PEOPLE, len(voices))[people]
    true = fidelity(evidence * steadiness * random.lognormal(0, _BETWEEN_DAYS, len(people)))[
        :, None
    ]
    vectors = np.empty((len(people), dimensions), np.float32)
    for some in slices(len(people), _AT_ONCE):
        noise = np.sqrt(1 - true[some] ** 2) * directions(len(people[some]))
        own = true[some] * voices[people[some]] + noise
        vectors[some] = (1 - _SHARED - _OF_THE_CHANNEL) ** 0.5 * own + common[channels[some]]
    return vectors


def _draw_people(clusters: int, random: np.random.Generator) -> Ints:
    """Those who return follow Zipf's law."""
    regulars = clusters // 10 + 1
    shares = 1 / (np.arange(regulars) + 10)
    people = random.choice(regulars, clusters, p=shares / shares.sum())
    recordings = np.arange(clusters) // SPEAKERS_PER_RECORDING
    is_new = np.ones(clusters, bool)  # so is a person who was drawn twice for one recording
    is_new[np.unique(recordings * regulars + people, return_index=True)[1]] = False
    is_new |= random.random(clusters) < _ONE_TIMERS
    people[is_new] = regulars + np.arange(is_new.sum())
    return np.unique(people, return_inverse=True)[1]
