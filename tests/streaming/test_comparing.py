import numpy as np

from pydiar.embedding.onnx import CHUNK, OnnxModel
from pydiar.streaming.comparing import _ReusedChunks
from pydiar.streaming.windows import window_type


def test_a_chunk_is_reused_and_leaves_a_small_cluster_inside_it_something_to_embed(tiny):
    model, known, earlier = OnnxModel(tiny, "CPUExecutionProvider"), {}, []
    windows = np.zeros(14, window_type(8, 0, 80))
    windows["number"] = np.arange(14) + 100
    windows["onnx_fbank"] = np.random.default_rng(0).integers(100, 200, (14, 16, 80))
    _ReusedChunks(model, windows[1:], known, earlier).embed([(np.arange(CHUNK), 1)])
    chunks = _ReusedChunks(model, windows, known, earlier)
    whose = chunks.embed([(np.arange(32, 224), 1), (np.arange(16, 32), 1)])
    assert whose.tolist() == [0, 1] and len(known) == 2
    np.testing.assert_array_equal(chunks.chunks[0], 16 + np.arange(CHUNK))
