"""Fixtures for tests that use the programs as a user does.

ctest sets INGOT_BIN and INGOT_TEST_DATA. By hand, the programs are those of build/release.

    def test_relu(make_model, run_model):
        x = np.array([-1, 2], np.float32)
        model = make_model([helper.make_node("Relu", ["x"], ["y"])], {"x": x}, ["y"], opset=6)
        np.testing.assert_array_equal(run_model(model, {"x": x})["y"], [0, 2])
"""

import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("INGOT_BIN", ROOT / "build/release/bin"))


class Program:
    """Runs a program in a folder, and checks its exit status."""

    def __init__(self, name, folder):
        self.path = BIN / name
        self.folder = folder

    def __call__(self, *arguments, status=0):
        """Returns the finished process. A status of None allows any."""
        result = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert status in {None, result.returncode}, result.stdout + result.stderr
        return result

    def json(self, *arguments, status=0):
        """Returns what --json prints, which must be strict JSON."""
        text = self(*arguments, "--json", status=status).stdout
        return json.loads(text, parse_constant=pytest.fail)

    def refuses(self, *arguments):
        """Expects exit status 2 and no new file. Returns the message."""
        before = set(self.folder.rglob("*"))
        result = self(*arguments, status=2)
        assert set(self.folder.rglob("*")) == before
        assert not result.stdout
        return result.stderr


@pytest.fixture
def ingot(tmp_path):
    return Program("ingot", tmp_path)


@pytest.fixture
def ingot_run(tmp_path):
    return Program("ingot-run", tmp_path)


@pytest.fixture
def root():
    """The project's folder."""
    return ROOT


@pytest.fixture
def fashion():
    """The folder of the demo model."""
    return ROOT / "models/fashion"


@pytest.fixture
def new_path(tmp_path):
    """Gives an unused path with the given ending."""
    numbers = itertools.count()
    return lambda ending="": tmp_path / f"file{next(numbers)}{ending}"


def declare(name, example):
    if isinstance(example, onnx.TypeProto):
        return helper.make_value_info(name, example)
    if not isinstance(example, tuple):
        example = (example.dtype, example.shape)
    element = helper.np_dtype_to_tensor_dtype(np.dtype(example[0]))
    return helper.make_tensor_value_info(name, element, example[1])


@pytest.fixture
def make_model(new_path):
    """Writes an ONNX model and returns its path.

    `inputs` maps each name to an example array, a pair (dtype, shape) or a TypeProto; a shape may
    hold labels, or be None. `outputs` lists names, and `constants` maps names to arrays. `opset` is
    a version or a dict of them by domain. Further arguments go to `helper.make_model`.
    """

    def make(nodes, inputs, outputs, constants=None, opset=21, **fields):
        graph = helper.make_graph(
            nodes,
            "test",
            [declare(name, example) for name, example in inputs.items()],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            [numpy_helper.from_array(np.asarray(a), name) for name, a in (constants or {}).items()],
        )
        versions = opset if isinstance(opset, dict) else {"": opset}
        imports = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
        path = new_path(".onnx")
        onnx.save(helper.make_model(graph, opset_imports=imports, **fields), path)
        return path

    return make


@pytest.fixture
def save_arrays(new_path):
    """Writes a dict of arrays as an .npz file and returns its path."""

    def save(arrays):
        path = new_path(".npz")
        np.savez(path, **arrays)
        return path

    return save


@pytest.fixture
def optimized(ingot, new_path):
    """Runs `ingot optimize` with the given flags and returns the path of the result."""

    def optimize(model, *flags):
        path = new_path(".ingot")
        ingot("optimize", model, "-o", path, *flags)
        return path

    return optimize


@pytest.fixture
def exported(ingot, new_path):
    """The same for ONNX output, which must pass ONNX's checker."""

    def export(model, *flags):
        path = new_path(".onnx")
        ingot("optimize", model, "-o", path, *flags)
        onnx.checker.check_model(path, full_check=True)
        return path

    return export


@pytest.fixture
def run_file(ingot, new_path, save_arrays):
    """Runs `ingot run` on a dict of arrays and returns the outputs by name."""

    def run(model, feed, *flags):
        output = new_path(".npz")
        ingot("run", model, *(["--data", save_arrays(feed)] if feed else []), "-o", output, *flags)
        with np.load(output) as arrays:
            return dict(arrays)

    return run


@pytest.fixture(params=["directly", "optimized"])
def run_model(request, run_file, optimized):
    """Like `run_file`, but a test that uses it runs twice: on the ONNX file, and after optimize."""
    if request.param == "directly":
        return run_file
    return lambda model, feed, *flags: run_file(optimized(model), feed, *flags)


@pytest.fixture
def quantized(ingot, new_path, save_arrays):
    """Runs `ingot quantize` on a dict of arrays, or on None. Returns the path and the JSON."""

    def quantize(model, samples, *flags, ending=".ingot"):
        path = new_path(ending)
        data = [] if samples is None else ["--data", save_arrays(samples)]
        report = ingot.json("quantize", model, *data, "-o", path, *flags)
        if ending == ".onnx":
            onnx.checker.check_model(path, full_check=True)
        return path, report

    return quantize


@pytest.fixture
def identity(make_model):
    """Gives a model that changes nothing."""

    def make(shape, dtype=np.uint8):
        return make_model(
            [helper.make_node("Identity", ["x"], ["y"])], {"x": (dtype, shape)}, ["y"]
        )

    return make


@pytest.fixture
def read(ingot, identity, new_path):
    """Gives the tensor that a picture or a path becomes."""

    def read_picture(data, shape=(1, "height", "width", 3), flags="", dtype=np.uint8):
        if isinstance(data, Image.Image):
            data.save(path := new_path(".png"))
            data = path
        output = new_path(".npz")
        ingot("run", identity(shape, dtype), "--data", data, "-o", output, *flags.split())
        with np.load(output) as arrays:
            return arrays["y"]

    return read_picture
