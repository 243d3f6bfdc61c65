"""Recordings, with their turns under the labels of their own clusters: S1, S2 and so on."""

import json
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from operator import itemgetter
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.folders import safe_id
from pydiar.io.identity import Sound
from pydiar.io.limits import MAX_HOURS
from pydiar.linking.collection import renamed
from pydiar.results.display import talk_times
from pydiar.results.types import Diarization, current_leading_turns
from pydiar.store import embeddings, identities, recipes, validation, words
from pydiar.store.queries import fact, value
from pydiar.transcripts.transcript import Transcript

_MOST_HOURS = 2 * MAX_HOURS  # RTTM allows a turn to start and to last that long


class Cluster(NamedTuple):
    id: int
    label: str
    talk: float
    person: int
    confidence: float
    pinned: bool
    """The user chose its person."""
    name: str | None


def insert(
    db: Connection,
    state: str,
    name: str | None,
    digest: str,
    recipe: recipes.Recipe,
    one: Diarization,
) -> int:
    one = replace(one, turns=tuple(map(Turn._make, one)), leading_turns=current_leading_turns(one))
    if not _are_timely([*one, Turn(0, one.duration or 0, "")]):
        raise InputError(f"{one.recording}: a store holds times from 0 to {_MOST_HOURS} hours")
    one = _labelled(one)
    path = one.source and os.fsencode(one.source.absolute())
    times = one.duration and float(one.duration), one.sound and one.sound.start
    cursor = db.execute(
        "INSERT INTO recordings (state, name, digest, path, recipe, duration, sound_start, turns)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, '')",
        (state, name, digest, path, recipes.as_text(recipe), *times),
    )
    recording = int(cursor.lastrowid or 0)
    set_turns(db, recording, one)
    if one.speaker_table and one.turns:
        embeddings.save(db, recording, one.speaker_table)
    return recording


def set_turns(db: Connection, recording: int, one: Diarization) -> None:
    """Also makes a cluster of each new label, and drops those that no turn has any more."""
    text = json.dumps([one.turns, one.leading_turns], separators=(",", ":"), default=float)
    packed = zlib.compress(text.encode())
    db.execute("UPDATE recordings SET turns = ? WHERE id = ?", (packed, recording))
    talk = talk_times(one.turns)
    db.executemany(
        "INSERT INTO clusters (recording, label, talk) VALUES (?, ?, ?)"
        " ON CONFLICT (recording, label) DO UPDATE SET talk = excluded.talk",
        [(recording, label, float(talk[label])) for label in sorted(talk, key=label_number)],
    )
    silent = [(old.id,) for old in clusters(db, recording) if old.label not in talk]
    db.executemany("DELETE FROM clusters WHERE id = ?", silent)
    if words.exist(db, recording):
        words.index(db, recording, one.turns)


def label_number(label: str) -> int:
    return int(label[1:])


def delete(db: Connection, recordings: Iterable[int]) -> set[int]:
    """With all that the store knows of their files. Returns the people who spoke in them."""
    people = set()
    for recording in recordings:
        people |= {cluster.person for cluster in clusters(db, recording) if cluster.person}
        digest = value(db, "SELECT digest FROM recordings WHERE id = ?", recording)
        words.unindex(db, recording)
        db.execute("DELETE FROM recordings WHERE id = ?", (recording,))
        if not value(db, "SELECT 1 FROM recordings WHERE digest = ?", digest):
            db.execute("DELETE FROM files WHERE digest = ?", (digest,))
    identities.refresh(db, people)
    return people


def replaced(db: Connection) -> list[int]:
    """The linked recordings whose new versions wait."""
    rows = db.execute(
        "SELECT id FROM recordings WHERE state = 'linked'"
        " AND name IN (SELECT name FROM recordings WHERE state = 'waiting')"
    )
    return [recording for (recording,) in rows]


