"""What the tests of `quantize` share: a model whose layers are known, and ways to judge results."""

import numpy as np
import onnx
from onnx import numpy_helper
from small_models import floats, node

WIDTH = 32


def decibels(actual, expected):
    expected = np.asarray(expected, np.float64)
    return 10 * np.log10(np.sum(expected**2) / max(np.sum((actual - expected) ** 2), 1e-300))


def weights(rows, columns, seed):
    return floats(rows, columns, seed=seed) / np.float32(np.sqrt(rows))


class Chain:
    """Products named fc0, fc1 and so on with Tanh between them, from x to y."""

    def __init__(self, make_model, layers=3, shape=("batch", WIDTH)):
        self.weights = [weights(WIDTH, WIDTH, seed=10 + i) for i in range(layers)]
        nodes = []
        for i in range(layers):
            result = "y" if i == layers - 1 else f"s{i}"
            nodes.append(node("MatMul", f"{f't{i - 1}' if i else 'x'} w{i}", result, name=f"fc{i}"))
            if result != "y":
                nodes.append(node("Tanh", result, f"t{i}", name=f"tanh{i}"))
        constants = {f"w{i}": w for i, w in enumerate(self.weights)}
        self.path = make_model(nodes, {"x": (np.float32, shape)}, ["y"], constants)

    def __call__(self, x):
        for w in self.weights[:-1]:
            x = np.tanh(x @ w)
        return x @ self.weights[-1]


def arithmetic(report):
    return {layer["name"]: layer["arithmetic"] for layer in report["layers"]}


def float_layers(report):
    return {layer["name"]: layer["reason"] for layer in report["float_layers"]}


def climbed(report):
    """The layers that left int8, with where they are now."""
    return {layer["name"]: layer["arithmetic"] for layer in report["layers"] if layer["reason"]}


def untimed(report):
    return {key: value for key, value in report.items() if "time" not in key}


def constant_inputs(path, op):
    """For each node of this type in an ONNX file, its inputs as arrays, or None if not constant."""
    graph = onnx.load(path).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    return [[constants.get(name) for name in n.input] for n in graph.node if n.op_type == op]


def stored_weights(path):
    """The codes and scales of each quantized weight tensor."""
    return [
        inputs[:2] for inputs in constant_inputs(path, "DequantizeLinear") if inputs[0] is not None
    ]


def first_range(path):
    """The least and greatest value that the first QuantizeLinear can hold."""
    _, scale, zero_point = constant_inputs(path, "QuantizeLinear")[0]
    return -float(zero_point) * float(scale), (255 - float(zero_point)) * float(scale)
