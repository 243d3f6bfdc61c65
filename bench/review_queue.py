"""Prints how fast the review queue removes linking errors, as a script answers from the reference.

Like a user, it judges by what the app plays: each side is whoever talks most in its first clip.
The linking error is arDER less the wrDER before any answer or, on solo recordings, the share of
same-person pairs that are not linked.
"""

import argparse
import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from sqlite3 import Connection
from tempfile import TemporaryDirectory

import numpy as np
from labelled_set import LabelledSet, main_speaker
from markdown_tables import percent, print_table
from matplotlib.figure import Figure

import pydiar
from pydiar.evaluation.pairs import PairCounts, count_pairs
from pydiar.io.figures import check_plot, write_figure
from pydiar.store import apart
from pydiar.store.database import reading
from pydiar.store.review import Question, Queue, answer
from pydiar.web import views

Order = Callable[[Connection, Queue, random.Random], Question | None]
Error = Callable[[pydiar.Archive], float]


def first(db: Connection, queue: Queue, _: random.Random) -> Question | None:
    return next(iter(queue.questions(db, 1)[0]), None)


def shuffled(db: Connection, queue: Queue, rng: random.Random) -> Question | None:
    return rng.choice(queue.questions(db, 10**6)[0] or [None])


def unguided(db: Connection, _: Queue, rng: random.Random) -> Question | None:
    """A random cluster and a random person: its own, or another with whom it may be merged."""
    clusters, marked = db.execute("SELECT id, person FROM clusters").fetchall(), apart.pairs(db)
    owners = [person for _, person in clusters]
    for _ in range(1000):
        (cluster, own), person = rng.choice(clusters), rng.choice(sorted({*owners}))
        if person == own and owners.count(own) > 1:
            return Question(own, None, cluster)
        if person != own and (question := Question(person, own, None)).key not in marked:
            return question
    return None


ORDERS: dict[str, Order] = {
    "the queue": first,
    "its questions, shuffled": shuffled,
    "random questions": unguided,
}


def speaker_in(labelled: LabelledSet, clip: views.Json) -> str | None:
    return main_speaker(
        pydiar.Turn(max(start, clip["start"]), min(end, clip["end"]), speaker)
        for start, end, speaker in labelled.reference.get(clip["recording"], ())
        if start < clip["end"] and clip["start"] < end
    )


def errors(
    labelled: LabelledSet, store: pydiar.Store, error: Error, order: Order, seed: int, count: int
) -> Iterator[float]:
    """Before any answer, and after each. A skipped question counts as one too."""
    queue, rng = Queue(), random.Random(seed)
    yield (now := error(store.archive()))
    for _ in range(count):
        with reading(store.folder) as db:
            queue.update(db, more=True)
            question = order(db, queue, rng)
            sides = views.question(db, question, True)["sides"] if question else []
        speakers = [speaker_in(labelled, side["clips"][0]) for side in sides]
        if question and None in speakers:
            queue.skipped.add(question.key)
        elif question:
            answer(store.people, question, same := speakers[0] == speakers[1])
            if same == (question.cluster is None):
                now = error(store.archive())
        yield now


def pair_counts(labelled: LabelledSet, linked: pydiar.Archive) -> PairCounts:
    people = {name: main_speaker(turns) for name, turns in labelled.reference.items()}
    return count_pairs(people.values(), [main_speaker(linked[n]) or (n,) for n in people])


def curves(labelled: LabelledSet, solo: bool, people: int, seeds: int) -> dict[str, np.ndarray]:
    """The mean over the seeds, for twice as many answers as there are people."""
    with TemporaryDirectory() as scratch:
        linked = pydiar.link(labelled.diarized, store=Path(scratch, "linked"), **labelled.options)
        floor = labelled.score(linked).wr_der

        def error(archive: pydiar.Archive) -> float:
            if solo:
                return 1 - pair_counts(labelled, archive).recall
            return labelled.score(archive).ar_der - floor

        def run(order: Order, seed: int) -> list[float]:
            copy = shutil.copytree(Path(scratch, "linked"), f"{scratch}/{order.__name__}{seed}")
            return [*errors(labelled, pydiar.Store(copy), error, order, seed, 2 * people)]

        return {
            name: np.mean([run(order, seed) for seed in range(1 if order is first else seeds)], 0)
            for name, order in ORDERS.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, about in ("--meetings", "measured by arDER"), ("--voices", "by pair recall"):
        parser.add_argument(option, type=Path, nargs="+", default=[], metavar="SET", help=about)
    parser.add_argument("--seeds", type=int, default=5, help="of each random order")
    parser.add_argument("--plot", type=Path, help="such as docs/review.svg")
    for option in "--preset", "--embedder", "--model":
        parser.add_argument(option, help="as for `pydiar link`")
    parser.add_argument("--jobs", type=int, help="as for `pydiar link`")
    args = parser.parse_args()
    if not (sets := [(f, False) for f in args.meetings] + [(f, True) for f in args.voices]):
        parser.error("name at least one set")
    if args.plot:
        check_plot(args.plot)
    options = {name: getattr(args, name) for name in ("preset", "embedder", "model", "jobs")}
    figure = Figure(figsize=(4.5 * len(sets), 3.4), layout="constrained")

    def lines() -> Iterator[tuple[object, ...]]:
        for (folder, solo), axes in zip(sets, np.ravel(figure.subplots(1, len(sets))), strict=True):
            labelled = LabelledSet(folder, options)
            people = len({turn.speaker for turns in labelled.reference.values() for turn in turns})
            for order, curve in curves(labelled, solo, people, args.seeds).items():
                halved = np.flatnonzero(curve <= curve[0] / 2)
                needed = halved[0] if len(halved) else f"over {len(curve) - 1}"
                yield f"`{labelled.name}`", people, order, *map(percent, curve[[0, people]]), needed
                axes.plot(100 * curve, label=order)
            axes.axhline(50 * curve[0], color="grey", linestyle=":", label="half the error")
            axes.axvline(people, color="grey", linestyle="--", label="as many answers as people")
            measure = "same-person pairs not linked, %" if solo else "arDER above wrDER, %"
            axes.set(title=labelled.name, xlabel="answers", ylabel=measure, xlim=(0, 2 * people))
            axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
        figure.legend(handles=axes.lines, loc="outside lower center", ncols=5, fontsize="small")

    columns = "set", "people", "order", "error, %", "after as many answers", "answers to halve it"
    print_table("Linking error as questions are answered", columns, lines())
    if args.plot:
        write_figure(args.plot, figure)


if __name__ == "__main__":
    main()
