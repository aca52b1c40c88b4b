"""The modes and controls of `quantize`. Expected outputs come from NumPy."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator
from quantized_models import (
    WIDTH,
    Chain,
    arithmetic,
    constant_inputs,
    decibels,
    first_range,
    float_layers,
    stored_weights,
    weights,
)
from small_models import floats, node

CALIBRATION = {"x": floats(256, WIDTH, seed=1)}
UNSEEN = floats(64, WIDTH, seed=2)
PLAIN = ["--skip", "equalization,smoothing,float-fallback"]


@pytest.fixture
def chain(make_model):
    return Chain(make_model)


@pytest.mark.parametrize("ending", [".ingot", ".onnx"])
@pytest.mark.parametrize(
    "mode",
    [
        ("--static", True, "static", 28),
        ("--static --fast", True, "static", 28),
        ("--static --per-tensor --symmetric", True, "static", 27),
        ("--dynamic", False, "dynamic", 30),
        ("--dynamic", True, "dynamic", 30),
        ("--weights-only int8", False, "weights-only", 38),
        ("--weights-only int4 --skip float-fallback", True, "weights-only", 15),
    ],
)
def test_each_mode(chain, quantized, run_file, mode, ending):
    flags, has_data, kind, least = mode
    path, report = quantized(
        chain.path, CALIBRATION if has_data else None, *flags.split(), ending=ending
    )
    assert set(arithmetic(report).values()) == {kind}
    assert report["int8_share"] == pytest.approx(0 if kind == "weights-only" else 1)
    assert report["compared_on"] == ("held-out" if has_data else "generated")
    measured = decibels(run_file(path, {"x": UNSEEN})["y"], chain(UNSEEN))
    assert least < measured < 60
    if has_data:
        assert report["outputs"][0]["sqnr_db"] == pytest.approx(measured, abs=2)


def test_onnx_output_means_the_same_to_onnx_itself(chain, quantized, run_file):
    for flag in ("--static", "--dynamic"):
        path, _ = quantized(chain.path, CALIBRATION, flag, ending=".onnx")
        expected = ReferenceEvaluator(str(path)).run(None, {"x": UNSEEN})[0]
        np.testing.assert_allclose(run_file(path, {"x": UNSEEN})["y"], expected, atol=0.02)


def test_the_same_samples_give_the_same_file(chain, quantized):
    first, second = (quantized(chain.path, CALIBRATION)[0] for _ in range(2))
    assert first.read_bytes() == second.read_bytes()


def test_rows_of_very_different_size_get_ranges_at_run_time(chain, quantized, run_file):
    sizes = np.where(np.arange(256) % 64 == 0, 1, 0.01).astype(np.float32)[:, None]
    path, report = quantized(chain.path, {"x": CALIBRATION["x"] * sizes})
    assert arithmetic(report)["fc0"] == "dynamic"
    assert decibels(run_file(path, {"x": UNSEEN / 100})["y"], chain(UNSEEN / 100)) > 25


def test_rows_of_one_size_get_a_static_range(make_model, quantized):
    _, report = quantized(Chain(make_model, 1).path, {"x": np.tanh(3 * CALIBRATION["x"])})
    assert arithmetic(report) == {"fc0": "static"}


def test_methods_choose_their_ranges(make_model, quantized):
    x = np.abs(floats(4000, WIDTH))
    x[0, 0] = 12
    model = Chain(make_model, 1).path

    def high(*flags):
        return first_range(
            quantized(model, {"x": x}, "--static", *PLAIN, *flags, ending=".onnx")[0]
        )[1]

    assert high("--method", "minmax") == pytest.approx(12)
    assert high("--percentile", 99) == pytest.approx(np.percentile(x, 99), rel=0.01)
    assert 3.5 < high("--method", "entropy") < 8


def test_scales_and_zero_points_are_as_asked(make_model, quantized):
    model = Chain(make_model, 1).path
    samples = {"x": CALIBRATION["x"] + 2}
    usual, _ = quantized(model, samples, "--static", ending=".onnx")
    assert stored_weights(usual)[0][1].shape == (WIDTH,)
    assert 30 < constant_inputs(usual, "QuantizeLinear")[0][2] < 90
    plain, _ = quantized(model, samples, "--static", "--per-tensor", "--symmetric", ending=".onnx")
    assert stored_weights(plain)[0][1].shape == ()
    assert constant_inputs(plain, "QuantizeLinear")[0][2] == 128


def test_weights_keep_the_16_bit_bound_unless_the_full_range_is_asked_for(make_model, quantized):
    w = floats(8, WIDTH, 3, 3)
    shape = (np.float32, ["batch", WIDTH, 6, 6])
    model = make_model([node("Conv", "x w", "y")], {"x": shape}, ["y"], {"w": w})
    samples = {"x": floats(16, WIDTH, 6, 6)}

    def largest_run(path, pairs):
        runs = (
            stored_weights(path)[0][0].transpose(0, 2, 3, 1).astype(int).reshape(8, -1, pairs, 2, 2)
        )
        return max(np.maximum(sign * runs, 0).sum(axis=(2, 4)).max() for sign in (1, -1))

    path, report = quantized(model, samples, ending=".onnx")
    assert report["layers"][0]["pairs_in_run"] >= 1
    assert largest_run(path, report["layers"][0]["pairs_in_run"]) <= 128
    assert (
        largest_run(quantized(model, samples, "--weight-range", "full", ending=".onnx")[0], 1) > 128
    )


def test_a_layer_that_suffers_keeps_the_full_range(make_model, quantized):
    # A pair of large weights meets inputs that cancel, so the small weights carry all the signal.
    w = floats(WIDTH, 4) / 20
    w[:2] = 1
    x = CALIBRATION["x"].copy()
    x[:, 1] = -x[:, 0]
    model = make_model(
        [node("MatMul", "x w", "y")], {"x": (np.float32, ["n", WIDTH])}, ["y"], {"w": w}
    )
    assert quantized(model, {"x": x}, *PLAIN)[1]["layers"][0]["pairs_in_run"] == 0
    assert quantized(model, {"x": x}, *PLAIN, ending=".onnx")[1]["layers"][0]["pairs_in_run"] >= 1


@pytest.mark.parametrize(
    ("selectors", "excluded"),
    [
        (["fc1"], ["fc1"]),
        (["fc[02]"], ["fc0", "fc2"]),
        (["fc0,fc1"], ["fc0", "fc1"]),
        (["Tanh", "*2"], ["fc2"]),
    ],
)
def test_exclude(chain, quantized, ingot, selectors, excluded):
    path, report = quantized(chain.path, CALIBRATION, *(f"--exclude={s}" for s in selectors))
    assert float_layers(report) == dict.fromkeys(excluded, "it is excluded")
    assert report["int8_share"] == pytest.approx(1 - len(excluded) / 3)
    int8 = {
        name
        for n in ingot.json("inspect", path)["nodes"]
        if n["precision"] == "int8"
        for name in n["origins"]
    }
    assert {name for name in int8 if name.startswith("fc")} == {"fc0", "fc1", "fc2"} - set(excluded)


def test_quantizing_nothing_warns_and_changes_nothing(chain, quantized, run_file):
    path, report = quantized(chain.path, CALIBRATION, "--exclude", "MatMul")
    assert "--exclude" in report["warnings"][0]
    np.testing.assert_allclose(run_file(path, {"x": UNSEEN})["y"], chain(UNSEEN), atol=1e-5)


def test_poor_fidelity_names_a_flag(chain, quantized):
    _, report = quantized(chain.path, CALIBRATION, "--static", "--percentile", 60, "--fast")
    assert "--min-sqnr" in report["warnings"][0]


def test_a_tensor_of_zeros_sets_no_range(make_model, quantized):
    nodes = [node("Relu", "x", "r"), node("MatMul", "r w", "y")]
    model = make_model(nodes, {"x": UNSEEN}, ["y"], {"w": weights(WIDTH, 4, seed=1)})
    _, report = quantized(model, {"x": -np.abs(UNSEEN)})
    assert set(float_layers(report).values()) == {"its input was zero, or nearly, in every sample"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--exclude fc7", "'fc7' matches no node"),
        ("--exclude fc0,Conv", "'Conv' matches no node"),
        ("--method median", "minmax, percentile, entropy, mse"),
        ("--percentile 0.999", "above 50"),
        ("--method minmax --percentile 99", "--method percentile"),
        ("--weights-only int2", "one of int8, int4"),
        ("--static --dynamic", "choose one"),
        ("--skip gptq", "error-feedback"),
    ],
)
def test_bad_flags(chain, ingot, save_arrays, flags, words):
    data = save_arrays(CALIBRATION)
    assert words in ingot.refuses(
        "quantize", chain.path, "--data", data, "-o", "m.ingot", *flags.split()
    )


def test_static_ranges_need_samples(chain, ingot):
    assert "--dynamic" in ingot.refuses("quantize", chain.path, "-o", "m.ingot")


@pytest.mark.parametrize("form", [("int8", 0.29, 38), ("int4", 0.18, 17)])
def test_weights_only_shrinks_tables_too(make_model, quantized, run_file, form):
    bits, ratio, least = form
    table, w = floats(1000, 128), weights(128, 70, seed=1)
    nodes = [node("Gather", "table ids", "rows"), node("MatMul", "rows w", "y")]
    model = make_model(nodes, {"ids": (np.int64, ["n"])}, ["y"], {"table": table, "w": w}, opset=17)
    path, _ = quantized(model, None, "--weights-only", bits)
    assert path.stat().st_size < ratio * model.stat().st_size
    ids = np.arange(0, 1000, 7)
    assert decibels(run_file(path, {"ids": ids})["y"], table[ids] @ w) > least


def body(nodes, inputs, outputs):
    declared = [helper.make_tensor_value_info(name, *kind) for name, kind in inputs.items()]
    return helper.make_graph(
        nodes, "body", declared, [onnx.ValueInfoProto(name=name) for name in outputs]
    )


def test_a_branch_that_no_sample_reached_stays_float(make_model, quantized, run_file):
    a, b = weights(WIDTH, WIDTH, seed=1), weights(WIDTH, WIDTH, seed=2)
    branches = {
        f"{side}_branch": body([node("MatMul", f"x {w}", "r", name=side)], {}, ["r"])
        for side, w in (("then", "a"), ("else", "b"))
    }
    nodes = [node("MatMul", "x a", "z", name="outer"), node("If", "flag", "y", **branches)]
    inputs = {"x": UNSEEN, "flag": (bool, [])}
    model = make_model(nodes, inputs, ["y", "z"], {"a": a, "b": b})
    path, report = quantized(model, {"x": UNSEEN, "flag": np.array(True)})
    assert float_layers(report) == {"else": "no sample reached it"}
    assert report["int8_layers"] == 2
    assert decibels(run_file(path, {"x": UNSEEN, "flag": np.array(True)})["y"], UNSEEN @ a) > 30
    np.testing.assert_allclose(
        run_file(path, {"x": UNSEEN, "flag": np.array(False)})["y"], UNSEEN @ b, atol=1e-5
    )


def test_a_loop_is_calibrated_over_all_its_iterations(make_model, quantized, run_file):
    w = 1.5 * weights(WIDTH, WIDTH, seed=1)
    kinds = {"i": (onnx.TensorProto.INT64, []), "go": (onnx.TensorProto.BOOL, [])}
    step = body(
        [node("MatMul", "h w", "next", name="step"), node("Identity", "go", "on")],
        {**kinds, "h": (onnx.TensorProto.FLOAT, UNSEEN.shape)},
        ["on", "next"],
    )
    loop = helper.make_node("Loop", ["count", "", "x"], ["y"], body=step)
    model = make_model([loop], {"x": UNSEEN}, ["y"], {"w": w, "count": np.int64(4)})
    path, report = quantized(model, {"x": UNSEEN}, "--static", "--skip", "float-fallback")
    assert arithmetic(report) == {"step": "static"}
    assert decibels(run_file(path, {"x": UNSEEN})["y"], UNSEEN @ np.linalg.matrix_power(w, 4)) > 24


def test_a_stream_is_calibrated_with_its_state(make_model, quantized):
    nodes = [node("MatMul", "state w", "y"), node("Add", "state x", "next")]
    shape = (np.float32, [1, WIDTH])
    model = make_model(
        nodes, {"x": shape, "state": shape}, ["y", "next"], {"w": weights(WIDTH, 4, seed=1)}
    )
    # The last quarter is held out.
    samples = {"x": np.ones((68, 1, WIDTH), np.float32)}
    samples["x"][-1] = 0
    flags = ["--state", "next=state", "--static", "--method", "minmax", *PLAIN]
    assert first_range(quantized(model, samples, *flags, ending=".onnx")[0]) == pytest.approx(
        (0, 50)
    )


@pytest.mark.parametrize("flag", ["--static", "--dynamic"])
@pytest.mark.parametrize("cell", [("LSTM", 4, "forward"), ("GRU", 3, "bidirectional")])
def test_recurrent_layers(make_model, quantized, run_file, flag, cell):
    op, gates, direction = cell
    count = 1 if direction == "forward" else 2
    constants = {
        "w": floats(count, gates * 16, WIDTH) / 6,
        "r": floats(count, gates * 16, 16, seed=1) / 4,
    }
    x = floats(20, 4, WIDTH, seed=2)
    model = make_model(
        [node(op, "x w r", "y", hidden_size=16, direction=direction)], {"x": x}, ["y"], constants
    )
    path, report = quantized(model, {"x": x}, flag)
    assert report["layers"][0]["arithmetic"] == flag.removeprefix("--")
    assert decibels(run_file(path, {"x": x})["y"], run_file(model, {"x": x})["y"]) > 30


def test_dynamic_convolutions_keep_their_bias(make_model, quantized, run_file):
    x = floats(3, 4, 6, 6) * np.float32([1, 10, 100]).reshape(3, 1, 1, 1)
    nodes = [
        node("Conv", "x w b", "c", pads=[1] * 4),
        node("Relu", "c", "r"),
        node("ConvTranspose", "r v d", "y"),
    ]
    constants = {
        "w": floats(8, 4, 3, 3),
        "b": 5 * floats(8),
        "v": floats(8, 2, 2, 2),
        "d": 50 * floats(2),
    }
    model = make_model(nodes, {"x": x}, ["y"], constants)
    path, report = quantized(model, None, "--dynamic")
    assert report["int8_layers"] == 2
    actual, expected = (run_file(file, {"x": x})["y"] for file in (path, model))
    assert min(map(decibels, actual, expected)) > 30


def test_tuning_keeps_the_result_and_says_why_a_layer_is_float(chain, quantized, run_file):
    path, report = quantized(chain.path, CALIBRATION, "--tune", "--threads", 1)
    assert set(float_layers(report).values()) <= {"it is faster in float on this CPU"}
    assert decibels(run_file(path, {"x": UNSEEN})["y"], chain(UNSEEN)) > 28
