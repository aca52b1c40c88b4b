"""NaN, infinities and no-data markers through whole models. NumPy gives the expected values."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from small_models import floats, node

F32 = np.float32
pytestmark = pytest.mark.filterwarnings("ignore:invalid value", "ignore:overflow")

ACTIVATIONS = {
    "Relu": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Tanh": np.tanh,
    "HardSigmoid": lambda x: np.clip(0.2 * x + 0.5, 0, 1),
}


def convolve(x, w, groups=1):
    windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    parts = zip(np.split(windows, groups, 1), np.split(w.astype(float), groups), strict=True)
    return np.concatenate([np.einsum("nchwij,mcij->nmhw", *part) for part in parts], 1)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("has_constant_weights", [False, True])
def test_a_product_and_its_activation(make_model, run_model, activation, has_constant_weights):
    x, w = floats(4, 8), floats(8, 5, seed=1)
    x[:3, 2] = np.nan, np.inf, -np.inf
    feed = {"x": x} if has_constant_weights else {"x": x, "w": w}
    nodes = [node("MatMul", "x w", "z"), node(activation, "z", "y")]
    model = make_model(nodes, feed, ["y"], {"w": w} if has_constant_weights else {})
    np.testing.assert_allclose(
        run_model(model, feed)["y"], ACTIVATIONS[activation](x @ w), atol=1e-5
    )


@pytest.mark.parametrize("marker", [np.nan, np.inf, -1e30])
@pytest.mark.parametrize("groups", [1, 2, 32])
def test_a_marker_reaches_only_its_own_windows(make_model, run_model, marker, groups):
    x, w = floats(1, 32, 24, 24), floats(32, 32 // groups, 3, 3, seed=1) / 16
    x[0, 5, 9, 14] = marker
    nodes = [node("Conv", "x w", "z", pads=[1] * 4, group=groups), node("Relu", "z", "y")]
    y = run_model(make_model(nodes, {"x": x}, ["y"], {"w": w}), {"x": x})["y"]
    np.testing.assert_allclose(y, np.maximum(convolve(x, w, groups), 0), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_max_pooling(make_model, run_model, rank):
    x = floats(1, 3, *[4] * rank)
    x[0, 0] = -np.inf
    x[0, 1].flat[[0, -1]] = np.nan
    nodes = [
        node("MaxPool", "x", "y", kernel_shape=[2] * rank, strides=[2] * rank),
        node("GlobalMaxPool", "x", "z"),
    ]
    outputs = run_model(make_model(nodes, {"x": x}, ["y", "z"]), {"x": x})
    windows = x.reshape(1, 3, *[2, 2] * rank)
    np.testing.assert_array_equal(outputs["y"], windows.max(tuple(range(3, windows.ndim, 2))))
    np.testing.assert_array_equal(outputs["z"].ravel(), x.reshape(3, -1).max(1))


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_nan_stays_in_its_sequences_state(make_model, run_model, op, gates):
    x = floats(4, 2, 3)
    x[1, 0, 0] = np.nan
    weights = {"w": floats(1, gates * 5, 3, seed=1), "r": floats(1, gates * 5, 5, seed=2)}
    model = make_model([node(op, "x w r", "y", hidden_size=5)], {"x": x}, ["y"], weights)
    expected = np.zeros((4, 1, 2, 5), bool)
    expected[1:, :, 0] = True
    np.testing.assert_array_equal(np.isnan(run_model(model, {"x": x})["y"]), expected)


@pytest.mark.parametrize("flag", ["--static", "--dynamic"])
@pytest.mark.parametrize("op", ["MatMul", "Conv"])
@pytest.mark.parametrize("ending", [".ingot", ".onnx"])
def test_an_int8_layer_refuses_nan(ingot, make_model, quantized, save_arrays, flag, op, ending):
    x = floats(16, 32) if op == "MatMul" else floats(16, 32, 4, 4)
    w = floats(32, 32, seed=1) if op == "MatMul" else floats(32, 32, 3, 3, seed=1)
    source = make_model([node(op, "x w", "y")], {"x": (F32, ["n", *x.shape[1:]])}, ["y"], {"w": w})
    model, _ = quantized(source, {"x": x}, flag, "--skip", "float-fallback", ending=ending)
    x.flat[-7] = np.nan
    assert "NaN" in ingot.refuses("run", model, "--data", save_arrays({"x": x}), "-o", "y.npz")
