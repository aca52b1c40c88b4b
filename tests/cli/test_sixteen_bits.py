"""`quantize --precision int16` and `bf16`."""

import numpy as np
import pytest
from small_models import floats, node


def sqnr(found, exact):
    return 10 * np.log10(np.sum(np.square(exact)) / np.sum(np.square(found - exact)))


def precisions(ingot, model):
    return {n["op"]: n["precision"] for n in ingot.json("inspect", model)["nodes"]}


@pytest.mark.parametrize(("precision", "decibels"), [("int16", 60), ("bf16", 35)])
def test_the_demo_needs_no_data_and_halves(
    ingot, ingot_run, fashion, quantized, precision, decibels
):
    model = fashion / "model.onnx"
    path, report = quantized(model, None, "--precision", precision, "--self-test")
    assert (report["mode"], report["warnings"]) == (precision, [])
    assert report["quantized_share"] > 0.9
    assert path.stat().st_size < 0.56 * model.stat().st_size
    assert precision in ingot("inspect", path).stdout
    verdict = ingot.json("verify", model, path, "--data", fashion / "calibration.npz")
    assert verdict["standard"] == {"int16": "int16", "bf16": "bfloat16"}[precision]
    assert verdict["outputs"][0]["sqnr_db"] > decibels
    ingot_run(path, "--self-test")


@pytest.mark.parametrize("isa", ["DEFAULT", "AVX2", "SSE41"])
def test_rows_of_any_size_come_out_right(make_model, quantized, run_file, monkeypatch, isa):
    w = floats(77, 40) / 100
    model = make_model(
        [node("MatMul", "x w", "y")], {"x": (np.float32, ["n", 77])}, ["y"], {"w": w}
    )
    path, report = quantized(model, None, "--precision", "int16")
    assert report["layers"][0]["arithmetic"] == "int16"
    x = floats(8, 77) * np.float32([[1], [0], [1e-30], [1e-9], [1e9], [1e37], [1], [1]])
    x[6, 5], x[7, 70] = np.nan, -np.inf
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", isa)
    y = run_file(path, {"x": x})["y"]
    exact = x[:6].astype(np.float64) @ w
    assert all(sqnr(y[row].astype(np.float64), exact[row]) > 70 for row in (0, 2, 3, 4, 5))
    assert not y[1].any()
    assert np.isnan(y[6]).all()
    np.testing.assert_array_equal(y[7], -np.inf * np.sign(w[70]))


def test_a_table_attention_and_a_recurrent_layer(ingot, make_model, quantized, run_file):
    nodes = [
        node("Gather", "table ids", "x"),
        *(node("MatMul", f"x w{name}", name) for name in "qkv"),
        node("Transpose", "k", "kt", perm=[0, 2, 1]),
        node("MatMul", "q kt", "scores"),
        node("Softmax", "scores", "weights"),
        node("MatMul", "weights v", "mixed"),
        node("LSTM", "mixed w r", "y", hidden_size=48, direction="bidirectional"),
    ]
    constants = {f"w{name}": floats(64, 64, seed=i) / 16 for i, name in enumerate("qkv")}
    constants |= {
        "table": floats(500, 64),
        "w": floats(2, 192, 64) / 8,
        "r": floats(2, 192, 48) / 8,
    }
    model = make_model(nodes, {"ids": (np.int64, ["batch", "tokens"])}, ["y"], constants)
    path, _ = quantized(model, None, "--precision", "int16")
    found = precisions(ingot, path)
    assert [found[op] for op in ("FusedMatMul", "FusedAttention", "FusedRecurrent")] == 3 * [
        "int16"
    ]
    assert path.stat().st_size < 0.56 * model.stat().st_size
    feed = {"ids": np.random.default_rng(0).integers(0, 500, (3, 40))}
    assert sqnr(run_file(path, feed)["y"], run_file(model, feed)["y"]) > 60

    assert precisions(ingot, quantized(model, None, "--dynamic")[0])["FusedAttention"] == "int16"
    kept, _ = quantized(model, None, "--precision", "int16", "--exclude", "Softmax,LSTM")
    assert [precisions(ingot, kept)[op] for op in ("FusedAttention", "LSTM")] == 2 * ["f32"]


def test_features_in_very_different_units_stay_float(make_model, quantized, run_file):
    units = np.float32(10) ** np.arange(-3, 5, dtype=np.float32).repeat(4)
    w1, w2 = floats(32, 32) / units[:, None], floats(32, 32, seed=1)
    nodes = [node("MatMul", "x w1", "h"), node("Relu", "h", "r"), node("MatMul", "r w2", "y")]
    model = make_model(nodes, {"x": (np.float32, ["n", 32])}, ["y"], {"w1": w1, "w2": w2})
    path, report = quantized(model, None, "--precision", "int16")
    assert [layer["arithmetic"] for layer in report["layers"]] == ["float", "int16"]
    x = floats(20, 32) * units
    assert sqnr(run_file(path, {"x": x})["y"], np.maximum(x @ w1, 0) @ w2) > 70


def test_a_budget_returns_layers_to_float(fashion, ingot, new_path):
    words = ["quantize", fashion / "model.onnx", "--precision", "bf16", "-o", new_path(".ingot")]
    words += ["--data", fashion / "calibration.npz"]
    plain = ingot.json(*words)
    wanted = plain["outputs"][0]["sqnr_db"] + 3
    report = ingot.json(*words, "--min-sqnr", wanted)
    assert report["outputs"][0]["sqnr_db"] >= wanted
    assert 0 < report["quantized_share"] < plain["quantized_share"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "out.onnx"], "must end in .ingot"),
        (["-o", "out.ingot", "--dynamic"], "--dynamic is for int8"),
        (["-o", "out.ingot", "--weights-only", "int4"], "--weights-only is for int8"),
    ],
)
def test_what_does_not_go_with_it_is_refused(ingot, fashion, words, cause):
    assert cause in ingot.refuses(
        "quantize", fashion / "model.onnx", "--precision", "int16", *words
    )
