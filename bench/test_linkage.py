"""`linkage` and `cluster` beside fastcluster and SciPy, on one thread unless a case says two.

The cases with `slow` in their names take from a minute to a quarter of an hour each.
"""

import time
from functools import cache

import pytest
from linkage_cases import DATA, measure
from linkage_oracle import assert_same_tree, pairwise_f1

from pydiar.clustering.hierarchy import cluster, linkage

with_and_without_clusters = pytest.mark.parametrize("data", ["separate", "noise"])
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
@pytest.mark.parametrize("count", [1000, 20_000])
def test_ward(benchmark, count, data, name):
    assert_same_tree(ward(benchmark, name, data, count), our_tree(data, count))


@pytest.mark.parametrize("name", ["linkage", "fastcluster.linkage", "scipy"])
@with_and_without_clusters
def test_matrix(benchmark, data, name):
    assert_same_tree(ward(benchmark, name, data, 20_000, matrix=True), our_tree(data, 20_000))


@with_and_without_clusters
def test_large_ward(benchmark, data):
    assert ward(benchmark, "linkage", data, 100_000)[-1, 3] == 100_000
    assert benchmark.extra_info["peak_megabytes"] < 500


@with_and_without_clusters
@pytest.mark.parametrize(
    "count",
    [
        1000,
        pytest.param(20_000, id="slow_peer-20000"),
        pytest.param(50_000, id="slow-50000"),
        pytest.param(100_000, id="slow_peer-100000"),
    ],
)
def test_linkage_vector(benchmark, count, data):
    """fastcluster's routine in linear memory. Run with -s to see the figures."""
    vectors, start = DATA[data](count)[0], time.perf_counter()
    expected, ours = linkage(vectors, jobs=1), time.perf_counter() - start
    limit = STOPPED_AT * ours if count == 100_000 else 0
    tree = ward(benchmark, "fastcluster.linkage_vector", data, count, limit=limit)
    if tree is None:
        peer = f"more than {limit:.0f} s"
    else:
        assert_same_tree(tree, expected)
        peer = f"{benchmark.stats['min']:.3g} s, {benchmark.extra_info['peak_megabytes']} MB"
    print(f"\n{count:,} {data}: pydiar {ours:.3g} s, linkage_vector {peer}")


@pytest.mark.parametrize("jobs", [1, 2], ids=["one", "two"])
@with_and_without_clusters
@pytest.mark.parametrize("count", [1000, 10_000, 100_000, pytest.param(1_000_000, id="slow")])
def test_cluster(benchmark, count, data, jobs):
    benchmark.group = f"cluster, {count:,} {data}"
    labels = measure(benchmark, "cluster", data, count, jobs=jobs)
    assert benchmark.extra_info["peak_megabytes"] < 4000
    if data == "separate":
        benchmark.extra_info["f1_against_truth"] = f1 = pairwise_f1(labels, DATA[data](count)[1])
        assert f1 > 0.99
    else:
        assert labels.max() > 0.99 * count


@pytest.mark.parametrize("data", ["blurred", "returning"])
def test_graph_against_exact(benchmark, data):
    benchmark.group = "the graph path where people overlap"
    vectors, truth = DATA[data](100_000)
    graph = measure(benchmark, "cluster", data, 100_000, exact=False, jobs=1)
    exact = cluster(vectors, exact=True)
    benchmark.extra_info["f1_against_exact"] = f1 = pairwise_f1(graph, exact)
    benchmark.extra_info["f1_of_exact_against_truth"] = pairwise_f1(exact, truth)
    assert f1 >= 0.99
