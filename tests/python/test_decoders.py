"""A language model as Optimum exports it, against ONNX's reference evaluator."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from small_models import floats, node

import ingot

WORDS, WIDTH, HEADS, SIZE = 300, 64, 2, 32
TABLE = floats(WORDS, WIDTH, seed=1)
ANGLES = np.outer(np.arange(400), np.tile(0.5 ** np.arange(SIZE // 2), 2)).astype(np.float32)
CONSTANTS = {
    "table": TABLE,
    "head": TABLE.T.copy(),
    **{name: floats(WIDTH, WIDTH, seed=ord(name)) / 8 for name in "qkvo"},
    "cosines": np.cos(ANGLES),
    "sines": np.sin(ANGLES),
    "split": [0, 0, HEADS, SIZE],
    "joined": [0, 0, WIDTH],
    "halves": [SIZE // 2] * 2,
    "axis1": [1],
    "axes12": [1, 2],
    "axes13": [1, 3],
    "one": 1,
    "open": np.float32(0),
    "shut": np.finfo(np.float32).min,
    "scale": np.float32(SIZE**-0.5),
}
PASTS = ["past_key_values.0.key", "past_key_values.0.value"]
IDS = np.random.default_rng(0).integers(0, WORDS, (8, 300))


def heads(name):
    return [
        node("MatMul", f"x {name}", f"{name}1"),
        node("Reshape", f"{name}1 split", f"{name}2"),
        node("Transpose", f"{name}2", f"{name}3", perm=[0, 2, 1, 3]),
    ]


def turned(name):
    return [
        node("Split", f"{name}3 halves", f"{name}_low {name}_high", axis=-1),
        node("Neg", f"{name}_high", f"{name}_minus"),
        node("Concat", f"{name}_minus {name}_low", f"{name}_swapped", axis=-1),
        node("Mul", f"{name}3 cos", f"{name}4"),
        node("Mul", f"{name}_swapped sin", f"{name}5"),
        node("Add", f"{name}4 {name}5", f"{name}6"),
    ]


NODES = [
    node("Gather", "table input_ids", "x"),
    node("Gather", "cosines position_ids", "cos1"),
    node("Unsqueeze", "cos1 axis1", "cos"),
    node("Gather", "sines position_ids", "sin1"),
    node("Unsqueeze", "sin1 axis1", "sin"),
    *heads("q"),
    *heads("k"),
    *heads("v"),
    *turned("q"),
    *turned("k"),
    node("Concat", f"{PASTS[0]} k6", "present.0.key", axis=2),
    node("Concat", f"{PASTS[1]} v3", "present.0.value", axis=2),
    node("CumSum", "attention_mask one", "counts"),
    node("Mul", "counts attention_mask", "ranks1"),
    node("Unsqueeze", "ranks1 axes12", "ranks"),
    node("Add", "position_ids one", "own1"),
    node("Unsqueeze", "own1 axes13", "own"),
    node("LessOrEqual", "ranks own", "earlier"),
    node("GreaterOrEqual", "ranks one", "real"),
    node("And", "earlier real", "seen"),
    node("Where", "seen open shut", "bias"),
    node("Transpose", "present.0.key", "keys", perm=[0, 1, 3, 2]),
    node("MatMul", "q6 keys", "scores1"),
    node("Mul", "scores1 scale", "scores2"),
    node("Add", "scores2 bias", "scores"),
    node("Softmax", "scores", "shares"),
    node("MatMul", "shares present.0.value", "mixed1"),
    node("Transpose", "mixed1", "mixed2", perm=[0, 2, 1, 3]),
    node("Reshape", "mixed2 joined", "mixed"),
    node("MatMul", "mixed o", "change"),
    node("Add", "x change", "y"),
    node("MatMul", "y head", "logits"),
]


def decoder(make_model, constants):
    inputs = {
        "input_ids": (np.int64, ["batch", "tokens"]),
        "attention_mask": (np.int64, ["batch", "total"]),
        "position_ids": (np.int64, ["batch", "tokens"]),
        **dict.fromkeys(PASTS, (np.float32, ["batch", HEADS, "past", SIZE])),
    }
    return make_model(NODES, inputs, ["logits", "present.0.key", "present.0.value"], constants)


@pytest.fixture
def model(make_model):
    return decoder(make_model, CONSTANTS)


def described(ids, past=0):
    batch, count = ids.shape
    return {
        "input_ids": ids,
        "attention_mask": np.ones((batch, past + count), np.int64),
        "position_ids": np.tile(np.arange(past, past + count), (batch, 1)),
    }


def whole(ids):
    return described(ids) | dict.fromkeys(PASTS, np.zeros((len(ids), HEADS, 0, SIZE), np.float32))


def exact_logits(model, feed):
    feed = {name: np.ascontiguousarray(value) for name, value in feed.items()}
    return ReferenceEvaluator(onnx.load(model)).run(["logits"], feed)[0]


def operators_of(command, model):
    return [it["op"] for it in command.json("inspect", model)["nodes"]]


def test_a_layer_becomes_one_projection_two_rotations_and_attention(command, model):
    command("optimize", model, "-o", "model.ingot")
    operators = operators_of(command, "model.ingot")
    wanted = {"FusedMatMul": 3, "FusedRotary": 2, "FusedAttention": 1, "Transpose": 0, "Split": 0}
    assert {name: operators.count(name) for name in wanted} == wanted


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stream_gives_the_logits_of_the_whole_text(model, threads):
    ids = IDS[:1]
    stream = ingot.Session(model, threads=threads).stream()
    found = [stream.run(None, described(ids[:, :270]))[0]]
    found += [stream.run(None, described(ids[:, [at]], at))[0] for at in range(270, 300)]
    np.testing.assert_allclose(np.hstack(found), exact_logits(model, whole(ids)), atol=1e-3)


@pytest.mark.parametrize("padding", [np.s_[0, :70], np.s_[1, 100:], np.s_[1, :]])
def test_a_prompt_skips_only_the_keys_that_its_mask_hides(model, padding):
    feed = whole(IDS[:2, :150])
    feed["attention_mask"][padding] = 0
    feed["position_ids"] = np.maximum(feed["attention_mask"].cumsum(1) - 1, 0)
    (found,) = ingot.Session(model).run(["logits"], feed)
    np.testing.assert_allclose(found, exact_logits(model, feed), atol=1e-3)


def test_sizes_of_one_name_may_still_differ(model):
    feed = whole(IDS[:2, :9])
    feed["position_ids"] = feed["position_ids"][:1]
    (found,) = ingot.Session(model).run(["logits"], feed)
    np.testing.assert_allclose(found, exact_logits(model, feed), atol=1e-3)


def test_token_ids_are_enough_for_a_run(command, model, tmp_path):
    np.save(tmp_path / "ids.npy", IDS[:2, :9])
    command("run", model, "--data", "ids.npy", "-o", "out.npz")
    wanted = exact_logits(model, whole(IDS[:2, :9]))
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["logits"], wanted, atol=1e-3)


@pytest.mark.parametrize(("width", "bytes_each"), [("int4", 5 / 8), ("int8", 1)])
def test_quantized_weights_multiply_in_integers_and_a_tied_table_is_stored_once(
    command, model, make_model, tmp_path, width, bytes_each
):
    np.save(tmp_path / "ids.npy", IDS[:, :40])
    flags = ["--weights-only", width, "--data", "ids.npy", "--skip", "float-fallback"]
    result = command.json("quantize", model, *flags, "-o", "model.ingot")
    untied = decoder(make_model, CONSTANTS | {"head": floats(WIDTH, WORDS, seed=2)})
    command("quantize", untied, *flags, "-o", "untied.ingot")
    sizes = [(tmp_path / name).stat().st_size for name in ("untied.ingot", "model.ingot")]
    assert result["calibration_samples"] == 6
    nodes = command.json("inspect", "model.ingot")["nodes"]
    assert [it["precision"] for it in nodes if "MatMul" in it["op"]] == ["int8"] * 3
    assert sizes[0] - sizes[1] >= bytes_each * TABLE.size


def test_bench_times_a_prompt_and_steps(command, model, fashion):
    result = command.json("bench", model, "--prompt", "20", "--steps", "5", "--runs", "2")
    assert (result["decoding"]["prompt_tokens"], result["runs"]) == (20, 10)
    assert result["inputs"][0]["shape"] == [1, 20]
    assert "need a decoder" in command.refuses("bench", fashion / "model.onnx", "--steps", "5")


def test_a_layer_keeps_exact_data_where_a_loud_feature_would_drown_the_others(
    command, make_model, tmp_path
):
    loudness = np.where(np.arange(64) % 32 == 0, 3000, 1).astype(np.float32)
    weights = floats(64, 64) / loudness[:, None]
    nodes = [node("MatMul", "x first", "y"), node("MatMul", "y second", "z")]
    constants = {"first": weights, "second": floats(64, 64, seed=1)}
    model = make_model(nodes, {"x": (np.float32, ["batch", 64])}, ["z"], constants)
    np.save(tmp_path / "x.npy", floats(200, 64, seed=2) * loudness)
    for data in (["--data", "x.npy"], []):
        command("quantize", model, "--weights-only", "int8", "--fast", *data, "-o", "model.ingot")
        nodes = command.json("inspect", "model.ingot")["nodes"]
        assert [it["precision"] for it in nodes] == ["f32", "int8"]
