"""`ingot verify`: what must pass, what must fail, and the figures."""

import numpy as np
import pytest
from small_models import change_weights, floats, node, write_data_set


def test_the_optimized_model_passes(ingot, fashion, optimized):
    model = fashion / "model.onnx"
    report = ingot.json("verify", model, optimized(model))
    assert (report["passed"], report["generated"], report["standard"]) == (True, True, "fp32")
    assert report["outputs"][0]["sqnr_db"] > 80


@pytest.mark.parametrize("layer", [0, 3, -1])
def test_one_layer_changed_by_a_percent_fails(ingot, fashion, optimized, tmp_path, layer):
    model = fashion / "model.onnx"
    changed = change_weights(model, tmp_path / "changed.onnx", lambda w: w * 1.01, layer)
    assert not ingot.json("verify", model, changed, status=1)["passed"]
    assert "FAILED" in ingot("verify", model, optimized(changed), status=1).stdout
    ingot("verify", changed, "--expect", fashion / "expected", status=1)


def test_int8_of_other_weights_fails(ingot, fashion, tmp_path):
    model, data = fashion / "model.onnx", fashion / "calibration.npz"
    changed = change_weights(model, tmp_path / "changed.onnx", lambda w: w[::-1], layer=3)
    ingot("quantize", changed, "--data", data, "-o", "q.ingot")
    ingot("verify", model, "q.ingot", "--data", data, status=1)


@pytest.fixture
def adder(make_model):
    """Makes y = x + offset."""

    def make(offset, output="y"):
        offset = np.asarray(offset, getattr(offset, "dtype", np.float32))
        inputs = {"x": (offset.dtype, ["n", 3])}
        return make_model([node("Add", "x c", output)], inputs, [output], {"c": offset})

    return make


@pytest.mark.parametrize(("value", "key"), [(np.nan, "nan"), (np.inf, "infinity")])
def test_nan_or_infinity_on_one_side_fails(ingot, adder, save_arrays, value, key):
    plain, odd, data = adder([0, 0, 0]), adder([0, value, 0]), save_arrays({"x": floats(20, 3)})
    for pair in [(plain, odd), (odd, plain)]:
        report = ingot.json("verify", *pair, "--data", data, "--min-sqnr", -300, status=1)
        assert report["outputs"][0][f"{key}_mismatches"] == 20
    ingot("verify", odd, odd, "--data", data)


def test_an_output_that_is_always_empty_gets_a_note(ingot, make_model):
    nodes = [node("Greater", "x limit", "found"), node("NonZero", "found", "y")]
    model = make_model(nodes, {"x": floats(5)}, ["y"], {"limit": np.float32(9)})
    assert "'y' is always empty" in ingot("verify", model, model).stderr


def test_other_names_shapes_and_types_fail(ingot, adder, make_model):
    original, inputs = adder(0), {"x": (np.float32, ["n", 3])}
    candidates = {
        "the original has no output 'z'": adder(0, output="z"),
        "the output 'y' is f64[n, 3], but the original's is f32[n, 3]": make_model(
            [node("Cast", "x", "y", to=11)], inputs, ["y"]
        ),
        "it is f32[2, 3], but should be f32[1, 3]": make_model(
            [node("Concat", "x x", "y", axis=0)], inputs, ["y"]
        ),
    }
    for cause, candidate in candidates.items():
        assert cause in ingot("verify", original, candidate, status=1).stdout


def test_a_small_output_is_judged_alone(ingot, make_model):
    def model(gain):
        nodes = [node("Mul", "x a", "large"), node("Mul", "x b", "small")]
        gains = {"a": np.float32(1e6), "b": np.float32(gain)}
        return make_model(nodes, {"x": floats(100)}, ["large", "small"], gains)

    report = ingot.json("verify", model(1e-3), model(2e-3), status=1)
    assert [output["passed"] for output in report["outputs"]] == [True, False]


