"""`verify --per-layer` and `--blame`. Planted faults are in tests/pipeline/blame_test.cpp."""

import shlex

import numpy as np
import onnx
import pytest
from small_models import change_weights, floats, node


def stronger(weights):
    return weights * 1.02


def convolutions(model):
    return [n.name for n in onnx.load(model).graph.node if n.op_type == "Conv"]


@pytest.fixture
def model(fashion):
    return fashion / "model.onnx"


@pytest.mark.parametrize("layer", range(8))
def test_changed_weights_put_their_layer_first(ingot, model, new_path, layer):
    changed = change_weights(model, new_path(".onnx"), stronger, layer)
    first, *others = ingot.json("verify", model, changed, "--per-layer", status=1)["layers"]
    assert first["name"] == convolutions(model)[layer]
    # These convolutions have no bias, so the result is off by exactly a fiftieth.
    assert first["own_sqnr_db"] == pytest.approx(20 * np.log10(50), abs=0.01)
    assert all(other["own_sqnr_db"] > 90 for other in others)
    for other in others:
        if other["position"] < first["position"]:
            assert other["accumulated_sqnr_db"] > 90
    assert max(others, key=lambda other: other["position"])["accumulated_sqnr_db"] < 70


def test_a_fused_layer_goes_by_the_names_of_its_nodes(ingot, model, optimized, new_path):
    candidate = optimized(change_weights(model, new_path(".onnx"), stronger, 1))
    first, second, *_ = ingot.json("verify", model, candidate, "--per-layer", status=1)["layers"]
    assert first["nodes"] == [
        "/block1/first/first.0/Conv",
        "/block1/first/first.1/BatchNormalization",
        "/block1/Relu",
    ]
    assert (first["name"], first["op"], first["precision"]) == (first["nodes"][0], "Conv", "f32")
    assert first["own_sqnr_db"] < 50
    assert second["own_sqnr_db"] > 90


@pytest.mark.parametrize("ending", [".ingot", ".onnx"])
def test_a_ruined_layer_stands_out_in_int8(ingot, model, fashion, new_path, ending):
    changed = change_weights(model, new_path(".onnx"), lambda weights: weights[..., ::-1].copy(), 3)
    candidate = new_path(ending)
    data = ["--data", fashion / "calibration.npz"]
    ingot("quantize", changed, *data, "--fast", "-o", candidate)
    report = ingot.json("verify", model, candidate, *data, "--per-layer", status=None)
    first, second, *_ = report["layers"]
    assert first["name"] == convolutions(model)[3]
    assert (first["precision"], first["weights"]) == ("int8", "int8")
    assert first["own_sqnr_db"] < 12
    assert second["own_sqnr_db"] > 20
    assert report["layer_samples"] == 16


def test_the_worst_sample_is_among_those_measured(ingot, make_model, save_arrays):
    def clipping_at(bound):
        nodes = [node("Min", "x bound", "y", name="min")]
        return make_model(nodes, {"x": (np.float32, ["n", 4])}, ["y"], {"bound": np.float32(bound)})

    x = floats(100, 4)
    x[41, 0] = 30
    models = clipping_at(50), clipping_at(20)
    report = ingot.json("verify", *models, "--data", save_arrays({"x": x}), "--per-layer", status=1)
    assert report["layers"][0]["own_sqnr_db"] < 20


def test_names_stay_text_within_100_columns(ingot, make_model):
    def scaling_by(factor):
        nodes = [node("Mul", "x factor", "y", name="\x1b[2J\nPASSED" + "long/" * 60)]
        return make_model(nodes, {"x": floats(4)}, ["y"], {"factor": np.float32(factor)})

    text = ingot("verify", scaling_by(2), scaling_by(3), "--per-layer", "--blame", status=1).stdout
    assert "own SQNR" in text
    assert "\x1b" not in text
    assert all(len(line) <= 100 and not line.startswith("PASSED") for line in text.splitlines())


@pytest.mark.parametrize("is_optimized", [False, True])
def test_blame_says_where_another_model_first_differs(
    ingot, model, optimized, new_path, is_optimized
):
    slightly = change_weights(model, new_path(".onnx"), stronger, 1)
    changed = change_weights(slightly, new_path(".onnx"), np.negative, 6)
    candidate = optimized(changed) if is_optimized else changed
    blame = ingot.json("verify", model, candidate, "--blame", status=1)["blame"]
    assert (blame["cause"], blame["name"]) == ("other-model", convolutions(model)[1])
    assert blame["reproducer"] is None


def test_blame_says_when_it_has_no_work(ingot, model, optimized, quantized, make_model):
    def cause(candidate, status):
        return ingot.json("verify", model, candidate, "--blame", status=status)["blame"]["cause"]

    assert cause(optimized(model), 0) == "none"
    assert cause(quantized(model, None, "--weights-only", "int8")[0], 0) == "quantization"
    assert cause(make_model([node("Relu", "a", "b")], {"a": floats(3)}, ["b"]), 1) == "other-model"
    assert not list(ingot.folder.glob("*reproducer*"))


@pytest.fixture
def rounded(make_model):
    """Folding its factor into the weights rounds them, which no bound of 200 dB forgives."""
    nodes = [
        node("Sin", "x", "a", name="sin"),
        node("Conv", "a w", "b", name="conv"),
        node("Mul", "b factor", "c", name="mul"),
        node("Mul", "c gain", "y", name="gain"),
    ]
    inputs = {"x": (np.float32, ["n", 1, 5, 5]), "gain": (np.float32, [])}
    constants = {"w": floats(3, 1, 1, 1), "factor": np.float32(1.7)}
    return make_model(nodes, inputs, ["y"], constants)


def test_the_commands_of_a_reproducer_fail_too(ingot, rounded, optimized):
    flags = "--set", "gain=2", "--dim", "n=3", "--disable", "channels-last"
    candidate = optimized(rounded, *flags)
    arguments = "verify", rounded, candidate, "--min-sqnr", 200, "--blame"
    blame = ingot.json(*arguments, status=1)["blame"]
    assert (blame["cause"], blame["name"]) == ("rewrite", "fold-scale-shift")
    assert blame["nodes"] == [{"name": "conv", "op": "Conv"}, {"name": "mul", "op": "Mul"}]
    assert blame["rounding"]
    assert blame["reproducer"]["folder"] == f"{candidate.stem}-reproducer"
    assert f"{candidate.stem}-reproducer-2" in ingot(*arguments, status=1).stdout

    ingot.folder /= blame["reproducer"]["folder"]
    onnx.checker.check_model(ingot.folder / "model.onnx", full_check=True)
    optimize, verify = blame["reproducer"]["commands"]
    assert "--disable channels-last" in optimize
    ingot(*shlex.split(optimize)[1:])
    ingot(*shlex.split(verify)[1:], status=1)


def test_all_isas_leave_one_reproducer(ingot, rounded, optimized):
    flags = "--min-sqnr", 200, "--blame", "--all-isas"
    ingot("verify", rounded, optimized(rounded), *flags, status=1)
    assert len(list(ingot.folder.glob("*reproducer*"))) == 1


def test_flags_that_cannot_work_are_refused(ingot, model, fashion):
    assert "--expect" in ingot.refuses("verify", model, "--expect", fashion, "--per-layer")
    assert "--blame" in ingot.refuses("verify", model, model, "--reproducer", "new")
    for folder, cause in ((fashion, "new or empty"), ("no/such/place", "cannot write")):
        assert cause in ingot.refuses("verify", model, model, "--blame", "--reproducer", folder)
