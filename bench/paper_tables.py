"""Prints the linking paper's three tables for our corpora, and each distance's best fixed height.

    python bench/paper_tables.py CORPORA

The paper preset diarizes within the true speech regions. Errors have a 0.25 s collar, with overlap
scored.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from markdown_tables import percent, print_table

from pydiar.api import diarize_all
from pydiar.clustering.tree import cut
from pydiar.evaluation.metrics import score
from pydiar.io.rttm import read_rttm, read_uem
from pydiar.linking.base import DISTANCES
from pydiar.linking.collection import speaker_table, speakers_of
from pydiar.linking.ward import dendrogram
from pydiar.models.model import load_model

SETS = "meet8", "meet56", "meet56ch"
LINKING = load_model().configs["paper"].linking
HEIGHTS = {distance: getattr(LINKING, f"{distance}_height") for distance in DISTANCES}
GRID = [float(f"{height:.2g}") for height in 10 ** np.arange(-1, 11, 1 / 12)]


class Corpus:
    def __init__(self, folder):
        self.truth, self.uem = read_rttm(folder / "ref.rttm"), read_uem(folder / "all.uem")
        self.archive = diarize_all(folder / "audio", preset="paper", speech=folder / "ref.rttm")
        self.speakers = [(name, s) for name, one in self.archive.items() for s in speakers_of(one)]
        stats = speaker_table(list(self.archive.values()), with_jfa=True).jfa
        self.trees = {name: dendrogram(stats, load_model().jfa, name) for name in HEIGHTS}
        self.score = cache(self._score)

    def _score(self, labels):
        person = dict(zip(self.speakers, map(str, labels), strict=True))
        guess = {
            name: [(start, end, person[name, speaker]) for start, end, speaker in one]
            for name, one in self.archive.items()
        }
        return len(set(labels)), score(self.truth, guess, uem=self.uem)

    def linked(self, distance, height):
        """The number of people, and the score."""
        return self.score(tuple(cut(self.trees[distance], height=height).tolist()))

    def best_height(self, distance, error):
        """Of equally good heights, the highest: errors within recordings barely see linking."""
        return min(GRID[::-1], key=lambda height: getattr(self.linked(distance, height)[1], error))


def lines(corpus):
    _, unlinked = corpus.score(tuple(range(len(corpus.speakers))))
    yield "no linking", "", "", "", percent(unlinked.wr_der)
    for rule, error in ("best wrDER", "wr_der"), ("best arDER", "ar_der"), ("default", None):
        for distance in HEIGHTS:
            height = corpus.best_height(distance, error) if error else HEIGHTS[distance]
            people, result = corpus.linked(distance, height)
            rates = result.wr_der, result.ar_der, result.ar_purity, result.ar_coverage
            yield distance, rule, f"{height:.2g}", people, *map(percent, rates)


def main(folder):
    corpora = {name: Corpus(folder / name) for name in SETS}
    for name, corpus in corpora.items():
        people = len({turn.speaker for turns in corpus.truth.values() for turn in turns})
        title = f"`{name}`: {people} people, {len(corpus.speakers)} clusters"
        columns = "distance", "cut", "height", "people", "wrDER", "arDER", "purity", "coverage"
        print_table(title, columns, lines(corpus))
    print("\nThe height with the lowest mean arDER over the sets:")
    for distance in HEIGHTS:
        errors = [
            np.mean([c.linked(distance, h)[1].ar_der for c in corpora.values()]) for h in GRID
        ]
        print(f"{distance}: {GRID[np.argmin(errors)]:.2g}, at {min(errors):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
