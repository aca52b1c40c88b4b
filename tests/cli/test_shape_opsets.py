"""The old forms of the operators that move data, and every form of Constant."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

X = np.arange(6, dtype=np.float32).reshape(2, 3)
ANY_RANK = {"x": (np.float32, None)}


@pytest.mark.parametrize(
    "case",
    [
        ("Reshape", 4, {"shape": [0, 1, -1]}, [], X.reshape(2, 1, 3)),
        ("Unsqueeze", 11, {"axes": [-1, 0]}, [], X[None, :, :, None]),
        ("Transpose", 1, {}, [], X.T),
        ("Concat", 3, {}, [X], np.hstack([X, X])),
        ("Slice", 9, {"starts": [-2], "ends": [99], "axes": [1]}, [], X[:, -2:]),
        ("Pad", 1, {"paddings": [0, 1, 0, 0], "mode": "edge"}, [], X[:, [0, 0, 1, 2]]),
        ("Pad", 10, {"pads": [1, 0, -1, 0], "value": 7.0}, [], [[7, 7, 7], [0, 1, 2]]),
        ("Scatter", 9, {"axis": 1}, [[[2], [0]], X[:, 1:2]], [[0, 1, 1], [4, 4, 5]]),
    ],
)
def test_old_forms_need_no_rank(make_model, run_model, case):
    op, opset, attributes, constants, expected = case
    named = {f"c{i}": constant for i, constant in enumerate(constants)}
    node = helper.make_node(op, ["x", *named], ["y"], **attributes)
    y = run_model(make_model([node], ANY_RANK, ["y"], named, opset), {"x": X})["y"]
    np.testing.assert_array_equal(y, np.array(expected, np.float32), strict=True)


def test_tile_1_takes_a_count_and_an_axis(make_model, run_model):
    node = helper.make_node("Tile", ["x", "tiles", "axis"], ["y"])
    model = make_model([node], {"x": X}, ["y"], {"tiles": np.float32(2), "axis": np.float32(1)}, 1)
    np.testing.assert_array_equal(run_model(model, {"x": X})["y"], np.tile(X, (1, 2)))


def test_split_1_takes_sizes_as_floats(make_model, run_model):
    node = helper.make_node("Split", ["x", "sizes"], ["a", "b"], axis=1)
    model = make_model([node], {"x": X}, ["a", "b"], {"sizes": np.float32([1, 2])}, 1)
    parts = run_model(model, {"x": X})
    assert parts["a"].tolist() == X[:, :1].tolist()
    assert parts["b"].tolist() == X[:, 1:].tolist()


def test_squeeze_removes_a_repeated_axis_once(make_model, run_model):
    x = X.reshape(1, 1, 6)
    model = make_model(
        [helper.make_node("Squeeze", ["x"], ["y"], axes=[0, 0])], {"x": x}, ["y"], opset=11
    )
    assert run_model(model, {"x": x})["y"].shape == (1, 6)


@pytest.mark.parametrize(("opset", "mask_type"), [(7, np.float32), (10, np.bool_), (13, np.bool_)])
def test_dropout_keeps_everything(make_model, run_model, opset, mask_type):
    node = helper.make_node("Dropout", ["x"], ["y", "mask"])
    outputs = run_model(make_model([node], {"x": X}, ["y", "mask"], opset=opset), {"x": X})
    np.testing.assert_array_equal(outputs["y"], X)
    np.testing.assert_array_equal(outputs["mask"], np.ones(X.shape, mask_type), strict=True)


@pytest.mark.parametrize(("opset", "last_row"), [(9, [0, 0, 0]), (11, [0, 0, 1])])
def test_one_hot_counts_from_the_end_since_opset_11(make_model, run_model, opset, last_row):
    x = np.array([1, -1], np.int32)
    node = helper.make_node("OneHot", ["x", "depth", "values"], ["y"])
    model = make_model([node], {"x": x}, ["y"], {"depth": 3, "values": [0, 1]}, opset)
    assert run_model(model, {"x": x})["y"].tolist() == [[0, 1, 0], last_row]


SPARSE = helper.make_sparse_tensor(
    numpy_helper.from_array(np.float32([5]), "values"), numpy_helper.from_array(np.int64([1])), [3]
)


@pytest.mark.parametrize(
    ("attribute", "value", "expected"),
    [
        ("value_int", 2**62 + 1, np.int64(2**62 + 1)),
        ("value_ints", [1, -2], np.int64([1, -2])),
        ("value_float", 0.5, np.float32(0.5)),
        ("value_floats", [0.5], np.float32([0.5])),
        ("sparse_value", SPARSE, np.float32([0, 5, 0])),
    ],
)
def test_constant(make_model, run_model, attribute, value, expected):
    model = make_model([helper.make_node("Constant", [], ["y"], **{attribute: value})], {}, ["y"])
    np.testing.assert_array_equal(run_model(model, {})["y"], expected, strict=True)
