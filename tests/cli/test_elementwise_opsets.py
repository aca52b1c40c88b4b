"""Older versions of the elementwise and reduction operators keep their own meaning."""

import numpy as np
import pytest
from onnx import helper

# Equal sizes, so that lining up the wrong axis changes the values and raises no error.
CUBE = np.arange(-13, 14, dtype=np.float32).reshape(3, 3, 3)
ROW = np.array([1, 2, 4], np.float32)
LARGEST = np.finfo(np.float32).max


@pytest.fixture(params=["shaped", "unranked"])
def run_node(request, make_model, run_model):
    """Runs one node whose first input is fed, and whose others are constants."""

    def run(op, opset, x, *constants, outputs=("y",), **attributes):
        named = {f"c{i}": constant for i, constant in enumerate(constants)}
        node = helper.make_node(op, ["x", *named], outputs, **attributes)
        declared = x if request.param == "shaped" else (x.dtype, None)
        model = make_model([node], {"x": declared}, outputs, named, opset=opset)
        return run_model(model, {"x": x})[outputs[-1]]

    return run


@pytest.mark.parametrize(
    ("op", "attributes", "expected"),
    [
        ("Sub", {"axis": 0}, CUBE - ROW[:, None, None]),
        ("Div", {"axis": 1}, CUBE / ROW[:, None]),
        ("Less", {"axis": -2}, np.less(CUBE, ROW[:, None])),
        ("Mul", {}, CUBE * ROW),
    ],
)
def test_broadcasting_starts_at_the_axis(run_node, op, attributes, expected):
    actual = run_node(op, 6, CUBE, ROW, broadcast=1, **attributes)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_an_operand_that_overhangs_is_refused(make_model, ingot):
    node = helper.make_node("Add", ["x", "b"], ["y"], broadcast=1, axis=2)
    model = make_model([node], {"x": CUBE}, ["y"], {"b": CUBE[0]}, opset=6)
    assert "does not fit" in ingot.refuses("optimize", model, "-o", "out.ingot")


@pytest.mark.parametrize(("opset", "slope"), [(6, ROW[:, None]), (7, ROW)])
def test_prelu_had_a_slope_for_each_channel(run_node, opset, slope):
    expected = np.where(CUBE < 0, CUBE * slope, CUBE)
    np.testing.assert_array_equal(run_node("PRelu", opset, CUBE, ROW), expected)


@pytest.mark.parametrize(("opset", "top"), [(1, np.inf), (6, LARGEST)])
def test_clip_had_attributes(run_node, opset, top):
    x = np.array([-3, 1, np.inf], np.float32)
    np.testing.assert_array_equal(run_node("Clip", opset, x, min=-2.0), [-2, 1, top])


def test_selu_had_rounded_defaults(run_node):
    actual = run_node("Selu", 1, np.array([-50, 1], np.float32))
    np.testing.assert_allclose(actual, [-1.0507 * 1.6732, 1.0507], rtol=3e-7)


@pytest.mark.parametrize(
    ("op", "opset", "function"), [("ReduceSum", 12, np.sum), ("ReduceMax", 17, np.max)]
)
def test_reductions_had_an_axes_attribute(run_node, op, opset, function):
    actual = run_node(op, opset, CUBE, axes=[-1, 0], keepdims=0)
    np.testing.assert_array_equal(actual, function(CUBE, axis=(0, 2)), strict=True)


def test_top_k_had_a_k_attribute(run_node):
    indices = run_node("TopK", 9, ROW, outputs=("values", "indices"), k=2)
    np.testing.assert_array_equal(indices, [2, 1])
