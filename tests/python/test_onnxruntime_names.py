"""Programs that were written for ONNX Runtime, Optimum and sentence-transformers."""

import queue

import numpy as np
import pytest
from quantized_models import WIDTH
from small_models import floats, node

import ingot as ort

X = floats(4, WIDTH)


def test_an_ordinary_program(chain):
    ort.set_default_logger_severity(3)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = ["CUDAExecutionProvider", *ort.get_available_providers()]
    session = ort.InferenceSession(
        chain.path,
        sess_options=options,
        providers=providers,
        disabled_optimizers=["NchwcTransformer"],
    )
    session.disable_fallback()
    assert session.get_session_options() is options
    assert (ort.get_device(), session.get_providers()) == ("CPU", ["CPUExecutionProvider"])
    (y,) = session.run(None, {"x": X}, ort.RunOptions())
    np.testing.assert_allclose(y, chain(X), atol=1e-5)


def test_what_would_change_a_result_is_refused(chain):
    options = ort.SessionOptions()
    for call in (
        lambda: options.add_initializer("w", ort.OrtValue.ortvalue_from_numpy(X)),
        lambda: options.register_custom_ops_library("ops.so"),
        lambda: ort.RunOptions().add_active_adapter(None),
        lambda: ort.OrtValue.ortvalue_from_numpy(X, "cuda"),
    ):
        with pytest.raises(ort.UnsupportedError):
            call()
    with pytest.raises(AttributeError):
        options.intra_op_threads = 1
    with pytest.raises(ort.InvalidError, match="terminate"):
        ort.Session(chain.path).run(None, {"x": X}, ort.RunOptions(terminate=True))
    options.optimized_model_filepath = "m.onnx"
    with pytest.warns(UserWarning, match="writes no file"):
        ort.Session(chain.path, options)


def test_values_and_bindings(chain):
    session = ort.InferenceSession(chain.path)
    (value,) = session.run_with_ort_values(["y"], {"x": ort.OrtValue.ortvalue_from_numpy(X)})
    assert (value.shape(), value.data_type()) == ([4, WIDTH], "tensor(float)")
    np.testing.assert_allclose(value.numpy(), chain(X), atol=1e-5)

    x, y = X.copy(), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    x *= 2
    session.run_with_iobinding(binding)
    np.testing.assert_allclose(y, chain(2 * X), atol=1e-5)
    binding.bind_cpu_input("x", X[:1])
    with pytest.raises(ort.InvalidError, match="the memory bound to 'y'"):
        session.run_with_iobinding(binding)
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    np.testing.assert_allclose(binding.copy_outputs_to_cpu()[0], chain(X[:1]), atol=1e-5)


def test_run_async(chain):
    session, calls = ort.InferenceSession(chain.path), queue.Queue()
    session.run_async(["y"], {"x": X}, lambda *it: calls.put(it), "mine")
    outputs, data, error = calls.get(timeout=60)
    assert (data, error) == ("mine", "")
    np.testing.assert_allclose(outputs[0], chain(X), atol=1e-5)
    session.run_async(["y"], {}, lambda *it: calls.put(it), None)
    assert "'x'" in calls.get(timeout=60)[2]


def test_overridable_initializers(make_model):
    model = make_model([node("Add", "x w", "y")], {"x": X, "w": X}, ["y"], {"w": X})
    assert ort.Session(model).get_overridable_initializers() == []
    (kept,) = ort.Session(model, keep_input="w").get_overridable_initializers()
    assert (kept.name, kept.shape) == ("w", [4, WIDTH])


def test_optimum_and_sentence_transformers(optimum_python, root):
    optimum_python(root / "tests/python/in_optimum.py")
