"""Recognises a stream's speakers among the people of a store."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydiar._utils.arrays import Ints, logistic
from pydiar.core.live_config import LiveConfig
from pydiar.core.speakers import SpeakerTable
from pydiar.linking.scoring import needed_logit
from pydiar.pipelines.options import MOST_SPEAKERS
from pydiar.pipelines.pipeline import Pipeline
from pydiar.store import centroids, identities, scoring, settings
from pydiar.store.database import reading
from pydiar.streaming.comparing import Comparer
from pydiar.streaming.tracking import Tracker
from pydiar.streaming.windows import Windows

_SOONEST, _LATEST = 6, 100
"""The windows of a speaker's talk between two look-ups. The gap grows with their talk."""


class Recognition(NamedTuple):
    """A stream has changed its mind on who one of its speakers is."""

    time: float
    """The second from which their turns carry the new label."""
    speaker: str
    """The stream's own label, such as S2, whether or not any turn has carried it."""
    person: str | None
    """Their name or id in the store. None takes an earlier recognition back."""
    probability: float
    """That they are the store's likeliest person."""


@dataclass
class _Speaker:
    label: str
    person: str | None = None
    windows: int = 0
    next_look: int = 0


class KnownPeople:
    """A copy of a store's centroids and names, so that a stream never waits for a lock."""

    def __init__(self, folder: Path, pipeline: Pipeline, config: LiveConfig) -> None:
        self._config, self._needed = config, needed_logit(pipeline.settings.linking.threshold)
        with reading(folder) as db:
            settings.require_fit(db, pipeline)
            self.exist = centroids.exist(db)
            if not self.exist:
                return
            self._scorer = replace(scoring.scorer(db), growing=True)  # as when one is added
            self._people = list(centroids.everyone(db, len(self._scorer.mean)))
            self._names = dict(db.execute("SELECT id, name FROM people WHERE name NOT NULL"))

    def recognise(self, table: SpeakerTable, before: str | None) -> tuple[str | None, float]:
        """Who the table's one speaker is, and how likely. It takes less to keep a name."""
        found = self._scorer.nearest(table.centroids(), self._people, 1)
        number, logit = int(found.people[0, 0]), found.logits[0, 0]
        person = identities.shown(number, self._names.get(number))
        margin = self._config.unnaming_logit if person == before else self._config.naming_logit
        return person if logit >= self._needed + margin else None, float(logistic(logit))


class Labeller:
    """What each speaker is called: S1, S2 and so on as they first speak, or who they are."""

    def __init__(self, known: KnownPeople | None, comparer: Comparer) -> None:
        self._known, self._comparer = known, comparer
        self._speakers: dict[int, _Speaker] = {}
        self._numbers = count(1)
        self.events: list[Recognition] = []

    def __call__(self, tracks: Ints, tracker: Tracker, time: float) -> dict[int, str]:
        """The labels of the speakers in these tracks, which start at `time`."""
        labels = {}
        for number, windows in Counter(tracks.T[tracks.T >= 0].tolist()).items():
            if number not in self._speakers:
                if len(self._speakers) >= MOST_SPEAKERS:
                    remembered = tracker.remembered()
                    self._speakers = {k: v for k, v in self._speakers.items() if k in remembered}
                self._speakers[number] = _Speaker(f"S{next(self._numbers)}")
            speaker = self._speakers[number]
            speaker.windows += windows
            if self._known and speaker.windows >= speaker.next_look:
                self._look_up(speaker, tracker.windows_of(number), time)
            labels[number] = speaker.person or speaker.label
        return labels

    def _look_up(self, speaker: _Speaker, windows: Windows, time: float) -> None:
        assert self._known
        speaker.next_look = speaker.windows + min(max(speaker.windows // 4, _SOONEST), _LATEST)
        clear = windows[windows["weight"] == windows["weight"].max()]
        person, probability = self._known.recognise(self._comparer.table(clear), speaker.person)
        if person != speaker.person:
            speaker.person = person
            self.events.append(Recognition(time, speaker.label, person, probability))