def test_only_computing_in_float16_eases_the_standard(ingot, make_model, optimized, tmp_path):
    x = floats(2, 50)

    def model(op):
        nodes = [node("Cast", "x", "a", to=10), node(op, "a", "b"), node("Cast", "b", "y", to=1)]
        return make_model(nodes, {"x": x}, ["y"])

    assert ingot.json("verify", model("Identity"), model("Identity"))["standard"] == "fp32"
    stored = write_data_set(tmp_path / "set", {"x": x}, {"y": np.tanh(x)})
    report = ingot.json("verify", optimized(model("Tanh")), "--expect", stored)
    assert report["standard"] == "float16"


def test_large_integers_are_compared_exactly(ingot, adder):
    ingot("verify", adder(np.int64(2**60)), adder(np.int64(2**60 + 1)), status=1)


def test_figures_and_thresholds(ingot, adder, save_arrays, tmp_path):
    x, offset = floats(50, 3), np.float32([0.5, 0, 0])
    y = x + offset
    sqnr = 10 * np.log10((x**2).sum() / (50 * 0.25))
    agreement = (x.argmax(1) == y.argmax(1)).mean()
    (tmp_path / "labels.txt").write_text("0\n" * 50)
    pair = ["verify", adder(0), adder(offset), "--data", save_arrays({"x": x})]

    report = ingot.json(*pair, "--labels", "labels.txt", status=1)
    output = report["outputs"][0]
    assert report["samples"] == 50
    assert output["max_abs_error"] == pytest.approx(0.5)
    assert output["sqnr_db"] == pytest.approx(sqnr)
    assert output["cosine"] == pytest.approx((x * y).sum() / np.linalg.norm(x) / np.linalg.norm(y))
    assert output["top1_agreement"] == agreement
    assert report["accuracy"]["original"] == (x.argmax(1) == 0).mean()
    assert report["accuracy"]["model"] == (y.argmax(1) == 0).mean()

    for flag, loose, tight in [
        ("--min-sqnr", sqnr - 0.1, sqnr + 0.1),
        ("--min-agreement", agreement, agreement + 0.01),
        ("--atol", 0.51, 0.49),
        ("--rtol", 1e4, 0.1),
    ]:
        ingot(*pair, flag, loose)
        ingot(*pair, flag, tight, status=1)


def test_no_verdict_without_grounds(ingot, adder, make_model, save_arrays, tmp_path):
    model = adder(0)
    (tmp_path / "empty").mkdir()
    assert "holds no" in ingot.refuses("verify", model, model, "--data", "empty")
    ingot.refuses("verify", model, model, "--data", save_arrays({"x": floats(0, 3)}))
    ingot.refuses("verify", model, "--expect", "empty")
    assert "empty" in ingot.refuses("verify", model, model, "--data", "")
    assert "--expect" in ingot.refuses("verify", model)
    assert "--min-sqnr" in ingot.refuses("verify", model, model, "--min-sqnr", "nan")
    assert "fraction" in ingot.refuses("verify", model, model, "--min-agreement", 95)
    image = make_model([node("Relu", "x", "y")], {"x": floats(1, 4, 4)}, ["y"])
    assert "has none" in ingot.refuses("verify", image, image, "--min-agreement", 0.9)


@pytest.mark.parametrize(("factor", "status"), [(1.0005, 0), (1.002, 1)])
def test_stored_outputs_get_onnxs_tolerance(ingot, adder, tmp_path, factor, status):
    x = floats(4, 3)
    stored = x.copy()
    stored[1, 1] *= factor
    write_data_set(tmp_path / "sets/test_data_set_0", {"x": x}, {"y": x})
    write_data_set(tmp_path / "sets/test_data_set_1", {"x": x}, {"y": stored})
    ingot("verify", adder(0), "--expect", "sets", status=status)


def test_expected_outputs_of_a_larger_batch_are_refused(ingot, fashion, optimized):
    single = optimized(fashion / "model.onnx", "--dim", "batch=1")
    message = ingot.refuses("verify", single, "--expect", fashion / "expected")
    assert "test_data_set_0: its expected outputs are those of one run" in message
    assert "fill 4 of the model's batches" in message
