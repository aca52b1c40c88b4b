"""--self-test, and the two checks of ingot-run."""

import ctypes
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper
from small_models import floats, node

WEIGHTS = floats(40, 30, seed=1)


@pytest.fixture
def layer(make_model):
    """y = x * w, and the largest of each row."""
    nodes = [node("Mul", "x w", "y"), node("ArgMax", "y", "best", axis=2)]
    return make_model(nodes, {"x": (np.float32, ["n", 40, 30])}, ["y", "best"], {"w": WEIGHTS})


def replace_weights(path, old, new):
    """Mends the checksums too, as docs/file-format.md lays them out."""
    xxh3 = ctypes.CDLL(Path(sys.prefix) / "lib/libxxhash.so").XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    assert old.tobytes() in path.read_bytes()
    file = bytearray(path.read_bytes().replace(old.tobytes(), new.tobytes()))
    weights = bytes(file[64 + struct.unpack_from("<Q", file, 16)[0] :])
    struct.pack_into("<Q", file, 40, xxh3(weights, len(weights)))
    struct.pack_into("<Q", file, 56, xxh3(bytes(file[:56]), 56))
    path.write_bytes(file)


def test_a_model_that_computes_otherwise_fails(ingot_run, layer, optimized):
    file = optimized(layer, "--self-test")
    report = ingot_run.json("--self-test", file)
    assert [(it["name"], it["against"], it["passed"]) for it in report["outputs"]] == [
        ("y", "original", True),
        ("best", "original", True),
    ]
    replace_weights(file, WEIGHTS, WEIGHTS * np.float32(1.001))
    report = ingot_run.json("--self-test", file, status=1)
    assert not report["passed"]
    assert report["outputs"][0]["sqnr_db"] == pytest.approx(60, abs=0.01)
    assert "SQNR is 60.0 dB, below 70 dB" in ingot_run(file, "--self-test", status=1).stdout


@pytest.mark.parametrize("mode", [[], ["--dynamic"], ["--weights-only", "int4"]])
def test_int8_passes_on_other_instruction_sets(ingot, ingot_run, fashion, monkeypatch, mode):
    model, data = fashion / "model.onnx", fashion / "calibration.npz"
    flags = ["--data", data, "--fast", "--self-test", *mode]
    stored = ingot.json("quantize", model, *flags, "-o", "q.ingot")["self_test"]
    for limit in ["ALL", "AVX2", "SSE41"]:
        monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
        report = ingot_run.json("--self-test", "q.ingot")
        assert report["model_hash"] == stored["model_hash"]
        assert [output["against"] for output in report["outputs"]] == ["original", "quantized"]
    assert report["instruction_set"] == {"onednn": "SSE41", "vector": "SSE2"}


def test_the_hash_is_the_originals(ingot, layer, fashion, save_arrays, tmp_path):
    def hash_of(model):
        report = ingot.json("optimize", model, "--self-test", "-o", "m.ingot")
        return report["self_test"]["model_hash"]

    ingot("calibrate", layer, "--data", save_arrays({"x": floats(1, 40, 30)}), "-o", "p.json")
    assert f'"{hash_of(layer)}"' in (tmp_path / "p.json").read_text()
    assert hash_of(layer) != hash_of(fashion / "model.onnx")


def test_the_bytes_are_the_same_on_any_cpu(fashion, optimized, monkeypatch):
    first = optimized(fashion / "model.onnx", "--self-test", "--threads", 2)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "SSE41")
    second = optimized(fashion / "model.onnx", "--self-test", "--threads", 1)
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("command", ["optimize", "quantize"])
def test_only_a_named_sample_is_stored(ingot, ingot_run, layer, save_arrays, tmp_path, command):
    x = floats(2, 40, 30)
    data = save_arrays({"x": x})

    def stored_rows(*flags):
        ingot(command, layer, "--data", data, *flags, "-o", "m.ingot")
        ingot_run("--self-test", "m.ingot")
        kind = ingot.json("inspect", "m.ingot")["metadata"]["ingot.self_test"]
        return kind, [row.tobytes() in (tmp_path / "m.ingot").read_bytes() for row in x]

    assert stored_rows("--self-test") == ("generated", [False, False])
    assert stored_rows("--self-test-data", data) == ("named", [True, False])


def test_sequences_optionals_and_frozen_inputs(ingot_run, make_model, optimized):
    tensor = helper.make_tensor_type_proto(TensorProto.FLOAT, [3])
    inputs = {"s": helper.make_sequence_type_proto(tensor), "x": floats(3), "k": np.float32(0)}
    nodes = [
        node("Mul", "x k", "a"),
        node("SequenceInsert", "s a", "longer"),
        node("Optional", "", "nothing", type=tensor),
    ]
    model = make_model(nodes, inputs, ["longer", "nothing"])
    report = ingot_run.json("--self-test", optimized(model, "--self-test", "--set", "k=3"))
    assert [output["max_abs_error"] for output in report["outputs"]] == [0, None]


