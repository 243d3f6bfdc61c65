"""Collections of any size without audio, for measuring the linker.

An embedding is its person's direction plus noise. The constants are fitted to the embeddings that
the model of format 1 gives the true speakers of `meet56ch`; docs/benchmarks.md compares the two.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pydiar._utils.arrays import Floats, Ints, unit
from pydiar._utils.system import garbage_collector_paused
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn
from pydiar.evaluation.metrics import score
from pydiar.results.types import Diarization

DIMENSIONS = 256
SPEAKERS_PER_RECORDING = 4
_ONE_TIMERS = 0.3
"""The share of the clusters whose person is drawn to appear once."""
_SHARED = 0.08
"""The share of a voice's power that all voices have in common."""
_KINDS, _OF_ITS_KIND = 16, 0.3
"""Voices of one kind share this much more, which gives non-target cosines their long tail."""
_TURN_S = 8


@dataclass(frozen=True, eq=False)
class Collection:
    """An entry for each speaker. A recording's speakers are neighbours, and different people."""

    vectors: Floats
    seconds: Floats
    people: Ints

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
        table = SpeakerTable(speakers, self.vectors[own], seconds, "simulated")
        return Diarization(f"r{own.start:010}", tuple(turns), now, speaker_table=table)


def draw_collection(clusters: int, seed: int = 0, dimensions: int = DIMENSIONS) -> Collection:
    """A few people return often and many appear once; clusters last from seconds to minutes."""
    random = np.random.default_rng(seed)
    people = _draw_people(clusters, random)
    seconds = np.ceil(random.gamma(1.8, 30, clusters))
    evidence = 2.6 * seconds / (seconds + 20) * random.lognormal(0, 0.65, clusters)

    # Voices differ in far fewer directions than noise does.
    powers = np.exp(-np.arange(dimensions) / 10)
    voices = random.standard_normal((people.max() + 1, dimensions), np.float32)
    voices *= np.sqrt((1 - _SHARED - _OF_ITS_KIND) * powers / powers.sum())
    voices[:, -1] += np.sqrt(_SHARED)
    kinds = random.integers(_KINDS, size=len(voices))
    voices[np.arange(len(voices)), -2 - kinds] += np.sqrt(_OF_ITS_KIND)

    vectors = random.standard_normal((clusters, dimensions), np.float32)
    vectors /= np.sqrt(dimensions * evidence)[:, None]
    vectors += unit(voices)[people]
    return Collection(vectors, seconds, people)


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
