"""`ingot optimize` and `ingot quantize`."""

import shutil

import numpy as np
import onnx
import pytest
from PIL import Image
from small_models import floats, node, write_data_set


def test_reports_sizes_and_passes(ingot, fashion):
    report = ingot.json("optimize", fashion / "model.onnx", "-o", "out.ingot")
    assert report["before"] == {
        "bytes": (fashion / "model.onnx").stat().st_size,
        "nodes": sum(n.op_type != "Constant" for n in onnx.load(fashion / "model.onnx").graph.node),
    }
    assert report["after"]["bytes"] == (ingot.folder / "out.ingot").stat().st_size
    assert report["after"]["nodes"] < report["before"]["nodes"]
    assert any(record["changes"] for record in report["passes"])
    ingot("verify", "out.ingot", "--expect", fashion / "expected")


def test_the_file_depends_on_no_path(optimized, fashion, tmp_path):
    copy = shutil.copy(fashion / "model.onnx", tmp_path / "elsewhere.onnx")
    first = optimized(fashion / "model.onnx", "--threads", 1)
    assert first.read_bytes() == optimized(copy, "--threads", 2).read_bytes()


def test_options_are_applied_and_recorded(ingot, optimized, fashion):
    passes = sorted(record["name"] for record in ingot.json("ops")["passes"])
    model = optimized(fashion / "model.onnx", "--dim", "batch=3", "--disable", ",".join(passes))
    report = ingot.json("inspect", model)
    assert report["inputs"][0]["type"] == "f32[3, 1, 28, 28]"
    assert "BatchNormalization" in {entry["op"] for entry in report["nodes"]}
    assert report["metadata"]["ingot.dim.batch"] == "3"
    assert report["metadata"]["ingot.disabled"] == ",".join(sorted(set(passes)))


@pytest.fixture
def scaled(make_model):
    """y = x * gain, where gain is an input with the initializer 2."""
    inputs = {"x": floats(2), "gain": floats(1)}
    return make_model([node("Mul", "x gain", "y")], inputs, ["y"], {"gain": np.float32([2])})


def test_feeding_a_frozen_input_is_an_error(ingot, scaled, optimized, run_file, save_arrays):
    feed = {"x": np.float32([1, 2]), "gain": np.float32([5])}
    assert run_file(scaled, feed)["y"].tolist() == [5, 10]
    assert run_file(optimized(scaled, "--keep-input", "gain"), feed)["y"].tolist() == [5, 10]
    frozen = optimized(scaled)
    assert run_file(frozen, {"x": feed["x"]})["y"].tolist() == [2, 4]
    assert "frozen" in ingot.refuses("run", frozen, "--data", save_arrays(feed), "-o", "out.npz")


def test_verify_feeds_the_original_what_was_set(ingot, scaled, optimized, run_file, tmp_path):
    x, gain = np.float32([1, 2]), np.float32([0.1])
    model = optimized(scaled, "--set", "gain=0.1")
    np.testing.assert_array_equal(run_file(model, {"x": x})["y"], x * gain)
    ingot("verify", scaled, model)
    same = write_data_set(tmp_path / "same", {"x": x, "gain": gain}, {"y": x * gain})
    ingot("verify", model, "--expect", same)
    other = write_data_set(tmp_path / "other", {"x": x, "gain": gain + 1}, {"y": x * gain})
    assert "frozen" in ingot.refuses("verify", model, "--expect", other)


def test_quantize_keeps_the_demo_models_accuracy(ingot, fashion):
    model = fashion / "model.onnx"
    report = ingot.json("quantize", model, "--data", fashion / "calibration.npz", "-o", "q.ingot")
    layers = sum(n.op_type in {"Conv", "Gemm"} for n in onnx.load(model).graph.node)
    assert report["int8_layers"] + len(report["float_layers"]) == layers
    assert report["int8_layers"] >= layers - 1
    assert report["after"]["bytes"] < 0.35 * report["before"]["bytes"]
    assert (report["calibration_samples"], report["warnings"]) == (192, [])
    assert report["outputs"][0]["sqnr_db"] > 20

    labelled = ["--data", fashion / "test.npz", "--labels", fashion / "labels.txt"]
    verdict = ingot.json("verify", model, "q.ingot", *labelled)
    assert (verdict["standard"], verdict["samples"]) == ("int8", 1000)
    assert verdict["accuracy"]["original"] > 0.9
    assert verdict["accuracy"]["model"] > verdict["accuracy"]["original"] - 0.015
    nodes = ingot.json("inspect", "q.ingot")["nodes"]
    assert {entry["precision"] for entry in nodes} == {"f32", "int8"}
    assert sum(entry["precision"] == "int8" for entry in nodes) >= report["int8_layers"]


