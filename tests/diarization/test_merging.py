import numpy as np
import pytest

from pydiar import _core
from pydiar.core.config import ClusteringConfig

MERGE_WEIGHTS = np.array(ClusteringConfig().merge_weights)


def oracle_cues(sums, rows, voices, changes, unsteadiness):
    """Clusters x clusters x cues."""
    means, directions = sums / rows[:, None], voices / np.linalg.norm(voices, axis=1)[:, None]
    smaller, larger = np.minimum.outer(rows, rows), np.maximum.outer(rows, rows)
    noise = np.sqrt(10 / (smaller + 10) + 10 / (larger + 10))
    distance = np.square(means[:, None] - means).sum(axis=2) - 300 / smaller - 300 / larger
    gap, cosine = np.log(np.maximum(distance, 1)), directions @ directions.T
    length = min(rows.sum() / 750, 1)
    oddness = length / (1 + (smaller / 30) ** 2)
    oddness += 0.45 * np.log(np.clip(larger / 1500, 1, 10)) / (1 + (smaller / 400) ** 2)
    edges = changes.sum(axis=(1, 2)) - np.einsum("iik->i", changes) + 3
    shares = changes / np.where(rows[:, None] < rows, edges[:, None], edges)[..., None]
    shifting = np.array([np.ones_like(gap), noise, gap, cosine])
    alike = np.maximum(cosine - 0.4, 0) * length
    steady = np.log(larger / smaller), alike, oddness, noise * gap, *shares.T
    return np.concatenate([shifting, steady, unsteadiness * shifting]).T


@pytest.mark.parametrize(("count", "size"), [(1, 9), (2, 9), (7, 9), (30, 100), (20, 3000)])
def test_every_merge_is_the_likeliest_by_numpy(count, size):
    rng = np.random.default_rng(count)
    rows, voices = rng.uniform(1, size, count), rng.normal(0.7, 1, (count, 5))
    sums = rows[:, None] * rng.normal(0, 2, (count, 8))
    changes = rng.poisson(1, (count, count, 2)).astype(float)
    changes += changes.swapaxes(0, 1)
    bonds = np.dstack([sums @ sums.T, voices @ voices.T, changes])
    pairs, cues = _core.speaker_merges(bonds, rows, 300, 0.4, MERGE_WEIGHTS)
    left = list(range(count))
    for (kept, gone), found in zip(pairs, cues, strict=True):
        expected = oracle_cues(sums[left], rows[left], voices[left], changes[left][:, left], 0.4)
        np.testing.assert_allclose(found, expected[left.index(kept), left.index(gone)], atol=1e-9)
        others = ~np.eye(len(left), dtype=bool)
        assert found @ MERGE_WEIGHTS == pytest.approx((expected @ MERGE_WEIGHTS)[others].max())
        for values in sums, rows, voices, changes, changes.swapaxes(0, 1):
            values[kept] += values[gone]
        left.remove(gone)
    assert len(left) == 1
