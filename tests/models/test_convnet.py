import numpy as np
import pytest

from pydiar import _core
from pydiar.models.convnet import STEP, ConvNet, Layer


def convolve(frames, weights, bias, stride, dilation, residual, rectify):
    span = len(frames) - (weights.shape[1] - 1) * dilation
    taps = [frames[k * dilation :][: max(span, 0) : stride] for k in range(weights.shape[1])]
    out = np.einsum("kti,oki->to", taps, weights) + bias
    out = np.maximum(out, 0) if rectify else out
    return out + taps[len(taps) // 2] if residual else out


def slide(frames, layer):
    """Over the frequency of time x (bands x channels), which is padded with zeros."""
    frames = frames.reshape(len(frames), -1, layer.channels)
    (_, taps, inputs), bands = layer.weights.shape, frames.shape[1]
    span = inputs // layer.channels
    padded = np.pad(frames, ((0, 0), ((span - 1) // 2, span // 2), (0, 0)))
    parts = (
        padded[:, at * layer.band_stride :][:, :span] for at in range(bands // layer.band_stride)
    )
    out = np.stack([convolve(x.reshape(len(x), -1), *layer[:4], False, True) for x in parts], 1)
    if layer.residual:
        out += frames[taps // 2 * layer.dilation :: layer.stride][: len(out)]
    return out.reshape(len(out), -1)


def random_layer(rng, outputs, taps, inputs, stride=1, dilation=1, residual=False):
    weights = rng.standard_normal((outputs, taps, inputs)) / np.sqrt(taps * inputs)
    return Layer(weights, rng.standard_normal(outputs), stride, dilation, residual)


def random_network(rng):
    return ConvNet(
        [
            random_layer(rng, 9, 4, 5, stride=4),
            random_layer(rng, 9, 3, 9, dilation=2, residual=True),
            random_layer(rng, 3, 3, 9, stride=2),
        ],
        inputs=5,
    )


@pytest.mark.parametrize(("rough", "error"), [(False, 1e-5), (True, 3e-3)])
@pytest.mark.parametrize("seed", range(40))
def test_convolution_equals_numpy(seed, rough, error):
    rng = np.random.default_rng(seed)
    inputs, outputs = rng.integers(1, 70, 2)
    taps, stride, dilation = rng.integers(1, 5, 3)
    rectify, residual = map(bool, rng.integers(2, size=2))
    layer = random_layer(rng, inputs if residual else outputs, taps, inputs, stride, dilation)
    frames = rng.standard_normal((rng.choice([0, 3, 50, 700]), inputs))
    np.testing.assert_allclose(
        _core.Convolution(*layer[:4], rectify, residual, rough)(frames),
        convolve(frames, *layer[:4], residual, rectify),
        atol=error,
    )


@pytest.mark.parametrize(("rough", "error"), [(False, 1e-5), (True, 3e-3)])
@pytest.mark.parametrize("seed", range(40))
def test_convolution_over_frequency_equals_numpy(seed, rough, error):
    rng = np.random.default_rng(seed)
    channels, bands, (taps, span, stride, dilation) = (
        rng.choice([1, 3, 8, 32]),
        rng.integers(2, 9),
        rng.integers(1, 5, 4),
    )
    residual = bool(rng.integers(2))
    outputs, band_stride = (channels, 1) if residual else (rng.integers(1, 70), rng.integers(1, 3))
    layer = random_layer(rng, outputs, taps, span * channels, stride, dilation)
    layer = layer._replace(residual=residual, channels=channels, band_stride=band_stride)
    frames = rng.standard_normal((rng.choice([20, 300]), bands * channels))
    kernel = _core.Convolution(*layer[:4], True, residual, rough, channels, band_stride)
    np.testing.assert_allclose(kernel(frames), slide(frames, layer), atol=error)


@pytest.mark.parametrize("level", [0, 1e-6, -1e6])
def test_rough_sums_do_not_overflow_when_every_term_is_the_largest(level):
    layer = _core.Convolution(np.ones((1, 4, 1000)), np.zeros(1), rough=True)
    np.testing.assert_allclose(layer(np.full((4, 1000), level)), [[4000 * level]], rtol=0.01)


@pytest.mark.parametrize("frames", [1, 8, 9, 4001])
def test_rows_are_centred_whatever_the_length(frames):
    rng = np.random.default_rng(frames)
    network, audio = random_network(rng), rng.standard_normal((frames, 5))
    half = network.margin // 2
    expected = np.pad(audio, ((half, half + -frames % STEP), (0, 0)), "symmetric")
    for layer in network.layers:
        expected = convolve(expected, *layer[:5], rectify=layer is not network.layers[-1])
    np.testing.assert_allclose(network(audio), expected, atol=1e-4)


@pytest.mark.parametrize("frames", [3, 3100])
def test_a_stored_network_that_slides_over_frequency_equals_numpy(frames):
    rng = np.random.default_rng(frames)
    *sliding, last = layers = [
        random_layer(rng, 8, 4, 4, stride=4)._replace(channels=1, band_stride=2),
        random_layer(rng, 8, 3, 3 * 8, residual=True)._replace(channels=8),
        random_layer(rng, 5, 3, 3 * 8, stride=2)._replace(channels=8, band_stride=2),
        random_layer(rng, 3, 1, 3 * 5),
    ]
    network = ConvNet.from_arrays(ConvNet(layers, 12).to_arrays(), 12)
    audio, half = rng.standard_normal((frames, 12)), network.margin // 2
    expected = np.pad(audio, ((half, half + -frames % STEP), (0, 0)), "symmetric")
    for layer in sliding:
        expected = slide(expected, layer)
    np.testing.assert_allclose(network(audio), convolve(expected, *last[:5], False), atol=0.02)
    with pytest.raises(ValueError, match="fit together"):
        ConvNet(layers, 16)


def test_arrays_hold_the_network():
    rng = np.random.default_rng(0)
    network, audio = random_network(rng), rng.standard_normal((99, 5))
    restored = ConvNet.from_arrays(network.to_arrays(), 5)
    np.testing.assert_allclose(restored(audio), network(audio), atol=0.01)


def test_layers_that_do_not_fit_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="fit together"):
        ConvNet([random_layer(rng, 4, 8, 5, stride=8), random_layer(rng, 2, 1, 3)], 5)
    with pytest.raises(ValueError, match="residual"):
        _core.Convolution(np.ones((2, 1, 3)), np.ones(2), residual=True)
    with pytest.raises(ValueError, match="time x inputs"):
        _core.Convolution(np.ones((2, 1, 3)), np.ones(2))(np.ones((5, 4)))


@pytest.mark.parametrize("states", [1, 2, 7])
def test_state_posteriors_equal_the_dense_recursion(states):
    rng = np.random.default_rng(states)
    scores, redraw = 4 * rng.standard_normal((60, states)), rng.uniform(0.001, 1, 60)
    prior = rng.dirichlet(np.ones(states))
    steps = [
        ((1 - p) * np.eye(states) + p * prior) * np.exp(s)
        for p, s in zip(redraw, scores, strict=True)
    ]
    forward, backward = [prior], [np.ones(states)]
    for early, late in zip(steps, steps[::-1], strict=True):
        forward.append(forward[-1] @ early)
        backward.append(late @ backward[-1])
    expected = np.array(forward[1:]) * backward[-2::-1]
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(_core.state_posteriors(scores, redraw, prior), expected, atol=1e-5)
