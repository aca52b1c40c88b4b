"""Old versions of Cast, and the com.microsoft operators of ONNX Runtime's quantizer."""

import numpy as np
import pytest
from onnx import helper

OPSETS = {"": 17, "com.microsoft": 1}


def codes(shape, dtype, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def real(array, scale, zero_point):
    return (array.astype(np.float64) - zero_point) * scale


def assert_quantizes(actual, values, scale, zero_point):
    """A value close to a tie may fall on either side."""
    limits = np.iinfo(zero_point.dtype)
    assert actual.dtype == zero_point.dtype
    steps = np.clip(values / scale + zero_point, limits.min, limits.max)
    np.testing.assert_allclose(actual, steps, atol=0.501, rtol=0)


@pytest.fixture
def run_node(make_model, run_model):
    """Runs one com.microsoft node. The input at `fed` is fed, and None is an omitted input."""

    def run(op, inputs, fed=0, **attributes):
        names = ["" if array is None else f"in{i}" for i, array in enumerate(inputs)]
        constants = {name: array for name, array in zip(names, inputs, strict=True) if name}
        feed = {names[fed]: constants.pop(names[fed])}
        node = helper.make_node(op, names, ["y"], domain="com.microsoft", **attributes)
        return run_model(make_model([node], feed, ["y"], constants, OPSETS), feed)["y"]

    return run


@pytest.fixture(params=[np.uint8, np.int8])
def operands(request):
    """Two triples of codes, scale and zero point, and the output's scale and zero point."""
    dtype = request.param
    middle = 128 if dtype is np.uint8 else 0
    a = (codes((2, 3, 4, 4), dtype, 1), np.float32(0.02), dtype(middle + 5))
    b = (codes((2, 3, 4, 4), dtype, 2), np.float32(0.01), dtype(middle - 9))
    return a, b, (np.float32(0.015), dtype(middle - 20))


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


def test_cast_of_opset_1_names_its_type(make_model, run_model):
    x = np.array([-1.7, 2.7], np.float32)
    model = make_model(
        [helper.make_node("Cast", ["x"], ["y"], to="INT32")], {"x": x}, ["y"], opset=1
    )
    np.testing.assert_array_equal(run_model(model, {"x": x})["y"], np.int32([-1, 2]), strict=True)


def test_infinities_saturate_and_nan_is_refused(ingot, make_model, run_model, save_arrays):
    x = np.float32([-np.inf, 1, np.inf] * 12)
    nodes = [helper.make_node("QuantizeLinear", ["x", "scale", "zero"], ["y"])]
    model = make_model(nodes, {"x": x}, ["y"], {"scale": np.float32(0.5), "zero": np.uint8(3)})
    np.testing.assert_array_equal(run_model(model, {"x": x})["y"], [0, 5, 255] * 12)
    x[-1] = np.nan
    assert "NaN" in ingot.refuses("run", model, "--data", save_arrays({"x": x}), "-o", "y.npz")


def test_quantize_and_dequantize(run_node):
    scales, zero_points = np.float32([0.5, 2]), np.uint16([1000, 3])
    x = np.float32([[1.1, -3], [9, -100]])
    stored = run_node("QuantizeLinear", [x, scales, zero_points], axis=0)
    np.testing.assert_array_equal(stored, [[1002, 994], [7, 0]])
    restored = run_node("DequantizeLinear", [stored, scales, zero_points], axis=0)
    np.testing.assert_array_equal(restored, [[1, -3], [8, -6]])


@pytest.mark.parametrize(
    ("op", "attributes", "function"),
    [
        ("QLinearSigmoid", {}, lambda x: 1 / (1 + np.exp(-x))),
        ("QLinearLeakyRelu", {"alpha": 0.3}, lambda x: np.maximum(x, 0.3 * x)),
        ("QLinearSoftmax", {"opset": 13, "axis": 2}, lambda x: softmax(x, 2)),
        ("QLinearSoftmax", {"opset": 11, "axis": 2}, lambda x: softmax(x, (2, 3))),
        ("QLinearGlobalAveragePool", {}, lambda x: x.mean((2, 3), keepdims=True)),
        ("QLinearGlobalAveragePool", {"channels_last": 1}, lambda x: x.mean((1, 2), keepdims=True)),
        (
            "QLinearAveragePool",
            {"kernel_shape": [2, 2], "strides": [2, 2]},
            lambda x: x.reshape(2, 3, 2, 2, 2, 2).mean((3, 5)),
        ),
    ],
)
def test_unary(run_node, operands, op, attributes, function):
    a, _, y = operands
    assert_quantizes(run_node(op, [*a, *y], **attributes), function(real(*a)), *y)


@pytest.mark.parametrize(("op", "function"), [("QLinearAdd", np.add), ("QLinearMul", np.multiply)])
def test_binary(run_node, operands, op, function):
    a, b, y = operands
    b = (b[0][0, :, :1], *b[1:])
    assert_quantizes(run_node(op, [*a, *b, *y]), function(real(*a), real(*b)), *y)


def test_omitted_zero_points_are_zeros_of_the_input_type(run_node):
    x, scale = np.int8([-100, 50]), np.float32(1)
    result = run_node("QLinearLeakyRelu", [x, scale, None, scale], alpha=0.5)
    np.testing.assert_array_equal(result, np.int8([-50, 50]), strict=True)


def test_concat(run_node, operands):
    a, b, y = operands
    result = run_node("QLinearConcat", [*y, *a, *b], fed=2, axis=1)
    assert_quantizes(result, np.concatenate([real(*a), real(*b)], 1), *y)


def test_where(run_node, operands):
    a, b, y = operands
    condition = np.array([True, False, False, True])
    result = run_node("QLinearWhere", [condition, *a, *b, *y], fed=1)
    assert_quantizes(result, np.where(condition, real(*a), real(*b)), *y)


@pytest.mark.parametrize("transposed", [0, 1])
def test_gemm(run_node, operands, transposed):
    a, _, y = operands
    a = (a[0].reshape(8, 12), *a[1:])
    b = (codes((12, 3), np.int8), np.float32([0.001, 0.002, 0.003]), np.int8([0, 3, -3]))
    bias = np.int32([5000, -9000, 0])
    expected = 0.5 * (real(*a) @ real(*b) + bias * a[1] * b[1])
    inputs = [*a, b[0].T if transposed else b[0], *b[1:], bias]
    attributes = {"alpha": 0.5, "transB": transposed}
    np.testing.assert_allclose(run_node("QGemm", inputs, **attributes), expected, atol=1e-5)
    assert_quantizes(run_node("QGemm", [*inputs, *y], **attributes), expected, *y)


def test_integer_products_with_real_results(run_node):
    a = (codes((2, 5, 8), np.uint8), np.float32(0.25), np.uint8(100))
    a[0].flat[:2] = 0, 255  # So that dynamic quantization finds these very codes.
    b = (codes((8, 3), np.int8), np.float32([0.01, 0.02, 0.03]), np.int8([0, 3, -3]))
    bias = np.float32([1, 2, 3])
    expected = real(*a) @ real(*b) + bias
    result = run_node("MatMulIntegerToFloat", [a[0], b[0], a[1], b[1], a[2], b[2], bias])
    np.testing.assert_allclose(result, expected, atol=1e-4)
    result = run_node("DynamicQuantizeMatMul", [real(*a).astype(np.float32), *b, bias])
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_lstm(run_node):
    x = np.float32([[[0.5, -1, 2]], [[1, 0, -0.5]]])
    w = (codes((1, 3, 8), np.int8, 1), np.float32([np.arange(1, 9) / 900]), np.int8([range(8)]))
    r = (codes((1, 2, 8), np.int8, 2), np.float32([0.01]), np.int8([-2]))
    hidden = cell = np.zeros((1, 2))
    for step in x:
        gates = step @ real(*w)[0] + hidden @ real(*r)[0]
        admit, emit, keep, _ = np.split(1 / (1 + np.exp(-gates)), 4, 1)
        cell = keep * cell + admit * np.tanh(gates[:, 6:])
        hidden = emit * np.tanh(cell)
    inputs = [x, w[0], r[0], *[None] * 5, *w[1:], *r[1:]]
    result = run_node("DynamicQuantizeLSTM", inputs, hidden_size=2)
    np.testing.assert_allclose(result[-1, 0], hidden, atol=1e-5)
