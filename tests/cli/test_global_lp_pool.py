"""GlobalLpPool, for which ONNX ships no case."""

import numpy as np
import pytest
from small_models import floats, node


@pytest.mark.parametrize(("opset", "p"), [(22, 1), (22, 3), (1, 2.0)])
def test_is_the_norm_of_each_channel(make_model, run_model, opset, p):
    x = floats(2, 3, 4, 5)
    model = make_model([node("GlobalLpPool", "x", "y", p=p)], {"x": x}, ["y"], opset=opset)
    expected = (np.abs(x) ** p).sum((2, 3), keepdims=True) ** (1 / p)
    np.testing.assert_allclose(run_model(model, {"x": x})["y"], expected, rtol=1e-5)
