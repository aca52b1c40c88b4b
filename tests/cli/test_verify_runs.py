"""On which inputs and kernels `ingot verify` runs the two models."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from small_models import floats, node


def test_token_ids_stay_inside_the_table_and_sizes_vary(ingot, make_model, optimized):
    inputs = {"ids": (np.int64, ["batch", "length"])}
    model = make_model([node("Gather", "table ids", "y")], inputs, ["y"], {"table": floats(5, 4)})
    report = ingot.json("verify", model, optimized(model))
    shapes = np.array(report["generated_inputs"][0]["shapes"])
    assert [len(set(sizes)) for sizes in shapes.T] == [3, 4]
    assert ingot.json("verify", model, optimized(model)) == report


def test_token_ids_span_the_originals_table(ingot, make_model, quantized):
    def lookup(table):
        inputs = {"ids": (np.int64, ["batch", "length"])}
        return make_model([node("Gather", "table ids", "y")], inputs, ["y"], {"table": table})

    table = floats(1000, 64)
    original, shortened = lookup(table), lookup(table[:500])
    assert "refuses what the original runs" in ingot("verify", original, shortened, status=1).stdout
    table[500:] *= -1
    file, _ = quantized(lookup(table), None, "--weights-only", "int8")
    assert ingot.json("inspect", file)["nodes"][0]["op"] == "FusedEmbedding"
    ingot("verify", original, file, status=1)


def test_generated_inputs_suit_a_specialized_model(ingot, make_model, optimized):
    inputs = {"k": np.float32(0), "x": (np.float32, ["n", "length"]), "w": floats(1)}
    nodes = [node("Mul", "x k", "a"), node("Add", "a w", "y")]
    model = make_model(nodes, inputs, ["y", "k"], {"w": floats(1)})
    report = ingot.json("verify", model, optimized(model, "--set", "k=3", "--dim", "length=5"))
    assert report["generated_inputs"] == [{"name": "x", "shapes": [[1, 5], [2, 5], [3, 5]]}]


def test_a_fault_at_one_size_alone_is_found(ingot, make_model):
    inputs = {"x": (np.float32, [1, "length"])}
    whole = make_model([node("ReduceSum", "x", "y")], inputs, ["y"])
    nodes = [node("Slice", "x start end axis", "head"), node("ReduceSum", "head", "y")]
    cut = make_model(nodes, inputs, ["y"], {"start": [0], "end": [32], "axis": [1]})
    ingot("verify", whole, cut, "--dim", "length=32")
    ingot("verify", whole, cut, status=1)


def test_a_model_that_ignores_its_mask_fails(ingot, make_model):
    inputs = {"x": (np.float32, [1, "length"]), "mask": (np.float32, [1, "length"])}
    masked = make_model([node("Mul", "x mask", "y")], inputs, ["y"])
    ingot("verify", masked, make_model([node("Identity", "x", "y")], inputs, ["y"]), status=1)


def test_data_is_asked_for_if_no_generated_input_runs(ingot, make_model):
    reshape = [node("Reshape", "x shape", "y")]
    model = make_model(reshape, {"x": (np.float32, ["n"])}, ["y"], {"shape": [1009]})
    assert "--data" in ingot.refuses("verify", model, model)
    ingot("verify", model, model, "--dim", "n=1009")


@pytest.mark.parametrize(
    ("dims", "shape"), [(["length"], [2018]), (["steps", "Batch_size", 3], [1009, 2, 3])]
)
def test_a_signal_is_not_cut_like_a_batch(ingot, make_model, save_arrays, dims, shape):
    reshape = [node("Reshape", "x shape", "y")]
    model = make_model(reshape, {"x": (np.float32, dims)}, ["y"], {"shape": [-1, 1009]})
    data = save_arrays({"x": floats(*shape)})
    assert ingot.json("verify", model, model, "--data", data)["passed"]


def test_a_loop_that_random_data_never_ends(ingot, make_model):
    def value(name, element, shape=()):
        return helper.make_tensor_value_info(name, element, shape)

    body = helper.make_graph(
        [node("Identity", "a", "b"), node("Less", "a limit", "again")],
        "body",
        [
            value("i", TensorProto.INT64),
            value("go", TensorProto.BOOL),
            value("a", TensorProto.FLOAT),
        ],
        [value("again", TensorProto.BOOL), value("b", TensorProto.FLOAT)],
    )
    loop = helper.make_node("Loop", ["", "true", "x"], ["y"], body=body)
    model = make_model([loop], {"x": np.float32(0)}, ["y"], {"true": True, "limit": np.float32(9)})
    assert "--data" in ingot.refuses("verify", model, model)


def test_random_data_tells_little_about_int8(ingot, fashion, optimized):
    model, data = fashion / "model.onnx", fashion / "calibration.npz"
    ingot("quantize", model, "--data", data, "--fast", "-o", "q.ingot")
    assert "tell little about int8" in ingot("verify", model, "q.ingot", status=None).stderr
    assert "tell little" not in ingot("verify", model, "q.ingot", "--data", data).stderr
    assert not ingot("verify", model, optimized(model)).stderr


@pytest.mark.parametrize("mode", [["--static"], ["--dynamic"], ["--weights-only", "int8"]])
def test_a_quantized_onnx_file_gets_the_int8_standard(ingot, make_model, quantized, mode):
    inputs, weights = {"x": (np.float32, ["n", 64])}, {"w": floats(64, 64, seed=1)}
    model = make_model([node("MatMul", "x w", "y")], inputs, ["y"], weights)
    file, _ = quantized(model, {"x": floats(64, 64)}, *mode, ending=".onnx")
    assert ingot.json("verify", model, file)["standard"] == "int8"


def test_strict_leaves_onednn_out_of_the_original(ingot, make_model, monkeypatch):
    inputs, weights = {"x": floats(1, 8, 9, 9)}, {"w": floats(8, 8, 3, 3)}
    model = make_model([node("Conv", "x w", "y")], inputs, ["y"], weights)
    monkeypatch.setenv("ONEDNN_VERBOSE", "profile_exec")

    def convolutions(*flags):
        return ingot("verify", model, model, *flags).stdout.count(",cpu,convolution,")

    assert convolutions() == 2 * convolutions("--strict") > 0


def test_all_isas_limits_both_kinds_of_kernel(ingot, fashion, optimized, monkeypatch):
    model = fashion / "model.onnx"
    pair = ["verify", model, optimized(model), "--all-isas"]
    report = ingot.json(*pair)
    sets = [run["instruction_set"] for run in report["isas"]]
    assert sets[0] == {"onednn": "SSE41", "vector": "SSE2"}
    assert sets[-1] == report["instruction_set"]
    assert len({it["onednn"] for it in sets}) == len(sets)
    if len(sets) < 3:
        pytest.skip("this CPU has no AVX2")
    assert sets[2] == {"onednn": "AVX2", "vector": "AVX2"}
    assert len({run["sqnr_db"] for run in report["isas"]}) > 1

    # Between the worst and the best, so that some pass and the whole fails.
    figures = [run["sqnr_db"] for run in report["isas"]]
    mixed = ingot.json(*pair, "--min-sqnr", (min(figures) + max(figures)) / 2, status=1)
    assert {run["passed"] for run in mixed["isas"]} == {True, False}
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX")
    assert len(ingot.json(*pair)["isas"]) == 2
