"""Corners of ONNX's operators, and sizes that an optimizer is tempted to take for granted."""

import numpy as np
import pytest
from onnx import TensorProto
from small_models import floats, node

F32 = np.float32


def attention(q, k, v, is_seen):
    """ONNX's Attention, in which a query that sees no key gives zeros."""
    scores = q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1])
    powers = np.exp(scores) * is_seen
    return powers / np.maximum(powers.sum(-1, keepdims=True), 1e-30) @ v


def free(array):
    return array.dtype, [None] * array.ndim


@pytest.mark.parametrize("queries", [1, 3, 6])
def test_causal_queries_are_the_last_of_a_padded_caches_valid_keys(make_model, run_model, queries):
    q, k, v = floats(2, 2, queries, 4), floats(2, 2, 6, 4, seed=1), floats(2, 2, 6, 4, seed=2)
    lengths = np.array([2, 6])
    feed = {"q": q, "k": k, "v": v, "lengths": lengths}
    attend = node("Attention", "q k v", "y", is_causal=1)
    attend.input.extend(["", "", "", "lengths"])
    last_seen = lengths.reshape(2, 1, 1, 1) - queries + np.arange(queries)[:, None]
    y = run_model(make_model([attend], feed, ["y"], opset=24), feed)["y"]
    np.testing.assert_allclose(y, attention(q, k, v, np.arange(6) <= last_seen), atol=1e-5)


@pytest.mark.parametrize("is_causal", [0, 1])
@pytest.mark.parametrize("dtype", [bool, F32])
def test_left_padding_gives_zeros(make_model, run_model, dtype, is_causal):
    q, k, v = (floats(2, 2, 5, 4, seed=seed) for seed in range(3))
    is_token = np.arange(5) >= np.array([2, 0]).reshape(2, 1, 1, 1)
    is_seen = is_token & np.tri(5, dtype=bool)
    mask = np.broadcast_to(is_token if is_causal else is_seen, (2, 1, 5, 5))
    mask = mask.copy() if dtype is bool else np.where(mask, 0, -np.inf).astype(F32)
    feed = {"q": q, "k": k, "v": v, "mask": mask}
    nodes = [node("Attention", "q k v mask", "y", is_causal=is_causal)]
    y = run_model(make_model(nodes, feed, ["y"], opset=23), feed)["y"]
    np.testing.assert_allclose(y, attention(q, k, v, is_seen), atol=1e-5)


def test_a_masked_row_does_not_hide_the_nan_of_another(ingot, make_model, optimized, run_file):
    q = floats(1, 1, 3, 4)
    mask = np.array([[False] * 3, [True] * 3, [True] * 3])
    feed = {"q": q.copy(), "k": q, "mask": mask}
    feed["q"][0, 0, 1, 0] = np.nan
    model = optimized(make_model([node("Attention", "q k k mask", "y")], feed, ["y"], opset=23))
    assert "FusedAttention" in ingot("inspect", model).stdout
    np.testing.assert_allclose(
        run_file(model, feed)["y"], attention(feed["q"], q, q, mask), atol=1e-5
    )


@pytest.mark.parametrize("single", ["q", "q k v"])
def test_attention_broadcasts_a_dynamic_batch_of_one(make_model, run_model, single):
    feed = {name: floats(3, 2, 5, 4, seed=i) for i, name in enumerate("qkv")}
    feed["bias"] = floats(3, 1, 1, 5, seed=3)
    inputs = {name: (F32, [None, *array.shape[1:]]) for name, array in feed.items()}
    feed |= {name: feed[name][:1] for name in single.split()}
    nodes = [
        node("Transpose", "k", "columns", perm=[0, 1, 3, 2]),
        node("MatMul", "q columns", "scores"),
        node("Add", "scores bias", "biased"),
        node("Softmax", "biased", "weights"),
        node("MatMul", "weights v", "y"),
    ]
    expected = attention(2 * feed["q"], feed["k"], feed["v"], np.exp(feed["bias"]))
    np.testing.assert_allclose(
        run_model(make_model(nodes, inputs, ["y"]), feed)["y"], expected, atol=1e-5
    )


@pytest.mark.parametrize("precision", [None, "int8", "int4"])
def test_a_fallback_shares_the_weights_of_joined_projections(
    make_model, optimized, quantized, run_file, precision
):
    weights = {f"w{name}": floats(256, 256, seed=i) / 16 for i, name in enumerate("qkv")}
    nodes = [node("MatMul", f"x w{name}", name) for name in "qkv"] + [
        node("Transpose", "k", "columns", perm=[0, 2, 1]),
        node("MatMul", "q columns", "scores"),
        node("Add", "scores bias", "biased"),
        node("Softmax", "biased", "weights"),
        node("MatMul", "weights v", "y"),
    ]
    inputs = {"x": (F32, ["batch", 5, 256]), "bias": (F32, ["batch", 1, 5])}
    source = make_model(nodes, inputs, ["y"], weights)
    model = (
        quantized(source, None, "--weights-only", precision)[0] if precision else optimized(source)
    )
    bits = {None: 32, "int8": 8, "int4": 5}[precision]
    assert model.stat().st_size < 1.3 * 3 * 256 * 256 * bits / 8

    x, bias = floats(1, 5, 256) / 4, floats(3, 1, 5)
    expected = run_file(model, {"x": np.repeat(x, 3, axis=0), "bias": bias})["y"]
    np.testing.assert_allclose(run_file(model, {"x": x, "bias": bias})["y"], expected, atol=1e-5)


