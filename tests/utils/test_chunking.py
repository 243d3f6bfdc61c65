import numpy as np
import pytest

from pydiar._utils.chunking import chunks, stretches


@pytest.mark.parametrize("seed", range(30))
def test_chunks_are_slices_of_the_padded_signal_however_it_arrives(seed):
    rng = np.random.default_rng(seed)
    signal = rng.standard_normal((rng.integers(1, 300), 2)).astype(np.float32)
    blocks = np.split(signal, np.sort(rng.integers(len(signal), size=4)))
    size, margin = 5 * rng.integers(1, 12), rng.integers(0, 30)
    found = list(chunks(blocks, size, margin, unit=5))
    assert np.array_equal(np.hstack([chunk.own for chunk in found]), signal.T)
    padded = np.pad(signal.T, ((0, 0), (margin, margin + 5)))
    for index, chunk in enumerate(found):
        width = -(-chunk.length // 5) * 5 + 2 * margin
        assert np.array_equal(chunk.padded, padded[:, index * size :][:, :width])


def test_no_blocks_are_no_chunks():
    assert not list(chunks([], 10, 2, 5))


def test_stretches_are_slices_whatever_the_blocks():
    rng, samples = np.random.default_rng(0), np.arange(100, dtype=np.float32)
    for _ in range(50):
        blocks = np.split(samples, np.sort(rng.integers(0, 100, 6)))
        spans = np.sort(rng.integers(0, 120, 10)).reshape(-1, 2).tolist()
        found = [part.tolist() for part in stretches(blocks, spans)]
        assert found == [samples[start:end].tolist() for start, end in spans]
