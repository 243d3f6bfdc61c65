"""Prints a preset's accuracy on labelled sets, such as those of `python -m bench.corpora`.

A set is a folder with audio/, ref.rttm and perhaps all.uem. Errors are in %, with a collar of
0.25 s and overlap scored. No speech regions or counts are given.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import comparing
import solo_linking
import steadiness
from labelled_set import LabelledSet
from markdown_tables import percent, print_table

import pydiar

COLUMNS = (
    *("set", "wrDER", "missed", "false alarm", "confusion", "arDER", "arDER - wrDER", "people"),
    *("right count", "unlinked: wrDER", "right count"),
)


def set_line(labelled: LabelledSet) -> Sequence[str]:
    if not labelled.reference:
        recordings = labelled.diarized.values()
        taken = sum(turn.duration for one in recordings for turn in one.exclusive)
        share = taken / sum(one.duration or 0 for one in recordings)
        return f"`{labelled.name}`", f"{percent(share)}% is taken for speech"
    score, unlinked = labelled.score(labelled.linked), labelled.score(labelled.diarized)
    errors = score.wr_der, score.miss, score.false_alarm, score.confusion, score.ar_der
    people = len({turn.speaker for turns in labelled.reference.values() for turn in turns})
    found, total = len(labelled.linked.people), len(labelled.reference)
    return (
        f"`{labelled.name}`",
        *map(percent, (*errors, score.ar_der - score.wr_der)),
        f"{found} of {people} ({found / people - 1:+.0%})",
        f"{labelled.right_counts(labelled.linked)} of {total}",
        percent(unlinked.wr_der),
        f"{labelled.right_counts(labelled.diarized)} of {total}",
    )


def with_pooled(sets: Sequence[LabelledSet]) -> Iterator[Sequence[str]]:
    """Each set is linked on its own. The last line adds up their times and counts."""
    yield from map(set_line, sets)
    linked, unlinked = (
        pooled(sets, results) for results in ([s.linked for s in sets], [s.diarized for s in sets])
    )
    yield "pooled", linked[0], *[""] * 6, linked[1], *unlinked


def pooled(sets: Sequence[LabelledSet], results: Sequence[pydiar.Archive]) -> tuple[str, str]:
    """wrDER, and the recordings with the right count."""
    scores = list(map(LabelledSet.score, sets, results))
    wrong = sum(score.wr_der * score.scored_seconds for score in scores)
    right = sum(map(LabelledSet.right_counts, sets, results))
    return (
        percent(wrong / sum(score.scored_seconds for score in scores)),
        f"{right} of {sum(len(one.reference) for one in sets)}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, about in {
        "--voices": "real recordings of one person each",
        "--conversations": "real sets, which are also pooled",
        "--meetings": "other real sets",
        "--simulated": "simulated sets",
    }.items():
        parser.add_argument(option, type=Path, nargs="+", default=[], metavar="SET", help=about)
    parser.add_argument(
        "--steadiness", action="store_true", help="diarize each real recording five more times"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the order in which a store grows")
    for option in "--preset", "--embedder", "--model":
        parser.add_argument(option, help="as for `pydiar link`")
    parser.add_argument("--jobs", type=int, help="as for `pydiar link`")
    args = parser.parse_args()
    real = list(dict.fromkeys([*args.conversations, *args.meetings, *args.voices]))
    if not real and not args.simulated:
        parser.error("name at least one set")
    for folder in *real, *args.simulated:
        if not (folder / "ref.rttm").is_file():
            parser.error(f"{folder} has no ref.rttm")
    options = {name: getattr(args, name) for name in ("preset", "embedder", "model", "jobs")}
    load = cache(lambda folder: LabelledSet(folder, options))

    for folder in args.voices:
        solo_linking.report(load(folder), args.seed)
        comparing.report(load(folder))
    if args.conversations:
        print_table("Real conversation", COLUMNS, with_pooled([*map(load, args.conversations)]))
    for title, folders in ("Real meetings", args.meetings), ("Simulated sets", args.simulated):
        if folders:
            print_table(title, COLUMNS, map(set_line, map(load, folders)))
    if args.steadiness and real:
        steadiness.report([*map(load, real)])


if __name__ == "__main__":
    main()