@pytest.mark.parametrize(("size", "scale"), [(4, 0.6), (4, 0.8), (5, 1.5), (7, 0.5)])
def test_aligned_corners_are_the_first_and_last_pixel(make_model, run_model, size, scale):
    x = floats(1, 1, 1, size)
    resize = node("Resize", "x", "y", mode="linear", coordinate_transformation_mode="align_corners")
    resize.input.extend(["", "scales"])
    model = make_model([resize], {"x": x}, ["y"], {"scales": F32([1, 1, 1, scale])})
    expected = np.interp(np.linspace(0, size - 1, int(size * scale)), np.arange(size), x.ravel())
    np.testing.assert_allclose(run_model(model, {"x": x})["y"].ravel(), expected, atol=1e-6)


def old_batch_normalization(make_model, x, names, outputs, opset):
    layer = node("BatchNormalization", "x scale bias mean variance", "")
    layer.output.extend(names)
    constants = {
        "scale": F32([2, 3]),
        "bias": F32([1, 0]),
        "mean": F32([5, 6]),
        "variance": F32([4, 9]),
    }
    return make_model([layer], {"x": x}, outputs, constants, opset=opset)


def normalized(x, mean, variance):
    return (x - mean) / np.sqrt(np.add(variance, 1e-5)) * [2, 3] + [1, 0]


@pytest.mark.parametrize("omitted", [0, 2, 4])
def test_omitted_outputs_do_not_train_a_batch_normalization(make_model, run_model, omitted):
    x = floats(6, 2)
    model = old_batch_normalization(make_model, x, ["y"] + [""] * omitted, ["y"], 9)
    np.testing.assert_allclose(
        run_model(model, {"x": x})["y"], normalized(x, [5, 6], [4, 9]), atol=1e-5
    )


@pytest.mark.parametrize("outputs", [["y"], ["y", "saved_mean"]])
def test_five_outputs_mean_the_batchs_statistics(make_model, run_model, exported, outputs):
    x = floats(6, 2)
    model = old_batch_normalization(make_model, x, ["y", "a", "b", "saved_mean", "d"], outputs, 12)
    expected = {"y": normalized(x, x.mean(0), x.var(0)), "saved_mean": x.mean(0)}
    for form in (model, exported(model)):
        for name, found in run_model(form, {"x": x}).items():
            np.testing.assert_allclose(found, expected[name], atol=1e-5)


@pytest.mark.parametrize("opset", [6, 7, 13])
def test_gemm_flattens_a_picture(ingot, make_model, run_model, opset):
    x, w, c = floats(2, 3, 2, 2), floats(5, 12), floats(2, 5)
    model = make_model(
        [node("Gemm", "x w c", "y", transB=1)], {"x": x}, ["y"], {"w": w, "c": c}, opset
    )
    assert "flattened" in ingot("inspect", model).stderr
    np.testing.assert_allclose(
        run_model(model, {"x": x})["y"], x.reshape(2, 12) @ w.T + c, atol=1e-5
    )


@pytest.mark.parametrize(("alpha", "beta"), [(2, 1e-38), (1e30, -1e-20), (1e-30, 1e20), (1, 1e-45)])
@pytest.mark.parametrize("constant", ["", "b", "bc"])
def test_gemm_takes_factors_of_any_size(make_model, run_model, alpha, beta, constant):
    arrays = {"a": floats(2, 3), "b": floats(3, 4, seed=1), "c": floats(4, seed=2)}
    arrays["c"][0] = 0
    feed = {name: array for name, array in arrays.items() if name not in constant}
    nodes = [node("Gemm", "a b c", "y", alpha=float(alpha), beta=beta)]
    model = make_model(nodes, feed, ["y"], {name: arrays[name] for name in constant})
    expected = alpha * (arrays["a"] @ arrays["b"]).astype(float) + beta * arrays["c"].astype(float)
    np.testing.assert_allclose(run_model(model, feed)["y"], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("data", "other", "picks", "expected"),
    [
        ((2, 3), (0,), [2, 1], (2, 3)),
        ((2, 3), (0,), [2, 2], (2, 3)),
        ((4, 6), (0,), [2, 3], (4, 6)),
        ((3, 0), (1,), [1, 3], (3, 0)),
        ((0, 3, 0), (1,), [0, 2, 1], (0, 3, 3)),
        ((0, 3), (5,), [0, 2], (0, 5)),
    ],
)
def test_a_computed_zero_copies_a_size(
    make_model, optimized, run_file, data, other, picks, expected
):
    nodes = [
        node("Shape", "x", "own"),
        node("Shape", "z", "others"),
        node("Concat", "own others open", "sizes", axis=0),
        node("Gather", "sizes picks", "wanted"),
        node("Reshape", "x wanted", "reshaped"),
        node("Shape", "reshaped", "y"),
    ]
    feed = {"x": floats(*data), "z": floats(*other)}
    inputs = {name: free(array) for name, array in feed.items()}
    model = make_model(nodes, inputs, ["y"], {"open": [-1], "picks": picks})
    assert tuple(run_file(optimized(model), feed)["y"]) == expected


