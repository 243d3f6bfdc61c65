import kaldi_native_fbank as knf
import numpy as np
import pytest
import tiny_onnx
from onnx import helper
from scipy.signal import lfilter
from tiny_onnx import CPU

from pydiar import InputError
from pydiar.embedding.onnx import OnnxModel
from pydiar.features.packed import pack


def sound(seed=0):
    rng = np.random.default_rng(seed)
    swell = 1.1 + np.sin(np.arange(32000) / 900)
    return np.float32(0.03 * swell * lfilter([1], [1, -0.97], rng.standard_normal(32000)))


def features(embedder, samples):
    return embedder.features(pack(embedder.filterbank(samples)))


@pytest.mark.parametrize(
    ("model", "scale", "window"),
    [
        ({"framework": "3d-speaker", "normalize_samples": "1"}, 1, "povey"),
        ({"name": "feature"}, 1, "povey"),
        ({"framework": "wespeaker", "normalize_samples": "0"}, 2**15, "hamming"),
        ({"name": "feats"}, 2**15, "hamming"),
    ],
)
def test_features_are_kaldis_as_each_family_takes_them(tmp_path, model, scale, window):
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.frame_opts.snip_edges, options.mel_opts.num_bins = False, 80
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(16000, (sound() * scale).tolist())
    kaldi.input_finished()
    expected = np.array([kaldi.get_frame(i) for i in range(kaldi.num_frames_ready)])[1:-1]

    embedder = OnnxModel(tiny_onnx.embedder(tmp_path / "m.onnx", **model), CPU)
    exact = embedder.filterbank(sound())[1:-1]
    np.testing.assert_allclose(exact + 2 * np.log(scale), expected, atol=2e-3)
    np.testing.assert_allclose(
        embedder.features(pack(exact)), expected - expected.mean(axis=0), atol=0.12
    )


def test_the_scale_of_samples_decides_where_the_floor_lies(tmp_path):
    faint = sound() * np.where(np.arange(32000) < 24000, 1, 1e-5).astype(np.float32)
    ranges = [
        np.ptp(features(OnnxModel(tiny_onnx.embedder(tmp_path / name, name), CPU), faint)[:, 40])
        for name in ("x", "feats")
    ]
    assert ranges[0] < 20 < 23 < ranges[1]


def test_a_quiet_recording_has_the_same_features(tiny):
    embedder = OnnxModel(tiny, CPU)
    np.testing.assert_allclose(
        features(embedder, sound() / 3000), features(embedder, sound()), atol=0.25
    )


def test_warping_moves_a_tone(tiny):
    embedder, phase = OnnxModel(tiny, CPU), 2 * np.pi * np.arange(8000) / 16000
    low, high = (pack(embedder.filterbank(np.sin(hz * phase))) for hz in (2000, 2500))
    assert embedder.warped(high, 1.25)[20].argmax() == pytest.approx(low[20].argmax(), abs=1)
    assert high[20].argmax() > low[20].argmax() + 3


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"shape": ("N", 80, "T")}, r"not \(batch, frames, mel bands\)"),
        ({"shape": ("N", "samples")}, r"not \(batch, frames, mel bands\)"),
        ({"sample_rate": "8000"}, "8000 Hz"),
        ({"scale": np.nan}, "not numbers"),
    ],
)
def test_a_model_of_another_kind_is_refused(tmp_path, model, message):
    with pytest.raises(InputError, match=f"m.onnx.*({message}|not a usable)"):
        OnnxModel(tiny_onnx.embedder(tmp_path / "m.onnx", **model), CPU)


def test_a_vector_per_frame_is_refused(tmp_path):
    nodes = [helper.make_node("Abs", ["x"], ["out"])]
    with pytest.raises(InputError, match="not one vector"):
        OnnxModel(tiny_onnx.save(tmp_path / "m.onnx", nodes, "x", ["N", "T", 80]), CPU)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="not a usable ONNX model"):
        OnnxModel(tmp_path / "m.onnx", CPU)
