"""With an embedder that reads each frame's speaker from its first band."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import initial_clusters

from pydiar._utils.arrays import unit
from pydiar.clustering import greedy
from pydiar.core.job import Job
from pydiar.core.timeline import WINDOW
from pydiar.diarization.diarizer import ClusteringDiarizer
from pydiar.diarization.neural_merging import NeuralMerger
from pydiar.embedding.chunks import ChunkEmbedder
from pydiar.embedding.onnx import CHUNK
from pydiar.features.base import Features
from pydiar.models.model import load_model

SHIPPED = load_model().configs["neural"]
# The embedder's cosine alone decides. It follows the built-in pair features.
WEIGHTS = np.zeros(len(SHIPPED.clustering.neural_merge_weights))
WEIGHTS[[0, len(SHIPPED.clustering.merge_weights)]] = -5, 10
CONFIG = replace(
    SHIPPED,
    clustering=replace(SHIPPED.clustering, neural_merge_weights=tuple(WEIGHTS), merge_logit=0),
)


class Reader:
    size = 128

    def __init__(self, shared=0.0):
        self.shared, self.calls = shared, 0
        self.rng = np.random.default_rng(0)
        self.voices = unit(self.rng.normal(size=(256, self.size)))

    def warped(self, packed, factor):
        return packed + int(100 * factor)

    def __call__(self, packed):
        self.calls += 1
        own = self.voices[packed[:, 0]].mean(axis=0) + 0.6 * unit(self.rng.normal(size=self.size))
        return unit(own + self.shared * self.voices[-1])


def prepared(cast, sizes, reader, config=CONFIG):
    initial = initial_clusters(np.arange(len(cast)).repeat(sizes), cast)
    extras = {
        "fbank": np.uint8(cast)[initial.labels].repeat(WINDOW)[:, None],
        "local_speakers": np.zeros((2 * len(initial.labels), 3), np.float32),
    }
    merger, job = NeuralMerger(config.clustering, ChunkEmbedder(reader, config)), Job()
    return initial, merger(initial, Features(0, None, None, None, extras=extras), job), job


def merged(cast, sizes, reader, speakers=(1, 99), config=CONFIG):
    _, merges, job = prepared(cast, sizes, reader, config)
    return greedy.merged(merges, len(cast), speakers).tolist(), job.cache["chunks"]


def partition(labels):
    return [labels.index(label) for label in labels]


@pytest.mark.parametrize("shared", [0, 0.6, 3])
@pytest.mark.parametrize("cast", [[0] * 6, [0, 1, 0, 1, 1, 0], [0, 1, 2, 3, 1, 2]])
def test_voices_are_found_whatever_all_vectors_share(cast, shared):
    assert partition(merged(cast, 80, Reader(shared))[0]) == partition(cast)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_given_count_holds(count):
    assert (
        len(set(merged([0, 1, 2, 0, 1, 2], [80] * 5 + [2], Reader(), (count, count))[0])) == count
    )


@pytest.mark.parametrize(("windows", "speakers"), [(100, 2), (3000, 1)])
def test_a_scrap_is_a_speaker_only_in_a_short_clip(windows, speakers):
    diarizer = ClusteringDiarizer(load_model(), CONFIG, None)
    assert len(set(diarizer.leading(*prepared([0, 1], [windows, 22], Reader())))) == speakers


def test_more_is_embedded_only_for_uncertain_pairs():
    def chunks(logit):
        config = replace(CONFIG, clustering=replace(CONFIG.clustering, uncertain_logit=logit))
        return len(merged([0, 1, 0, 1], 500, Reader(), config=config)[1].chunks)

    assert chunks(0) == chunks(0.1) < chunks(100) <= 4 * 2 + 20


def test_the_work_does_not_grow_with_the_recording():
    reader = Reader()
    _, sample = merged([0, 1, 0, 1], 5000, reader)
    assert reader.calls <= len(sample.chunks) + 2 <= 4 * 2 + 20 + 2
    frames = np.concatenate(sample.chunks)
    assert len(set(frames)) == len(frames) == len(sample.chunks) * CHUNK