@pytest.mark.parametrize("length", ["n", 3])
@pytest.mark.parametrize(
    ("op", "constant"),
    [("Mul", np.int32(2**30)), ("Add", np.int32(2**31 - 2)), ("Mul", np.int64(2**62))],
)
def test_sizes_wrap_around_as_integers_do(make_model, run_model, length, op, constant):
    element = TensorProto.INT32 if constant.dtype == np.int32 else TensorProto.INT64
    nodes = [
        node("Shape", "x", "shape"),
        node("Cast", "shape", "size", to=element),
        node(op, "size constant", "wrapped"),
        node("Greater", "wrapped zero", "is_positive"),
        node("Cast", "wrapped", "wide", to=TensorProto.INT64),
    ]
    constants = {"constant": constant, "zero": constant * 0}
    model = make_model(nodes, {"x": (F32, [length])}, ["is_positive", "wide"], constants)
    size = np.array([3], constant.dtype)
    expected = size * constant if op == "Mul" else size + constant
    outputs = run_model(model, {"x": floats(3)})
    assert outputs["wide"] == expected
    assert not outputs["is_positive"]


@pytest.mark.parametrize(("op", "fold"), [("MaxPool", np.max), ("AveragePool", np.mean)])
@pytest.mark.parametrize(("size", "kernel"), [(1, 2), (2, 7)])
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_pool_may_be_larger_than_its_input(
    make_model, run_model, op, fold, size, kernel, is_dynamic
):
    x = floats(1, 3, size, size)
    nodes = [
        node(op, "x", "y", kernel_shape=[kernel] * 2, strides=[kernel] * 2),
        node("Shape", "y", "shape"),
    ]
    model = make_model(nodes, {"x": (F32, [1, 3, "h", "w"]) if is_dynamic else x}, ["y", "shape"])
    outputs = run_model(model, {"x": x})
    np.testing.assert_allclose(outputs["y"], fold(x, axis=(2, 3), keepdims=True), atol=1e-6)
    assert list(outputs["shape"]) == [1, 3, 1, 1]


def test_onnx_that_the_checker_would_reject_is_not_written(ingot, make_model):
    model = make_model([node("Relu", "x", "y")], {"x": (F32, None)}, ["y"])
    assert "--shape" in ingot.refuses("optimize", model, "-o", "out.onnx")
    ingot("optimize", model, "-o", "out.onnx", "--shape", "x=2x3")


def test_a_mask_spreads_one_key_over_several_values(make_model, run_model):
    feed = {"q": floats(1, 2, 3, 8), "k": floats(1, 2, 1, 8, seed=1), "v": floats(1, 2, 5, 8)}
    feed["bias"] = floats(1, 1, 3, 5, seed=2)
    inputs = {"q": feed["q"], "k": (F32, [1, 2, "keys", 8]), "v": (F32, [1, 2, "values", 8])}
    inputs["bias"] = (F32, [1, 1, 3, "values"])
    nodes = [
        node("Transpose", "k", "columns", perm=[0, 1, 3, 2]),
        node("MatMul", "q columns", "scores"),
        node("Add", "scores bias", "biased"),
        node("Softmax", "biased", "weights"),
        node("MatMul", "weights v", "y"),
    ]
    expected = attention(feed["q"], feed["k"], feed["v"], np.exp(feed["bias"]))
    y = run_model(make_model(nodes, inputs, ["y"]), feed)["y"]
    np.testing.assert_allclose(y, expected, atol=1e-5)


def test_a_short_table_of_positions_is_quantized(make_model, quantized, run_file):
    constants = {"table": floats(77, 64), "zero": np.array([0]), "w": floats(64, 64, seed=1)}
    nodes = [
        node("Shape", "x", "length", start=1, end=2),
        node("Slice", "table zero length zero", "positions"),
        node("Add", "x positions", "placed"),
        node("MatMul", "placed w", "y"),
    ]
    model = make_model(nodes, {"x": (F32, [1, "tokens", 64])}, ["y"], constants)
    x = floats(1, 9, 64, seed=2)
    expected = (x + constants["table"][:9]) @ constants["w"]
    y = run_file(quantized(model, None, "--weights-only", "int8")[0], {"x": x})["y"]
    np.testing.assert_allclose(y, expected, atol=0.02 * np.abs(expected).max())
