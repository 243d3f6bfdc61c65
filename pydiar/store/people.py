"""`Store.people`: who is in a store, and the commands that name and correct them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pydiar._utils.arrays import logistic
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.audio import AudioSource
from pydiar.io.sources import as_file, is_file
from pydiar.linking.collection import person_id
from pydiar.linking.scoring import needed_logit
from pydiar.pipelines.clips import embed_clip
from pydiar.pipelines.options import Options
from pydiar.pipelines.pipeline import Pipeline
from pydiar.results.display import talk_times
from pydiar.results.types import Diarization
from pydiar.store import (
    centroids,
    corrections,
    database,
    digests,
    history,
    identities,
    records,
    scoring,
    settings,
)
from pydiar.store.database import reading, writing

_SHORT_CLIP_S = 15
"""Parts of less speech than this are each too brief to recognise."""


class Person(NamedTuple):
    """Someone in a store, with their talk time and their number of recordings."""

    id: str
    name: str | None
    seconds: float
    recordings: int
    confidence: float
    """The mean over their talk time of the probability that it is theirs."""
    forgotten: bool


class Appearance(NamedTuple):
    """One of a person's clusters."""

    recording: str
    cluster: str
    seconds: float
    confidence: float
    turns: tuple[Turn, ...]


class Match(NamedTuple):
    """One voice of a clip."""

    id: str | None
    """None for someone who is not in the store."""
    name: str | None
    probability: float
    """That the voice is the likeliest person's."""
    seconds: float


@dataclass(frozen=True)
class People:
    """Wherever a person is asked for, their id or their name will do.

    Each correction logs what it changed, and `Store.undo` takes it back.
    """

    folder: Path
    options: Options

    def list(self) -> Sequence[Person]:
        """Lists everyone.

        Returns:
            Those who talk most first.
        """
        with reading(self.folder) as db:
            return everyone(db)

    def show(self, person: str) -> Sequence[Appearance]:
        """Tells where a person speaks.

        Args:
            person: An id or a name.

        Returns:
            Each of their clusters, in the order of the recordings' ids.

        Raises:
            InputError: The store has no such person.
        """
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

    def name(self, person: str, name: str | None) -> str:
        """Gives a person a name, which results show in place of the id.

        Args:
            person: An id or a name.
            name: The new name. An empty one takes the name away.

        Returns:
            A sentence on what changed.

        Raises:
            InputError: Someone else has that name, or it looks like an id.
        """
        with history.correcting(self.folder) as entry:
            number = identities.require_remembered(entry.db, person)
            entry.text = corrections.rename(entry.db, number, name)
        return entry.text

    def enroll(self, name: str, sample: AudioSource, *, rate: float | None = None) -> str:
        """Learns a voice from a sample of one person alone.

        A new name goes to the unnamed person whose voice it is, or else to a new person.

        Args:
            name: A new name, or the id or name of someone in the store.
            sample: A file, or samples.
            rate: That of the samples.

        Returns:
            The person's id.

        Raises:
            InputError: The sample cannot be read or holds no speech, or the name cannot be used.
        """
        if not name.strip():
            raise InputError("a voice must be enrolled under a name")
        pipeline = settings.pipeline_of(self.folder, self.options)
        one, table = embed_clip(replace(pipeline.settings, speakers=(1, 1)), sample, rate)
        digest = one.sound.digest if one.sound else digests.of_diarization(one)
        database.create(self.folder)
        with reading(self.folder) as db:
            settings.require_fit(db, pipeline)
        described = settings.copied_into(self.folder, pipeline)
        with history.correcting(self.folder) as entry:
            settings.remember(db := entry.db, pipeline, described)
            if identities.look_up(db, name):
                person = identities.require_remembered(db, name)
            else:
                person = _owner_of_sample(db, _matches(db, table, None)[0], name)
                identities.set_name(db, person, name)
            earlier = records.samples_of(db, person, digest)  # A repeat is no new evidence.
            recording = records.insert(db, "sample", None, digest, {}, one)
            corrections.assign(db, records.clusters(db, recording), person)
            records.delete(db, earlier)
            entry.text = f"Enrolled a sample of {corrections.described(db, person)}."
        return person_id(person)

    def find(
        self, clip: AudioSource, *, rate: float | None = None, threshold: float | None = None
    ) -> Sequence[Match]:
        """Tells who speaks in a clip. Nothing of the clip is stored.

        A short clip is taken for one voice, unless its parts are known as different people.

        Args:
            clip: A file, or samples.
            rate: That of the samples.
            threshold: The probability that a match needs.

        Returns:
            A match for each voice, the most talkative first.

        Raises:
            InputError: The clip cannot be read or holds no speech.
        """
        pipeline = self._pipeline()
        clip = as_file(clip) if is_file(clip) else clip  # A stream can be read only once.
        one, table = embed_clip(pipeline.settings, clip, rate)
        found = self._speakers(pipeline, one, table, threshold)
        short = len(table.speakers) > 1 and table.seconds.sum() < _SHORT_CLIP_S
        if short and sum(match.id is not None for match in found) < 2:
            whole = embed_clip(replace(pipeline.settings, speakers=(1, 1)), clip, rate)
            return self._speakers(pipeline, *whole, threshold)
        return found

    def _speakers(
        self, pipeline: Pipeline, one: Diarization, table: SpeakerTable, threshold: float | None
    ) -> Sequence[Match]:
        with reading(self.folder) as db:
            settings.require_fit(db, pipeline)
            matches = dict(zip(table.speakers, _matches(db, table, threshold), strict=True))
        found: dict[str, Match] = {}
        for speaker, seconds in talk_times(one.turns).items():
            key = matches[speaker].id or speaker
            match = found.get(key, matches[speaker])
            found[key] = match._replace(seconds=match.seconds + seconds)
        return sorted(found.values(), key=lambda match: -match.seconds)

    def merge(self, person: str, *others: str) -> str:
        """Makes several people one.

        Args:
            person: The one whose id stays.
            *others: Those who are that person too. Their ids are never used again.

        Returns:
            A sentence on what changed.

        Raises:
            InputError: One is unknown or forgotten, or more than one has a name.
        """
        with history.correcting(self.folder) as entry:
            kept, *gone = dict.fromkeys(
                identities.require_remembered(entry.db, p) for p in (person, *others)
            )
            if not gone:
                raise InputError("a merge needs two different people")
            entry.text = corrections.merge(entry.db, kept, gone)
        return entry.text

    def apart(self, person: str, other: str) -> str:
        """Records that two people differ. Adding, relinking and reviewing then keep them apart.

        Args:
            person: An id or a name.
            other: The same, of someone else.

        Returns:
            A sentence on what changed.

        Raises:
            InputError: One is unknown or forgotten, or both are the same person.
        """
        with history.correcting(self.folder) as entry:
            one, two = (identities.require_remembered(entry.db, p) for p in (person, other))
            if one == two:
                raise InputError(
                    f"{person} and {other} are one person; `pydiar people assign` splits a person"
                )
            entry.text = corrections.keep_apart(entry.db, one, two)
        return entry.text

    def assign(
        self,
        recording: str,
        person: str,
        *,
        speaker: str | None = None,
        time: tuple[float, float] | None = None,
    ) -> str:
        """Gives speech in one recording to a person, or to a "new" one.

        Args:
            recording: An id, or the path of its file.
            person: An id, a name or "new".
            speaker: Picks a cluster, such as "S2", or all that one person says there.
            time: Picks a stretch, in seconds. With `speaker`, only their part of it.

        Returns:
            The person's id.

        Raises:
            InputError: The recording or the person is unknown, or no such speech exists.
        """
        if speaker is None and time is None:
            raise InputError("say which speaker or which stretch of time to assign")
        pipeline = None if time is None else self._pipeline_for(recording)
        with history.correcting(self.folder) as entry:
            number = records.require(db := entry.db, recording)[0]
            clusters = corrections.chosen_clusters(db, number, speaker)
            is_new = person.casefold() == identities.NEW
            known = None if is_new else identities.require_remembered(db, person)
            target, entry.text = corrections.give(db, pipeline, number, clusters, time, known)
        return person_id(target)

    def forget(self, person: str) -> None:
        """Erases their embeddings, samples and name from the store's file. Their turns stay.

        This cannot be undone, and the corrections that concern them leave the history.

        Args:
            person: An id or a name.

        Raises:
            InputError: The store has no such person.
        """
        with writing(self.folder) as db:
            corrections.forget(db, identities.require(db, person))
        database.scrub(self.folder)

    def _pipeline(self) -> Pipeline:
        pipeline = settings.pipeline_of(self.folder, self.options)
        settings.adopt(self.folder, pipeline)
        return pipeline

    def _pipeline_for(self, recording: str) -> Pipeline | None:
        """A correction needs no model where there is no audio to embed."""
        with reading(self.folder) as db:
            has_audio = digests.audio_of(db, records.require(db, recording)[0])
        return self._pipeline() if has_audio else None


