"""`Store.people`: who is in a store, and the commands that name and correct them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.audio import AudioSource
from pydiar.io.sources import as_file, is_file
from pydiar.linking.calibrated import needed_log_ratio, probability
from pydiar.linking.collection import person_id
from pydiar.pipelines.options import Options, Settings
from pydiar.pipelines.presets import build, settle
from pydiar.results.display import talk_times
from pydiar.results.types import Diarization
from pydiar.store import (
    centroids,
    corrections,
    database,
    digests,
    embeddings,
    extraction,
    identities,
    records,
)
from pydiar.store.database import reading, writing

_FIND_LENIENCY = 5
"""Divides the prior odds against a match, which keeps 19 strangers in 20 unknown on `meet56ch`.
Enrolling goes without, since its mistakes stay."""
_SHORT_CLIP_S = 15
"""Parts of less speech than this are each too brief to recognise."""


class Person(NamedTuple):
    id: str
    name: str | None
    seconds: float
    recordings: int
    confidence: float
    """The mean over their talk time of the probability that it is theirs."""
    forgotten: bool


class Appearance(NamedTuple):
    recording: str
    cluster: str
    seconds: float
    confidence: float
    turns: tuple[Turn, ...]


class Match(NamedTuple):
    """One voice of a clip."""

    id: str | None
    """None for a stranger."""
    name: str | None
    probability: float
    """That the voice is the likeliest person's."""
    seconds: float


@dataclass(frozen=True)
class People:
    """Wherever a person is asked for, their id or their name will do."""

    folder: Path
    options: Options

    def list(self) -> Sequence[Person]:
        """Those who talk most first."""
        with reading(self.folder) as db:
            return everyone(db)

    def show(self, person: str) -> Sequence[Appearance]:
        """Where they speak."""
        with reading(self.folder) as db:
            rows = db.execute(
                "SELECT name, recording, label, talk, coalesce(confidence, 1) AS confidence"
                " FROM clusters JOIN recordings ON recordings.id = recording"
                " WHERE person = ? AND +state = 'linked' ORDER BY name, clusters.id",
                (identities.require(db, person),),
            )
            return [
                Appearance(name, label, talk, confidence, _turns(db, recording, label))
                for name, recording, label, talk, confidence in rows
            ]

    def name(self, person: str, name: str | None) -> None:
        """Results show the name in place of the id. An empty name takes it away."""
        with writing(self.folder) as db:
            identities.set_name(db, identities.require_remembered(db, person), name)

    def enroll(self, name: str, sample: AudioSource, *, rate: float | None = None) -> str:
        """Learns a voice from a sample of one person alone, and returns their id.

        A new name goes to the unnamed person whose voice it is, or else to a new person.
        """
        if not name.strip():
            raise InputError("a voice must be enrolled under a name")
        settings = replace(self._settings(), speakers=(1, 1))
        one, table = extraction.embed_clip(settings, sample, rate)
        digest = digests.look_at(one.source, None).digest if one.source else ""
        database.create(self.folder)
        embeddings.adopt_format1(self.folder, build(settings))
        with writing(self.folder) as db:
            if identities.look_up(db, name):
                person = identities.require_remembered(db, name)
            else:
                person = _owner_of_sample(db, _matches(db, table, None, 1)[0], name)
                identities.set_name(db, person, name)
            recording = records.insert(db, "sample", None, digest, "", one)
            corrections.assign(db, records.clusters(db, recording), person)
        return person_id(person)

    def find(
        self, clip: AudioSource, *, rate: float | None = None, threshold: float | None = None
    ) -> Sequence[Match]:
        """Who speaks in a clip, the most talkative first. Nothing of the clip is stored.

        A short clip is taken for one voice, unless its parts are known as different people.
        """
        settings = self._settings()
        embeddings.adopt_format1(self.folder, build(settings))
        clip = as_file(clip) if is_file(clip) else clip  # A stream can be read only once.
        one, table = extraction.embed_clip(settings, clip, rate)
        found = self._voices(one, table, threshold)
        short = len(table.speakers) > 1 and table.seconds.sum() < _SHORT_CLIP_S
        if short and sum(match.id is not None for match in found) < 2:
            whole = extraction.embed_clip(replace(settings, speakers=(1, 1)), clip, rate)
            return self._voices(*whole, threshold)
        return found

    def _voices(
        self, one: Diarization, table: SpeakerTable, threshold: float | None
    ) -> Sequence[Match]:
        with reading(self.folder) as db:
            matches = dict(
                zip(table.speakers, _matches(db, table, threshold, _FIND_LENIENCY), strict=True)
            )
        found: dict[str, Match] = {}
        for speaker, seconds in talk_times(one.turns).items():
            key = matches[speaker].id or speaker
            match = found.get(key, matches[speaker])
            found[key] = match._replace(seconds=match.seconds + seconds)
        return sorted(found.values(), key=lambda match: -match.seconds)

    def merge(self, person: str, *others: str) -> None:
        """They are all the first one. The others' ids are never used again."""
        with writing(self.folder) as db:
            kept, *gone = dict.fromkeys(
                identities.require_remembered(db, p) for p in (person, *others)
            )
            if not gone:
                raise InputError("a merge needs two different people")
            corrections.merge(db, kept, gone)

    def assign(
        self,
        recording: str,
        person: str,
        *,
        speaker: str | None = None,
        time: tuple[float, float] | None = None,
    ) -> str:
        """Gives speech in one recording to a person, or to a "new" one, and returns their id.

        `speaker` picks a cluster, such as "S2", or all that one person says there. `time` picks
        a stretch, in seconds. Together they pick that speaker's part of the stretch.
        """
        if speaker is None and time is None:
            raise InputError("say which speaker or which stretch of time to assign")
        with writing(self.folder) as db:
            (number,) = records.require(db, recording)
            clusters = corrections.chosen_clusters(db, number, speaker)
            is_new = person.casefold() == identities.NEW
            target = (
                identities.new_person(db) if is_new else identities.require_remembered(db, person)
            )
            if time is None:
                corrections.assign(db, clusters, target)
            else:
                corrections.assign_stretch(db, self._settings(), number, clusters, time, target)
        return person_id(target)

    def forget(self, person: str) -> None:
        """Erases their embeddings, samples and name from the store's file. Their turns stay."""
        with writing(self.folder) as db:
            corrections.forget(db, identities.require(db, person))
        database.scrub(self.folder)

    def _settings(self) -> Settings:
        return settle(**self.options)


