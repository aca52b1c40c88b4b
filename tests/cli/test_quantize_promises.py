"""What `quantize` refuses to calibrate on, and what it promises of the model that it writes."""

import json

import numpy as np
import pytest
from conftest import declare
from onnx import helper
from PIL import Image
from quantized_models import WIDTH, Chain, arithmetic, climbed, decibels, weights
from small_models import floats, node


def test_the_printed_figures_come_from_samples_that_were_not_fitted(make_model, quantized):
    x = floats(40, WIDTH)
    x[3::4] *= 10
    _, report = quantized(Chain(make_model, 1).path, {"x": x}, "--static", "--fast")
    assert (report["compared_on"], report["calibration_samples"]) == ("held-out", 30)
    assert report["outputs"][0]["sqnr_db"] < 10


def test_the_time_stands_beside_that_of_fp32(make_model, ingot, quantized, save_arrays):
    model, x = Chain(make_model).path, {"x": floats(16, WIDTH)}
    _, report = quantized(model, x)
    assert min(report["time_ms"], report["fp32_time_ms"]) > 0
    text = ingot("quantize", model, "--data", save_arrays(x), "-o", "m.ingot").stdout
    assert "times as fast" in text or "no speed was gained" in text


@pytest.fixture
def fragile(make_model):
    """A long chain in which one layer takes differences of inputs that are nearly equal."""

    def make(layers):
        nodes, constants = [], {}
        for i in range(layers):
            constants[f"w{i}"] = weights(WIDTH, WIDTH, seed=i) / 30
            nodes.append(node("MatMul", f"t{i} w{i}", f"p{i}", name=f"fc{i}"))
            nodes.append(node("Add", f"t{i} p{i}", f"t{i + 1}"))
        constants["d"] = 100 * np.float32([[1], [-1]]) * floats(1, WIDTH)
        nodes.append(node("MatMul", "pair d", "q", name="fragile"))
        nodes.append(node("Add", f"t{layers} q", "y"))
        inputs = {"t0": (np.float32, ["n", WIDTH]), "pair": (np.float32, ["n", 2])}
        return make_model(nodes, inputs, ["y"], constants)

    return make


def pairs(seed):
    pair = floats(200, 1, seed=seed) + floats(200, 2, seed=seed + 1) / 300
    return {"t0": floats(200, WIDTH, seed=seed + 2), "pair": pair}


@pytest.mark.parametrize("layers", [3, 300])
def test_only_the_harmful_layer_climbs_and_verify_passes(
    fragile, ingot, quantized, save_arrays, layers
):
    model = fragile(layers)
    path, report = quantized(model, pairs(0))
    assert climbed(report) == {"fragile": "int16"}
    ingot("verify", model, path, "--data", save_arrays(pairs(10)))


@pytest.mark.parametrize("flags", [["--fast"], ["--skip", "float-fallback"]])
def test_climbing_can_be_left_out(fragile, quantized, flags):
    _, report = quantized(fragile(3), pairs(0), *flags)
    assert report["int8_layers"] == 4
    assert "poor fidelity" in report["warnings"][0]


def test_onnx_output_has_no_int16(fragile, quantized):
    assert arithmetic(quantized(fragile(3), pairs(0), ending=".onnx")[1])["fragile"] == "float"


def test_a_model_with_both_widths_tests_itself(fragile, quantized, ingot_run):
    ingot_run("--self-test", quantized(fragile(3), pairs(0), "--self-test")[0])


def test_a_layer_whose_error_makes_a_nan_climbs(make_model, quantized, run_file):
    # The difference is positive, but far smaller than a step.
    nodes = [node("MatMul", "x d", "gap"), node("Log", "gap", "l"), node("MatMul", "l w", "y")]
    constants = {"d": np.float32([[1], [-0.999]]) * np.ones((1, WIDTH), np.float32)}
    constants["w"] = weights(WIDTH, 4, seed=1)
    model = make_model(nodes, {"x": (np.float32, ["n", 2])}, ["y"], constants)
    level = np.exp(floats(200, 1))
    x = {"x": np.float32(np.c_[level, level * (1 - np.abs(floats(200, 1, seed=1)) / 1000)])}
    path, _ = quantized(model, x, "--static")
    assert decibels(run_file(path, x)["y"], run_file(model, x)["y"]) > 25


