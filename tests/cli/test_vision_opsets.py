"""The older versions of the vision operators, and files that bend their rules."""

import numpy as np
import pytest
from onnx import helper

IMAGE = np.arange(8, dtype=np.float32).reshape(1, 1, 2, 4)


def scales(height, width):
    return np.array([1, 1, height, width], np.float32)


@pytest.fixture
def apply(make_model, run_model):
    """Runs one node on IMAGE and these constants."""

    def run(op, opset, *constants, **attributes):
        named = {f"c{i}": constant for i, constant in enumerate(constants)}
        node = helper.make_node(op, ["x", *named], ["y"], **attributes)
        model = make_model([node], {"x": IMAGE}, ["y"], named, opset=opset)
        return run_model(model, {"x": IMAGE})["y"]

    return run


def test_upsample_takes_its_scales_in_three_ways(apply):
    expected = IMAGE.repeat(2, axis=2).repeat(3, axis=3)
    np.testing.assert_array_equal(apply("Upsample", 1, height_scale=2.0, width_scale=3.0), expected)
    np.testing.assert_array_equal(apply("Upsample", 7, scales=[1.0, 1.0, 2.0, 3.0]), expected)
    np.testing.assert_array_equal(apply("Upsample", 9, scales(2, 3)), expected)


def test_old_linear_modes_are_asymmetric(apply):
    old = apply("Upsample", 1, mode="bilinear", height_scale=2.0, width_scale=1.0)
    for result in (old, apply("Resize", 10, scales(2, 1), mode="linear")):
        np.testing.assert_array_equal(result[0, 0, :, 0], [0, 2, 4, 4])


@pytest.mark.parametrize("fed", [False, True])
def test_resize_10_rounds_up_only_where_it_shrinks(make_model, run_model, fed):
    factors = {"scales": scales(1.5, 0.6)}
    feed = {"x": IMAGE, **(factors if fed else {})}
    node = helper.make_node("Resize", ["x", "scales"], ["y"])
    model = make_model([node], feed, ["y"], None if fed else factors, opset=10)
    np.testing.assert_array_equal(run_model(model, feed)["y"][0, 0], [[0, 2], [0, 2], [4, 6]])


def test_resize_11_has_tensorflows_half_pixel_mode(apply):
    empty = np.array([], np.float32)
    attributes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    result = apply("Resize", 11, empty, empty, np.array([1, 1, 1, 2]), **attributes)
    np.testing.assert_array_equal(result[0, 0], [[5, 7]])


@pytest.mark.parametrize(("opset", "expected"), [(10, 3), (16, 0.5)])
def test_roi_align_shifts_regions_since_opset_16(apply, opset, expected):
    region = np.array([[0, 0, 2, 1]], np.float32)
    assert apply("RoiAlign", opset, region, np.array([0]), sampling_ratio=1).item() == expected


def test_grid_sample_16_says_bilinear(apply):
    centre = np.zeros((1, 1, 1, 2), np.float32)
    assert apply("GridSample", 16, centre, mode="bilinear").item() == IMAGE.mean()


def test_conv_transpose_accepts_a_full_output_shape(apply):
    ones = np.ones((1, 1, 2, 2), np.float32)
    result = apply("ConvTranspose", 11, ones, strides=[2, 2], output_shape=[1, 1, 4, 8])
    np.testing.assert_array_equal(result, IMAGE.repeat(2, axis=2).repeat(2, axis=3))