def everyone(db: Connection) -> list[Person]:
    rows = db.execute(
        "SELECT id, name, coalesce(talk, 0) AS talk, coalesce(heard, 0),"
        " coalesce(sure, 1) AS confidence, forgotten FROM people LEFT JOIN ("
        "   SELECT person, sum(talk) AS talk, count(DISTINCT recording) AS heard,"
        "     sum(talk * confidence) / sum(talk) AS sure"
        "   FROM clusters JOIN recordings ON recordings.id = recording"
        "   WHERE state = 'linked' GROUP BY person"
        " ) ON person = id ORDER BY 3 DESC, id"
    )
    return [Person._make((person_id(n), *rest, bool(forgotten))) for n, *rest, forgotten in rows]


def _turns(db: Connection, recording: int, label: str) -> tuple[Turn, ...]:
    return tuple(turn for turn in records.load_turns(db, recording) if turn.speaker == label)


def _matches(
    db: Connection, table: SpeakerTable, threshold: float | None, leniency: float
) -> list[Match]:
    embeddings.require_fit(db, table.space_id)
    calibration, known = embeddings.adapted_calibration(db), identities.count(db)
    evidence = calibration.evidence(table.seconds)
    rows = centroids.centroids_of(table.embeddings, evidence, np.arange(len(evidence)))
    candidates = centroids.likeliest(db, rows, calibration, 1)
    people, ratios = candidates.people[:, 0], candidates.log_ratios[:, 0] + np.log(leniency)
    sure = ratios >= needed_log_ratio(threshold, known)
    return [
        Match(person_id(person), identities.name_of(db, person), chance, 0)
        if is_sure
        else Match(None, None, chance, 0)
        for person, chance, is_sure in zip(
            people.tolist(), probability(ratios, known).tolist(), sure, strict=True
        )
    ]


def _owner_of_sample(db: Connection, match: Match, name: str) -> int:
    if match.id and not match.name:
        return identities.require(db, match.id)
    if match.name:
        message = f"{name} sounds like {match.name}; if they are one person, merge them"
        warnings.warn(message, PydiarWarning, stacklevel=3)
    return identities.new_person(db)
