"""With an embedder that reads each frame's speaker from its first band."""

import numpy as np
import pytest

from pydiar._utils.arrays import unit
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.timeline import WINDOW
from pydiar.diarization.initial import InitialClusters
from pydiar.diarization.neural_merging import NeuralMerger
from pydiar.diarization.resegmentation import Speech
from pydiar.embedding.chunks import ChunkEmbedder
from pydiar.embedding.onnx import CHUNK
from pydiar.features.base import Features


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


def merged(cast, rows, reader, speakers=(1, 99)):
    """The windows' own vectors tell nobody apart, so the embedder decides."""
    labels = np.arange(len(cast)).repeat(rows)
    points = np.eye(len(cast), dtype=np.float32)[labels] * 3
    speech = Speech(points, np.ones(len(labels), np.float32), np.zeros(len(labels), bool))
    initial = InitialClusters(np.arange(len(labels)), speech, None, labels, 0, None)
    extras = {
        "fbank": np.uint8(cast)[labels].repeat(WINDOW)[:, None],
        "local_speakers": np.zeros((2 * len(labels), 3), np.float32),
    }
    merger, job = NeuralMerger(Config().clustering, ChunkEmbedder(reader, Config())), Job()
    found = merger(initial, Features(0, None, None, None, extras=extras), job, speakers)
    sample = job.cache["chunks"]
    return found[np.unique(labels, return_index=True)[1]].tolist(), sample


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


def test_a_scrap_is_a_speaker_only_in_a_short_clip():
    assert len(set(merged([0, 1], [100, 22], Reader())[0])) == 2
    assert len(set(merged([0, 1], [3000, 22], Reader())[0])) == 1


def test_the_work_does_not_grow_with_the_recording():
    reader = Reader()
    _, sample = merged([0, 1, 0, 1], 5000, reader)
    assert reader.calls <= 4 * 2 + 20 + 2
    frames = np.concatenate(sample.chunks)
    assert len(set(frames)) == len(frames) == len(sample.chunks) * CHUNK