@pytest.mark.parametrize("op", ["MatMul", "Conv"])
def test_channels_far_from_zero_are_shifted(make_model, quantized, run_file, op):
    offsets = np.where(np.arange(WIDTH) % 8 == 0, 300, 0).astype(np.float32)
    w = weights(WIDTH, 8, seed=1)
    constants = {"w": w, "b": -offsets @ w}
    nodes = [node("MatMul", "x w", "p"), node("Add", "p b", "y")]
    x, unseen = floats(300, WIDTH) + offsets, floats(50, WIDTH, seed=2) + offsets
    expected = (unseen - offsets) @ w
    if op == "Conv":
        nodes, constants["w"] = [node("Conv", "x w b", "y")], w.T[..., None, None]
        x, unseen, expected = (it[..., None, None] for it in (x, unseen, expected))
    model = make_model(nodes, {"x": (np.float32, ["n", *x.shape[1:]])}, ["y"], constants)
    path, report = quantized(model, {"x": x}, "--skip", "float-fallback")
    assert report["int8_layers"] == 1
    assert decibels(run_file(path, {"x": unseen})["y"], expected) > 28


@pytest.mark.parametrize(("is_pooled", "least_width"), [(True, 0), (False, 100)])
def test_padding_sets_no_range_unless_an_output_shows_it(
    make_model, ingot, save_arrays, tmp_path, is_pooled, least_width
):
    nodes = [node("MatMul", "x w", "tokens"), node("Unsqueeze", "mask last", "weights")]
    nodes += [node("Mul", "tokens weights", "real"), node("ReduceSum", "real one", "y")]
    inputs = {"x": (np.float32, ["n", 6, WIDTH]), "mask": (np.float32, ["n", 6])}
    constants = {"w": weights(WIDTH, 8, seed=1), "last": [2], "one": [1]}
    model = make_model(nodes, inputs, ["y" if is_pooled else "tokens"], constants)
    mask = np.float32(np.arange(6) < np.arange(40)[:, None] % 4 + 2)
    data = save_arrays({"x": floats(40, 6, WIDTH) * (1 + 99 * (1 - mask[..., None])), "mask": mask})
    ingot("calibrate", model, "--data", data, "-o", "p.json")
    seen = json.loads((tmp_path / "p.json").read_text())["ranges"]["x"]
    assert least_width < seen["max"] - seen["min"] < 10 * least_width + 10


@pytest.mark.parametrize("command", ["quantize", "calibrate"])
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.full((32, WIDTH), 128), "all 32 samples are the same"),
        (floats(1, WIDTH).repeat(5, 0), "all 5 samples are the same"),
        (np.zeros((1, WIDTH)), "constant"),
    ],
)
def test_constant_samples_are_refused(make_model, ingot, save_arrays, command, x, cause):
    arguments = [command, Chain(make_model).path, "--data", save_arrays({"x": np.float32(x)})]
    assert cause in ingot.refuses(
        *arguments, "-o", "m.json" if command == "calibrate" else "m.ingot"
    )


@pytest.fixture
def pictures(fashion, tmp_path):
    """A folder of 40 of the demo's test pictures. labels.txt has their classes."""
    (tmp_path / "pictures").mkdir()
    for i, image in enumerate(np.load(fashion / "test.npz")["image"][:40]):
        Image.fromarray(image[0]).save(tmp_path / f"pictures/{i:02}.png")
    np.savetxt(tmp_path / "labels.txt", np.loadtxt(fashion / "labels.txt")[:40], "%d")
    return tmp_path / "pictures"


@pytest.mark.parametrize(("command", "output"), [("quantize", "m.ingot"), ("calibrate", "p.json")])
def test_pictures_need_their_scale_stated(fashion, ingot, pictures, command, output):
    arguments = [command, fashion / "model.onnx", "--data", pictures, "-o", output]
    assert "--preprocess raw" in ingot.refuses(*arguments, "--resize", 28)
    ingot(*arguments, "--preprocess", "raw")


