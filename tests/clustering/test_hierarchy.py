import _thread
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from linkage_oracle import assert_greedy, assert_same_tree, pairwise_f1, people
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from pydiar.clustering.hierarchy import cluster, linkage
from pydiar.errors import InputError

RULES = [(method, metric) for method in ("ward", "average") for metric in ("euclidean", "cosine")]

RANDOM = np.random.default_rng(0)
DATA = {
    "two": RANDOM.normal(size=(2, 5)),
    "unclustered": RANDOM.normal(size=(700, 132)),
    "float32": people(700, 70, 0.7)[0],
    "few large groups": people(700, 3, 0.5, 19)[0],
    "too tight for 16 bits": people(500, 4, 0.002, 33)[0],
    "three dimensions": RANDOM.random((600, 3)),
    "far from the origin": RANDOM.normal(size=(300, 9)) + 300,
    "huge": RANDOM.normal(size=(100, 9)) * 1e60,
    "tiny": RANDOM.normal(size=(100, 9)) * 1e-60,
    "lengths of all orders": RANDOM.normal(size=(200, 9)) * np.logspace(-30, 10, 200)[:, None],
    "strided": RANDOM.normal(size=(40, 200)).T[::2],
}
TIED = {
    "grid": np.indices((7, 6, 3)).reshape(3, -1).T + 1,
    "copies": np.repeat(RANDOM.normal(size=(5, 12)), 30, axis=0),
    "all equal": np.ones((90, 4), np.float32),
    "simplex": np.eye(70),
}


def distances(vectors, method, metric):
    vectors = np.asarray(vectors, float)
    if (method, metric) == ("ward", "cosine"):
        return pdist(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    return pdist(vectors, metric)


@pytest.mark.parametrize(("method", "metric"), RULES)
@pytest.mark.parametrize("name", DATA)
def test_the_tree_is_scipys(name, method, metric):
    matrix = distances(DATA[name], method, metric)
    expected = hierarchy.linkage(matrix, method)
    assert_same_tree(linkage(DATA[name], method, metric), expected)
    assert_same_tree(linkage(matrix, method), expected)


@pytest.mark.parametrize(("method", "metric"), RULES)
@pytest.mark.parametrize("name", TIED)
def test_ties_give_a_valid_tree(name, method, metric):
    matrix, power = distances(TIED[name], method, metric), 2 if method == "ward" else 1
    for merges in linkage(TIED[name], method, metric), linkage(matrix, method):
        assert hierarchy.is_valid_linkage(merges)
        assert_greedy(merges ** [1, 1, power, 1], squareform(matrix) ** power, method)


@pytest.mark.parametrize(("method", "metric"), RULES)
def test_sizes_count_as_repeated_rows(method, metric):
    vectors, sizes = DATA["float32"][:120], np.random.default_rng(1).integers(1, 6, 120)
    repeated = distances(np.repeat(vectors, sizes, axis=0), method, metric)
    heights = hierarchy.linkage(repeated, method)[-119:, 2]
    for values in vectors, distances(vectors, method, metric):
        merges = linkage(values, method, metric, sizes=sizes)
        np.testing.assert_allclose(merges[:, 2], heights, rtol=1e-9)
        assert merges[-1, 3] == 120


def test_a_float32_matrix_and_a_long_chain():
    matrix = pdist(0.97 ** np.arange(300.0)[:, None]).astype(np.float32)
    assert_same_tree(linkage(matrix, "average"), hierarchy.linkage(matrix, "average"))


def test_one_vector_has_no_merges():
    for method, metric in RULES:
        assert linkage([[1, 2]], method, metric).shape == (0, 4)


@pytest.mark.parametrize("threshold", [0, 0.3, 0.5, 0.9, 2])
def test_cluster_is_scipys_cut(threshold):
    vectors = np.vstack([DATA["float32"], DATA["float32"][:9]])
    tree = hierarchy.linkage(vectors, "average", "cosine")
    expected = hierarchy.fcluster(tree, threshold + 1e-12, "distance")
    assert pairwise_f1(cluster(vectors, threshold), expected) == 1


def test_the_graph_path_joins_many_copies():
    vectors = np.repeat(np.eye(3), 2000, axis=0)
    np.testing.assert_array_equal(cluster(vectors, 0, exact=False), np.repeat([0, 1, 2], 2000))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e200])
@pytest.mark.parametrize(("method", "metric"), RULES)
def test_a_value_that_is_not_finite_is_refused_wherever_it_is(bad, method, metric):
    for values in np.arange(1.0, 16).reshape(5, 3), np.arange(1.0, 16):
        for place in range(15):
            spoiled = values.copy()
            spoiled.flat[place] = bad
            with pytest.raises(InputError, match="NaN, infinite"):
                linkage(spoiled, method, metric)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: linkage(np.eye(3), "single"), "method"),
        (lambda: linkage(np.eye(3), metric="cityblock"), "metric"),
        (lambda: linkage(np.ones(4)), "shape"),
        (lambda: linkage(np.ones((0, 4))), "shape"),
        (lambda: linkage(np.ones((4, 0))), "vector"),
        (lambda: linkage([["a"]]), "real numbers"),
        (lambda: linkage([[1], [1, 2]]), "inhomogeneous"),
        (lambda: linkage(np.eye(3), sizes=[1, 2]), "sizes"),
        (lambda: linkage(np.eye(3), sizes=[1, 0, 1]), "sizes"),
        (lambda: linkage(np.eye(3), sizes=[1, np.nan, 1]), "sizes"),
        (lambda: linkage(np.eye(3), jobs=0), "jobs"),
        (lambda: linkage(np.ones((3_000_000, 1)), "average"), "GB of memory"),
        (lambda: cluster(np.zeros((3, 2))), "zeros"),
        (lambda: cluster(np.ones(3)), "two dimensions"),
        (lambda: cluster(np.eye(3), np.nan), "threshold"),
        (lambda: cluster(np.eye(3), -0.1), "threshold"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_ctrl_c_stops_a_long_run():
    vectors = np.random.default_rng(0).random((1_500_000, 2), np.float32)  # many minutes of work
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        linkage(vectors, jobs=2)


@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_each_instruction_set_gives_the_tree_without_scipy(isa, tmp_path):
    np.save(tmp_path / "vectors.npy", DATA["few large groups"])
    script = (
        "import sys, numpy; from pydiar.clustering.hierarchy import linkage;"
        "numpy.save('tree.npy', linkage(numpy.load('vectors.npy')));"
        "assert 'scipy' not in sys.modules"
    )
    environment = os.environ | {"PYDIAR_ISA": isa}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    expected = hierarchy.linkage(DATA["few large groups"], "ward")
    assert_same_tree(np.load(tmp_path / "tree.npy"), expected)


@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("average", "cosine")])
def test_copies_merge_first_and_leave_the_tree_as_scipys(method, metric):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((40, 5))[rng.integers(40, size=600)]
    found, expected = linkage(vectors, method, metric), hierarchy.linkage(vectors, method, metric)
    np.testing.assert_allclose(hierarchy.cophenet(found), hierarchy.cophenet(expected), atol=1e-9)


def test_a_wrong_instruction_set_is_named_without_a_traceback(tmp_path):
    words, environment = (
        [sys.executable, "-m", "pydiar", "link", "."],
        os.environ | {"PYDIAR_ISA": "x"},
    )
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stderr == "Error: PYDIAR_ISA must be baseline, avx2 or avx512\n"
