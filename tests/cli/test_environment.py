"""Results under the settings of OpenMP and oneDNN."""

import numpy as np
import pytest
from small_models import floats, node

X = floats(256, 256)
W = floats(256, 256, seed=1) / 16


@pytest.fixture
def layers(make_model):
    nodes = [node("MatMul", "x w", "a"), node("Relu", "a", "b"), node("MatMul", "b x", "y")]
    return make_model(nodes, {"x": X}, ["y"], {"w": W})


@pytest.mark.parametrize(
    "setting",
    [
        "OMP_THREAD_LIMIT=1",
        "OMP_THREAD_LIMIT=3",
        "OMP_DYNAMIC=true",
        "OMP_MAX_ACTIVE_LEVELS=0",
        "OMP_NUM_THREADS=7,2",
        "OMP_PROC_BIND=true",
    ],
)
def test_any_openmp_setting_gives_the_right_result(layers, run_model, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    y = run_model(layers, {"x": X}, "--threads", 8)["y"]
    np.testing.assert_allclose(y, np.maximum(X @ W, 0) @ X, atol=1e-3)


@pytest.mark.parametrize("limit", ["SSE41", "AVX"])
def test_a_limit_on_instruction_sets_holds_to_the_end(ingot, layers, optimized, monkeypatch, limit):
    model = optimized(layers)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    text = ingot("verify", layers, model, "--per-layer", "--json").stdout
    assert "SSE2" in text
    assert "AVX2" not in text
