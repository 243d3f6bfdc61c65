"""Stand-ins for the neural preset's networks, with the real ones' interfaces."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CPU = "CPUExecutionProvider"


def save(path, nodes, name, shape, constants=(), **metadata):
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32(v), key) for key, v in dict(constants).items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def embedder(path, name="x", shape=("N", "T", 80), seed=0, scale=1.0, **metadata):
    """A projection of how much each band varies."""
    weights = scale * np.random.default_rng(seed).normal(size=(80, 16))
    nodes = [
        helper.make_node("Abs", [name], ["size"]),
        helper.make_node("ReduceMean", ["size"], ["mean"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["mean", "weights"], ["out"]),
    ]
    return save(path, nodes, name, shape, {"weights": weights - weights.mean(axis=0)}, **metadata)


def segmentation(path):
    """Marks its first speaker wherever the window is loud, and otherwise nobody."""
    nodes = [
        helper.make_node("Abs", ["input_values"], ["size"]),
        helper.make_node("AveragePool", ["size"], ["level"], kernel_shape=[991], strides=[270]),
        helper.make_node("Transpose", ["level"], ["frames"], perm=[0, 2, 1]),
        helper.make_node("MatMul", ["frames", "weights"], ["scaled"]),
        helper.make_node("Add", ["scaled", "bias"], ["scores"]),
        helper.make_node("LogSoftmax", ["scores"], ["out"], axis=2),
    ]
    constants = {"weights": [[0, 60, 0, 0, 0, 0, 0]], "bias": [0, -5, -9, -9, -9, -9, -9]}
    return save(path, nodes, "input_values", ["batch", "channels", "samples"], constants)