def pass_on_words(db: Connection, old: int) -> None:
    """To the version that waits to replace it, if that was made from the same sound."""
    new = value(
        db,
        "SELECT new.id FROM recordings AS old JOIN recordings AS new USING (name, digest)"
        " WHERE old.id = ? AND new.state = 'waiting'",
        old,
    )
    if new and len({recipes.stored(db, one).get("audio_track") for one in (old, new)}) == 1:
        db.execute("UPDATE transcripts SET recording = ? WHERE recording = ?", (new, old))
        words.index(db, new, load_turns(db, new).turns)


def has_a_forgotten_person(db: Connection, recording: int) -> bool:
    query = "SELECT 1 FROM clusters JOIN people ON people.id = person WHERE recording = ?"
    return bool(value(db, f"{query} AND forgotten", recording))


def samples_of(db: Connection, person: int, digest: str | None = None) -> list[int]:
    """Those that they were enrolled with, or only those with that digest."""
    rows = db.execute(
        "SELECT recording FROM clusters JOIN recordings ON recordings.id = recording"
        " WHERE person = ?1 AND +state = 'sample' AND (?2 IS NULL OR digest = ?2)",
        (person, digest),
    )
    return [recording for (recording,) in rows]


def still(db: Connection, recordings: Iterable[int]) -> list[int]:
    """Those that are linked, which another process may have removed since."""
    query = "SELECT 1 FROM recordings WHERE id = ? AND +state = 'linked'"
    return [recording for recording in recordings if value(db, query, recording)]


def in_state(db: Connection, *states: str) -> list[int]:
    """In the order of their names."""
    marks = ",".join("?" * len(states))
    query = f"SELECT id FROM recordings WHERE state IN ({marks}) ORDER BY name, digest"
    return [recording for (recording,) in db.execute(query, states)]


def look_up(db: Connection, name: str, state: str = "linked") -> int | None:
    query = "SELECT id FROM recordings WHERE state = ? AND name = ?"
    found: int | None = value(db, query, state, name)
    return found


def require(db: Connection, name: str, states: Sequence[str] = ("linked",)) -> list[int]:
    """By id or, as a shell completes it, by the path of its file."""
    for spelling in name, safe_id(name):
        if found := [one for state in states if (one := look_up(db, spelling, state))]:
            return found
    path = os.fsencode(Path(name).parent.resolve() / Path(name).name)
    rows = db.execute("SELECT id, state FROM recordings WHERE path = ?", (path,))
    if found := [recording for recording, state in rows if state in states]:
        return found
    raise InputError(f"the store has no recording {name!r}; see `pydiar store list`")


def chosen(db: Connection, names: Iterable[str]) -> dict[str, int]:
    """By id and in that order: the recordings that a user named, or else all."""
    wanted = {
        n for name in ([names] if isinstance(names, str) else names) for n in require(db, name)
    }
    rows = db.execute("SELECT name, id FROM recordings WHERE state = 'linked' ORDER BY name")
    return {name: number for name, number in rows if number in wanted or not wanted}


def clusters(db: Connection, recording: int) -> list[Cluster]:
    rows = db.execute(
        "SELECT clusters.id, label, talk, person, coalesce(confidence, 1) AS confidence, pinned,"
        " name FROM clusters LEFT JOIN people ON people.id = person"
        " WHERE recording = ? ORDER BY clusters.id",
        (recording,),
    )
    return list(map(Cluster._make, rows))


def embedded_clusters(db: Connection, recording: int) -> list[int]:
    """The ids of those that have an embedding, in the order of their embeddings."""
    query = (
        "SELECT id FROM clusters JOIN voiceprints ON cluster = id WHERE recording = ? ORDER BY id"
    )
    return [cluster for (cluster,) in db.execute(query, (recording,))]


