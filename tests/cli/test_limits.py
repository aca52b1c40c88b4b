"""The limits of docs/limits.md: what lies within one works, and what lies past it is refused."""

import struct
import zlib

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image
from small_models import floats, node

ANY_FLOATS = (np.float32, None)
OPSETS = {"": 21, "local": 1}


def subgraph(nodes, inputs, outputs):
    def named(words):
        return [onnx.ValueInfoProto(name=word) for word in words.split()]

    return helper.make_graph(nodes, "body", named(inputs), named(outputs))


def function(name, nodes, attributes=()):
    imports = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
    return helper.make_function("local", name, ["a"], ["b"], nodes, imports, list(attributes))


def call(name, inputs, outputs, **fields):
    return node(name, inputs, outputs, domain="local", **fields)


@pytest.fixture
def model_of_calls(make_model):
    """y = F0(x), where each function calls the next so many times, and the last negates."""

    def make(levels, calls):
        names = ["a", *(f"t{i}" for i in range(calls - 1)), "b"]
        functions = [
            function(f"F{level}", [call(f"F{level + 1}", *names[i : i + 2]) for i in range(calls)])
            for level in range(levels - 1)
        ]
        functions.append(function(f"F{levels - 1}", [node("Neg", "a", "b")]))
        nodes = [call("F0", "x", "y")]
        return make_model(nodes, {"x": floats(2)}, ["y"], opset=OPSETS, functions=functions)

    return make


def test_the_highest_rank_runs(make_model, run_model):
    x = floats(2, 3)
    shape = np.array([2, *[1] * 62, 3])
    nodes = [node("Reshape", "x up", "a"), node("Transpose", "a", "b"), node("Add", "b b", "c")]
    model = make_model([*nodes, node("Squeeze", "c", "y")], {"x": x}, ["y"], {"up": shape})
    np.testing.assert_array_equal(run_model(model, {"x": x})["y"], 2 * x.T)


@pytest.mark.parametrize(
    ("op", "operand"),
    [("Reshape", np.ones(65)), ("Expand", np.ones(65)), ("Unsqueeze", np.arange(300_000))],
)
def test_a_higher_rank_is_refused(ingot, make_model, op, operand):
    constants = {"k": operand.astype(np.int64)}
    model = make_model([node(op, "x k", "y")], {"x": floats(1)}, ["y"], constants)
    assert "the limit is 64" in ingot.refuses("inspect", model)


def test_a_higher_rank_is_refused_in_an_input(ingot, make_model):
    model = make_model([node("Relu", "x", "y")], {"x": (np.float32, [1] * 65)}, ["y"])
    assert "input 'x': a tensor has rank 65" in ingot.refuses("inspect", model)


def test_a_higher_rank_is_refused_where_data_decides_it(ingot, make_model, save_arrays):
    model = make_model([node("ConstantOfShape", "s", "y")], {"s": (np.int64, ["n"])}, ["y"])
    data = save_arrays({"s": np.ones(65, np.int64)})
    assert "rank 65" in ingot.refuses("run", model, "--data", data, "-o", "out")


def test_functions_nest_100_deep(ingot, model_of_calls, run_file):
    assert run_file(model_of_calls(100, 1), {"x": np.float32([1, -2])})["y"].tolist() == [-1, 2]
    assert "more than 100 deep" in ingot.refuses("inspect", model_of_calls(101, 1))


def test_calls_that_multiply_the_nodes_are_refused_unexpanded(ingot, model_of_calls):
    model = model_of_calls(90, 2)
    # Only a refusal during the expansion would name a node.
    assert ".onnx: the model has more than 1000000 nodes" in ingot.refuses("inspect", model)
    assert "1000000 nodes" in ingot("ops", model, status=1).stdout


def test_references_that_multiply_an_attribute_are_refused(ingot, make_model):
    reference = helper.make_attribute_ref("value", onnx.AttributeProto.TENSOR)
    reference.ref_attr_name = "value"
    nodes = [node("Constant", "", f"c{i}") for i in range(5000)]
    for constant in nodes:
        constant.attribute.append(reference)
    body = function("F", [*nodes, node("Neg", "a", "b")], ["value"])
    caller = call("F", "x", "y", value=onnx.numpy_helper.from_array(floats(250_000)))
    model = make_model([caller], {"x": floats(2)}, ["y"], opset=OPSETS, functions=[body])
    assert "expand to more than 2.00 GB" in ingot.refuses("inspect", model)


def nested_loops(depth, grows):
    """Each loop runs once, on a vector that starts as x and, if it grows, gets the inner result."""
    inner = nested_loops(depth - 1, grows) if depth > 1 else node("Neg", "x", "y0")
    both = f"v{depth} y{depth - 1}"
    step = node("Concat", both, f"w{depth}", axis=0) if grows else node("Add", both, f"w{depth}")
    body = subgraph([inner, step], f"i{depth} go{depth} v{depth}", f"go{depth} w{depth}")
    return helper.make_node("Loop", ["once", "", "x"], [f"y{depth}"], body=body)


