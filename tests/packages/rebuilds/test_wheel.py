"""The wheel and `pip install`, as users meet them. These fetch packages from PyPI."""

import os
import re
import shutil
import sys

import pytest
from installation import FASHION, ROOT, run

MAIN_JOB = """
import runpy, sys
import {imports}
import numpy as np
from onnx.reference import ReferenceEvaluator
runpy.run_path("{root}/examples/python/quantize_and_run.py")
model = onnx.load("{root}/models/fashion/model.onnx")
feed = dict(image=np.full((2, 1, 28, 28), 9, np.float32))
expected = ReferenceEvaluator(model).run(None, feed)
np.testing.assert_allclose(ingot.Session(model).run(None, feed), expected, atol=1e-4)
try:
    ingot.Session(b"no model")
except ingot.InvalidError:
    print(open("/proc/self/maps").read())
"""


def make_venv(python, folder, *requirements):
    run(python, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "numpy", "onnx", *requirements, **os.environ)
    return folder


def check_main_job(venv, folder, imports):
    code = MAIN_JOB.format(imports=imports, root=ROOT)
    printed = run(venv / "bin/python", "-c", code, FASHION, "int8.ingot", cwd=folder)
    assert "classes [9 2 1]" in printed
    for library in ("libstdc++", "libprotobuf"):
        assert f"/ingot/lib/{library}-ingot-" in printed
    original = FASHION / "model.onnx"
    data = FASHION / "calibration.npz"
    run(venv / "bin/ingot", "verify", original, "int8.ingot", "--data", data, cwd=folder)
    assert "uses the oneDNN helper" in run(venv / "bin/ingot", "inspect", original)
    assert run(venv / "bin/ingot-run", "--version", cwd=folder).startswith("ingot-run ")
    return printed


@pytest.fixture(scope="module")
def wheels():
    run("make", "wheel", cwd=ROOT, **os.environ)
    return ROOT / "build"


def venv_with_wheel(python, wheels, tags, folder, *requirements):
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    run(conda, "create", "-qy", "-p", folder / "python", "-c", "conda-forge", python, **os.environ)
    (wheel,) = wheels.glob(f"ingot-*-{tags}-manylinux_2_28_x86_64.whl")
    return make_venv(folder / "python/bin/python", folder / "venv", wheel, *requirements)


@pytest.fixture(scope="module")
def plain_venv(wheels, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    return venv_with_wheel("python=3.11", wheels, "cp311-cp311", folder, "onnxruntime")


@pytest.mark.parametrize("imports", ["numpy, onnx, onnxruntime, ingot", "ingot, onnx, onnxruntime"])
def test_the_wheel_needs_no_environment(plain_venv, tmp_path, imports):
    assert os.path.realpath(sys.prefix) not in check_main_job(plain_venv, tmp_path, imports)


def test_the_newest_python_takes_the_stable_wheel(wheels, tmp_path):
    # ONNX Runtime may have no wheel for it yet.
    venv = venv_with_wheel("python", wheels, "cp312-abi3", tmp_path)
    check_main_job(venv, tmp_path, "onnx, ingot")


def test_the_wheel_has_types_and_the_licence_of_each_library(plain_venv):
    (package,) = plain_venv.glob("lib/python*/site-packages/ingot")
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()
    names = {path.name for path in (package / "lib").iterdir()} - {"libingot_onednn.so"}
    assert all(re.search(r"-ingot-\w{8}\.so", name) for name in names)
    licensed = {path.name for path in (package / "licenses").iterdir()}
    assert {"libstdcxx", "onednn", "libprotobuf", "nanobind"} <= licensed


def test_pip_installs_the_last_commit_from_git(tmp_path):
    venv = make_venv(
        sys.executable, tmp_path / "venv", "onnxruntime", "--no-cache-dir", f"git+{ROOT.as_uri()}"
    )
    check_main_job(venv, tmp_path, "numpy, onnx, onnxruntime, ingot")