def test_quantize_calibrates_a_loops_state(ingot, make_model, save_arrays, run_file):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(16, 8)).astype(np.float32)
    # The state grows, so the range of the first turn would not do.
    w = (2 * np.linalg.qr(rng.normal(size=(8, 8)))[0]).astype(np.float32)
    body = onnx.parser.parse_graph(
        """body (int64 i, bool go, float[16, 8] h) => (bool again, float[16, 8] next) {
            again = Identity(go)
            next = MatMul(h, w)
        }"""
    )
    loop = onnx.helper.make_node("Loop", ["turns", "", "x"], ["y"], body=body)
    model = make_model([loop], {"x": x}, ["y"], {"w": w, "turns": np.int64(3)})
    report = ingot.json("quantize", model, "--data", save_arrays({"x": x}), "-o", "q.ingot")
    assert report["int8_layers"] > 0
    assert report["float_layers"] == []
    expected = x @ w @ w @ w
    error = run_file("q.ingot", {"x": x})["y"] - expected
    assert np.linalg.norm(error) < 0.08 * np.linalg.norm(expected)


@pytest.fixture
def linear(make_model):
    inputs = {"x": (np.float32, ["n", 64])}
    return make_model([node("MatMul", "x w", "y")], inputs, ["y"], {"w": floats(64, 64, seed=1)})


def test_nan_in_the_data_is_refused(ingot, linear, save_arrays):
    x = floats(20, 64)
    x[17, 3] = np.nan
    assert "NaN" in ingot.refuses(
        "quantize", linear, "--data", save_arrays({"x": x}), "-o", "q.ingot"
    )


@pytest.mark.parametrize("mask", [np.finfo(np.float32).min, -np.inf])
def test_masks_set_no_range(ingot, linear, save_arrays, mask):
    x = floats(20, 64)
    masked = x.copy()
    masked[17, 3] = mask
    ingot("quantize", linear, "--data", save_arrays({"x": masked}), "-o", "q.ingot")
    ingot("verify", linear, "q.ingot", "--data", save_arrays({"x": x}), "--min-sqnr", 30)


def test_warns_when_nothing_was_quantized(ingot, make_model, save_arrays):
    feed = {"x": floats(2, 3)}
    model = make_model([node("Tanh", "x", "y")], feed, ["y"])
    result = ingot("quantize", model, "--data", save_arrays(feed), "-o", "q.ingot")
    assert "warning: no layer was quantized" in result.stderr


def test_warns_of_poor_fidelity(ingot, linear, save_arrays):
    # The outlier leaves the other samples no precision.
    x = floats(100, 64)
    x[0, 0] = 1e6
    flags = ["--static", "--fast", "-o", "q.ingot"]
    result = ingot("quantize", linear, "--data", save_arrays({"x": x}), *flags)
    assert "warning: the output 'y' has poor fidelity" in result.stderr


def test_the_image_recipe_is_stored(ingot, make_model, optimized, tmp_path):
    model = make_model([node("Neg", "x", "y")], {"x": floats(1, 3, 2, 2)}, ["y"])
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (4, 4), (10, 20, 30)).save(tmp_path / "photos/a.png")
    stored = optimized(model, "--bgr", "--pixel-scale", 10, "--mean", "1,0,0")

    result = ingot("run", stored, "--data", "photos", "-o", "out.npz")
    assert "f32[1, 3, 2, 2] with values from 1 to 2" in result.stderr
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["y"][0, :, 0, 0], [-2, -2, -1], 1e-6)
    ingot("run", stored, "--data", "photos", "--mean", 0, "-o", "out.npz")
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["y"][0, :, 0, 0], [-3, -2, -1], 1e-6)


@pytest.mark.parametrize(
    ("command", "start"), [("optimize", "matches the original"), ("quantize --dynamic", "written")]
)
def test_the_result_leads_and_the_passes_are_explained_on_request(ingot, fashion, command, start):
    words = [*command.split(), fashion / "model.onnx", "-o", "out.ingot"]
    plain = ingot(*words).stdout
    assert plain.startswith(start)
    assert "fold-batchnorm" not in plain
    explained = ingot(*words, "--explain").stdout
    assert explained.startswith(plain.splitlines()[0])
    assert plain.split("\n\n", 1)[1] in explained
    assert "fold-batchnorm" in explained
