"""What the user knows better. A cluster that they placed is pinned, and no relink moves it."""

import shlex
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from math import inf
from pathlib import Path
from sqlite3 import Connection

from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError
from pydiar.linking.collection import person_id
from pydiar.pipelines.options import Options
from pydiar.pipelines.pipeline import Pipeline
from pydiar.results.display import clock, counted
from pydiar.store import apart, extraction, history, identities, records, settings
from pydiar.store.database import reading, writing
from pydiar.store.queries import value
from pydiar.store.records import Cluster


def described(db: Connection, person: int) -> str:
    name = identities.name_of(db, person)
    return f"{name} ({person_id(person)})" if name else person_id(person)


def rename(db: Connection, person: int, name: str | None) -> str:
    """Like the other corrections, it returns a sentence on what it changed."""
    before = described(db, person)
    identities.set_name(db, person, name)
    if after := identities.name_of(db, person):
        return f'Named {before} "{after}".'
    identities.erase_absent(db, [person])
    return f"Took the name from {before}."


def merge(db: Connection, kept: int, others: Sequence[int]) -> str:
    """At most one of them may have a name, which stays. It overrules `keep_apart`."""
    everyone = [kept, *others]
    names = [*filter(None, (identities.name_of(db, person) for person in everyone))]
    if len(names) > 1:
        raise InputError(
            f"{names[0]} and {names[1]} both have names, and a merge would lose one; if they are"
            f' one person, first run `pydiar people name {shlex.quote(names[1])} ""`'
        )
    text = (
        f"Merged {' and '.join(_with_talk(db, one) for one in others)} into {described(db, kept)}"
    )
    rivals = {rival for person in everyone for rival in apart.rivals(db, person)}
    apart.add(db, kept, rivals - {*everyone})
    for person in everyone:  # The confidence of one who is alone is that they are nobody else.
        _make_sure(db, person, 1)
    for person in everyone:
        identities.set_name(db, person, None)
        db.execute("UPDATE clusters SET person = ?, pinned = 1 WHERE person = ?", (kept, person))
    identities.set_name(db, kept, "".join(names))
    _corrected(db, everyone)
    return f"{text}, though they were marked as different." if rivals & {*everyone} else f"{text}."


def keep_apart(db: Connection, one: int, other: int) -> str:
    apart.add(db, one, [other])
    db.execute("UPDATE people SET corrected = 1 WHERE id IN (?, ?)", (one, other))
    return f"Marked {described(db, one)} and {described(db, other)} as different people."


def give(
    db: Connection,
    pipeline: Pipeline | None,
    recording: int,
    clusters: Sequence[Cluster],
    stretch: tuple[float, float] | None,
    person: int | None,
) -> tuple[int, str]:
    """Those clusters, or their speech in a stretch. Returns the person too.

    Without a person it makes a new one, who thereby differs from those who had that speech.
    """
    name = value(db, "SELECT name FROM recordings WHERE id = ?", recording)
    before = {one.person: described(db, one.person) for one in clusters}
    target = person or identities.new_person(db)
    to = described(db, target) if person else f"a new person, {person_id(target)}"
    if stretch is None:
        assign(db, clusters, target)
        what = f"{', '.join(one.label for one in clusters)} of {name}"
        what += f" ({clock(sum(one.talk for one in clusters))})"
    else:
        clusters = _assign_stretch(db, pipeline, recording, clusters, stretch, target)
        what = f"{'-'.join(map(clock, stretch))} of {name}"
    donors = {one.person: before[one.person] for one in clusters if one.person != target}
    if person is None:
        apart.add(db, target, donors)
    if not donors:
        return target, f"Confirmed {what} as {to}."
    return target, f"Moved {what} from {', '.join(donors.values())} to {to}."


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
    _make_sure(db, person, 2)  # Two clusters have one link, which the user has just confirmed.
    _corrected(db, [person, *(cluster.person for cluster in clusters)])


def _assign_stretch(
    db: Connection,
    pipeline: Pipeline | None,
    recording: int,
    clusters: Sequence[Cluster],
    stretch: tuple[float, float],
    person: int,
) -> list[Cluster]:
    """What they say during the stretch becomes a cluster of its own. Returns those that gave."""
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
    gave = [cluster for cluster in clusters if cluster.label in robbed]
    if len(robbed) == 1 and robbed.isdisjoint(turn.speaker for turn in turns):
        # The whole of one cluster keeps its embedding, even where the audio is gone.
        assign(db, gave, person)
        return gave
    leading = one.leading_turns and _relabelled(one.leading_turns, donors, start, end, label)
    records.set_turns(db, recording, replace(one, turns=turns, leading_turns=leading))
    assign(db, records.clusters(db, recording)[-1:], person)
    if pipeline:
        extraction.retake(db, pipeline, recording)
    _corrected(db, [cluster.person for cluster in gave])
    identities.refresh(db, [person, *(cluster.person for cluster in before)])
    return gave


def forget(db: Connection, person: int) -> None:
    """Their turns stay, under their bare id."""
    history.purge(db, people=[person])
    apart.clear(db, person)
    identities.set_name(db, person, None)
    db.execute("UPDATE people SET forgotten = 1 WHERE id = ?", (person,))
    records.delete(db, records.samples_of(db, person))
    query = "DELETE FROM voiceprints WHERE cluster IN (SELECT id FROM clusters WHERE person = ?)"
    db.execute(query, (person,))
    identities.refresh(db, [person])


def undo(folder: Path, options: Options, number: int | None) -> history.Correction:
    """If the model has changed since, turns that change are embedded again."""
    with reading(folder) as db:
        needs_model = bool(history.outdated_recordings(db))
    pipeline = settings.pipeline_of(folder, options) if needs_model else None
    with writing(folder) as db:
        outdated = history.outdated_recordings(db)
        undone = history.undo(db, number)
        if pipeline:
            for recording in outdated:
                extraction.retake(db, pipeline, recording)
                identities.refresh(db, [one.person for one in records.clusters(db, recording)])
    return undone


def _with_talk(db: Connection, person: int) -> str:
    rows = db.execute("SELECT recording, talk FROM clusters WHERE person = ?", (person,)).fetchall()
    where = counted(len({recording for recording, _ in rows}), "recording")
    return f"{described(db, person)}, with {clock(sum(talk for _, talk in rows))} in {where},"


def _corrected(db: Connection, people: Sequence[int]) -> None:
    """No relink joins two such people, which would undo the correction."""
    db.executemany("UPDATE people SET corrected = 1 WHERE id = ?", zip(people))
    for person in {*people}:
        _make_sure(db, person, 1)  # One that is left alone has no link that could be wrong.
    identities.refresh(db, people)


def _make_sure(db: Connection, person: int, if_clusters: int) -> None:
    if value(db, "SELECT count(*) FROM clusters WHERE person = ?", person) == if_clusters:
        db.execute("UPDATE clusters SET confidence = 1 WHERE person = ?", (person,))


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
