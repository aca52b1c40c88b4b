"""Models with int8 and int4 weights stay small, say so, and compute what NumPy does."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from small_models import floats, node

INT4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)


def codes(*shape, limit=127):
    return np.random.default_rng(1).integers(-limit, limit + 1, shape, np.int8)


def forms(ingot, path):
    nodes = ingot.json("inspect", path)["nodes"]
    return [(it["op"], it["precision"], it["weights"]) for it in nodes if it["weights"]]


def test_a_tied_int4_table_is_stored_once_at_half_a_byte(ingot, make_model, optimized, run_file):
    table, scales = codes(1000, 250, limit=7), floats(1000, 8) / 20
    nodes = [
        node("DequantizeLinear", "table scales", "w", axis=1, block_size=32),
        node("Gather", "w ids", "rows"),
        node("Transpose", "w", "columns"),
        node("MatMul", "rows columns", "y"),
    ]
    ids = np.array([[3, -1, 999]])
    constants = {"table": table.astype(INT4), "scales": scales}
    path = optimized(make_model(nodes, {"ids": ids}, ["y"], constants))

    assert path.stat().st_size < table.size / 2 + scales.nbytes + 4096
    assert forms(ingot, path) == [
        ("FusedEmbedding", "f32", "int4"),
        ("FusedWeightsOnlyMatMul", "f32", "int4"),
    ]
    assert "f32, int4 weights" in ingot("inspect", path).stdout
    weights = table * np.repeat(scales, 32, axis=1)[:, :250]
    result = run_file(path, {"ids": ids})["y"]
    np.testing.assert_allclose(result, weights[ids] @ weights.T, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_a_float_convolution_keeps_int8_weights(ingot, make_model, optimized, run_file, op):
    axis = 0 if op == "Conv" else 1
    stored, scales, x = codes(128, 128, 1), floats(128) / 100, floats(1, 128, 5)
    nodes = [node("DequantizeLinear", "stored scales", "w", axis=axis), node(op, "x w", "y")]
    path = optimized(make_model(nodes, {"x": x}, ["y"], {"stored": stored, "scales": scales}))

    assert path.stat().st_size < stored.size + 4096
    assert forms(ingot, path) == [(f"Fused{op}", "f32", "int8")]
    weights = np.moveaxis(stored[..., 0], axis, 0) * scales[:, None]
    np.testing.assert_allclose(run_file(path, {"x": x})["y"], weights @ x, rtol=1e-4, atol=1e-4)


def test_an_exported_lstm_suits_openvino_and_comes_back_as_int8(
    ingot, make_model, exported, optimized
):
    nodes = [
        node("DequantizeLinear", "x step", "real"),
        node("DequantizeLinear", "stored step", "w"),
        node("LSTM", "real w w", "y", hidden_size=4),
    ]
    constants = {"stored": codes(1, 16, 4), "step": np.float32(0.01)}
    path = exported(make_model(nodes, {"x": (np.uint8, [3, 1, 4])}, ["y"], constants))

    written = onnx.load(path).graph.node
    producers = {it.output[0]: it.op_type for it in written}
    assert [producers[name] for name in written[-1].input] == ["DequantizeLinear", "Max", "Max"]
    assert forms(ingot, optimized(path)) == [("FusedRecurrent", "int8", "int8")]


def test_a_recurrent_layer_on_data_of_unknown_rank_names_its_weights(ingot, make_model, optimized):
    nodes = [node("DequantizeLinear", "stored step", "w"), node("RNN", "x w w", "y")]
    constants = {"stored": codes(1, 4, 4), "step": np.float32(0.01)}
    path = optimized(make_model(nodes, {"x": (np.float32, None)}, ["y"], constants))
    (layer,) = ingot.json("inspect", path, "--shape", "x=3x1x4")["nodes"]
    assert (layer["precision"], layer["weights"]) == ("f32", "int8")
