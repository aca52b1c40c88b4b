"""Streams, and sizes that grow from run to run."""

from itertools import pairwise

import numpy as np
import onnx
import pytest
from small_models import floats, node

import ingot

HEADS, SHARED_HEADS, SIZE = 4, 2, 8
WIDTHS = {"q": HEADS * SIZE, "k": SHARED_HEADS * SIZE, "v": SHARED_HEADS * SIZE}
WEIGHTS = {name: floats(16, width, seed=ord(name)) / 4 for name, width in WIDTHS.items()}
TOKENS = floats(2, 200, 16, seed=1)
CACHE = (np.float32, ["batch", SHARED_HEADS, "past", SIZE])
PASTS = "past_key_values.0.key past_key_values.0.value"
PRESENTS = "present.0.key present.0.value"


def attended(tokens):
    """Causal attention over all tokens at once."""
    batch, count, _ = tokens.shape
    q, k, v = (
        (tokens @ w).reshape(batch, count, -1, SIZE).swapaxes(1, 2) for w in WEIGHTS.values()
    )
    k, v = (it.repeat(HEADS // SHARED_HEADS, 1) for it in (k, v))
    shares = np.exp(q @ k.swapaxes(2, 3) / np.sqrt(SIZE)) * np.tri(count)
    return (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(batch, count, -1)


def merged(nodes):
    """As Optimum joins the first step and the later ones, of which only the latter read a past."""
    names = ["y", *PRESENTS.split()]
    branches = {}
    for key in ("then_branch", "else_branch"):
        outputs = [onnx.ValueInfoProto(name=f"{name}_{key}") for name in names]
        branches[key] = onnx.helper.make_graph(nodes, key, [], outputs)
        branches[key].node[-1].output[:] = [it.name for it in outputs]
    del branches["else_branch"].node[-1].input[3:]
    return node("If", "use_cache_branch", " ".join(names), **branches)


def decoder(make_model, form):
    nodes = [node("MatMul", f"x {name}", f"{name}1") for name in WEIGHTS]
    inputs = {"x": (np.float32, ["batch", "tokens", 16]), **dict.fromkeys(PASTS.split(), CACHE)}
    if form == "grouped":
        inputs |= {"last": (np.int32, ["batch"]), "total": (np.int32, [])}
        attention = node(
            "GroupQueryAttention",
            f"q1 k1 v1 {PASTS} last total",
            f"y {PRESENTS}",
            domain="com.microsoft",
            num_heads=HEADS,
            kv_num_heads=SHARED_HEADS,
        )
    else:
        attention = node(
            "Attention",
            f"q1 k1 v1 {PASTS}",
            f"y {PRESENTS}",
            is_causal=1,
            q_num_heads=HEADS,
            kv_num_heads=SHARED_HEADS,
        )
        attention.input.insert(3, "")
    nodes.append(attention)
    if form == "merged":
        inputs["use_cache_branch"] = (np.bool_, [1])
        nodes = [merged(nodes)]
    opsets = {"": 23, "com.microsoft": 1}
    return make_model(nodes, inputs, ["y", *PRESENTS.split()], WEIGHTS, opsets)


@pytest.fixture(params=["standard", "grouped", "merged", "unoptimized"])
def session(request, make_model):
    return ingot.Session(
        decoder(make_model, request.param), optimize=request.param != "unoptimized"
    )


def feed_for(session, begin, end, tokens=TOKENS):
    feed = {
        "x": tokens[:, begin:end],
        "last": np.int32([end - 1] * 2),
        "total": np.array(end, np.int32),
        "use_cache_branch": np.array([begin > 0]),
    }
    return {it.name: feed[it.name] for it in session.get_inputs() if it.name in feed}


def check_steps(session, stream, edges, tokens=TOKENS):
    wanted = attended(tokens)
    for begin, end in pairwise(edges):
        (found,) = stream.run(None, feed_for(session, begin, end, tokens))
        np.testing.assert_allclose(found, wanted[:, begin:end], atol=2e-5)


def test_a_stream_attends_to_all_earlier_tokens(session):
    check_steps(session, session.stream(), [0, *range(5, 90), 140, 141, 200])


def test_plain_runs_with_a_growing_cache_keep_their_earlier_results(session):
    past = dict.fromkeys(PASTS.split(), np.zeros((2, SHARED_HEADS, 0, SIZE), np.float32))
    steps = []
    for begin in range(200):
        steps.append(session.run(None, feed_for(session, begin, begin + 1) | past))
        past = dict(zip(past, steps[-1][1:], strict=True))
    np.testing.assert_allclose(
        np.concatenate([it[0] for it in steps], 1), attended(TOKENS), atol=2e-5
    )
    keys = (TOKENS @ WEIGHTS["k"]).reshape(2, 200, -1, SIZE).swapaxes(1, 2)
    np.testing.assert_allclose(steps[150][1], keys[:, :, :151], atol=1e-5)


def test_rewinding_and_resetting_forget_tokens(session):
    stream = session.stream()
    check_steps(session, stream, [0, 20, 21, 22])
    stream.rewind(7)
    other = np.concatenate([TOKENS[:, :15], floats(2, 9, 16, seed=2)], 1)
    check_steps(session, stream, [15, 16, 17, 24], other)
    with pytest.raises(ingot.InvalidError, match="cannot rewind 25 tokens"):
        stream.rewind(25)
    stream.reset()
    check_steps(session, stream, [0, 3, 4])


def test_streams_are_apart_and_a_failed_run_changes_nothing(session):
    first, second = session.stream(), session.stream()
    check_steps(session, first, [0, 9])
    check_steps(session, second, [0, 4, 5], -TOKENS)
    with pytest.raises(ingot.InvalidError):
        first.run(None, feed_for(session, 9, 10) | {"x": TOKENS[:1, 9:10]})
    with pytest.raises(ingot.InvalidError, match="is a state"):
        first.run(["present.0.key"], feed_for(session, 9, 10))
    check_steps(session, first, [9, 10, 11])


def test_a_given_state_replaces_the_streams_own(session):
    empty = dict.fromkeys(PASTS.split(), np.zeros((2, SHARED_HEADS, 0, SIZE), np.float32))
    past = dict(zip(empty, session.run(None, feed_for(session, 0, 6) | empty)[1:], strict=True))
    stream = session.stream()
    check_steps(session, stream, [0, 3], -TOKENS)
    stream.run(None, feed_for(session, 6, 7) | past)
    check_steps(session, stream, [7, 8])


def test_items_of_other_lengths_leave_the_fast_way(make_model):
    session = ingot.Session(decoder(make_model, "grouped"))
    stream = session.stream()
    check_steps(session, stream, [0, 6])
    x = np.stack([TOKENS[0, 6:7], TOKENS[1, 4:5]])
    (found,) = stream.run(None, feed_for(session, 6, 7) | {"x": x, "last": np.int32([6, 4])})
    np.testing.assert_allclose(found[:, 0], attended(TOKENS)[[0, 1], [6, 4]], atol=2e-5)


def test_a_file_stores_the_state_that_was_named(make_model, tmp_path):
    rows = (np.float32, ["batch", 3])
    nodes = [node("Add", "x before", "after"), node("Neg", "after", "y")]
    model = make_model(nodes, {"x": rows, "before": rows}, ["y", "after"])
    with pytest.raises(ingot.InvalidError, match="has no state"):
        ingot.Session(model).stream()
    ingot.optimize(model, tmp_path / "model.ingot", state={"after": "before"})
    stream = ingot.Session(tmp_path / "model.ingot").stream()
    steps = floats(4, 2, 3)
    found = [stream.run(None, {"x": x})[0] for x in steps]
    np.testing.assert_allclose(found, -steps.cumsum(0), atol=1e-6)
    with pytest.raises(ingot.InvalidError, match="lists no tokens"):
        stream.rewind(1)
