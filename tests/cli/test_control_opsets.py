"""Control flow as ONNX files have it: captured values, nesting, and Scan in opset 8."""

import numpy as np
import onnx
from onnx import helper

node = helper.make_node


def body(nodes, inputs, outputs):
    def untyped(names):
        return [onnx.ValueInfoProto(name=name) for name in names]

    return helper.make_graph(nodes, "body", untyped(inputs), untyped(outputs))


def batched_scan(lengths, **attributes):
    """Sums each sample's rows times a captured factor, and lists the partial sums."""
    step = body(
        [node("Mul", ["row", "factor"], ["term"]), node("Add", ["sum", "term"], ["next"])],
        ["sum", "row"],
        ["next", "next"],
    )
    inputs = [lengths, "start", "x"]
    return node("Scan", inputs, ["total", "partial"], body=step, num_scan_inputs=1, **attributes)


SCAN_FEED = {
    "start": np.array([[0], [100]], np.float32),
    "x": np.array([[[1], [2], [3]], [[4], [5], [6]]], np.float32),
    "factor": np.array([2], np.float32),
}


def test_scan_8_scans_each_sample(make_model, run_model):
    model = make_model([batched_scan("")], SCAN_FEED, ["total", "partial"], opset=8)
    result = run_model(model, SCAN_FEED)
    np.testing.assert_array_equal(result["total"], [[12], [130]])
    np.testing.assert_array_equal(result["partial"][..., 0], [[2, 6, 12], [108, 118, 130]])


def test_scan_8_reverses_within_each_length(make_model, run_model):
    feed = {**SCAN_FEED, "lengths": np.array([2, 0])}
    scan = batched_scan("lengths", directions=[1])
    result = run_model(make_model([scan], feed, ["total", "partial"], opset=8), feed)
    np.testing.assert_array_equal(result["total"], [[6], [100]])
    np.testing.assert_array_equal(result["partial"][..., 0], [[4, 6, 0], [0, 0, 0]])


def test_a_loop_of_any_length_reads_through_a_nested_if(make_model, run_model):
    first = body([node("Neg", ["x"], ["negated"])], [], ["negated"])
    later = body([node("Add", ["x", "x"], ["doubled"])], [], ["doubled"])
    step = body(
        [
            node("Equal", ["i", "zero"], ["is_first"]),
            node("If", ["is_first"], ["row"], then_branch=first, else_branch=later),
            node("Concat", ["so_far", "row"], ["longer"], axis=0),
        ],
        ["i", "go", "so_far"],
        ["go", "longer", "row"],
    )
    model = make_model(
        [node("Loop", ["count", "", "x"], ["joined", "rows"], body=step)],
        {"count": (np.int64, []), "x": (np.float32, ["n"])},
        ["joined", "rows"],
        {"zero": np.int64(0)},
    )
    x = np.array([1, 2], np.float32)
    result = run_model(model, {"count": np.array(2), "x": x})
    np.testing.assert_array_equal(result["joined"], [1, 2, -1, -2, 2, 4])
    np.testing.assert_array_equal(result["rows"], [[-1, -2], [2, 4]])
    result = run_model(model, {"count": np.array(0), "x": x})
    np.testing.assert_array_equal(result["joined"], x)
    assert (result["rows"].dtype, result["rows"].shape) == (np.float32, (0, 2))


def test_a_loop_without_count_or_condition_ends_by_its_body(make_model, run_model):
    step = body(
        [node("Add", ["v", "v"], ["next"]), node("Less", ["next", "limit"], ["again"])],
        ["i", "go", "v"],
        ["again", "next"],
    )
    feed = {"x": np.array([3], np.float32)}
    loop = node("Loop", ["", "", "x"], ["y"], body=step)
    model = make_model([loop], feed, ["y"], {"limit": np.float32(20)})
    np.testing.assert_array_equal(run_model(model, feed)["y"], [24])


def test_sequence_map_reads_from_outside(make_model, run_model):
    scale = body([node("Mul", ["item", "k"], ["scaled"])], ["item"], ["scaled"])
    nodes = [
        node("SplitToSequence", ["x"], ["items"], keepdims=0),
        node("SequenceMap", ["items"], ["mapped"], body=scale),
        node("ConcatFromSequence", ["mapped"], ["y"], axis=1, new_axis=1),
    ]
    feed = {"x": np.array([[1, 2], [3, 4]], np.float32), "k": np.array([1, 10], np.float32)}
    result = run_model(make_model(nodes, feed, ["y"]), feed)
    np.testing.assert_array_equal(result["y"], [[1, 3], [20, 40]])
