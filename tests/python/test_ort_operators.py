"""ONNX Runtime's own operators give its results."""

import numpy as np
import onnx
import ort_operators
import pytest
from conftest import MODELS_PYTHON, runner

import ingot


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    if not MODELS_PYTHON.exists():
        pytest.skip("needs `make models-environment`")
    folder = tmp_path_factory.mktemp("results")
    runner(MODELS_PYTHON, folder)(ort_operators.__file__, folder)
    return folder


@pytest.mark.parametrize("name", ort_operators.CASES)
def test_an_operator_gives_onnx_runtimes_results(results, tmp_path, name):
    model, feed = ort_operators.CASES[name]
    onnx.save(model, tmp_path / "model.onnx")
    found = ingot.InferenceSession(tmp_path / "model.onnx").run(None, feed)
    with np.load(results / f"{name}.npz") as expected:
        for own, wanted in zip(found, expected.values(), strict=True):
            np.testing.assert_allclose(own, wanted, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize(
    ("name", "attribute", "value", "cause"),
    [
        ("MatMulNBits 4", "bits", 3, "must be 2, 4 or 8"),
        ("MatMulNBits 4", "K", 800, "cannot hold"),
        ("FusedGemm", "activation", "Exp", "'Exp' is not supported"),
        ("GroupQueryAttention step", "qk_output", 1, "only qk_output=0"),
        ("Attention keys", "do_rotary", 1, "only do_rotary=false"),
    ],
)
def test_what_has_no_translation_is_refused(command, tmp_path, name, attribute, value, cause):
    model = onnx.ModelProto()
    model.CopyFrom(ort_operators.CASES[name][0])
    node = model.graph.node[0]
    kept = [it for it in node.attribute if it.name != attribute]
    node.ClearField("attribute")
    node.attribute.extend([*kept, onnx.helper.make_attribute(attribute, value)])
    onnx.save(model, tmp_path / "model.onnx")
    assert cause in command.refuses("optimize", "model.onnx", "-o", "model.ingot")


def test_quantize_says_that_a_model_is_quantized_already(command, tmp_path):
    onnx.save(ort_operators.CASES["MatMulNBits 4"][0], tmp_path / "model.onnx")
    flags = ["--weights-only", "int4", "-o", "model.ingot"]
    assert "quantized already" in command("quantize", "model.onnx", *flags, status=None).stderr
