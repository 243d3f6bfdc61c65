"""What each page shows, as JSON. The scripts only ever set it as text."""

from collections import defaultdict
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from pydiar.core.timeline import joined
from pydiar.linking.collection import person_id
from pydiar.reporting.clips import best_stretch
from pydiar.results.display import colour
from pydiar.store import apart, history, identities, records, words
from pydiar.store.neighbours import nearest
from pydiar.store.people import everyone
from pydiar.store.queries import value
from pydiar.store.review import Question, typical_clusters
from pydiar.store.search import search as find_passages
from pydiar.store.terms import terms

Json = dict[str, Any]

PAGE = 50
"""The items of a list that are sent at once."""
_SAMPLES = 3
_NEIGHBOURS = 5
_COMPLETIONS = 20


def state(db: Connection) -> Json:
    """It differs after any correction, and whenever recordings come or go."""
    latest = history.corrections(db, 1)
    return {
        "recordings": value(db, "SELECT count(*) FROM recordings WHERE state = 'linked'"),
        "people": identities.count(db),
        "latest": _correction(latest[0]) if latest else None,
    }


def corrections(db: Connection, offset: int) -> Json:
    found = history.corrections(db, offset + PAGE + 1)[offset:]
    return _page([*map(_correction, found)])


def question(db: Connection, one: Question, with_clips: bool) -> Json:
    """Its first side is the voice in question, and its second the person whose it may be."""
    known = _people(db, [one.person, *filter(None, [one.other])])
    sides: list[Json] = [{"person": known[one.other or one.person]}, {"person": known[one.person]}]
    if one.cluster:
        sides[0] = {"cluster": _cluster(db, one.cluster)}
    if with_clips:
        own = typical_clusters(db, one.other, _SAMPLES) if one.other else [one.cluster or 0]
        theirs = typical_clusters(db, one.person, _SAMPLES, unless=one.cluster)
        for side, clusters in zip(sides, (own, theirs), strict=True):
            side["clips"] = [_clip(db, cluster) for cluster in clusters]
    return {**one._asdict(), "key": one.key, "sides": sides}


def people(db: Connection, text: str, offset: int) -> Json:
    """Those who talk most first."""
    wanted = _called(db, text) if text.strip() else None
    rows = db.execute(
        "SELECT people.id FROM people LEFT JOIN clusters ON person = people.id"
        + ("" if wanted is None else f" WHERE people.id IN ({','.join(map(str, wanted))})")
        + " GROUP BY people.id ORDER BY total(talk) DESC, people.id LIMIT ? OFFSET ?",
        (PAGE + 1, offset),
    )
    ids = [person for (person,) in rows]
    known = _people(db, ids)
    return _page([known[person] for person in ids])


def names(db: Connection, text: str) -> Json:
    """Those that hold the text, and the id of the person whom it stands for, if any."""
    exact = identities.look_up(db, text)
    found = (identities.name_of(db, person) for person in _called(db, text)[:_COMPLETIONS])
    return {"items": [*filter(None, found)], "exact": exact and person_id(exact)}


def person(db: Connection, who: str) -> Json:
    number = identities.require(db, who)
    neighbours = nearest(db, _NEIGHBOURS, people=[number]).get(number, [])
    known, rivals = _people(db, [number, *(n.person for n in neighbours)]), apart.rivals(db, number)
    return {
        **known[number],
        "clips": [] if known[number]["forgotten"] else _best_clip(db, number),
        "neighbours": [
            known[other] | {"same": same, "apart": other in rivals, "clips": _best_clip(db, other)}
            for other, same in neighbours
            if other in known
        ],
    }


def samples(db: Connection, who: str, offset: int) -> Json:
    """One for each of a person's clusters, the least typical first."""
    rows = db.execute(
        "SELECT id FROM clusters WHERE person = ?"
        " ORDER BY coalesce(confidence, 1), pinned, talk, id LIMIT ? OFFSET ?",
        (identities.require(db, who), PAGE + 1, offset),
    )
    return _page([_clip(db, cluster) for (cluster,) in rows.fetchall()])


