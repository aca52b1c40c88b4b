"""`--plugin`, with the example plugin."""

import numpy as np
from small_models import floats, node


def test_every_command_takes_a_plugin(ingot, ingot_run, make_model, optimized, tmp_path):
    plugin = ["--plugin", ingot.path.parents[1] / "lib/libexample_plugin.so"]
    x = floats(2, 3)
    np.save(tmp_path / "x.npy", x)
    cap = node("SoftCap", "x", "y", domain="com.example", limit=0.5)
    model = make_model([cap], {"x": x}, ["y"], opset={"": 21, "com.example": 1})
    ingot("ops", model, status=1)
    ingot("ops", model, *plugin)

    file = optimized(model, *plugin)
    assert "SoftCap" in ingot_run.refuses(file, "--input", "x=x.npy", "-o", "out")
    ingot_run(file, "--input", "x=x.npy", "-o", "out", *plugin)
    np.testing.assert_allclose(np.load(tmp_path / "out/output_0.npy"), 0.5 * np.tanh(2 * x), 1e-5)

    ingot("quantize", model, "--data", "x.npy", "-o", "q.ingot", *plugin)
    ingot("verify", model, file, *plugin)
    ingot("run", file, "--data", "x.npy", "-o", "out.npz", *plugin)
    ingot("bench", file, "--runs", 1, *plugin)
    assert ingot.json("inspect", file, *plugin)["nodes"][0]["op"] == "com.example.SoftCap"
