"""Clusters a whole store again, and keeps its names, its corrections and the ids that it can."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import chain
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import Ints
from pydiar.linking.collection import cannot_link, speakers_of
from pydiar.pipelines.pipeline import Pipeline
from pydiar.pipelines.presets import build
from pydiar.results.types import Change, Diarization
from pydiar.store import apart, centroids, identities, recipes, records, scoring
from pydiar.store.records import Cluster


def relink(db: Connection, pipeline: Pipeline) -> list[Change]:
    """Recordings that wait get their ids too, which is no change."""
    ids = records.in_state(db, "linked", "waiting", "sample")
    loaded = records.load(db, ids)
    # Samples have no name, and a recording shares its name with the one that it replaces.
    recordings = [replace(one, recording=str(n)) for n, one in zip(ids, loaded, strict=True)]
    replaced = set(records.replaced(db))
    names, clusters = [], []
    for recording, one in zip(ids, loaded, strict=True):
        for cluster in records.clusters(db, recording):
            if one.speaker_table and cluster.label in one.speaker_table.speakers:
                names.append(None if recording in replaced else one.recording)
                clusters.append(cluster)
    # Until it has a person, a cluster is a new one, apart from those that `_people` makes.
    clusters = [one._replace(person=one.person or -len(clusters) - one.id) for one in clusters]
    barred = _cannot_link(db, pipeline, ids, recordings, clusters)
    if centroids.exist(db):
        linking = replace(pipeline.settings.linking, bias=scoring.scorer(db).bias)
        pipeline = build(replace(pipeline.settings, linking=linking))
    links = pipeline.link(recordings, barred)
    people = _people(clusters, links.labels.tolist(), identities.guarded(db))
    _undo_clashes(people, clusters, barred, apart.pairs(db))

    fresh = {person: identities.new_person(db) for person in dict.fromkeys(people) if person < 0}
    changes, touched = [], set()
    for name, old, person, sure in zip(names, clusters, people, links.confidence, strict=True):
        person = fresh.get(person, person)
        if not old.pinned:
            query = "UPDATE clusters SET person = ?, confidence = ? WHERE id = ?"
            db.execute(query, (person, float(sure), old.id))
        if person != old.person:
            touched.add(person)
            if old.person > 0:
                touched.add(old.person)
            if old.person > 0 and name is not None:
                after = identities.shown(person, identities.name_of(db, person))
                changes.append(
                    Change(name, old.label, identities.shown(old.person, old.name), after)
                )
    identities.refresh(db, touched)
    return changes


def _cannot_link(
    db: Connection,
    pipeline: Pipeline,
    ids: Sequence[int],
    recordings: Sequence[Diarization],
    clusters: Sequence[Cluster],
) -> Ints:
    """A recording that was stored with a number of speakers keeps that number."""
    pairs, first = [pipeline.cannot_link(recordings)], 0
    people, talk = [one.person for one in clusters], [one.talk for one in clusters]
    if len(marked := apart.cannot_link(db, people, talk)):
        pairs.append(marked)
    for recording, one in zip(ids, recordings, strict=True):
        if (recipes.stored(db, recording).get("speakers") or [1])[0] > 1:
            pairs.append(first + cannot_link([one], all_distinct=True))
        first += len(speakers_of(one))
    return np.unique(np.concatenate(pairs), axis=0) if len(pairs) > 1 else pairs[0]


def _people(clusters: Sequence[Cluster], groups: Sequence[int], guarded: Set[int]) -> list[int]:
    """A person for each cluster; a negative one is new.

    An id follows most of its talk, to its home group. Of several ids with one home, a guarded one
    takes the group, or else the one with most talk. Other guarded ones keep their part of it.
    """
    talk: defaultdict[tuple[int, int], float] = defaultdict(float)
    for cluster, group in zip(clusters, groups, strict=True):
        if cluster.person > 0:
            talk[cluster.person, group] += cluster.talk
    pinned = {
        (one.person, group) for one, group in zip(clusters, groups, strict=True) if one.pinned
    }
    most_first = sorted(talk, key=lambda pair: -talk[pair])
    home: dict[int, int] = {}
    leader: dict[int, int] = {}
    for person, group in most_first:
        home.setdefault(person, group)
        leader.setdefault(group, person)
    owner: dict[int, int] = {}
    for person, group in sorted(most_first, key=lambda pair: pair[0] not in guarded):
        if home[person] == group or (leader[group] == person and (person, group) in pinned):
            owner.setdefault(group, person)
    return [
        one.person
        if one.pinned or (one.person in guarded and home[one.person] == group)
        else owner.get(group, -1 - group)
        for one, group in zip(clusters, groups, strict=True)
    ]


def _undo_clashes(
    people: list[int], clusters: Sequence[Cluster], barred: Ints, marked: Set[tuple[int, int]]
) -> None:
    """No cluster moves to a person who talks at the same time, or whom the user marked as another.

    The linker's groups alone do not ensure that: pinned clusters stay where they are.
    """
    pairs = barred.tolist()
    members: defaultdict[int, list[int]] = defaultdict(list)
    for index, cluster in enumerate(clusters):
        members[cluster.person].append(index)

    def clashing() -> Iterator[int]:
        for one, other in pairs:
            if people[one] == people[other]:
                yield from (one, other)
        now = {old: {old, *(people[i] for i in members[old])} for old in {*chain(*marked)}}
        for one, other in marked:
            if shared := now[one] & now[other]:
                yield from (i for i in members[one] + members[other] if people[i] in shared)

    while moved := [index for index in clashing() if people[index] != clusters[index].person]:
        for index in moved:
            people[index] = clusters[index].person
