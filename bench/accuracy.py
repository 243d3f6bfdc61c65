"""Prints the accuracy table of docs/accuracy.md.

    python bench/accuracy.py CORPORA [SET...] [--preset NAME] [--embedder ONNX] [--stages]

CORPORA holds the output of make_meetings.py and of derived_sets.py.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np

import pydiar
from pydiar.diarization import diarizer, initial, merging, whitening
from pydiar.embedding import builtin
from pydiar.io.rttm import read_rttm
from pydiar.linking import linker

REAL = Path(__file__).resolve().parents[2] / "shared/real"
SETS = (
    "meet8",
    "meet56ch",
    "long",
    "shows",
    "clean",
    "phone",
    "bed",
    "music",
    "calls",
    "chats",
    "lively",
    "talks",
    "single",
    "real",
    "noise",
)

WITHOUT = {
    "whitening": (whitening, "_whitening", lambda points, _: np.diag(1 / points.std(axis=0))),
    "the pauses' directions": (initial, "_pauses", lambda _: np.empty((0, 1), int)),
    "voices in the points": (initial, "with_voices", lambda points, *_: points),
    "the last HMM": (diarizer, "refine", lambda _, labels, *__: labels),
    "merging": (merging, "merged", lambda labels, *_: labels),
    "second speakers": (
        diarizer,
        "second_speakers",
        lambda _, labels, __: np.full(len(labels), -1),
    ),
    "the voice network in linking": (builtin, "_SHARES", (1, 0)),
    "JFA in linking": (builtin, "_SHARES", (0, 1)),
    "centring": (linker, "centre", lambda vectors, _, rows, base: base.adapted(vectors, rows)),
}


def row(name: str, folder: Path, **options: str) -> str:
    diarized = pydiar.diarize_all(folder / "audio", **options)
    reference = read_rttm(folder / "ref.rttm")
    if not reference:
        taken = sum(turn.duration for one in diarized.values() for turn in one.exclusive)
        share = taken / sum(one.duration or 0 for one in diarized.values())
        return f"| {name} | {100 * share:.1f}% taken for speech |"
    linked = pydiar.link(diarized, **options)
    uem = folder / "all.uem"
    score = pydiar.score(reference, linked, uem=uem if uem.exists() else None)
    casts = {recording: {turn.speaker for turn in turns} for recording, turns in reference.items()}
    right = np.mean([len(diarized[one].speakers) == len(cast) for one, cast in casts.items()])
    errors = score.wr_der, score.miss, score.false_alarm, score.confusion, score.ar_der
    people = f"{len(linked.people)} of {len(set().union(*casts.values()))}"
    cells = name, *(f"{100 * error:.1f}" for error in errors), people, f"{100 * right:.0f}"
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--preset")
    parser.add_argument("--embedder")
    parser.add_argument("--stages", action="store_true", help="also leave out each stage in turn")
    args = parser.parse_args()
    print("| set | wrDER | missed | false alarm | confusion | arDER | people | right count |")
    print("|---" * 8 + "|")
    for name in args.sets:
        folder = REAL if name == "real" else args.corpora / name
        print(row(f"`{name}`", folder, preset=args.preset, embedder=args.embedder), flush=True)
        for stage, replacement in WITHOUT.items() if args.stages else ():
            with mock.patch.object(*replacement):
                print(row(f"without {stage}", folder), flush=True)
