"""Fixtures for the Python module. ctest puts the build's package and tests/cli on PYTHONPATH."""

import subprocess
import sys

import pytest
from cli.conftest import ROOT, Program, fashion, make_model, new_path, root  # noqa: F401
from quantized_models import Chain

MODELS_PYTHON = ROOT / ".env/models/bin/python"
OPTIMUM_PYTHON = ROOT / ".env/optimum/bin/python"


@pytest.fixture
def command(tmp_path):
    """The `ingot` program."""
    return Program("ingot", tmp_path)


@pytest.fixture
def chain(make_model):  # noqa: F811
    return Chain(make_model)


def runner(interpreter, folder):
    def run(*arguments, status=0):
        result = subprocess.run(
            [interpreter, "-B", *map(str, arguments)],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
            timeout=900,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter, checks its exit status, and returns the finished process."""
    return runner(sys.executable, tmp_path)


@pytest.fixture
def models_python(tmp_path):
    """The same with PyTorch, transformers and ONNX Runtime, where those are installed."""
    if not MODELS_PYTHON.exists():
        pytest.skip("needs `make models-environment`")
    return runner(MODELS_PYTHON, tmp_path)


@pytest.fixture
def optimum_python(tmp_path, monkeypatch):
    """The same with Optimum and sentence-transformers."""
    if not OPTIMUM_PYTHON.exists():
        pytest.skip("needs `make models-environment`")
    # PyTorch needs its environment's C++ library, also where a wheel is imported first.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(ROOT / ".env/models/lib"))
    return runner(OPTIMUM_PYTHON, tmp_path)
