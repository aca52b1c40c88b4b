"""An array is cut along its first axis only where the model treats those rows independently."""

import numpy as np
import pytest
from small_models import floats, node

F32 = np.float32
ROWS = 40
CONSTANTS = {
    "billion": np.array([10**9]),
    "w": floats(6, 6, seed=1),
    "zero": np.array(0),
    "first": [0],
    "second": [1],
    "backwards": [-1],
    "far": [-1000],
    "pairs": [-1, 3],
    "steps": [-1, 1, 6],
    "gates": floats(1, 24, 6, seed=2),
}

INDEPENDENT = {
    "layer": [node("MatMul", "x w", "y")],
    "softmax": [node("Softmax", "x", "y", axis=1)],
    "sum of columns": [node("ReduceSum", "x second", "y")],
    "up to a billion": [node("Slice", "x first billion first", "y")],
    "merged axis": [node("Reshape", "x pairs", "a"), node("Softmax", "a", "y")],
    "batch second": [
        node("Unsqueeze", "x first", "a"),
        node("LSTM", "a gates gates", "y", hidden_size=6),
    ],
}

JOINED = {
    "softmax": [node("Softmax", "x", "y", axis=0)],
    "running sum": [node("CumSum", "x zero", "y")],
    "centred": [node("ReduceMean", "x first", "mean"), node("Sub", "x mean", "y")],
    "gram": [node("Transpose", "x", "t"), node("MatMul", "x t", "y")],
    "reversed": [node("Slice", "x backwards far first backwards", "y")],
    "time first": [
        node("Reshape", "x steps", "a"),
        node("LSTM", "a gates gates", "y", hidden_size=6),
    ],
    "row count": [node("Size", "x", "n"), node("Cast", "n", "f", to=1), node("Div", "x f", "y")],
    "one range": [
        node("DynamicQuantizeLinear", "x", "q s z"),
        node("DequantizeLinear", "q s z", "y"),
    ],
}


def verify(ingot, make_model, optimized, save_arrays, nodes, label):
    model = make_model(nodes, {"x": (F32, [label, 6])}, ["y"], CONSTANTS)
    data = save_arrays({"x": floats(ROWS, 6)})
    return ingot("verify", model, optimized(model), "--data", data).stderr


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_rows_are_cut_whatever_they_are_called(
    ingot, make_model, optimized, save_arrays, name
):
    assert "whole" not in verify(
        ingot, make_model, optimized, save_arrays, INDEPENDENT[name], "time"
    )


@pytest.mark.parametrize("name", JOINED)
def test_joined_rows_stay_whole_whatever_they_are_called(
    ingot, make_model, optimized, save_arrays, name
):
    assert "stays whole" in verify(ingot, make_model, optimized, save_arrays, JOINED[name], "batch")


def test_rows_that_are_joined_do_not_fill_a_fixed_size(ingot, make_model, save_arrays):
    model = make_model(JOINED["running sum"], {"x": (F32, [4, 6])}, ["y"], CONSTANTS)
    data = save_arrays({"x": floats(ROWS, 6)})
    assert "one more leading axis" in ingot.refuses("run", model, "--data", data, "-o", "y.npz")


def widening(make_model, last):
    """Each row takes 256 KiB on its way."""
    nodes = [node("Mul", "x wide", "a"), node("ReduceMax", "a second", "b", keepdims=0), last]
    constants = {**CONSTANTS, "wide": np.linspace(0, 1, 2**16, dtype=F32)}
    return make_model(nodes, {"x": (F32, ["n", 1])}, ["y"], constants)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (node("Unsqueeze", "b first", "y"), lambda b: b[None]),
        (node("CumSum", "b zero", "y"), np.cumsum),
    ],
)
def test_run_gives_what_the_whole_array_would(make_model, run_model, last, expected):
    x = np.abs(floats(100, 1))
    y = run_model(widening(make_model, last), {"x": x})["y"]
    np.testing.assert_allclose(y, expected(x[:, 0]), rtol=1e-5)


def test_run_works_through_a_long_array_in_bounded_memory(make_model, run_model):
    x = np.abs(floats(4000, 1))
    model = widening(make_model, node("Neg", "b", "y"))
    np.testing.assert_array_equal(
        run_model(model, {"x": x}, "--max-memory", "100MB")["y"], -x[:, 0]
    )
