"""`linkage` and `cluster` beside fastcluster and SciPy, on one thread unless a case says two.

The cases with `slow` in their names take from a minute to a quarter of an hour each.
"""

import time
from functools import cache

import pytest
from linkage_cases import DATA, measure
from linkage_oracle import assert_same_tree, pairwise_f1
from sizes import scaled

from pydiar.clustering.hierarchy import cluster, linkage

with_and_without_clusters = pytest.mark.parametrize("data", ["separate", "noise"])
MEDIUM, LARGE = scaled(20_000), scaled(100_000)
STOPPED_AT = 26
"""Times our own time, where a peer would need over twenty minutes."""


@cache
def our_tree(data, count):
    return linkage(DATA[data](count)[0])


def ward(benchmark, name, data, count, matrix=False, limit=0):
    benchmark.group = f"Ward from {'a matrix' if matrix else 'vectors'}, {count:,} {data}"
    options = {"jobs": 1} if name == "linkage" else {}
    return measure(benchmark, name, data, count, matrix, limit, **options)


@pytest.mark.parametrize("name", ["linkage", "fastcluster.linkage", "scipy"])
@with_and_without_clusters
@pytest.mark.parametrize("count", [1000, MEDIUM])
def test_ward(benchmark, count, data, name):
    assert_same_tree(ward(benchmark, name, data, count), our_tree(data, count))


@pytest.mark.parametrize("name", ["linkage", "fastcluster.linkage", "scipy"])
@with_and_without_clusters
def test_matrix(benchmark, data, name):
    assert_same_tree(ward(benchmark, name, data, MEDIUM, matrix=True), our_tree(data, MEDIUM))


@with_and_without_clusters
def test_large_ward(benchmark, data):
    assert ward(benchmark, "linkage", data, LARGE)[-1, 3] == LARGE


@with_and_without_clusters
@pytest.mark.parametrize(
    "count",
    [
        1000,
        pytest.param(MEDIUM, id="slow_peer-20000"),
        pytest.param(scaled(50_000), id="slow-50000"),
        pytest.param(LARGE, id="slow_peer-100000"),
    ],
)
def test_linkage_vector(benchmark, count, data):
    """fastcluster's routine in linear memory. Run with -s to see the figures."""
    vectors, start = DATA[data](count)[0], time.perf_counter()
    expected, ours = linkage(vectors, jobs=1), time.perf_counter() - start
    limit = STOPPED_AT * ours if count == LARGE else 0
    tree = ward(benchmark, "fastcluster.linkage_vector", data, count, limit=limit)
    if tree is None:
        peer = f"more than {limit:.0f} s"
    else:
        assert_same_tree(tree, expected)
        peer = f"{benchmark.stats['min']:.3g} s, {benchmark.extra_info['peak_megabytes']} MB"
    print(f"\n{count:,} {data}: pydiar {ours:.3g} s, linkage_vector {peer}")


@pytest.mark.parametrize("jobs", [1, 2], ids=["one", "two"])
@with_and_without_clusters
@pytest.mark.parametrize(
    "count", [1000, scaled(10_000), LARGE, pytest.param(10 * LARGE, id="slow")]
)
def test_cluster(benchmark, count, data, jobs):
    benchmark.group = f"cluster, {count:,} {data}"
    labels = measure(benchmark, "cluster", data, count, jobs=jobs)
    f1 = pairwise_f1(labels, DATA[data](count)[1])
    print(f"{labels.max() + 1:,} clusters, with an F1 of {f1:.4f} against the truth")


@pytest.mark.parametrize("data", ["blurred", "returning"])
def test_graph_against_exact(benchmark, data):
    benchmark.group = "the graph path where people overlap"
    vectors, truth = DATA[data](LARGE)
    graph = measure(benchmark, "cluster", data, LARGE, exact=False, jobs=1)
    exact = cluster(vectors, exact=True)
    print(f"F1 of the graph against the exact path: {pairwise_f1(graph, exact):.4f}")
    print(f"F1 of the exact path against the truth: {pairwise_f1(exact, truth):.4f}")
