from dataclasses import replace

import numpy as np
import pytest
from made_up import initial_clusters

from pydiar.clustering.greedy import greedy_merges, merged
from pydiar.core.job import Job
from pydiar.diarization.merging import BuiltinMerger, Groups
from pydiar.models.model import load_model

CONFIG = load_model().configs["fast"].clustering
WEIGHTS = np.array(CONFIG.merge_weights)


def in_turns(count, longest):
    """Clusters of three people, each of which comes up three times."""
    rng = np.random.default_rng(count)
    order = rng.permutation(3 * count) % count
    return initial_clusters(order.repeat(rng.integers(1, longest, 3 * count)), np.arange(count) % 3)


@pytest.mark.parametrize(("count", "longest"), [(1, 4), (2, 4), (7, 4), (30, 30), (12, 300)])
def test_every_merge_is_the_likeliest_of_the_groups_as_they_then_are(count, longest):
    initial = in_turns(count, longest)
    # Embeddings are pooled by direction, so they add up exactly only where they all agree.
    initial = initial._replace(embeddings=np.ones_like(initial.embeddings))
    left, labels = list(range(count)), initial.labels
    for merge in greedy_merges(Groups(CONFIG, initial, CONFIG.merge_weights), count):
        anew = Groups(CONFIG, initial._replace(labels=np.searchsorted(left, labels)), WEIGHTS)
        features = anew.features(np.arange(len(left))).transpose(1, 2, 0)
        own = features[left.index(merge.kept), left.index(merge.absorbed)]
        np.testing.assert_allclose(merge.features, own, atol=5e-3)
        logits = (features @ WEIGHTS)[~np.eye(len(left), dtype=bool)]
        assert own @ WEIGHTS == pytest.approx(logits.max(), abs=0.02)
        assert merge.likely == (merge.features @ WEIGHTS >= CONFIG.merge_logit)
        labels = np.where(labels == merge.absorbed, merge.kept, labels)
        left.remove(merge.absorbed)
    assert len(left) == 1


@pytest.mark.parametrize("silent", [False, True])
def test_pair_features_are_finite_and_the_same_either_way_round(silent):
    initial = initial_clusters(np.arange(6).repeat([1, 2, 5, 40, 300, 2000]), [0, 1, 2, 0, 1, 2])
    if silent:
        initial.speech.vectors[:] = 0
    features = Groups(CONFIG, initial, CONFIG.merge_weights).features(np.arange(6))
    assert features.shape == (len(WEIGHTS), 6, 6)
    assert np.isfinite(features).all()
    np.testing.assert_allclose(features, features.mT, atol=1e-5)


@pytest.mark.parametrize("cast", [[0] * 6, [0, 1, 0, 1, 1, 0], [0, 1, 2, 3, 1, 2]])
def test_clear_speakers_are_found(cast):
    initial = initial_clusters(np.tile(np.arange(6), 3).repeat(40), cast)
    labels = merged(BuiltinMerger(CONFIG)(initial, None, Job()), 6, (1, 99))
    np.testing.assert_array_equal(labels[:, None] == labels, np.equal.outer(cast, cast))


def test_a_higher_logit_never_finds_fewer_speakers():
    def speakers(logit):
        merges = BuiltinMerger(replace(CONFIG, merge_logit=logit))(in_turns(12, 9), None, Job())
        return merged(merges, 12, (1, 99)).max() + 1

    counts = [*map(speakers, (-1e3, -3, 0, 3, 1e3))]
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (1, 12)
