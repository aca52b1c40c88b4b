"""Small models on which a quantizer is easily wrong. Each must keep 25 dB with default flags."""

import numpy as np
import pytest
from quantized_models import decibels, float_layers, stored_weights, weights
from small_models import floats, node

W = weights(16, 16, seed=1)
V = weights(16, 16, seed=2)
X = floats(64, 16, seed=3)
OUTLIERS = np.float32([50, 50] + [1] * 14)


@pytest.fixture
def holds(make_model, quantized, run_file):
    """Quantizes a model of the input x on that input alone, and compares its first output."""

    def check(nodes, constants, x, expected, *flags):
        outputs = [name for n in nodes for name in n.output if name in {"y", "z"}]
        model = make_model(nodes, {"x": x}, sorted(outputs), constants)
        path, report = quantized(model, {"x": x}, *flags)
        assert float_layers(report) == {}
        assert decibels(run_file(path, {"x": x})["y"], expected) > 25

    return check


@pytest.mark.parametrize(
    "product",
    [
        (node("MatMul", "w x", "y"), W, X.reshape(4, 16, 16), np.matmul),
        (node("MatMul", "w x", "y"), W[0], X.reshape(4, 16, 16), np.matmul),
        (node("MatMul", "w x", "y"), W, X[0], np.matmul),
        (node("MatMul", "x w", "y"), W[0], X, lambda w, x: x @ w),
        (node("MatMul", "x w", "y"), W[None], X.reshape(4, 16, 16), lambda w, x: x @ w),
        (node("Gemm", "x w", "y", transA=1), W, X.T.copy(), lambda w, x: x.T @ w),
        (
            node("Gemm", "w x c", "y", alpha=2.0, beta=3.0),
            W,
            X.T.copy(),
            lambda w, x: 2 * w @ x + 3 * X[:, 0],
        ),
        (node("Gemm", "w x", "y", transA=1, transB=1), W, X, lambda w, x: w.T @ x.T),
    ],
)
def test_weights_on_either_side_and_of_any_rank(holds, product):
    layer, w, x, meaning = product
    holds([layer], {"w": w, "c": X[:, 0].copy()}, x, meaning(w, x))


def test_outlier_channels_with_few_samples(holds):
    x, w, sizes = floats(64, 64), weights(64, 64, seed=1), np.pad(OUTLIERS, (0, 48), mode="edge")
    holds([node("MatMul", "x w", "y")], {"w": w / sizes[:, None]}, x * sizes, x @ w)


def test_outlier_channels_ahead_of_shared_weights(holds):
    nodes = [node("MatMul", "x w", "y"), node("Neg", "x", "n"), node("MatMul", "n w", "z")]
    holds(nodes, {"w": W / OUTLIERS[:, None]}, X * OUTLIERS, X @ W)


def test_a_slice_of_small_values_gets_its_own_range(holds):
    nodes = [
        node("MatMul", "x w", "z"),
        node("Slice", "x start end", "s"),
        node("MatMul", "s v", "y"),
    ]
    x = np.concatenate([X / 1000, X])
    constants = {"w": W, "v": V, "start": [0], "end": [64]}
    holds(nodes, constants, x, x[:64] @ V, "--static", "--fast")


def test_a_masked_operand_of_an_add_is_not_stored(holds):
    mask = np.where(np.arange(16) % 4 == 0, -1e4, 0).astype(np.float32)
    nodes = [
        node("Gemm", "x w", "a"),
        node("Gemm", "x v mask", "b"),
        node("Add", "a b", "s"),
        node("Relu", "s", "r"),
        node("MatMul", "r w", "y"),
    ]
    holds(
        nodes,
        {"w": W, "v": V, "mask": mask},
        X,
        np.maximum(X @ W + X @ V + mask, 0) @ W,
        "--static",
        "--fast",
    )


def test_rows_of_padding_do_not_shift_the_bias(holds):
    nodes = [node("MatMul", "x w", "p"), node("Slice", "p start end", "y")]
    x = np.concatenate([X, np.full((16, 16), -1e4, np.float32)])
    holds(nodes, {"w": W, "start": [0], "end": [64]}, x, X @ W, "--weights-only", "int8")


@pytest.mark.parametrize("size", [(1e-20, 1), (1, 1e-25)])
def test_what_is_too_small_for_a_scale_stays_float(make_model, quantized, run_file, size):
    x, w = X * np.float32(size[0]), W * np.float32(size[1])
    path, report = quantized(
        make_model([node("MatMul", "x w", "y")], {"x": x}, ["y"], {"w": w}), {"x": x}
    )
    assert report["int8_layers"] == 0
    assert decibels(run_file(path, {"x": x})["y"], x @ w) > 100


def test_an_exported_bias_fits_32_bits(make_model, quantized):
    w = W * np.float32([1e-9] + [1] * 15)
    x = np.abs(X) / np.abs(X).max() * 255
    model = make_model(
        [node("Gemm", "x w b", "y")], {"x": x}, ["y"], {"w": w, "b": np.full(16, 4, np.float32)}
    )
    path, _ = quantized(
        model, {"x": x}, "--static", "--method=minmax", "--skip=smoothing", ending=".onnx"
    )
    assert stored_weights(path)[0][1][0] == pytest.approx(4 / 2**30)


def test_tuning_does_not_fail_a_budget_that_is_met(make_model, quantized):
    model = make_model(
        [node("MatMul", "x w", "y")], {"x": (np.float32, ["n", 16])}, ["y"], {"w": W}
    )
    assert quantized(model, {"x": X}, "--min-sqnr", 20, "--tune", "--threads", 1)[1]["passed"]
