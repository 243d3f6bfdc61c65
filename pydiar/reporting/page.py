"""Gathers what the page shows. It all goes in as JSON, which page.js only ever sets as text."""

import shlex
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from pydiar._utils.progress import Progress
from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError, PydiarWarning
from pydiar.execution.runner import collect, each_finished
from pydiar.io.files import PathLike
from pydiar.io.output import check_output, whole_or_nothing
from pydiar.linking.collection import person_id
from pydiar.reporting.assembly import assemble
from pydiar.reporting.clips import best_stretch, cut_clips
from pydiar.results.display import clock, colour, counted
from pydiar.results.types import Diarization
from pydiar.store import Store, database, digests, identities, records
from pydiar.store.neighbours import nearest
from pydiar.store.people import everyone
from pydiar.store.review import Question, Queue, typical_clusters

_QUESTIONS = 100
_QUEUE_STEPS = 50
"""Enough for everyone in a store of 10,000 people, and in a larger one for those who talk most."""
_CLIPS_PER_PERSON = 3
_STEPS = 1000
"""A timeline's resolution, which bounds its size however many turns there are."""


class _Speaker(NamedTuple):
    """A cluster, in its recording."""

    recording: int
    cluster: records.Cluster


def report(
    store: PathLike,
    path: PathLike,
    *,
    clips: int = 1000,
    jobs: int | None = None,
    progress: Progress = False,
) -> None:
    """Writes an HTML page about a store, which needs no other file and no network.

    Args:
        store: Its folder, or a `Store`.
        path: Where to write.
        clips: The most audio clips that the page may hold.
        jobs: The most threads or processes that cut the clips.
        progress: Whether to draw a bar, or a function to call with (done, total).

    Raises:
        InputError: The store cannot be read, `clips` is negative, or the path cannot be written or
            holds something other than an earlier report.
    """
    if clips < 0:
        raise InputError(f"the number of clips cannot be {clips}")
    folder = Store(store).folder
    with database.reading(folder) as db:
        recordings = {n: records.load_turns(db, n) for n in records.in_state(db, "linked")}
        check_output(path, "report", [folder / database.FILE])
        data, speakers = _contents(db, recordings, shlex.quote(str(Path(store).expanduser())))
        wanted = _wanted_clips(data, speakers, clips)
        sources = {n: digests.audio_of(db, n) for n in {speaker.recording for speaker in wanted}}
    data["clips"] = _clips(wanted, recordings, sources, jobs, progress)
    page = assemble(Path(__file__).with_name("page.html"), ["page.js"], data).html
    with whole_or_nothing(path, "report") as file:
        if (temporary := Path(file.name)).is_file():
            temporary.chmod(0o600)  # It holds voices and names, like the store.
        file.write(page.encode())


