"""Agglomerative clustering by its definition, on a full matrix."""

import numpy as np

from pydiar.evaluation.pairs import count_pairs


def merge(d, w, a, b, rule):
    k = w if rule == "ward" else 0
    d[a] = d[:, a] = ((w[a] + k) * d[a] + (w[b] + k) * d[b] - k * d[a, b]) / (w[a] + w[b] + k)
    d[b] = d[:, b] = np.inf
    w[a] += w[b]


def agglomerate(distances, weights, rule, highest=np.inf):
    """SciPy's linkage matrix by the Lance-Williams update, up to the height `highest`."""
    d, w = np.array(distances, float), np.array(weights, float)
    count = len(w)
    np.fill_diagonal(d, np.inf)
    nodes, sizes, rows = list(range(count)), [1] * count, []
    while np.isfinite(d.min()) and d.min() <= highest:
        a, b = np.unravel_index(d.argmin(), d.shape)
        sizes[a] += sizes[b]
        rows.append([*sorted((nodes[a], nodes[b])), d[a, b], sizes[a]])
        merge(d, w, a, b, rule)
        nodes[a] = count + len(rows) - 1
    return np.array(rows).reshape(-1, 4)


def assert_same_tree(merges, expected):
    np.testing.assert_array_equal(merges[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(merges[:, 2], expected[:, 2], rtol=1e-7, atol=1e-13)


def assert_greedy(merges, distances, rule):
    """Each merge joins a closest pair at its true height, however the ties were broken."""
    d, w = np.array(distances, float), np.ones(len(distances))
    np.fill_diagonal(d, np.inf)
    slots = list(range(len(d)))
    assert len(merges) == len(d) - 1
    for first, second, height, size in merges:
        a, b = slots[int(first)], slots[int(second)]
        np.testing.assert_allclose([height, d[a, b]], d.min(), rtol=1e-9, atol=1e-12)
        merge(d, w, a, b, rule)
        assert size == w[a]
        slots.append(a)


def people(count, persons, spread, dimensions=132, seed=0):
    """Noisy copies of random centres. Two of one person have a cosine near 1 / (1 + spread^2)."""
    random = np.random.default_rng(seed)
    centres = random.standard_normal((persons, dimensions), np.float32)
    vectors = random.standard_normal((count, dimensions), np.float32)
    vectors *= spread
    labels = random.integers(persons, size=count)
    vectors += centres[labels]
    return vectors, labels


def pairwise_f1(labels, expected):
    counts = count_pairs(expected.tolist(), labels.tolist())
    return 2 * counts.correct / (counts.same + counts.linked)
