"""Nodes of ONNX Runtime's own operators. As a program, it stores that runtime's results."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(0)
CASES = {}


def real(*shape, scale=1.0):
    return (scale * RANDOM.standard_normal(shape)).astype(np.float32)


def codes(*shape, below=256, dtype=np.uint8):
    return RANDOM.integers(0, below, shape).astype(dtype)


def case(name, inputs, fed=(0,), outputs="y", **attributes):
    """The name starts with the operator. None is an omitted input, and - an omitted output."""
    op = name.split()[0]
    names = ["" if array is None else f"in{i}" for i, array in enumerate(inputs)]
    arrays = {name: np.asarray(a) for name, a in zip(names, inputs, strict=True) if name}
    feed = {names[i]: arrays.pop(names[i]) for i in fed if i < len(names) and names[i]}
    results = [word.strip("-") for word in outputs.split()]
    domain = "" if op == "SimplifiedLayerNormalization" else "com.microsoft"
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attributes)],
        name,
        [
            helper.make_tensor_value_info(it, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for it, a in feed.items()
        ],
        [onnx.ValueInfoProto(name=it) for it in results if it],
        [numpy_helper.from_array(array, it) for it, array in arrays.items()],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    CASES[name] = (helper.make_model(graph, opset_imports=opsets, ir_version=10), feed)


def add_fused_layers():
    x = real(2, 5, 8)
    case("Gelu", [x])
    case("BiasGelu", [x, real(8)])
    case("FastGelu", [x])
    case("FastGelu bias", [x, real(8)])
    case("QuickGelu", [x])
    case("QuickGelu alpha", [x], alpha=1.0)
    layer = [real(1, 3, 6, 6), real(4, 3, 3, 3, scale=0.3), real(4)]
    for name, numbers in {
        "Relu": [],
        "Clip": [0.0, 0.5],
        "LeakyRelu": [0.2],
        "HardSigmoid": [0.3, 0.4],
    }.items():
        settings = {"activation_params": numbers} if numbers else {}
        case(f"FusedConv {name}", layer, activation=name, pads=[1] * 4, **settings)
    case("FusedConv sum", [*layer, real(1, 4, 4, 4)], (0, 3), activation="Relu")
    layer = [real(3, 8), real(5, 8), real(5)]
    case("FusedGemm", layer, activation="Tanh", transB=1, alpha=0.5)
    case("FusedGemm LeakyRelu", layer, activation="LeakyRelu", activation_alpha=0.3, transB=1)
    case("FusedMatMul", [real(2, 4, 3), real(2, 5, 4)], (0, 1), transA=1, transB=1, alpha=0.5)
    case(
        "FusedMatMul batch",
        [real(3, 2, 4), real(5, 2, 4)],
        (0, 1),
        transBatchA=1,
        transBatchB=1,
        transB=1,
    )


def add_normalizations():
    x, skip = real(2, 5, 8), real(2, 5, 8)
    case("SimplifiedLayerNormalization", [x, real(8)], epsilon=0.1)
    case("SkipLayerNormalization", [x, skip, real(8)], (0, 1))
    case("SkipLayerNormalization all", [x, skip[0], *real(3, 8)], (0, 1), "y - - sum", epsilon=0.1)
    case("SkipSimplifiedLayerNormalization", [x, skip, real(8)], (0, 1))
    case("SkipSimplifiedLayerNormalization all", [x, skip, *real(2, 8)], (0, 1), "y - - sum")
    words, segments, places = (codes(2, 5, below=n, dtype=np.int32) for n in (9, 2, 7))
    tables = [real(9, 8), real(7, 8)]
    mask = np.int32([[1, 1, 1, 0, 0], [1] * 5])
    case("EmbedLayerNormalization", [words, None, *tables, None, *real(2, 8)], outputs="y lengths")
    inputs = [words, segments, *tables, real(2, 8), *real(2, 8), mask, places]
    case("EmbedLayerNormalization all", inputs, (0, 1, 7, 8), "y lengths sum")


def add_quantized_weights():
    x = real(2, 3, 80)
    product, lookup, uneven = "MatMulNBits", "GatherBlockQuantized", "MatMulBnb4"
    for bits in (2, 4, 8):
        layer = [x, codes(6, 3, 4 * bits), real(6, 3, scale=2.0**-bits)]
        zero_points = codes(6, -(-3 * bits // 8))
        sizes = {"K": 80, "N": 6, "block_size": 32, "bits": bits}
        case(f"{product} {bits}", layer, **sizes)
        case(f"{product} {bits} all", [*layer, zero_points, None, real(6)], **sizes)
        table = [codes(9, 12 * bits), codes(2, 3, below=9, dtype=np.int64), real(9, 3, scale=0.1)]
        case(f"{lookup} {bits}", table, (1,), bits=bits, block_size=32)
        table.append(codes(9, -(-3 * bits // 8)))
        case(f"{lookup} {bits} all", table, (1,), bits=bits, block_size=32)
    layer = [real(3, 64), codes(6, 2, 16), real(6, 2, scale=0.1)]
    sizes = {"K": 64, "N": 6, "block_size": 32}
    case("MatMulNBits real zero points", [*layer, 8 + real(6, 2)], **sizes)
    # With g_idx, ONNX Runtime 1.32 leaves out the zero points.
    case("MatMulNBits groups", [*layer, None, codes(64, below=2, dtype=np.int32)], **sizes)
    case("MatMulNBits int8 data", layer, accuracy_level=4, **sizes)
    for kind in (0, 1):
        case(f"{uneven} {kind}", [layer[0], codes(192), np.abs(real(12))], quant_type=kind, **sizes)
    weights = codes(80, 6, below=100, dtype=np.int8)
    case("DynamicQuantizeMatMul", [x, weights, np.abs(real(6, scale=0.01)), None, real(6)])


def add_attention():
    x, weights, shift = real(2, 3, 8), real(8, 24, scale=0.4), real(24)
    everything = range(8)
    masks = {
        "lengths": np.int32([3, 2]),
        "keys": np.int32([[1, 1, 0], [1, 0, 1]]),
        "pairs": np.int32([np.tri(3), np.tri(3).T]),
    }
    for name, mask in masks.items():
        case(f"Attention {name}", [x, weights, shift, mask], (0, 3), num_heads=2)
        inputs = [*real(3, 2, 3, 8), shift, mask]
        case(
            f"MultiHeadAttention {name}", inputs, (0, 1, 2, 4), num_heads=2, mask_filter_value=-2.0
        )
    case("Attention starts", [x, weights, shift, np.int32([3, 2, 1, 0])], (0, 3), num_heads=2)
    case(
        "Attention sizes", [x, weights, shift], num_heads=2, qkv_hidden_sizes=[6, 6, 12], scale=0.3
    )
    case("Attention bias", [x, weights, shift, None, None, real(1, 2, 3, 3)], (0, 5), num_heads=2)
    past = real(2, 2, 2, 4, 4)
    causal = {"num_heads": 2, "unidirectional": 1}
    case("Attention past", [x, weights, shift, None, past], (0, 4), "y present", **causal)
    layer = [codes(2, 3, 8), codes(8, 24, below=60, dtype=np.int8), shift, np.float32(0.01)]
    case(
        "QAttention",
        [*layer, np.float32(0.01), masks["lengths"], np.uint8(128), np.int8(30)],
        (0, 5),
        num_heads=2,
    )
    inputs = [*layer, np.abs(real(24, scale=0.01)), None, np.uint8(128), None, past]
    case("QAttention past", inputs, (0, 8), "y present", **causal)
    case(
        "MultiHeadAttention",
        [x, real(2, 5, 8), real(2, 5, 12), real(28)],
        (0, 1, 2),
        num_heads=2,
    )
    case("MultiHeadAttention cached", [x, *past], everything, num_heads=2)
    inputs = [*real(3, 2, 3, 8), None, None, real(2, 1, 3, 7), *past]
    case("MultiHeadAttention past", inputs, everything, "y keys values", **causal)


def add_rotary_embedding():
    tables, places = real(2, 12, 4), codes(2, 3, below=12, dtype=np.int64)
    for turns in (0, 1):
        case(
            f"RotaryEmbedding {turns}", [real(2, 3, 16), places, *tables], (0, 1), interleaved=turns
        )
        inputs = [real(2, 2, 3, 8), np.int64([5]), *tables]
        case(f"RotaryEmbedding {turns} heads", inputs, (0, 1), interleaved=turns)
    inputs = [real(2, 3, 24), places, *tables]
    case("RotaryEmbedding part", inputs, (0, 1), num_heads=2, rotary_embedding_dim=8)


def grouped(name, tokens, totals, rows, more=(), **attributes):
    """Each item has one of `totals` as its length, and the cache has so many rows."""
    batch, packs = len(totals), name == "packed"
    fresh = (
        [real(batch, tokens, 128), None, None]
        if packs
        else [real(batch, tokens, n) for n in (64, 32, 32)]
    )
    past = real(2, batch, 2, rows, 16)
    for item, total in enumerate(totals):
        past[:, item, :, max(total - tokens, 0) :] = 0
    inputs = [*fresh, *past, np.int32(totals) - 1, np.int32(max(totals)), *more]
    fed = (0, 1, 2, 3, 4, 5, 6, 9, 10)
    case(
        f"GroupQueryAttention {name}",
        inputs,
        fed,
        "y keys values",
        num_heads=4,
        kv_num_heads=2,
        **attributes,
    )


def add_grouped_attention():
    tables = real(2, 12, 8)
    grouped("prompt", 5, [5, 5], 0)
    grouped("step", 1, [6, 6], 5, scale=0.2, softcap=1.5)
    grouped("packed", 3, [7], 4, tables, do_rotary=1)
    grouped("ragged", 1, [6, 3], 5, tables, do_rotary=1, rotary_interleaved=1)
    grouped("spare rows", 1, [6, 4], 9)
    grouped("window", 6, [6], 0, local_window_size=2)
    grouped("positions", 1, [6, 6], 5, [*tables, np.int64([[9], [2]])], do_rotary=1)
    grouped(
        "first positions", 3, [3, 3], 0, [*tables, np.int64([[4, 5, 6], [4, 5, 6]])], do_rotary=1
    )
    grouped("bias", 3, [7], 4, [None, None, None, real(1, 4, 3, 7)])
    grouped("smooth", 3, [7], 4, smooth_softmax=1)
    grouped("sink", 3, [7], 4, [None, None, None, None, real(4)])


add_fused_layers()
add_normalizations()
add_quantized_weights()
add_attention()
add_rotary_embedding()
add_grouped_attention()

if __name__ == "__main__":
    import onnxruntime

    for title, (model, given) in CASES.items():
        session = onnxruntime.InferenceSession(model.SerializeToString())
        np.savez(Path(sys.argv[1]) / f"{title}.npz", *session.run(None, given))
