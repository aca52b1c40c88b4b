"""What earlier releases stored still loads and gives its outputs: see tests/fixtures."""

from pathlib import Path

import numpy as np
import pytest
from quantized_models import decibels

VERSION_1 = Path(__file__).resolve().parents[1] / "fixtures/version1"


def least_sqnr(run_file, model, folder):
    """Over all outputs of the folder's samples."""
    figures = []
    for inputs in folder.glob("inputs_*.npz"):
        found = run_file(model, dict(np.load(inputs)))
        expected = dict(np.load(folder / inputs.name.replace("inputs", "outputs")))
        assert {k: v.shape for k, v in found.items()} == {k: v.shape for k, v in expected.items()}
        figures += [decibels(found[name], expected[name]) for name in expected]
    return min(figures)


@pytest.mark.parametrize(
    ("name", "sqnr"),
    [
        ("fp32", 100),
        ("dynamic_shapes", 100),
        ("control_flow", 100),
        ("int4_weights", 100),
        # A code may round the other way.
        ("int8", 40),
        ("int8_dynamic", 40),
    ],
)
def test_a_model_of_version_1(ingot_run, run_file, name, sqnr):
    model = VERSION_1 / name / "model.ingot"
    assert model.read_bytes()[8:12] == (1).to_bytes(4, "little")
    assert least_sqnr(run_file, model, model.parent) > sqnr
    ingot_run("--self-test", model)


def test_a_profile_of_version_1(quantized, run_file):
    folder = VERSION_1 / "profile"
    arguments = [folder / "model.onnx", None, "--profile", folder / "profile.json"]
    model, report = quantized(*arguments)
    assert report["int8_share"] > 0.9
    assert least_sqnr(run_file, model, folder) > 25
