"""The wheel and `pip install`, as users meet them. These fetch packages from PyPI."""

import os
import re
import sys
from pathlib import Path

import pytest
from installation import FASHION, ROOT, run

SYSTEM_PYTHON = Path("/usr/bin/python3")

MAIN_JOB = """
import runpy, sys
import {imports}
import numpy as np
runpy.run_path("{root}/examples/python/quantize_and_run.py")
model = onnx.load("{root}/models/fashion/model.onnx")
feed = dict(image=np.full((2, 1, 28, 28), 9, np.float32))
expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
np.testing.assert_allclose(ingot.Session(model).run(None, feed), expected, atol=1e-4)
try:
    ingot.Session(b"no model")
except ingot.InvalidError:
    print(open("/proc/self/maps").read())
"""


def make_venv(python, folder, *requirements):
    run(python, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "numpy", "onnx", "onnxruntime", *requirements, **os.environ)
    return folder


def check_main_job(venv, folder, imports):
    code = MAIN_JOB.format(imports=imports, root=ROOT)
    printed = run(venv / "bin/python", "-c", code, FASHION, "int8.ingot", cwd=folder)
    assert "classes [9 2 1]" in printed
    for library in ("libstdc++", "libdnnl", "libprotobuf"):
        assert f"/ingot/lib/{library}-ingot-" in printed
    original = FASHION / "model.onnx"
    data = FASHION / "calibration.npz"
    run(venv / "bin/ingot", "verify", original, "int8.ingot", "--data", data, cwd=folder)
    assert run(venv / "bin/ingot-run", "--version", cwd=folder).startswith("ingot-run ")
    return printed


@pytest.fixture(scope="module")
def plain_venv(tmp_path_factory):
    version = "{}.{}.".format(*sys.version_info)
    if not SYSTEM_PYTHON.exists() or f" {version}" not in run(SYSTEM_PYTHON, "--version"):
        pytest.skip("the system's Python is not of the wheel's version")
    run("make", "wheel", cwd=ROOT, **os.environ)
    (wheel,) = (ROOT / "build").glob("ingot-*.whl")
    return make_venv(SYSTEM_PYTHON, tmp_path_factory.mktemp("venv"), wheel)


@pytest.mark.parametrize("imports", ["numpy, onnx, onnxruntime, ingot", "ingot, onnx, onnxruntime"])
def test_the_wheel_needs_no_environment(plain_venv, tmp_path, imports):
    assert os.path.realpath(sys.prefix) not in check_main_job(plain_venv, tmp_path, imports)


def test_the_wheel_has_types_and_the_licence_of_each_library(plain_venv):
    (package,) = plain_venv.glob("lib/python*/site-packages/ingot")
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()
    assert all(re.search(r"-ingot-\w{8}\.so", path.name) for path in (package / "lib").iterdir())
    licensed = {path.name for path in (package / "licenses").iterdir()}
    assert {"libstdcxx", "onednn", "libprotobuf", "nanobind"} <= licensed


def test_pip_installs_the_last_commit_from_git(tmp_path):
    venv = make_venv(sys.executable, tmp_path / "venv", "--no-cache-dir", f"git+{ROOT.as_uri()}")
    check_main_job(venv, tmp_path, "numpy, onnx, onnxruntime, ingot")
