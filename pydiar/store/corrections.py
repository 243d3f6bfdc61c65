"""What the user knows better. A cluster that they placed is pinned, and no relink moves it."""

import shlex
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from math import inf
from sqlite3 import Connection

from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError
from pydiar.pipelines.pipeline import Pipeline
from pydiar.store import extraction, identities, records
from pydiar.store.records import Cluster


def merge(db: Connection, kept: int, others: Sequence[int]) -> None:
    """At most one of them may have a name, which stays."""
    everyone = [kept, *others]
    names = [*filter(None, (identities.name_of(db, person) for person in everyone))]
    if len(names) > 1:
        raise InputError(
            f"{names[0]} and {names[1]} both have names, and a merge would lose one; if they are"
            f' one person, first run `pydiar people name {shlex.quote(names[1])} ""`'
        )
    for person in everyone:
        identities.set_name(db, person, None)
        db.execute("UPDATE clusters SET person = ?, pinned = 1 WHERE person = ?", (kept, person))
    identities.set_name(db, kept, "".join(names))
    _corrected(db, everyone)


def chosen_clusters(db: Connection, recording: int, speaker: str | None) -> list[Cluster]:
    """The one with that label, those of that person, or all."""
    clusters = records.clusters(db, recording)
    if speaker is None:
        return clusters
    person = identities.look_up(db, speaker)
    if chosen := [one for one in clusters if speaker.upper() == one.label or person == one.person]:
        return chosen
    present = ", ".join(
        f"{one.label} ({identities.shown(one.person, one.name)})" for one in clusters
    )
    raise InputError(f"{speaker!r} does not speak in that recording; it has {present or 'nobody'}")


def assign(db: Connection, clusters: Sequence[Cluster], person: int) -> None:
    db.executemany(
        "UPDATE clusters SET person = ?, confidence = 1, pinned = 1 WHERE id = ?",
        [(person, cluster.id) for cluster in clusters],
    )
    _corrected(db, [person, *(cluster.person for cluster in clusters)])


def assign_stretch(
    db: Connection,
    pipeline: Pipeline | None,
    recording: int,
    clusters: Sequence[Cluster],
    stretch: tuple[float, float],
    person: int,
) -> None:
    """What those clusters say during the stretch becomes a cluster of its own."""
    start, end = stretch
    if not 0 <= start < end < inf:
        raise InputError(f"a stretch cannot run from {start} to {end} s")
    one, before = records.load_turns(db, recording), records.clusters(db, recording)
    label = f"S{max((records.label_number(old.label) for old in before), default=0) + 1}"
    donors = {cluster.label for cluster in clusters}
    turns = _relabelled(one.turns, donors, start, end, label)
    if all(turn.speaker != label for turn in turns):
        raise InputError(f"{one.recording}: has no such speech from {start:g} to {end:g} s")
    robbed = {turn.speaker for turn in one if turn.start < end and start < turn.end} & donors
    if len(robbed) == 1 and robbed.isdisjoint(turn.speaker for turn in turns):
        # The whole of one cluster keeps its embedding, even where the audio is gone.
        return assign(db, [cluster for cluster in clusters if cluster.label in robbed], person)
    leading = one.leading_turns and _relabelled(one.leading_turns, donors, start, end, label)
    records.set_turns(db, recording, replace(one, turns=turns, leading_turns=leading))
    assign(db, records.clusters(db, recording)[-1:], person)
    if pipeline:
        extraction.retake(db, pipeline, recording)
    _corrected(db, [cluster.person for cluster in clusters if cluster.label in robbed])
    identities.refresh(db, [person, *(cluster.person for cluster in before)])


def forget(db: Connection, person: int) -> None:
    """Their turns stay, under their bare id."""
    identities.set_name(db, person, None)
    db.execute("UPDATE people SET forgotten = 1 WHERE id = ?", (person,))
    records.delete(db, records.samples_of(db, person))
    query = "DELETE FROM voiceprints WHERE cluster IN (SELECT id FROM clusters WHERE person = ?)"
    db.execute(query, (person,))
    identities.refresh(db, [person])


def _corrected(db: Connection, people: Sequence[int]) -> None:
    """No relink joins two such people, which would undo the correction."""
    db.executemany("UPDATE people SET corrected = 1 WHERE id = ?", zip(people))
    identities.refresh(db, people)


def _relabelled(
    turns: Iterable[Turn], donors: Set[str], start: float, end: float, label: str
) -> tuple[Turn, ...]:
    result = []
    for turn in turns:
        if turn.speaker in donors:
            parts = (
                turn._replace(end=min(turn.end, start)),
                Turn(max(turn.start, start), min(turn.end, end), label),
                turn._replace(start=max(turn.start, end)),
            )
            result += [part for part in parts if part.duration > 0]
        else:
            result.append(turn)
    return tuple(joined(result))
