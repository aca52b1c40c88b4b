"""A branch that is never taken may hold a node whose shapes do not fit. No command minds it."""

import numpy as np
import onnx
import pytest
from onnx import helper
from small_models import floats, node

WEIGHT_SHAPES = [(), (3,), (5, 7), (2, 5, 7), (1, 1, 1, 1, 1)]


def branch(nodes, output):
    return helper.make_graph(nodes, "branch", [], [onnx.ValueInfoProto(name=output)])


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose", "Gemm", "MatMul", "RNN"])
def test_commands_pass_over_misshapen_layers(ingot, make_model, save_arrays, op):
    x, w = floats(16, 16), floats(16, 16, seed=1)
    odd = {f"w{i}": np.ones(shape, np.float32) for i, shape in enumerate(WEIGHT_SHAPES)}
    layers = [node(op, f"x {name} {name if op == 'RNN' else ''}", f"r{name}") for name in odd]
    choice = node(
        "If",
        "flag",
        "y",
        then_branch=branch([node("MatMul", "x w", "product")], "product"),
        else_branch=branch([*layers, node("Sum", " ".join(f"r{n}" for n in odd), "sum")], "sum"),
    )
    feed = {"x": x, "flag": np.array(True)}
    model, data = make_model([choice], feed, ["y"], {"w": w, **odd}), save_arrays(feed)

    assert op in {it["op"] for it in ingot.json("inspect", model, "--data", data)["nodes"]}
    for flags in (["--static"], ["--dynamic"], ["--weights-only", "int8"]):
        report = ingot.json("quantize", model, "--data", data, "-o", "q.ingot", *flags)
        assert len(report["layers"]) == 1
    ingot("verify", model, "q.ingot", "--data", data, "--per-layer", "--report", "page.html")
