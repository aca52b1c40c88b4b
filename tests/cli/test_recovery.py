"""Each way of winning accuracy back, on a model that needs it, against the same run without it."""

import numpy as np
import pytest
from quantized_models import WIDTH, climbed, decibels, float_layers, weights
from small_models import floats, node

ROWS = (np.float32, ["batch", WIDTH])
SPREAD = np.geomspace(0.01, 10, WIDTH, dtype=np.float32)


@pytest.fixture
def gain(quantized, run_file):
    """The SQNR with the default recovery, and how much of it `skipped` accounts for."""

    def measure(model, calibration, unseen, expected, skipped, *flags):
        results = []
        for skip in ("float-fallback", f"float-fallback,{skipped}"):
            path, _ = quantized(model, {"x": calibration}, "--skip", skip, *flags)
            results.append(decibels(run_file(path, {"x": unseen})["y"], expected))
        return results[0], results[0] - results[1]

    return measure


def test_equalization_saves_the_small_channels_of_a_depthwise_layer(
    make_model, gain, run_file, quantized, ingot
):
    constants = {
        "a": floats(WIDTH, 8, 1, 1) * SPREAD.reshape(-1, 1, 1, 1),
        "b": floats(WIDTH, 1, 3, 3, seed=1) / SPREAD.reshape(-1, 1, 1, 1),
    }
    nodes = [
        node("Conv", "x a", "c"),
        node("Relu", "c", "r"),
        node("Conv", "r b", "y", group=WIDTH),
    ]
    model = make_model(nodes, {"x": (np.float32, ["batch", 8, 8, 8])}, ["y"], constants)
    calibration, unseen = floats(32, 8, 8, 8, seed=2), floats(4, 8, 8, 8, seed=3)
    reached, won = gain(
        model, calibration, unseen, run_file(model, {"x": unseen})["y"], "equalization,smoothing"
    )
    assert reached > 30
    assert won > 15
    path, _ = quantized(model, {"x": calibration}, ending=".onnx")
    assert "Mul" not in {n["op"] for n in ingot.json("inspect", path)["nodes"]}


def test_smoothing_tames_outlier_channels(make_model, gain):
    w = weights(WIDTH, WIDTH, seed=1) / SPREAD[:, None]
    model = make_model([node("MatMul", "x w", "y")], {"x": ROWS}, ["y"], {"w": w})
    unseen = floats(64, WIDTH, seed=3) * SPREAD
    reached, won = gain(model, floats(2000, WIDTH) * SPREAD, unseen, unseen @ w, "smoothing")
    assert reached > 28
    assert won > 15


def test_few_samples_smooth_the_outlier_of_an_attention_sink(make_model, gain):
    def sentences(seed):
        x = 0.6 * floats(32, 9, 384, seed=seed)
        x[:, 0] *= 0.06
        x[:, 0, 3] = 8
        return x

    w = weights(384, 384, seed=1)
    w[3] /= 10
    nodes = [node("MatMul", "x w", "v"), node("MatMul", "heed v", "y")]
    heed = np.eye(1, 9, dtype=np.float32)[None].repeat(32, 0)
    model = make_model(nodes, {"x": (np.float32, [32, 9, 384])}, ["y"], {"w": w, "heed": heed})
    unseen = sentences(seed=3)
    reached, won = gain(model, sentences(seed=2), unseen, heed @ unseen @ w, "smoothing")
    assert reached > 20
    assert won > 8


def test_a_smoothed_layer_that_returns_to_float_is_exact(make_model, quantized, run_file):
    w, v = (weights(WIDTH, WIDTH, seed=seed) / SPREAD[:, None] for seed in (1, 2))
    nodes = [node("MatMul", "x w", "y", name="first"), node("MatMul", "x v", "z", name="second")]
    model = make_model(nodes, {"x": ROWS}, ["y", "z"], {"w": w, "v": v})
    x = floats(400, WIDTH) * SPREAD
    path, report = quantized(model, {"x": x}, "--min-sqnr", "y=90")
    assert list(float_layers(report)) == ["first"]
    outputs = run_file(path, {"x": x})
    assert decibels(outputs["y"], x @ w) > 110
    assert decibels(outputs["z"], x @ v) > 28


def test_error_feedback_uses_correlated_pixels(make_model, gain, run_file):
    def smooth_images(count, seed):
        return floats(count, 4, 1, 1, seed=seed) + floats(count, 4, 8, 8, seed=seed + 1) / 10

    constants = {"w": floats(8, 4, 5, 5)}
    model = make_model(
        [node("Conv", "x w", "y")], {"x": (np.float32, ["n", 4, 8, 8])}, ["y"], constants
    )
    unseen = smooth_images(16, seed=5)
    expected = run_file(model, {"x": unseen})["y"]
    assert (
        gain(
            model,
            smooth_images(200, seed=1),
            unseen,
            expected,
            "error-feedback",
            "--weights-only=int8",
        )[1]
        > 8
    )


@pytest.mark.parametrize("op", ["MatMul", "Gemm"])
def test_the_bias_takes_back_what_rounding_adds_on_average(make_model, quantized, run_file, op):
    w = weights(WIDTH, 8, seed=1)
    fields = {"alpha": 2.0} if op == "Gemm" else {}
    shape = ["batch", WIDTH] if op == "Gemm" else ["batch", 1, WIDTH]
    model = make_model(
        [node(op, "x w", "y", **fields)], {"x": (np.float32, shape)}, ["y"], {"w": w}
    )
    x = (floats(500, WIDTH) + 20).reshape(-1, *shape[1:])

    def mean_error(*flags):
        path, _ = quantized(model, {"x": x}, "--weights-only=int4", "--fast", *flags)
        return np.abs(
            (run_file(path, {"x": x})["y"] - fields.get("alpha", 1) * x @ w).mean(axis=0)
        ).max()

    assert mean_error() < 0.02
    assert mean_error("--skip", "bias-correction") > 0.5


def test_a_layer_that_ruins_the_output_falls_back(make_model, quantized, run_file):
    # The second layer takes differences of inputs that are nearly equal.
    w = weights(WIDTH, WIDTH, seed=1)
    differences = np.float32([[1], [-1]]) * 50
    nodes = [
        node("MatMul", "x w", "p", name="plain"),
        node("MatMul", "pair d", "q", name="fragile"),
        node("Add", "p q", "y"),
    ]
    model = make_model(
        nodes, {"x": ROWS, "pair": (np.float32, ["batch", 2])}, ["y"], {"w": w, "d": differences}
    )
    samples = {
        "x": floats(200, WIDTH),
        "pair": floats(200, 1, seed=1) + floats(200, 2, seed=2) / 100,
    }
    path, report = quantized(model, samples, "--static")
    assert climbed(report) == {"fragile": "int16"}
    assert (
        decibels(run_file(path, samples)["y"], samples["x"] @ w + samples["pair"] @ differences)
        > 30
    )