def everyone(db: Connection, among: Sequence[int] | None = None) -> list[Person]:
    chosen = "NOT NULL" if among is None else f"IN ({','.join(map(str, among))})"
    rows = db.execute(
        "SELECT id, name, coalesce(talk, 0) AS talk, coalesce(recordings, 0),"
        " coalesce(sure, 1) AS confidence, forgotten FROM people LEFT JOIN ("
        "   SELECT person, sum(talk) AS talk, count(DISTINCT recording) AS recordings,"
        "     sum(talk * confidence) / sum(talk) AS sure"
        "   FROM clusters JOIN recordings ON recordings.id = recording"
        f"  WHERE +state = 'linked' AND person {chosen} GROUP BY person"
        f" ) ON person = id WHERE id {chosen} ORDER BY 3 DESC, id"
    )
    return [Person._make((person_id(n), *rest, bool(forgotten))) for n, *rest, forgotten in rows]


def _turns(db: Connection, recording: int, label: str) -> tuple[Turn, ...]:
    return tuple(turn for turn in records.load_turns(db, recording) if turn.speaker == label)


def _matches(db: Connection, table: SpeakerTable, threshold: float | None) -> list[Match]:
    needed = needed_logit(threshold)
    if not centroids.exist(db):
        return [Match(None, None, 0.0, 0)] * len(table.speakers)
    people, logits = scoring.likeliest(db, scoring.for_a_clip(db), table.centroids(), 1)
    return [
        Match(person_id(person), identities.name_of(db, person), chance, 0)
        if is_sure
        else Match(None, None, chance, 0)
        for person, chance, is_sure in zip(
            people[:, 0].tolist(),
            logistic(logits[:, 0]).tolist(),
            logits[:, 0] >= needed,
            strict=True,
        )
    ]


def _owner_of_sample(db: Connection, match: Match, name: str) -> int:
    if match.id and not match.name:
        return identities.require(db, match.id)
    if match.name:
        message = f"{name} sounds like {match.name}; if they are one person, merge them"
        warnings.warn(message, PydiarWarning, stacklevel=3)
    return identities.new_person(db)