@pytest.mark.parametrize(
    ("depth", "grows", "expected"), [(25, False, [48]), (6, True, [2, 2, 2, 2, 2, 2, -2])]
)
def test_nested_loops_run(make_model, run_model, depth, grows, expected):
    feed, output = {"x": np.float32([2])}, f"y{depth}"
    model = make_model([nested_loops(depth, grows)], feed, [output], {"once": np.int64(1)})
    assert run_model(model, feed)[output].tolist() == expected


def test_nested_loops_whose_shapes_take_too_long_are_refused(ingot, make_model):
    model = make_model([nested_loops(28, True)], {"x": floats(1)}, ["y28"], {"once": np.int64(1)})
    assert "do not settle within 1000 passes" in ingot.refuses("inspect", model)


@pytest.fixture
def filler(make_model):
    """y is the sum of as many float ones as the input asks for."""
    one = onnx.numpy_helper.from_array(np.float32([1]))
    nodes = [node("ConstantOfShape", "s", "ones", value=one), node("ReduceSum", "ones", "y")]
    return make_model(nodes, {"s": (np.int64, [2])}, ["y"])


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ([50_000, 50_000], "f32[50000, 50000] needs 10.00 GB of memory, but the limit is 4.00 GB"),
        ([2**32, 2**32], "overflows"),
        ([2**31, 2**31], "overflows"),
        ([2**50, 0], f"has {2**50} rows, but the limit is 4000000000"),
    ],
)
def test_a_huge_tensor_is_refused(ingot, filler, save_arrays, shape, cause):
    data = save_arrays({"s": np.array(shape)})
    message = ingot.refuses("run", filler, "--data", data, "-o", "out.npz")
    assert "node 'ones'" in message
    assert cause in message


@pytest.mark.parametrize(
    ("normalization", "dims", "cause"),
    [
        (node("RMSNormalization", "x s", "y", axis=-(2**40)), None, f"has rank {2**40}"),
        (node("GroupNormalization", "x s s", "y", num_groups=2**40), "ncw", "limit is 4.00 GB"),
        (node("GroupNormalization", "x s s", "y", num_groups=2**62), "ncw", "overflows"),
    ],
)
def test_an_attribute_that_no_shape_bounds_is_not_written_out(
    ingot, make_model, normalization, dims, cause
):
    inputs = {"x": (np.float32, dims and list(dims)), "s": (np.float32, ["c"])}
    model = make_model([normalization], inputs, ["y"], opset=23)
    assert cause in ingot.refuses("optimize", model, "--no-check", "--opset", 17, "-o", "out.onnx")


def test_max_memory_moves_the_limit(ingot, ingot_run, filler, optimized, run_file):
    np.save(ingot.folder / "s.npy", np.array([1000, 1000]))
    arguments = [optimized(filler), "--input", "s=s.npy", "-o", "out", "--max-memory"]
    assert "needs 4.0 MB of memory, but the limit is 3.9 MB" in ingot_run.refuses(
        *arguments, "3.9M"
    )
    assert "limit is 2.1 MB" in ingot_run.refuses(*arguments, "2MiB")
    ingot_run(*arguments, "20 mb")
    assert np.load(ingot.folder / "out/output_0.npy") == 1e6
    assert run_file(filler, {"s": np.array([1000, 1000])}, "--max-memory", "20000000")["y"] == 1e6


def test_max_memory_lets_a_larger_tensor_through(ingot, make_model):
    # The Gather fails before the large tensor is made, but only in a plan that was accepted.
    nodes = [node("Gather", "x far", "a"), node("Expand", "a s", "y")]
    constants = {"s": np.array([50_000, 50_000]), "far": np.full([2, 1, 1], 5)}
    model = make_model(nodes, {"x": floats(2)}, ["y"], constants)
    np.save(ingot.folder / "x.npy", floats(2))
    arguments = ["run", model, "--data", "x.npy", "-o", "out.npz"]
    assert "needs 20.00 GB" in ingot.refuses(*arguments)
    assert "index 5" in ingot.refuses(*arguments, "--max-memory", "21GB")


def test_a_sparse_tensor_is_held_to_its_dense_size(ingot, make_model):
    parts = [onnx.numpy_helper.from_array(a) for a in (floats(1), np.array([0]))]
    sparse = helper.make_sparse_tensor(*parts, [50_000, 50_000])
    model = make_model([node("Constant", "", "y", sparse_value=sparse)], {}, ["y"])
    assert "needs 10.00 GB" in ingot.refuses("inspect", model)