def load_turns(db: Connection, recording: int, labels: Sequence[str] | None = None) -> Diarization:
    """`labels` are those of its clusters, if the caller has them."""
    name, path, duration, packed, digest, start, recipe = db.execute(
        "SELECT name, path, duration, turns, digest, sound_start, recipe"
        " FROM recordings WHERE id = ?",
        (recording,),
    ).fetchone()
    both = validation.from_json(validation.unpacked(packed), "turns")
    validation.require(isinstance(both, list) and len(both) == 2, "turns")
    if labels is None:
        rows = db.execute("SELECT label FROM clusters WHERE recording = ?", (recording,))
        labels = [label for (label,) in rows]
    turns = _turns(both[0], labels)
    track = recipes.parsed(recipe).get("audio_track") if "audio_track" in (recipe or "") else None
    validation.require(len({turn.speaker for turn in turns}) == len(labels), "turns")
    return Diarization(
        "an enrolled sample" if name is None else name,
        turns,
        duration,
        path and Path(os.fsdecode(path)),
        # Format 1 kept the leading turns of a diarization whose turns had all been taken out.
        leading_turns=_turns(both[1], labels) if both[1] is not None and turns else None,
        sound=None if start is None else Sound(digest, start, track=track),
    )


def _turns(stored: Any, labels: Sequence[str]) -> tuple[Turn, ...]:
    try:
        turns = tuple(map(Turn._make, stored))
        valid = _are_timely(turns) and {turn.speaker for turn in turns} <= {*labels}
    except TypeError:
        valid = False
    validation.require(valid, "turns")
    return turns


def _are_timely(turns: Iterable[Turn]) -> bool:
    return all(0 <= start <= end <= _MOST_HOURS * 3600 for start, end, _ in turns)


def load(db: Connection, recordings: Iterable[int]) -> list[Diarization]:
    """With the embeddings that there are: a forgotten person has none."""
    ids = fact(db, "space"), fact(db, "jfa")
    return [
        replace(load_turns(db, recording), speaker_table=embeddings.load(db, recording, *ids))
        for recording in recordings
    ]


def load_named(db: Connection, recordings: Sequence[int]) -> dict[str, Diarization]:
    """As users see them: each speaker is a person's name, or else their id."""
    results, ids = {}, (fact(db, "space"), fact(db, "jfa"))
    for recording in recordings:
        own = clusters(db, recording)
        labels = tuple(cluster.label for cluster in own)
        table = embeddings.load(db, recording, *ids)
        whole = table is not None and len(table.speakers) == len(own)
        if not whole:  # `renamed` takes the labels from the table.
            table = SpeakerTable(labels, np.empty(0), np.empty(0), "")
        one = renamed(
            replace(load_turns(db, recording, labels), speaker_table=table),
            [identities.shown(cluster.person, cluster.name) for cluster in own],
            [cluster.confidence for cluster in own],
        )
        results[one.recording] = one if whole else replace(one, speaker_table=None)
    return results


def load_transcript(
    db: Connection, recording: int, start: float = 0, end: float = inf
) -> Transcript:
    """As users see it. Words go to clusters first, so that it agrees with what a search finds."""
    one = load_turns(db, recording)
    segments = words.load(db, recording, one.turns, start, end)
    names = {own.label: identities.shown(own.person, own.name) for own in clusters(db, recording)}
    for segment in segments:
        for entry in segment, *segment.get("words", ()):
            if "speaker" in entry:
                entry["speaker"] = names[entry["speaker"]]
    return Transcript({"segments": segments}, one.recording, inputs=one.made_from)


def _labelled(one: Diarization) -> Diarization:
    """With one embedding per speaker, under labels in the order of the embeddings."""
    table = one.speaker_table
    if table is None or not one.turns:
        return one
    longest = {table.speakers[row]: row for row in np.argsort(table.seconds).tolist()}
    if not (longest.keys() >= set(one.speakers) and np.isfinite(table.embeddings).all()):
        raise InputError(f"{one.recording}: each speaker needs an embedding of finite numbers")
    rows = sorted(longest[speaker] for speaker in one.speakers)
    labels: Mapping[str, str] = {table.speakers[row]: f"S{n}" for n, row in enumerate(rows, 1)}

    def relabel(turns: Iterable[Turn]) -> tuple[Turn, ...]:
        return tuple(sorted((Turn(a, b, labels[who]) for a, b, who in turns), key=itemgetter(0)))

    return replace(
        one,
        turns=relabel(one.turns),
        leading_turns=one.leading_turns and relabel(one.leading_turns),
        speaker_table=replace(table.take(rows), speakers=tuple(labels.values())),
    )
