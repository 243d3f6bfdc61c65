"""Trees of merges: the paper's, the default linker's, and the labels at a cut of either."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints
from pydiar._utils.system import memory_bytes, usable_jobs
from pydiar.errors import InputError

EXACT_UP_TO = 50_000
"""Above this many clusters, neighbours come from an approximate graph."""

NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Tree:
    """Merges from the lowest up. They may stop before all the leaves are joined."""

    leaves: int
    merges: Floats
    """As in SciPy: two nodes, a height and a count of leaves. Row i makes node leaves + i."""

    @property
    def heights(self) -> Floats:
        return self.merges[:, 2]

    @property
    def children(self) -> Ints:
        return self.merges[:, :2].astype(np.intp)

    def only(self, rows: Ints) -> "Tree":
        """With just these merges, in this order. Each must come after those that it joins."""
        node = np.arange(self.leaves + len(self.merges))
        node[self.leaves + rows] = self.leaves + np.arange(len(rows))
        merges = self.merges[rows]
        merges[:, :2] = node[self.children[rows]]
        return Tree(self.leaves, merges)

    def sums_below(self, values: Floats) -> Floats:
        """For each node, the sum of its leaves' values."""
        sums = np.concatenate([values, np.zeros(len(self.merges))])
        for nodes, ancestors in self._ancestors():
            sums += np.bincount(ancestors, sums[nodes], len(sums))
        return sums

    def most_above(self, values: Floats) -> Floats:
        """For each merge, the largest among its own value and those of the merges above it."""
        most = np.concatenate([np.full(self.leaves, -np.inf), values])
        for nodes, ancestors in self._ancestors():
            most[nodes] = np.maximum(most[nodes], most[ancestors])
        return most[self.leaves :]

    def _ancestors(self) -> Iterator[tuple[Ints, Ints]]:
        """The nodes that have an ancestor 1, 2, 4, 8… steps up, and those ancestors."""
        above = np.full(self.leaves + len(self.merges), -1)
        above[self.children] = np.arange(self.leaves, len(above))[:, None]
        nodes = np.arange(len(above))
        while len(nodes := nodes[above[nodes] >= 0]):
            ancestors = above[nodes]
            yield nodes, ancestors
            above[nodes] = above[ancestors]


def ward(distances: Floats, weights: Floats) -> Tree:
    """The paper's Ward linkage (Eq. 7) on a condensed matrix, whose distances enter as they are."""
    if len(weights) == 0:
        return Tree(0, np.empty((0, 4)))
    with refusing_bad_input():
        return Tree(len(weights), _core.link_distances(distances, weights, "ward"))


def merge_similar(
    vectors: Floats,
    weights: Floats,
    floor: float = -np.inf,
    apart: Ints | None = None,
    *,
    unit: bool = False,
    exact: bool | None = None,
    jobs: int | None = None,
) -> Tree:
    """Average linkage on inner products, in linear memory. A height is minus a merge's score.

    Two clusters score the weighted mean of their members' inner products, and the best pair merges
    for as long as that is at least `floor`. `apart` lists cannot-link pairs, which never share a
    cluster. `unit` scales each vector to length 1. `exact` overrides the choice by size.
    """
    count = len(vectors)
    if count == 0:
        return Tree(0, np.empty((0, 4)))
    exact_up_to = {None: EXACT_UP_TO, True: count, False: min(count // 2 + 1, EXACT_UP_TO)}[exact]
    pairs = NO_PAIRS if apart is None or len(apart) == 0 else apart
    with refusing_bad_input():
        merges = _core.link_centroids(
            vectors, weights, False, unit, -floor, pairs, exact_up_to, usable_jobs(jobs)
        )
    return Tree(count, merges)


def cut(tree: Tree, *, height: float | None = None, clusters: int | None = None) -> Ints:
    """A label for each leaf, numbered in order of first appearance.

    The merges are made up to and including `height`, and while more than `clusters` remain. A tree
    that stops early leaves more clusters than that.
    """
    made = len(tree.merges)
    if height is not None:
        made = int(np.searchsorted(tree.heights, height, side="right"))
    if clusters is not None:
        made = min(made, max(tree.leaves - clusters, 0))

    root = np.arange(tree.leaves + made)
    root[tree.children[:made]] = np.arange(tree.leaves, len(root))[:, None]
    while not np.array_equal(higher := root[root], root):
        root = higher

    leaves = np.arange(tree.leaves)
    first_leaf = np.full(len(root), tree.leaves)
    np.minimum.at(first_leaf, root[leaves], leaves)
    first = first_leaf[root[leaves]]
    labels: Ints = np.cumsum(first == leaves)[first] - 1
    return labels


def require_matrix_fits(count: int, advice: str) -> None:
    """Refuses a count whose distances, with the rows that linking them adds, exceed the memory."""
    needed, memory = 8 * count**2, memory_bytes()
    if needed > memory:
        raise InputError(
            f"the distances among {count:,} clusters need {needed / 1e9:,.0f} GB of memory,"
            f" and this machine has {memory / 1e9:,.0f} GB; {advice}"
        )


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """The kernels check each value as they read it, which saves a pass over gigabytes."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"cannot cluster: {error}") from None