def test_what_rounding_decides_is_left_out(ingot, ingot_run, make_model):
    nodes = [
        node("Div", "x k", "a"),
        node("Mul", "a k", "b"),
        node("Greater", "b x", "tie"),
    ]
    inputs, constants = {"x": floats(200)}, {"k": np.float32(7)}
    both = make_model(nodes, inputs, ["b", "tie"], constants)
    assert "little about 'tie'" in ingot("optimize", both, "--self-test", "-o", "m.ingot").stderr
    assert [it["name"] for it in ingot_run.json("--self-test", "m.ingot")["outputs"]] == ["b"]
    alone = make_model(nodes, inputs, ["tie"], constants)
    assert "--self-test-data" in ingot.refuses("optimize", alone, "--self-test", "-o", "n.ingot")


def test_no_self_test_without_grounds(ingot, ingot_run, layer, make_model, optimized, save_arrays):
    def refusal(model, *flags, output="m.ingot"):
        return ingot.refuses("optimize", model, "--self-test", *flags, "-o", output)

    assert "has no self-test" in ingot_run.refuses("--self-test", optimized(layer))
    assert ".ingot" in refusal(layer, output="m.onnx")
    assert "[1, 5]" in refusal(layer, "--self-test-data", save_arrays({"x": floats(1, 5)}))
    reshape = [node("Reshape", "x shape", "y")]
    odd = make_model(reshape, {"x": (np.float32, [1, "n"])}, ["y"], {"shape": [1009]})
    assert "--self-test-data" in refusal(odd)
    file = optimized(odd, "--self-test-data", save_arrays({"x": floats(1, 1009)}))
    assert "--expect" in ingot_run.refuses("--self-test", file, "--expect", ".")
    assert "--expect" in ingot_run.refuses("--self-test", file, "--atol", 1)


@pytest.fixture
def expected(tmp_path):
    """A folder with an input of `layer`, and its outputs."""
    folder, x = tmp_path / "expected", floats(2, 40, 30)
    folder.mkdir()
    np.save(folder / "input_0.npy", x)
    np.save(folder / "output_0.npy", x * WEIGHTS)
    np.save(folder / "output_1.npy", (x * WEIGHTS).argmax(2, keepdims=True))
    return folder


def test_expect_compares_with_arrays(ingot_run, layer, optimized, expected, tmp_path):
    check = [optimized(layer), "--expect", expected]
    assert ingot_run.json(*check)["passed"]
    np.save(tmp_path / "x.npy", floats(2, 40, 30, seed=5))
    assert "FAILED" in ingot_run(*check, "--input", "x=x.npy", "-o", "out", status=1).stdout
    assert np.load(tmp_path / "out/output_0.npy").shape == (2, 40, 30)

    y = np.load(expected / "output_0.npy")
    y[1, 2, 3] += 0.5
    np.save(expected / "output_0.npy", y)
    report = ingot_run.json(*check, status=1)
    assert [output["passed"] for output in report["outputs"]] == [False, True]
    assert report["outputs"][0]["max_abs_error"] == pytest.approx(0.5)
    ingot_run(*check, "--atol", 0.51)
    ingot_run(*check, "--atol", 0.49, status=1)


def test_expect_fails_for_other_outputs(ingot_run, layer, optimized, expected):
    check = [optimized(layer), "--expect", expected]
    y = np.load(expected / "output_0.npy")
    for wrong, cause in [(y[:1], "f32[1, 40, 30]"), (y.astype(np.float64), "f64")]:
        np.save(expected / "output_0.npy", wrong)
        assert cause in ingot_run(*check, status=1).stdout
    np.save(expected / "output_0.npy", y)
    np.save(expected / "output_2.npy", y)
    assert "only 2 outputs" in ingot_run.json(*check, status=1)["failures"][0]


def test_expect_needs_something_to_compare(ingot_run, layer, optimized, expected):
    file = optimized(layer)
    assert "overwrite" in ingot_run.refuses(file, "--expect", expected, "-o", expected)
    assert "no folder" in ingot_run.refuses(file, "--expect", "absent")
    assert "empty" in ingot_run.refuses(file, "--expect", "")
    assert "--output" in ingot_run.refuses(file)
    (expected / "output_1.npy").unlink()
    assert "'best', so it is not checked" in ingot_run(file, "--expect", expected).stderr
    (expected / "output_0.npy").unlink()
    assert "holds no output_K.npy" in ingot_run.refuses(file, "--expect", expected, "-o", "out")
