"""Padded batches: the masked tokens cost no time, and change no result."""

import numpy as np
import pytest
from small_models import floats, node

WIDTH = 32
HEADS = 2
WEIGHTS = {name: floats(WIDTH, WIDTH, seed=ord(name)) / 6 for name in "qkvo"}
INPUTS = {
    "x": (np.float32, ["batch", "tokens", WIDTH]),
    "mask": (np.int64, ["batch", "tokens"]),
}
# Each turns `tokens` into `y`, with its twin in NumPy.
ENDINGS = {
    "first": ([node("Gather", "tokens zero", "y", axis=1)], lambda y, _: y[:, 0]),
    "last": ([node("Gather", "tokens last", "y", axis=1)], lambda y, _: y[:, -1]),
    "pooled": (
        [
            node("Unsqueeze", "seen two", "column"),
            node("Mul", "tokens column", "real"),
            node("ReduceSum", "real one", "y", keepdims=0),
        ],
        lambda y, mask: (y * mask[..., None]).sum(1),
    ),
    "summed": ([node("ReduceSum", "tokens one", "y", keepdims=0)], lambda y, _: y.sum(1)),
    "all": ([node("Identity", "tokens", "y")], lambda y, _: y),
}
MASKS = {
    "right": np.arange(24) < np.array([[24], [3], [11], [1]]),
    "left": np.arange(24) >= np.array([[0], [20], [7], [23]]),
    "holes": floats(4, 24) > 0,
}


def encoder(make_model, ending, low=-1e9, earlier_bias=None):
    nodes = [
        node("Cast", "mask", "seen", to=1),
        node("Sub", "unit seen", "hidden"),
        node("Mul", "hidden low", "row"),
        node("Unsqueeze", "row middle", "bias"),
    ]
    for name, order in (("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])):
        nodes += [
            node("MatMul", f"x {name}", f"{name}1"),
            node("Reshape", f"{name}1 split", f"{name}2"),
            node("Transpose", f"{name}2", f"{name}3", perm=order),
        ]
    nodes += [
        node("MatMul", "q3 k3", "scores"),
        node("Identity", "scores", "biased")
        if earlier_bias is None
        else node("Add", "scores earlier", "biased"),
        node("Add", "biased bias", "masked"),
        node("Softmax", "masked", "shares"),
        node("MatMul", "shares v3", "heads"),
        node("Transpose", "heads", "turned", perm=[0, 2, 1, 3]),
        node("Reshape", "turned join", "joined"),
        node("MatMul", "joined o", "tokens"),
        *ENDINGS[ending][0],
    ]
    lists = {"split": [0, 0, HEADS, WIDTH // HEADS], "join": [0, 0, WIDTH], "middle": [1, 2]}
    lists |= {"zero": 0, "last": -1, "one": [1], "two": [2]}
    numbers = {"unit": np.float32(1), "low": np.float32(low)}
    if earlier_bias is not None:
        numbers["earlier"] = earlier_bias
    return make_model(nodes, INPUTS, ["y"], WEIGHTS | lists | numbers)


def expected(feed, ending, low=-1e9):
    x, mask = feed["x"], feed["mask"]
    q, k, v = ((x @ WEIGHTS[n]).reshape(*mask.shape, HEADS, -1).swapaxes(1, 2) for n in "qkv")
    scores = q @ k.swapaxes(2, 3) + ((1 - mask) * low).astype(np.float32)[:, None, None]
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    heads = shares / shares.sum(-1, keepdims=True) @ v
    return ENDINGS[ending][1](heads.swapaxes(1, 2).reshape(x.shape) @ WEIGHTS["o"], mask)


def batch(mask, seed=1):
    return {"x": floats(*mask.shape, WIDTH, seed=seed), "mask": mask.astype(np.int64)}


def skips_rows(ingot, path):
    return "FusedPadding" in ingot("inspect", path).stdout


@pytest.mark.parametrize("ending", ENDINGS)
def test_results_are_the_same_for_any_mask(make_model, optimized, run_file, ending):
    path = optimized(encoder(make_model, ending))
    nothing_seen = MASKS["right"] & np.array([[True], [False], [True], [True]])
    for mask in [*MASKS.values(), nothing_seen]:
        found = run_file(path, batch(mask))["y"]
        np.testing.assert_allclose(found, expected(batch(mask), ending), atol=2e-4)


@pytest.mark.parametrize(("ending", "skips"), [("pooled", True), ("summed", False), ("all", False)])
def test_only_what_no_output_needs_is_skipped(ingot, make_model, optimized, ending, skips):
    assert skips_rows(ingot, optimized(encoder(make_model, ending))) == skips


def test_a_mask_that_only_dims_tokens_hides_none(make_model, optimized, run_file):
    feed = batch(MASKS["right"])
    found = run_file(optimized(encoder(make_model, "pooled", low=-2)), feed)["y"]
    np.testing.assert_allclose(found, expected(feed, "pooled", low=-2), atol=2e-4)


def test_masked_keys_count_if_another_mask_hides_the_rest_more(make_model, optimized, run_file):
    real = np.arange(24) < 20
    feed = batch(real[None])
    model = encoder(make_model, "pooled", -1e4, np.float32(-1e9) * real)
    wanted = expected(feed | {"mask": 1 - feed["mask"]}, "all")[:, real].sum(1)
    np.testing.assert_allclose(run_file(optimized(model), feed)["y"], wanted, atol=0.1)


@pytest.mark.parametrize(("precision", "tolerance"), [("int16", 0.002), ("int8", 0.15)])
def test_quantized_layers_skip_too(ingot, make_model, quantized, run_file, precision, tolerance):
    samples = batch(np.tile(MASKS["right"], (16, 1)), seed=2)
    path, _ = quantized(encoder(make_model, "pooled"), samples, "--precision", precision)
    feed = batch(MASKS["holes"])
    wanted = expected(feed, "pooled")
    assert skips_rows(ingot, path)
    assert np.std(run_file(path, feed)["y"] - wanted) < tolerance * np.std(wanted)


def test_skip_padding_gives_zeros_for_masked_tokens(
    ingot, make_model, optimized, run_file, save_arrays
):
    original = encoder(make_model, "all")
    path = optimized(original, "--skip-padding")
    feed = batch(MASKS["left"])
    wanted = expected(feed, "all") * feed["mask"][..., None]
    assert skips_rows(ingot, path)
    np.testing.assert_allclose(run_file(path, feed)["y"], wanted, atol=2e-4)
    assert ingot.json("verify", original, path, "--data", save_arrays(feed))["passed"]


def test_skip_padding_needs_a_mask_and_an_output_for_each_token(ingot, make_model, fashion):
    for model, cause in (
        (fashion / "model.onnx", "'mask' in its name"),
        (encoder(make_model, "pooled"), "finds no output"),
    ):
        assert cause in ingot.refuses("optimize", model, "-o", "out.ingot", "--skip-padding")


def test_skip_padding_sees_through_a_broadcast_of_inputs(make_model, optimized, run_file):
    inputs = {**INPUTS, "other": INPUTS["x"]}
    model = optimized(make_model([node("Add", "x other", "y")], inputs, ["y"]), "--skip-padding")
    x, mask = floats(4, 24, WIDTH), MASKS["right"]
    found = run_file(model, {"x": x, "other": x, "mask": mask.astype(np.int64)})["y"]
    np.testing.assert_array_equal(found, 2 * x * mask[..., None])