def test_labels_on_which_the_original_guesses_are_refused(fashion, ingot, pictures):
    arguments = ["quantize", fashion / "model.onnx", "--data", pictures, "--labels", "labels.txt"]
    assert "guessing" in ingot.refuses(*arguments, "--pixel-scale", 255, "-o", "m.ingot")
    ingot(*arguments, "--pixel-scale", 1, "-o", "m.ingot")


@pytest.mark.parametrize("skipped", ["error-feedback", "smoothing"])
def test_verify_names_the_tensor_that_its_data_clips(
    make_model, ingot, quantized, save_arrays, skipped
):
    model = Chain(make_model, 1).path
    x = np.random.default_rng(0).uniform(-1, 1, (400, WIDTH)).astype(np.float32)
    path, _ = quantized(model, {"x": x}, "--static", "--skip", skipped)
    assert ingot.json("verify", model, path, "--data", save_arrays({"x": x}))["clipped"] == []
    arguments = ["verify", model, path, "--data", save_arrays({"x": 2 * x})]
    (clipped,) = ingot.json(*arguments, status=1)["clipped"]
    # Half of the values lie outside what was seen, but a smoothed tensor has some headroom.
    assert clipped["tensor"] == "x"
    assert 0.3 < clipped["share"] < 0.53
    assert "'x' is clipped" in ingot(*arguments, status=1).stdout


def test_a_job_that_runs_out_of_time_names_its_stage(make_model, ingot, save_arrays):
    counter = [node("MatMul", "carried w", "next"), node("Identity", "go", "again")]
    ports = {"i": np.int64(0), "go": np.bool_(True), "carried": floats(1, WIDTH)}
    body = helper.make_graph(
        counter,
        "body",
        [declare(name, example) for name, example in ports.items()],
        [declare("again", ports["go"]), declare("next", ports["carried"])],
    )
    nodes = [helper.make_node("Loop", ["turns", "", "x"], ["y"], body=body)]
    constants = {"w": np.eye(WIDTH, dtype=np.float32), "turns": np.int64(2**60)}
    model = make_model(nodes, {"x": floats(1, WIDTH)}, ["y"], constants)
    arguments = ["quantize", model, "--data", save_arrays({"x": floats(8, 1, WIDTH)})]
    assert "while calibrating" in ingot.refuses(*arguments, "-o", "m.ingot", "--time-limit", 3)


def test_a_gate_on_pooled_features_is_not_clipped_by_new_data(make_model, quantized, run_file):
    nodes = [
        node("Conv", "x wide", "features"),
        node("GlobalAveragePool", "features", "pooled"),
        node("Conv", "pooled narrow", "y", name="gate"),
    ]
    constants = {"wide": weights(WIDTH, WIDTH, seed=1), "narrow": weights(4, WIDTH, seed=2)}
    constants = {name: it[..., None, None] for name, it in constants.items()}
    model = make_model(nodes, {"x": (np.float32, ["n", WIDTH, 8, 8])}, ["y"], constants)
    path, _ = quantized(model, {"x": floats(32, WIDTH, 8, 8)})
    # Each pixel stays in its range, but the means are far larger than any that were seen.
    even = np.tile(floats(8, WIDTH, 1, 1, seed=3), (1, 1, 8, 8))
    wanted = even[..., 0, 0] @ constants["wide"][..., 0, 0].T @ constants["narrow"][..., 0, 0].T
    assert decibels(run_file(path, {"x": even})["y"][..., 0, 0], wanted) > 25


def test_a_small_convolution_ahead_of_a_normalization_stays_float(make_model, quantized):
    nodes = [
        node("Conv", "x taps", "mixed", name="depthwise", group=WIDTH),
        node("Transpose", "mixed", "tokens", perm=[0, 2, 3, 1]),
        node("LayerNormalization", "tokens gain", "even"),
        node("MatMul", "even w", "y", name="wide"),
    ]
    constants = {"taps": floats(WIDTH, 1, 2, 2), "gain": np.ones(WIDTH, np.float32)}
    constants["w"] = weights(WIDTH, 1024, seed=1)
    model = make_model(nodes, {"x": (np.float32, ["n", WIDTH, 4, 4])}, ["y"], constants)
    _, report = quantized(model, {"x": floats(32, WIDTH, 4, 4)})
    assert [it["name"] for it in report["float_layers"]] == ["depthwise"]
