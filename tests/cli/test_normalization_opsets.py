"""Normalizations whose meaning changed between opsets."""

import numpy as np
import pytest
from onnx import helper


def random(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, shape).astype(np.float32)


def softmax(rows):
    return np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True)


BY_ROW = {
    "Softmax": softmax,
    "LogSoftmax": lambda rows: np.log(softmax(rows)),
    "Hardmax": lambda rows: (rows == rows.max(axis=1, keepdims=True)).astype(np.float32),
}


@pytest.mark.parametrize(
    "case",
    [
        ("Softmax", (2, 3, 4), ("n", 3, "w"), None),
        ("Softmax", (2, 1, 4, 1), ("n", 1, 4, 1), 1),
        ("LogSoftmax", (2, 3, 4), None, -2),
        ("Hardmax", (2, 3, 4), (2, 3, 4), 0),
    ],
)
def test_old_softmax_flattens(make_model, run_model, case):
    op, shape, declared, axis = case
    x = random(*shape)
    node = helper.make_node(op, ["x"], ["y"], axis=axis)
    model = make_model([node], {"x": (np.float32, declared)}, ["y"], opset=11)
    rows = x.reshape(int(np.prod(shape[: 1 if axis is None else axis])), -1)
    expected = BY_ROW[op](rows).reshape(shape)
    np.testing.assert_allclose(run_model(model, {"x": x})["y"], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("opset", "attributes", "shape"),
    [(6, {"is_test": 1}, (3,)), (7, {"spatial": 0}, (3, 4))],
)
def test_old_batch_normalization(make_model, run_model, opset, attributes, shape):
    x = random(2, 3, 4)
    constants = {name: random(*shape, seed=i + 1) for i, name in enumerate("sbmv")}
    node = helper.make_node("BatchNormalization", ["x", *constants], ["y"], **attributes)
    model = make_model([node], {"x": x}, ["y"], constants, opset=opset)
    scale, bias, mean, variance = (values.reshape(3, -1) for values in constants.values())
    expected = (x - mean) / np.sqrt(variance + 1e-5) * scale + bias
    np.testing.assert_allclose(run_model(model, {"x": x})["y"], expected, atol=1e-5)


def test_old_batch_normalization_trains_if_it_has_more_outputs(make_model, run_model):
    x = np.array([[1], [5]], np.float32)
    one = np.ones(1, np.float32)
    node = helper.make_node(
        "BatchNormalization", ["x", *["one"] * 4], ["y", "mean", "var"], momentum=0.5, epsilon=0.0
    )
    model = make_model([node], {"x": x}, node.output, {"one": one}, opset=9)
    results = run_model(model, {"x": x})
    assert {name: values.tolist() for name, values in results.items()} == {
        "y": [[0], [2]],
        "mean": [2],
        "var": [2.5],
    }


@pytest.mark.parametrize(("count", "declared"), [(2, (1, 6, 4)), (2, None), (6, (1, 6, 4))])
def test_group_normalization_18(make_model, run_model, count, declared):
    x = random(1, 6, 4)
    constants = {"scale": random(count, seed=1), "bias": random(count, seed=2)}
    node = helper.make_node("GroupNormalization", ["x", *constants], ["y"], num_groups=2)
    model = make_model([node], {"x": (np.float32, declared)}, ["y"], constants, opset=18)
    groups = x.reshape(2, -1)
    normal = (groups - groups.mean(1)[:, None]) / np.sqrt(groups.var(1)[:, None] + 1e-5)
    expected = normal.reshape(count, -1) * constants["scale"][:, None] + constants["bias"][:, None]
    np.testing.assert_allclose(
        run_model(model, {"x": x})["y"], expected.reshape(x.shape), atol=1e-5
    )
