"""`ingot inspect` and `ingot bench`, and the inputs that they generate."""

import numpy as np
import onnx
from onnx import helper
from small_models import floats, node


def shapes_used(report):
    return {port["name"]: port["shape"] for port in report["inputs"]}


def test_bench_reports_what_it_ran(ingot, fashion):
    flags = ["--runs", 3, "--threads", 1, "--dim", "batch=2", "--per-node"]
    report = ingot.json("bench", fashion / "model.onnx", *flags)
    assert (report["runs"], report["threads"]) == (3, 1)
    assert shapes_used(report) == {"image": [2, 1, 28, 28]}
    latency = report["latency_ms"]
    assert 0 < latency["min"] <= latency["median"] <= latency["p90"]
    assert report["peak_memory_bytes"] > (fashion / "model.onnx").stat().st_size
    names = {n.name for n in onnx.load(fashion / "model.onnx").graph.node if n.op_type == "Conv"}
    assert names <= {entry["name"] for entry in report["nodes"] if entry["time_ms"] > 0}
    assert "[1, 1, 28, 28]" in ingot("bench", fashion / "model.onnx", "--runs", 1).stdout


def test_streams_share_the_model(ingot, fashion):
    command = ["bench", fashion / "model.onnx", "--streams", 3]
    report = ingot.json(*command, "--runs", 5, "--threads", 1)
    assert (report["runs"], report["threads"], report["throughput"]["streams"]) == (15, 1, 3)
    latency = report["latency_ms"]
    assert latency["median"] <= latency["p90"] <= latency["p99"]
    assert 0 < report["throughput"]["requests_per_second"] <= 3000 / latency["min"]
    assert "does not go with" in ingot.refuses(*command, "--per-node")


def test_inspect_says_whether_the_helper_is_used(ingot, make_model, run_file, monkeypatch):
    feed = {"a": floats(2, 5, 7), "b": floats(2, 7, 3)}
    product = make_model([node("MatMul", "a b", "y")], feed, ["y"])
    assert "uses the oneDNN helper, for 1 node" in ingot("inspect", product).stdout
    addition = make_model([node("Add", "a a", "y")], {"a": feed["a"]}, ["y"])
    assert "does not use the oneDNN helper" in ingot("inspect", addition).stdout
    monkeypatch.setenv("INGOT_ONEDNN", "0")
    report = ingot.json("inspect", product)
    assert not report["has_onednn"]
    assert [it["kernel"] for it in report["nodes"]] == ["vector:batched_matmul"]
    np.testing.assert_allclose(run_file(product, feed)["y"], feed["a"] @ feed["b"], atol=1e-5)


def test_inspect_shows_kernels_and_origins(ingot, fashion, optimized):
    report = ingot.json("inspect", optimized(fashion / "model.onnx"))
    assert report["inputs"][0]["type"] == "f32[batch, 1, 28, 28]"
    assert report["outputs"] == [{"name": "logits", "type": "f32[batch, 10]", "shape": [1, 10]}]
    for source in onnx.load(fashion / "model.onnx").graph.node:
        if source.op_type in {"Conv", "BatchNormalization"}:
            (entry,) = [n for n in report["nodes"] if source.name in n["origins"]]
            assert entry["precision"] == "f32"
            assert entry["kernel"].startswith(("onednn:", "vector:"))


def test_inspect_lists_subgraphs(ingot, make_model, save_arrays):
    def branch(op):
        return helper.make_graph([node(op, "x", op)], op, [], [onnx.ValueInfoProto(name=op)])

    feed = {"c": np.array(True), "x": floats(2)}
    choice = node("If", "c", "y", then_branch=branch("Abs"), else_branch=branch("Neg"))
    model = make_model([choice], feed, ["y"])
    nodes = ingot.json("inspect", model, "--data", save_arrays(feed))["nodes"]
    listed = {(n["op"], n["depth"], n["kernel"] == "not run") for n in nodes}
    assert listed == {("If", 0, False), ("Abs", 1, False), ("Neg", 1, True)}


def test_bytes_that_are_not_quantized_are_no_int8(ingot, make_model):
    model = make_model([node("Transpose", "x", "y")], {"x": (np.uint8, [2, 3])}, ["y"])
    assert ingot.json("inspect", model)["nodes"][0]["precision"] == "u8"


def test_generated_tokens_and_masks_are_valid(ingot, make_model):
    # A zero in the mask is a division by zero, and an id outside the table is an error too.
    nodes = [
        node("Cast", "ids", "narrow", to=onnx.TensorProto.INT32),
        node("Gather", "table narrow", "y"),
        node("Div", "ids attention_mask", "z"),
    ]
    inputs = {name: (np.int64, ["batch", "tokens"]) for name in ["ids", "attention_mask"]}
    model = make_model(nodes, inputs, ["y", "z"], {"table": floats(5, 2)})
    report = ingot.json("bench", model, "--runs", 1, "--shape", "ids=3x100")
    assert shapes_used(report) == {"ids": [3, 100], "attention_mask": [3, 100]}

    last_row_changed = floats(5, 2) + np.float32([[0], [0], [0], [0], [1]])
    other = make_model(nodes, inputs, ["y", "z"], {"table": last_row_changed})
    ingot("verify", model, other, status=1)


def test_other_integers_are_as_wide_as_the_model_allows(ingot, make_model):
    def model(op, table):
        nodes = [node(op, "ids c", "moved"), node("GatherElements", "table moved", "y")]
        constants = {"c": np.int64(1), "table": table}
        return make_model(nodes, {"ids": (np.int64, [50, 1])}, ["y"], constants)

    ingot("verify", model("Mul", floats(200, 1)), model("Min", floats(200, 1)), status=1)
    ingot("verify", model("Mul", floats(2, 1)), model("Min", floats(2, 1)))


def test_other_sizes_are_tried(ingot, make_model):
    def model(size):
        inputs = {"x": (np.float32, ["batch", "width"])}
        return make_model([node("MatMul", "x w", "y")], inputs, ["y"], {"w": floats(size, 2)})

    assert shapes_used(ingot.json("inspect", model(64))) == {"x": [1, 64]}
    odd = model(77)
    assert "--data" in ingot.refuses("bench", odd)
    assert "--data" in ingot.refuses("verify", odd, odd)
    assert ingot.json("inspect", odd)["nodes"][0]["kernel"] == "not run"
    ingot("verify", odd, odd, "--dim", "width=77")
    assert "height" in ingot.refuses("inspect", odd, "--dim", "height=77")
    assert "[77]" in ingot.refuses("bench", odd, "--shape", "x=77")
