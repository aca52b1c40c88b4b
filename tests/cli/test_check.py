"""The comparison with which `optimize` ends, and `--explain`."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from small_models import floats, node


def check_of(ingot, model, *flags):
    report = ingot.json("optimize", model, "-o", "out.ingot", *flags)
    assert report["written"]
    assert (ingot.folder / "out.ingot").exists()
    return report["check"]


def test_compares_on_generated_inputs_or_on_data(ingot, fashion):
    model = fashion / "model.onnx"
    assert "matches the original on 2 samples" in ingot("optimize", model, "-o", "a.onnx").stdout
    assert check_of(ingot, model, "--data", fashion / "test.npz")["samples"] == 4
    assert check_of(ingot, model, "--no-check")["status"] == "skipped"


def test_refuses_data_that_the_original_cannot_run(ingot, make_model, save_arrays):
    inputs = {"i": (np.int64, [1])}
    model = make_model([node("Gather", "table i", "y")], inputs, ["y"], {"table": floats(3)})
    data = save_arrays({"i": np.array([7])})
    assert "the original" in ingot.refuses("optimize", model, "--data", data, "-o", "out.ingot")


@pytest.mark.parametrize(("length", "status"), [(64, "passed"), (1031, "unchecked")])
def test_looks_for_a_size_that_the_model_takes(ingot, make_model, length, status):
    inputs = {"x": (np.float32, ["batch", "length"])}
    model = make_model([node("MatMul", "x w", "y")], inputs, ["y"], {"w": floats(length, 2)})
    assert check_of(ingot, model)["status"] == status


def test_checks_a_random_model_under_equal_draws(ingot, make_model):
    model = make_model([node("RandomNormalLike", "x", "y", name="dice")], {"x": floats(3)}, ["y"])
    result = ingot("optimize", model, "-o", "out.ingot")
    assert "matches the original" in result.stdout
    assert "'dice' (RandomNormalLike) is random" in result.stderr


def test_ends_an_endless_loop(ingot, make_model):
    ports = [
        helper.make_tensor_value_info(name, element, [])
        for name, element in zip(
            "icv", (TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT), strict=True
        )
    ]
    loop = helper.make_node(
        "Loop", ["", "go", "x"], ["y"], body=helper.make_graph([], "body", ports, ports[1:])
    )
    check = check_of(ingot, make_model([loop], {"x": (np.float32, [])}, ["y"], {"go": True}))
    assert check["status"] == "unchecked"
    assert "loops ran" in check["findings"][0]


def test_makes_no_huge_tensor(ingot, make_model):
    nodes = [node("Mul", "n k", "shape"), node("ConstantOfShape", "shape", "y")]
    check = check_of(ingot, make_model(nodes, {"n": (np.int64, [2])}, ["y"], {"k": 40_000}))
    assert check["status"] == "unchecked"
    assert "would yield f32[40000, 40000]" in check["findings"][0]


def test_explains_why_a_rewrite_declined(ingot, make_model):
    nodes = [node("Conv", "x w", "c"), node("BatchNormalization", "c p p p p", "y", name="norm")]
    constants = {"w": floats(2, 2, 1, 1), "p": np.full(2, 2, np.float32)}
    model = make_model(nodes, {"x": floats(1, 2, 3, 3)}, ["c", "y"], constants)
    assert "declined" not in ingot("optimize", model, "-o", "out.onnx").stdout
    text = ingot("optimize", model, "-o", "out.onnx", "--explain").stdout
    assert "declined:\n  node 'norm' (BatchNormalization): " in text