def test_an_archive_is_held_to_its_unpacked_size(ingot, make_model):
    model = make_model([node("Relu", "x", "y")], {"x": ANY_FLOATS}, ["y"])
    np.savez_compressed(ingot.folder / "x.npz", x=np.zeros(500_000, np.float32))
    arguments = ["run", model, "--data", "x.npz", "-o", "out.npz", "--max-memory"]
    assert "unpacking it needs 2.0 MB" in ingot.refuses(*arguments, "1MB")
    ingot(*arguments, "20MB")


def test_a_picture_is_held_to_its_decoded_size(ingot, make_model):
    model = make_model([node("Relu", "x", "y")], {"x": (np.float32, [1, 3, 8, 8])}, ["y"])
    path = ingot.folder / "photos/a.png"
    path.parent.mkdir()
    Image.new("RGB", (500, 500)).save(path)
    arguments = ["run", model, "--data", "photos", "-o", "out.npz"]
    assert "500x500 pixels needs 4.0 MB" in ingot.refuses(*arguments, "--max-memory", "3MB")

    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert "20000x20000 pixels needs 6.40 GB" in ingot.refuses(*arguments)


def endless_loop(make_model, keeps):
    """It keeps a copy of x from each iteration, or nothing."""
    outputs = "go w kept" if keeps else "go w"
    body = subgraph([node("Neg", "v", "w"), node("Abs", "v", "kept")], "i go v", outputs)
    loop = helper.make_node("Loop", ["", "yes", "x"], ["y", "all"][: 1 + keeps], body=body)
    return make_model([loop], {"x": floats(4)}, loop.output, {"yes": np.True_})


def test_a_loop_that_hoards_is_refused(ingot, make_model, save_arrays):
    arguments = [endless_loop(make_model, True), "--data", save_arrays({"x": floats(4)})]
    assert "tensors hold" in ingot.refuses("run", *arguments, "-o", "out", "--max-memory", "2MB")


def test_the_time_limit_ends_an_endless_loop(ingot, ingot_run, make_model, optimized):
    model = endless_loop(make_model, False)
    np.save(ingot.folder / "x.npy", floats(4))
    flags = ["-o", "out", "--time-limit", 0.05]
    assert "--time-limit" in ingot.refuses("run", model, "--data", "x.npy", *flags)
    assert "--time-limit" in ingot_run.refuses(optimized(model), "--input", "x=x.npy", *flags)


def test_the_time_limit_ends_an_endless_node(ingot, make_model):
    # 10^12 comparisons, on the reference kernel.
    window = node("MaxPool", "x", "y", kernel_shape=[1000, 1000], pads=[999] * 4)
    model = make_model([window], {"x": (np.float64, [1, 1, 1000, 1000])}, ["y"])
    report = ingot.json("bench", model, "--threads", 1, "--time-limit", 0.9, status=2)
    assert report == {"error": "the command passed its --time-limit"}


def test_a_distant_time_limit_changes_nothing(make_model, run_file):
    feed = {"x": np.float32([-1, 2])}
    model = make_model([node("Relu", "x", "y")], feed, ["y"])
    assert run_file(model, feed, "--time-limit", "1e30")["y"].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--max-memory", value) for value in ("0", "-1GB", "lots", "4XB", "1e30", "nan", "")]
    + [("--time-limit", value) for value in ("0", "-1", "5min", "nan")],
)
def test_a_bad_limit_is_refused(ingot, flag, value):
    assert flag in ingot.refuses("ops", flag, value)


INDEXING = {
    "Gather": ([2], None),
    "GatherElements": ([1, 3], None),
    "GatherND": ([2, 1], None),
    "ScatterElements": ([1, 3], [1, 3]),
    "ScatterND": ([2, 1], [2, 3]),
}


@pytest.mark.parametrize("op", INDEXING)
@pytest.mark.parametrize("index", [4, -5, -(2**63)])
@pytest.mark.parametrize("is_constant", [False, True])
def test_an_index_outside_its_axis_is_refused(ingot, make_model, op, index, is_constant):
    index_shape, update_shape = INDEXING[op]
    indices = {"i": np.full(index_shape, index)}
    feed = {"x": floats(4, 3)} | ({"u": floats(*update_shape)} if update_shape else {})
    feed |= {} if is_constant else indices
    nodes = [node(op, "x i u" if update_shape else "x i", "y")]
    model = make_model(nodes, feed, ["y"], indices if is_constant else None)
    np.savez(ingot.folder / "data.npz", **feed)
    assert f"index {index}" in ingot.refuses("run", model, "--data", "data.npz", "-o", "out")


@pytest.mark.parametrize(
    "command", ["optimize -o old.ingot", "calibrate --data x -o old.ingot", "ops", "inspect"]
)
def test_an_onnx_file_above_2_gib_is_refused_unread(ingot, tmp_path, command):
    (tmp_path / "old.ingot").touch()
    # It takes no room on the disk, and far more than there is in memory.
    with (tmp_path / "vast.onnx").open("wb") as file:
        file.truncate(2**40)
    assert "above 2 GiB" in ingot.refuses(*command.split(), "vast.onnx")
