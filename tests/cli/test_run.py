"""`ingot run` and `ingot-run`."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from small_models import floats, node, write_data_set


@pytest.fixture
def model(make_model):
    nodes = [node("Relu", "x", "y"), node("ReduceSum", "x", "total", keepdims=0)]
    return make_model(nodes, {"x": floats(1, 2)}, ["y", "total"])


def test_a_stack_of_samples_is_joined(model, run_model):
    outputs = run_model(model, {"x": np.float32([[-1, 2], [3, -4], [5, 6]])})
    assert outputs["y"].tolist() == [[0, 2], [3, 0], [5, 6]]
    assert outputs["total"].tolist() == [1, -1, 11]


def test_a_folder_gets_onnx_tensors(ingot, model, save_arrays, tmp_path):
    def read(path):
        return numpy_helper.to_array(onnx.load_tensor(tmp_path / path)).tolist()

    report = ingot.json(
        "run", model, "--data", save_arrays({"x": np.float32([[-1, 2]])}), "-o", "a"
    )
    assert [(o["name"], o["shape"]) for o in report["outputs"]] == [("y", [1, 2]), ("total", [])]
    assert (read("a/output_0.pb"), read("a/output_1.pb")) == ([[0, 2]], 1)
    ingot("run", model, "--data", save_arrays({"x": np.float32([[1, 2], [3, 4]])}), "-o", "b")
    assert read("b/test_data_set_1/output_1.pb") == 7


def test_stored_outputs_are_not_overwritten(ingot, model, tmp_path):
    data = write_data_set(tmp_path / "test_data_set_0", {"x": floats(1, 2)}, {"y": floats(1, 2)})
    assert "overwrite" in ingot.refuses("run", model, "--data", data, "-o", data)


def test_a_late_failure_writes_nothing(ingot, make_model, save_arrays):
    inputs = {"i": np.int64([0])}
    model = make_model([node("Gather", "table i", "y")], inputs, ["y"], {"table": floats(3)})
    data = save_arrays({"i": np.int64([[0], [1], [7]])})
    assert "7" in ingot.refuses("run", model, "--data", data, "-o", "out")


def test_state_is_fed_back(ingot, make_model, run_model, save_arrays):
    inputs = {"x": floats(1, 1), "before": (np.float32, ["batch", 1])}
    model = make_model([node("Add", "x before", "after")], inputs, ["after"])
    feed = {"x": np.float32([[1], [2], [3]])}
    assert run_model(model, feed, "--state", "after=before")["after"].tolist() == [[1], [3], [6]]
    flags = ["--data", save_arrays(feed), "--state"]
    ingot("verify", model, model, *flags, "after=before")
    assert "OUTPUT=INPUT" in ingot.refuses("run", model, "-o", "out", *flags, "before=after")


def test_an_empty_list_in_place_of_a_string_means_its_default(make_model, run_model):
    pool = node("MaxPool", "x", "y", kernel_shape=[2])
    pool.attribute.add(name="auto_pad", type=onnx.AttributeProto.FLOATS)
    feed = {"x": np.float32([[[1, 3, 2]]])}
    assert run_model(make_model([pool], feed, ["y"]), feed)["y"].tolist() == [[[3, 3]]]


def test_ingot_run_writes_numpy_files(ingot_run, model, optimized, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([[-1, 2]]))
    report = ingot_run.json(optimized(model), "--input", "x=x.npy", "-o", "out")
    assert report["outputs"][0] == {"name": "y", "shape": [1, 2], "file": "out/output_0.npy"}
    assert np.load(tmp_path / "out/output_0.npy").tolist() == [[0, 2]]
    assert np.load(tmp_path / "out/output_1.npy") == 1


def test_ingot_run_refuses_bad_input(ingot_run, model, optimized, tmp_path):
    file, frozen = optimized(model), optimized(model, "--set", "x=1")
    np.save(tmp_path / "output_0.npy", floats(1, 2))
    np.save(tmp_path / "wide.npy", floats(1, 5))
    (tmp_path / "cut.ingot").write_bytes(file.read_bytes()[:-9])
    good = ["--input", "x=output_0.npy"]
    assert "'x'" in ingot_run.refuses(file, "-o", "out")
    assert "[1, 5]" in ingot_run.refuses(file, "--input", "x=wide.npy", "-o", "out")
    assert "frozen" in ingot_run.refuses(frozen, *good, "-o", "out")
    assert "overwrite" in ingot_run.refuses(file, *good, "-o", ".")
    assert "truncated" in ingot_run.refuses("cut.ingot", *good, "-o", "out")
    assert ".ingot" in ingot_run.refuses(model, *good, "-o", "out")


def test_ingot_run_holds_nothing_of_protobuf_or_onnx(ingot, ingot_run):
    def traces(program):
        libraries = subprocess.check_output(["ldd", program], text=True).splitlines()
        names = " ".join(line.split()[0] for line in libraries)
        # C++ symbols hold the names of their namespaces, each after its length.
        code = program.read_bytes()
        return {
            "protobuf": "protobuf" in names or b"6google8protobuf" in code,
            "onnx": "onnx" in names or b"N4onnx" in code,
        }

    assert traces(ingot.path) == {"protobuf": True, "onnx": True}
    assert traces(ingot_run.path) == {"protobuf": False, "onnx": False}
