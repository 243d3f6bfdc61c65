import numpy as np
import pytest
import tiny_onnx
from tiny_onnx import CPU

from pydiar.core.config import VadConfig
from pydiar.core.timeline import runs
from pydiar.models.onnx import Session
from pydiar.vad.segmentation import segment, with_segmentation


@pytest.mark.parametrize(("gain", "offset"), [(0.1, 0), (1e-4, 0), (0.1, 0.4)])
def test_rows_keep_their_times_across_windows(tmp_path, gain, offset):
    samples = np.zeros(25 * 16000, np.float32)
    for first, last in (25, 50), (120, 140), (270, 280):
        samples[first * 1280 : last * 1280] = np.resize([gain, -gain], (last - first) * 1280)
    classes = segment(Session(tiny_onnx.segmentation(tmp_path / "s.onnx"), CPU), samples + offset)
    assert classes.shape == (3 * 128, 7)
    assert runs(classes[:, 1] > 0.7).tolist() == [[25, 50], [120, 140], [270, 280]]


def test_classes_count_as_speech_and_as_overlap():
    logits = with_segmentation(
        np.zeros((7, 2), np.float32), np.eye(7, dtype=np.float32), VadConfig()
    )
    assert (logits > 0).tolist() == [[False, False]] + [[True, False]] * 3 + [[True, True]] * 3
