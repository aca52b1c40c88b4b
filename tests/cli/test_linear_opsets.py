"""Matrix products, attention and recurrent layers that the importer rewrites."""

import numpy as np
import pytest
from onnx import helper


def random_feed(shapes, dtype=np.float32):
    generator = np.random.default_rng(0)
    return {name: generator.uniform(-1, 1, shape).astype(dtype) for name, shape in shapes.items()}


@pytest.mark.parametrize(
    "case",
    [
        ("bqhd,bkhd->bhqk", (2, 3, 4, 5), (2, 6, 4, 5), "MatMul"),
        ("...d,fd->f...", (2, 3, 4), (5, 4), "MatMul"),
        ("i,ij", (3,), (3, 2), "MatMul"),
        ("ij,jk", (2, 1), (3, 4), "Einsum"),
        ("ij,kl->il", (2, 3), (3, 4), "Einsum"),
        ("iij,jk->ik", (2, 2, 3), (3, 4), "Einsum"),
    ],
)
def test_einsum_becomes_a_matmul_where_it_is_one(ingot, make_model, run_file, case):
    equation, a, b, op = case
    feed = random_feed({"a": a, "b": b})
    model = make_model([helper.make_node("Einsum", feed, ["y"], equation=equation)], feed, ["y"])
    expected = np.einsum(equation, *feed.values())
    np.testing.assert_allclose(run_file(model, feed)["y"], expected, atol=1e-5)
    assert op in {node["op"] for node in ingot.json("inspect", model)["nodes"]}


def attend(q, k, v, bias):
    q, k, v = (np.repeat(x, q.shape[1] // x.shape[1], 1).astype(np.float64) for x in (q, k, v))
    weights = np.exp(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[3]) + bias)
    return weights / weights.sum(3, keepdims=True) @ v


def test_attention_with_head_counts_on_four_axes(make_model, run_model):
    feed = random_feed({"q": (2, 4, 4, 8), "k": (2, 2, 4, 8), "v": (2, 2, 4, 6)})
    node = helper.make_node("Attention", feed, ["y"], q_num_heads=4, kv_num_heads=2)
    model = make_model([node], feed, ["y"], opset=23)
    np.testing.assert_allclose(run_model(model, feed)["y"], attend(*feed.values(), 0), atol=1e-5)


def test_causal_attention_with_a_half_float_mask(make_model, run_model):
    heads = (1, 2, 3, 4)
    feed = random_feed({"q": heads, "k": heads, "v": heads, "mask": (3, 3)}, np.float16)
    inputs = {name: (np.float16, [None] * x.ndim) for name, x in feed.items()}
    node = helper.make_node("Attention", feed, ["y"], is_causal=1)
    model = make_model([node], inputs, ["y"], opset=24)
    *operands, mask = feed.values()
    expected = attend(*operands, mask + np.triu(np.full((3, 3), -np.inf), 1))
    np.testing.assert_allclose(run_model(model, feed)["y"], expected, atol=1e-3)


def test_attention_on_three_axes_of_unknown_rank(make_model, run_model):
    feed = random_feed({"x": (2, 3, 8)})
    node = helper.make_node("Attention", ["x"] * 3, ["y"], q_num_heads=2, kv_num_heads=2)
    model = make_model([node], {"x": (np.float32, None)}, ["y"], opset=23)
    heads = feed["x"].reshape(2, 3, 2, 4).swapaxes(1, 2)
    expected = attend(heads, heads, heads, 0).swapaxes(1, 2).reshape(2, 3, 8)
    np.testing.assert_allclose(run_model(model, feed)["y"], expected, atol=1e-5)


def test_rnn_with_output_sequence(make_model, run_model):
    feed = random_feed({"x": (1, 2, 3), "w": (1, 4, 3), "r": (1, 4, 4)})
    node = helper.make_node("RNN", feed, ["", "h"], hidden_size=4, output_sequence=0)
    model = make_model([node], feed, ["h"], opset=1)
    expected = np.tanh(feed["x"] @ feed["w"][0].T)
    np.testing.assert_allclose(run_model(model, feed)["h"], expected, atol=1e-5)