def recordings(db: Connection, text: str, offset: int) -> Json:
    wanted = terms(text)
    rows = db.execute("SELECT id, name FROM recordings WHERE state = 'linked' ORDER BY name")
    found = [(number, name) for number, name in rows if not wanted or wanted in terms(name)]
    return _page(
        [
            {
                "name": name,
                "seconds": value(db, "SELECT duration FROM recordings WHERE id = ?", number) or 0,
                "people": _cast(records.clusters(db, number)),
            }
            for number, name in found[offset : offset + PAGE + 1]
        ]
    )


def recording(db: Connection, name: str) -> Json:
    number = _recording_number(db, name)
    one, clusters = records.load_turns(db, number), records.clusters(db, number)
    owner = {cluster.label: person_id(cluster.person) for cluster in clusters}
    spans: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for start, end, who in joined(turn._replace(speaker=owner[turn.speaker]) for turn in one):
        spans[who].append((start, end))
    return {
        "number": number,
        "name": one.recording,
        "seconds": max([one.duration or 0, *(turn.end for turn in one)]),
        "lanes": [lane | {"turns": spans[lane["id"]]} for lane in _cast(clusters)],
        "words": words.exist(db, number),
    }


def transcript(db: Connection, name: str) -> Json:
    return {"items": [*records.load_transcript(db, _recording_number(db, name))]}


def search(db: Connection, text: str, who: str, offset: int) -> Json:
    hits = find_passages(db, text, who or None, False, offset + PAGE + 1)[offset:]
    numbers = {hit.person: identities.require(db, hit.person) for hit in hits if hit.person}
    tags = {shown: _tag(n, identities.name_of(db, n)) for shown, n in numbers.items()}
    found = [
        hit._asdict()
        | {"person": tags.get(hit.person or ""), "number": records.look_up(db, hit.recording)}
        for hit in hits
    ]
    return _page(found) | {"any_words": bool(value(db, "SELECT 1 FROM transcripts LIMIT 1"))}


def _page(items: Sequence[object]) -> Json:
    return {"items": items[:PAGE], "more": len(items) > PAGE}


def _correction(one: history.Correction) -> Json:
    return {"number": one.number, "time": one.time.isoformat(), "text": one.text}


def _tag(person: int, name: str | None) -> Json:
    return {"id": person_id(person), "name": name, "colour": colour(person_id(person))}


def _people(db: Connection, ids: Sequence[int]) -> dict[int, Json]:
    found = {int(one.id[1:]): one for one in everyone(db, ids)}
    return {number: one._asdict() | _tag(number, one.name) for number, one in found.items()}


def _called(db: Connection, text: str) -> list[int]:
    """The one with that id or name, and those whose names hold the text."""
    wanted = terms(text)
    rows = db.execute("SELECT id, name FROM people WHERE name_key > '' ORDER BY name_key")
    partly = (number for number, name in rows if wanted in terms(name or ""))
    return [*dict.fromkeys(filter(None, (identities.look_up(db, text), *partly)))]


def _cast(clusters: Sequence[records.Cluster]) -> list[Json]:
    """Those who talk most first."""
    cast: dict[int, Json] = {}
    for one in clusters:
        cast.setdefault(one.person, _tag(one.person, one.name) | {"seconds": 0})
        cast[one.person]["seconds"] += one.talk
    return sorted(cast.values(), key=lambda one: -one["seconds"])


def _cluster(db: Connection, cluster: int) -> Json:
    """An enrolled sample has no recording's name."""
    row = db.execute(
        "SELECT recording, name, label, talk, coalesce(confidence, 1) AS confidence, pinned != 0"
        " FROM clusters JOIN recordings ON recordings.id = recording WHERE clusters.id = ?",
        (cluster,),
    ).fetchone()
    keys = "number", "recording", "label", "seconds", "confidence", "pinned"
    return dict(zip(keys, row, strict=True))


def _clip(db: Connection, cluster: int) -> Json:
    about = _cluster(db, cluster)
    start, end, _ = best_stretch(records.load_turns(db, about["number"]).turns, about["label"])
    return about | {"start": start, "end": end}


def _best_clip(db: Connection, person: int) -> list[Json]:
    return [_clip(db, cluster) for cluster in typical_clusters(db, person, 1)]


def _recording_number(db: Connection, name: str) -> int:
    return records.require(db, name)[0]
