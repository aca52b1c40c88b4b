"""`-o OUT.onnx`: standard ONNX that keeps the source's interface."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator
from small_models import floats, node

CASES = Path(onnx.__path__[0], "backend/test/data/node")


def types_in(path):
    return [it.op_type for it in onnx.load(path).graph.node]


def test_keeps_the_interface_and_the_descriptions(make_model, exported):
    nodes = [node("Identity", "x", "t"), node("Mul", "t gain", "y", name="scale")]
    inputs = {"x": (np.float32, ["batch", None, 3]), "gain": (np.float32, [3])}
    fields = {"producer_name": "me", "producer_version": "2", "doc_string": "é", "model_version": 7}
    path = make_model(nodes, inputs, ["y"], {"gain": floats(3)}, opset=19, **fields)
    source = onnx.load(path)
    source.graph.output[0].CopyFrom(
        helper.make_tensor_value_info("y", TensorProto.FLOAT, ["rows", "a, b", 3])
    )
    helper.set_model_props(source, {"labels": "cat,dog"})
    onnx.save(source, path)

    result = onnx.load(exported(path, "--keep-input", "gain"))
    for field in [*fields, "metadata_props", "opset_import"]:
        assert getattr(result, field) == getattr(source, field)
    for field in ("name", "input", "output", "initializer"):
        assert getattr(result.graph, field) == getattr(source.graph, field)
    assert [it.name for it in result.graph.node] == ["scale"]

    fixed = onnx.load(exported(path, "--dim", "batch=5")).graph
    assert fixed.output[0].type.tensor_type.shape.dim[0].dim_value == 5


def test_names_outputs_that_share_a_value(make_model, exported):
    nodes = [node("Relu", "x", "a"), node("Relu", "x", "b"), node("Shape", "x", "c")]
    x = np.array([-1, 2], np.float32)
    path = exported(make_model(nodes, {"x": x}, ["a", "b", "c", "x"]))
    outputs = ReferenceEvaluator(str(path)).run(["a", "b", "c", "x"], {"x": x})
    assert [it.tolist() for it in outputs] == [[0, 2], [0, 2], [2], [-1, 2]]


def test_gives_the_same_bytes_each_time(fashion, exported):
    first, second = (exported(fashion / "model.onnx", "--no-check") for _ in range(2))
    assert first.read_bytes() == second.read_bytes()


def test_keeps_float16(make_model, exported):
    x = floats(2, 3).astype(np.float16)
    model = make_model([node("Exp", "x", "e"), node("Sin", "e", "y")], {"x": x}, ["y"])
    assert types_in(exported(model)) == ["Exp", "Sin"]


@pytest.mark.parametrize(
    "case",
    [
        "center_crop_pad_crop_and_pad",
        "gelu_default_2",
        "gelu_tanh_2",
        "group_normalization_epsilon",
        "hardswish",
        "if",
        "loop11",
        "mish",
        "resize_tf_crop_and_resize_axes_3_2",
        "resize_upsample_scales_nearest_axes_3_2",
        "resize_upsample_sizes_nearest_axes_3_2",
        "rms_normalization_3d_axis1_epsilon",
        "roialign_aligned_false",
        "scan9_sum",
        "shape_start_1_end_negative_1",
        "split_2d_uneven_split_opset18",
        "swish",
    ],
)
def test_translates_back_to_the_oldest_opset(ingot, exported, case):
    folder = CASES / f"test_{case}"
    path = exported(folder / "model.onnx", "--opset", 13)
    assert onnx.load(path).opset_import[0].version == 13
    ingot("verify", path, "--expect", folder)


@pytest.mark.parametrize(
    ("case", "cause", "opset"),
    [
        ("bitwise_not_2d", "this operator", 18),
        ("wrap_pad", "mode = 'wrap'", 19),
        ("averagepool_2d_dilations", "dilations = [2, 2]", 19),
        ("reduce_max_keepdims_example", "axes as an input", 18),
        ("cast_FLOAT_to_INT4", "i4[", 21),
    ],
)
def test_names_the_opset_that_has_what_it_lacks(ingot, case, cause, opset):
    model = CASES / f"test_{case}/model.onnx"
    message = ingot.refuses("optimize", model, "-o", "out.onnx", "--opset", 17)
    assert f"opset 17 cannot express {cause}" in message
    assert f"use --opset {opset}" in message


def test_spreads_pads_over_every_axis(make_model, exported):
    x = floats(2, 3, 4)
    pad = helper.make_node("Pad", ["x", "pads", "", "axes"], ["y"])
    model = make_model([pad], {"x": x}, ["y"], {"pads": [1, 2, 3, 4], "axes": [-1, 0]})
    (y,) = ReferenceEvaluator(str(exported(model, "--opset", 17))).run(None, {"x": x})
    np.testing.assert_array_equal(y, np.pad(x, [(2, 4), (0, 0), (1, 3)]))


def test_writes_a_custom_operator_with_its_opset(ingot, make_model):
    plugin = ingot.path.parents[1] / "lib/libexample_plugin.so"
    cap = node("SoftCap", "x", "y", domain="com.example", limit=0.5, name="cap")
    model = make_model([cap], {"x": floats(2)}, ["y"], opset={"": 21, "com.example": 3})
    ingot("optimize", model, "-o", "out.onnx", "--plugin", plugin)
    result = onnx.load(ingot.folder / "out.onnx")
    assert list(result.graph.node) == [cap]
    assert result.opset_import == onnx.load(model).opset_import


def test_quantize_writes_the_qdq_graph(ingot, fashion):
    model = fashion / "model.onnx"
    ingot("quantize", model, "--data", fashion / "calibration.npz", "-o", "int8.onnx")
    result = ingot.folder / "int8.onnx"
    onnx.checker.check_model(result, full_check=True)
    assert {"QuantizeLinear", "DequantizeLinear", "Conv"} <= set(types_in(result))
    assert result.stat().st_size < model.stat().st_size / 2
    ingot("verify", result, "--expect", fashion / "expected")
