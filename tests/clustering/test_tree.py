import numpy as np
import pytest
from linkage_oracle import agglomerate, assert_same_tree, pairwise_f1, people
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from pydiar.clustering.tree import Tree, cut, merge_similar, require_matrix_fits, ward
from pydiar.errors import InputError


@pytest.mark.parametrize("count", [1, 2, 3, 17, 150])
def test_the_papers_ward_takes_distances_as_they_are(count):
    random = np.random.default_rng(count)
    distances = random.lognormal(10, 3, count * (count - 1) // 2)
    frames = random.integers(100, 50_000, count)
    kept = distances.copy()
    assert_same_tree(ward(distances, frames).merges, agglomerate(squareform(kept), frames, "ward"))
    np.testing.assert_array_equal(distances, kept)


@pytest.mark.parametrize("seed", range(40))
def test_merge_similar_equals_the_oracle(seed):
    random = np.random.default_rng(seed)
    count, dimensions = random.integers(2, 300), random.choice([1, 2, 7, 33, 132])
    vectors, _ = people(count, random.integers(1, 30), random.choice([0.01, 1]), dimensions, seed)
    vectors *= random.lognormal(0, random.choice([0.01, 1]), (count, 1))
    weights = random.lognormal(0, 2, count)
    cannot_link = random.integers(count, size=(random.choice([0, 5, 2000]), 2))
    cannot_link = cannot_link[cannot_link[:, 0] != cannot_link[:, 1]]
    costs = -vectors.astype(float) @ vectors.astype(float).T
    floor = random.choice([-np.inf, 0, -np.quantile(costs, 0.1) + 1e-9])
    costs[tuple(cannot_link.T)] = costs[tuple(cannot_link.T[::-1])] = np.inf

    tree = merge_similar(vectors, weights, floor, cannot_link)
    assert_same_tree(tree.merges, agglomerate(costs, weights, "average", -floor))


def test_a_score_equal_to_the_floor_merges():
    vectors = np.array([[1.0, 0], [2, 0], [0, 1]])
    assert cut(merge_similar(vectors, np.ones(3), 2)).tolist() == [0, 0, 1]
    assert cut(merge_similar(vectors, np.ones(3), 2.000001)).tolist() == [0, 1, 2]


def test_nothing_to_merge():
    assert cut(merge_similar(np.empty((0, 8)), np.empty(0))).tolist() == []
    assert cut(ward(np.empty(0), np.empty(0)), clusters=2).tolist() == []
    assert cut(merge_similar(np.zeros((1, 8)), np.ones(1))).tolist() == [0]


def test_the_graph_path_agrees_with_the_exact_one_and_obeys_cannot_link():
    vectors, labels = people(6000, 600, 0.9)
    order = np.argsort(labels)
    cannot_link = np.c_[order[:-1], order[1:]][::50]
    graph, exact = (
        cut(merge_similar(vectors, np.ones(6000), 0.45, cannot_link, unit=True, exact=exact))
        for exact in (False, True)
    )
    assert pairwise_f1(graph, exact) > 0.99
    assert (graph[cannot_link[:, 0]] != graph[cannot_link[:, 1]]).all()


def test_the_graph_path_splits_large_people_as_the_exact_one_does():
    """Half of each person's pairs are below the floor, so the order of the merges decides."""
    vectors, _ = people(5000, 25, 1)
    graph, exact = (
        cut(merge_similar(vectors, np.ones(5000), 0.5, unit=True, exact=exact))
        for exact in (False, True)
    )
    assert exact.max() > 250
    assert pairwise_f1(graph, exact) > 0.999


def test_the_graph_path_builds_a_whole_tree():
    vectors, labels = people(3000, 100, 0.7)
    tree = merge_similar(vectors, np.ones(3000), unit=True, exact=False)
    assert len(tree.merges) == 2999
    assert (np.diff(tree.heights) >= 0).all()
    assert pairwise_f1(cut(tree, clusters=100), labels) == 1


@pytest.mark.parametrize("exact", [True, False])
def test_threads_do_not_change_the_tree(exact):
    vectors = people(4000, 50, 1, dimensions=6)[0].round()  # full of ties
    one, three = (merge_similar(vectors, np.ones(4000), exact=exact, jobs=n) for n in (1, 3))
    np.testing.assert_array_equal(one.merges, three.merges)


def test_regions_that_search_on_several_threads_give_the_same_tree():
    vectors = people(6000, 150, 1, dimensions=32)[0]
    one, three = (
        merge_similar(vectors, np.ones(6000), 0.3, unit=True, exact=False, jobs=n) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.merges, three.merges)


def test_cut_agrees_with_scipy():
    tree = ward(np.random.default_rng(0).random(60 * 59 // 2), np.ones(60))
    for clusters in (1, 2, 7, 58):
        labels = cut(tree, clusters=clusters)
        assert pairwise_f1(labels, fcluster(tree.merges, clusters, "maxclust")) == 1
        assert list(dict.fromkeys(labels)) == list(range(clusters))
        np.testing.assert_array_equal(cut(tree, height=tree.heights[59 - clusters]), labels)
    assert cut(tree, clusters=100).tolist() == cut(tree, height=-1).tolist() == list(range(60))


@pytest.mark.parametrize("floor", [-np.inf, 0.3, 2])
def test_sums_and_maxima_along_a_tree_equal_loops(floor):
    random = np.random.default_rng(0)
    tree = merge_similar(people(200, 3, 1)[0], np.ones(200), floor, unit=True)
    own, strengths = random.random(200), random.random(len(tree.merges))
    sums, most = [*own], [-np.inf] * 200 + [*strengths]
    for left, right in tree.children:
        sums.append(sums[left] + sums[right])
    for node in reversed(range(200, len(most))):
        for child in tree.children[node - 200]:
            most[child] = max(most[child], most[node])
    np.testing.assert_allclose(tree.sums_below(own), sums)
    np.testing.assert_array_equal(tree.most_above(strengths), most[200:])


def test_chosen_merges_are_renumbered():
    tree = Tree(5, np.array([[0, 1, 1, 2], [2, 3, 2, 2], [4, 6, 3, 3], [5, 7, 4, 5]], float))
    assert tree.only(np.array([1, 2])).children.tolist() == [[2, 3], [4, 5]]
    assert tree.only(np.array([1, 2, 0, 3])).children.tolist() == [[2, 3], [4, 5], [0, 1], [7, 6]]


@pytest.mark.parametrize("shape", ["line", "groups", "noise"])
def test_ward_on_a_matrix_whose_rows_close_up_many_times(shape):
    """On the line, each point is nearer to the next than to the last, which makes a long chain."""
    points = people(700, 70, 0.3 if shape == "groups" else 100, dimensions=20)[0]
    distances = pdist(np.log(np.arange(1.0, 701))[:, None] if shape == "line" else points)
    merges = ward(distances**2, np.ones(700)).merges
    merges[:, 2] **= 0.5
    assert_same_tree(merges, linkage(distances, "ward"))


@pytest.mark.parametrize("cannot_link", [[[0, 0]], [[0, 3]], [[-1, 1]], [[0, 1, 2]]])
def test_bad_pairs_are_refused(cannot_link):
    with pytest.raises(InputError, match="cannot_link"):
        merge_similar(np.eye(3), np.ones(3), 0, np.array(cannot_link))


def test_a_matrix_beyond_the_memory_is_refused():
    require_matrix_fits(1262, "use cosine")
    with pytest.raises(InputError, match=r"10,000,000 clusters need 800,000 GB.*use cosine"):
        require_matrix_fits(10_000_000, "use cosine")