def _contents(
    db: Connection, recordings: dict[int, Diarization], store: str
) -> tuple[dict[str, Any], dict[int, _Speaker]]:
    clusters = {number: records.clusters(db, number) for number in recordings}
    speakers = {one.id: _Speaker(number, one) for number in recordings for one in clusters[number]}
    queue = Queue()
    for _ in range(_QUEUE_STEPS):
        queue.update(db, more=True)
        if not queue.waiting:
            break
    questions, _ = queue.questions(db, _QUESTIONS)
    runners_up = nearest(db, 1, clusters=[one.cluster for one in questions if one.cluster])

    def samples(person: str, unless: int | None = None) -> list[int]:
        typical = typical_clusters(db, int(person[1:]), _CLIPS_PER_PERSON, unless)
        return [cluster for cluster in typical if cluster in speakers]

    def question(item: Question) -> dict[str, Any]:
        person, other = person_id(item.person), item.other and person_id(item.other)
        if item.cluster is None:
            return {
                "same": item.same,
                "sides": [
                    {"person": one, "clips": samples(str(one))[:1]} for one in (other, person)
                ],
                "answers": [
                    [when, f"pydiar people {verb} --store {store} {person} {other}"]
                    for when, verb in (("If so", "merge"), ("If not", "apart"))
                ],
            }
        number, cluster = speakers[item.cluster]
        name = recordings[number].recording
        where = "-- " * name.startswith("-") + shlex.quote(name)
        assign = f"pydiar people assign --store {store} --speaker {cluster.label} {where}"
        others = [
            person_id(one.person)
            for one in runners_up.get(cluster.id, ())
            if one.probability > item.same
        ]
        return {
            "same": item.same,
            "sides": [
                {"cluster": f"{cluster.label} of {name}", "clips": [cluster.id]},
                {"person": person, "clips": samples(person, cluster.id)[:1]},
            ],
            "answers": [
                ["If so", f"{assign} {person}"],
                ["If not", f"{assign} {identities.NEW}"],
                *([f"If it is {one}", f"{assign} {one}"] for one in others),
            ],
        }

    people = [
        {
            **person._asdict(),
            "colour": colour(person.id),
            "clips": [] if person.forgotten else samples(person.id),
            "command": f'pydiar people name --store {store} {person.id} "NAME"',
        }
        for person in everyone(db)
    ]
    hours = clock(sum(one.duration or 0 for one in recordings.values()))
    counts = counted(len(recordings), "recording"), hours, counted(len(people), "person", "people")
    return {
        "summary": ", ".join(counts),
        "steps": _STEPS,
        "doubts": [question(item) for item in questions],
        "people": people,
        "recordings": [_timeline(one, clusters[number]) for number, one in recordings.items()],
    }, speakers


def _timeline(one: Diarization, clusters: Sequence[records.Cluster]) -> dict[str, Any]:
    length = max([one.duration or 0, *(turn.end for turn in one)])
    step = length / _STEPS or 1
    bars: defaultdict[str, list[float]] = defaultdict(list)
    for turn in joined(Turn(int(a / step), int(b / step) + 1, label) for a, b, label in one):
        bars[turn.speaker] += turn.start, turn.duration
    lanes = [
        (person_id(cluster.person), cluster.label, clock(cluster.talk), bars[cluster.label])
        for cluster in sorted(clusters, key=lambda cluster: -cluster.talk)
    ]
    return {"id": one.recording, "length": clock(length), "lanes": lanes}


def _wanted_clips(data: dict[str, Any], speakers: dict[int, _Speaker], most: int) -> list[_Speaker]:
    """Those of the questions, then one of each person, then a second of each, and so on."""
    under_review = (side["clips"] for item in data["doubts"] for side in item["sides"])
    in_rounds = zip_longest(*(person["clips"] for person in data["people"]))
    ids = dict.fromkeys(filter(None, chain(*under_review, *in_rounds)))
    return [speakers[cluster] for cluster in islice(ids, most)]


def _clips(
    wanted: Iterable[_Speaker],
    recordings: dict[int, Diarization],
    sources: dict[int, Path | None],
    jobs: int | None,
    progress: Progress,
) -> dict[int, tuple[str, str]]:
    """By cluster: where the clip is from, and its audio."""
    stretches: defaultdict[int, dict[int, Turn]] = defaultdict(dict)
    for number, cluster in wanted:
        stretches[number][cluster.id] = best_stretch(recordings[number].turns, cluster.label)
    tracks = {n: one.sound.track for n, one in recordings.items() if one.sound}
    tasks = {
        str(n): (path, [*stretches[n].values()], tracks.get(n))
        for n, path in sources.items()
        if path
    }
    audio = (path for path, *_ in tasks.values())
    done, _ = collect(each_finished(cut_clips, tasks, audio=audio, jobs=jobs, progress=progress))
    if lost := [
        recordings[n].recording for n in sources if recordings[n].source and str(n) not in done
    ]:
        message = f"the audio is gone or changed, so there are no clips of {', '.join(lost):.300}"
        warnings.warn(message, PydiarWarning, stacklevel=3)
    return {
        cluster: (f"{recordings[int(key)].recording} {clock(stretch.start)}", audio)
        for key, clips in done.items()
        for (cluster, stretch), audio in zip(stretches[int(key)].items(), clips, strict=True)
    }
