"""Bad usage and bad input: exit status 2, a message that names the cause, and no output file."""

import os
import pty
import signal
import subprocess
import zipfile

import numpy as np
import onnx
import pytest
from small_models import floats, node

COMMANDS = ["optimize", "quantize", "verify", "run", "bench", "inspect", "ops"]


def arguments_for(command, model, data):
    return {
        "optimize": [model, "-o", "out.ingot"],
        "quantize": [model, "--data", data, "-o", "out.ingot"],
        "verify": [model, model, "--data", data],
        "run": [model, "--data", data, "-o", "out"],
        "bench": [model, "--data", data],
        "inspect": [model, "--data", data],
        "ops": [model],
    }[command]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("missing", "No such file"), ("truncated", "truncated"), ("text", "not an ONNX model")],
)
def test_a_file_that_is_no_model(ingot, fashion, command, fault, cause):
    model = ingot.folder / "bad.onnx"
    if fault == "truncated":
        model.write_bytes((fashion / "model.onnx").read_bytes()[:100_000])
    elif fault == "text":
        model.write_text("This is no model.\n")
    message = ingot.refuses(command, *arguments_for(command, model, fashion / "calibration.npz"))
    assert "bad.onnx" in message
    assert cause in message


def test_a_checkpoint_or_a_pointer_is_called_so(ingot, ingot_run, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.pt", "w") as archive:
        archive.writestr("model/data.pkl", b"")
    (tmp_path / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1\nsize 9\n")
    for name, kind in [("model.pt", "a PyTorch checkpoint"), ("model.onnx", "a Git LFS pointer")]:
        for message in ingot.refuses("inspect", name), ingot_run.refuses(name, "-o", "out"):
            assert name in message
            assert kind in message


@pytest.mark.parametrize("command", COMMANDS[:-1])
def test_an_unknown_operator_points_to_ops(ingot, make_model, save_arrays, command):
    feed = {"x": floats(2)}
    model = make_model([node("Frobnicate", "x", "y", name="odd")], feed, ["y"])
    message = ingot.refuses(command, *arguments_for(command, model, save_arrays(feed)))
    assert "Frobnicate" in message
    assert "'odd'" in message
    assert "ingot ops" in message


@pytest.mark.parametrize("command", COMMANDS[1:-1])
def test_data_of_the_wrong_shape(ingot, fashion, save_arrays, command):
    data = save_arrays({"image": floats(2, 1, 27, 28)})
    message = ingot.refuses(command, *arguments_for(command, fashion / "model.onnx", data))
    assert "27" in message
    assert "image" in message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "out.onnx", "--opset", "12"], "must be 13 to 27"),
        (["-o", "out.ingot", "--opset", "17"], "ends in .onnx"),
        (["-o", "out.bin"], ".ingot"),
        (["-o", "absent/out.ingot"], "absent"),
        (["-o", "out.ingot", "--shape", "image"], "--shape"),
        (["-o", "out.ingot", "--shape", "image=1x1x28xa"], "1x1x28xa"),
        (["-o", "out.ingot", "--shape", "picture=1x1x28x28"], "picture"),
        (["-o", "out.ingot", "--dim", "batch=-1"], "-1"),
        (["-o", "out.ingot", "--dim", "batch=1", "--dim", "batch=2"], "twice"),
        (["-o", "out.ingot", "--set", "image=dark"], "dark"),
        (["-o", "out.ingot", "--disable", "no-such-pass"], "no-such-pass"),
        (["-o", "out.ingot", "--resize", "big"], "resize"),
        (["-o", "out.ingot", "--threads", "-1"], "--threads"),
        (["-o", "out.ingot", "--plugin", "absent.so"], "absent.so"),
        (["-o", "out.ingot", "--frobnicate"], "--frobnicate"),
        ([], "--output"),
    ],
)
def test_bad_flags(ingot, fashion, flags, cause):
    assert cause in ingot.refuses("optimize", fashion / "model.onnx", *flags)


def test_commands_that_do_not_exist(ingot):
    assert "command" in ingot.refuses()
    assert "frobnicate" in ingot.refuses("frobnicate")


def test_an_error_under_json_is_an_object_too(ingot):
    assert 'a"b.onnx' in ingot.json("inspect", 'a"b.onnx', status=2)["error"]


def test_a_failure_keeps_the_old_output(ingot, fashion, save_arrays):
    output = ingot.folder / "old.ingot"
    output.write_text("old")
    data = save_arrays({"image": floats(2, 5)})
    ingot.refuses("quantize", fashion / "model.onnx", "--data", data, "-o", output)
    assert output.read_text() == "old"


def test_a_model_too_large_for_memory(ingot, make_model):
    shape = np.array([2**24, 2**24], np.int64)
    model = make_model([node("ConstantOfShape", "shape", "y")], {}, ["y"], {"shape": shape})
    assert "memory" in ingot.refuses("run", model, "-o", "out.npz")


def test_version(ingot, ingot_run):
    assert ingot("--version").stdout.startswith("ingot 0.")
    assert ingot_run("--version").stdout.startswith("ingot-run 0.")


@pytest.mark.parametrize("command", ["bench", "inspect", "verify"])
def test_names_stay_text(ingot, make_model, command):
    name = '\x1b[31m"\u202e<QQ>' + "long" * 50
    nodes = [onnx.helper.make_node("Relu", ["x"], [name], name=name)]
    model = make_model(nodes, {"x": floats(2)}, [name])
    model.write_bytes(model.read_bytes().replace(b"QQ", b"\xff\xc0"))
    flags = {"bench": ["--per-node", "--runs", 1], "inspect": [], "verify": [model]}[command]
    text = ingot(command, model, *flags).stdout
    assert "\\x1b" in text
    assert all(line.isprintable() and len(line) <= 100 for line in text.splitlines())
    report = ingot.json(command, model, *flags)
    entry = report["outputs" if command == "verify" else "nodes"][0]
    assert entry["name"] == name.replace("QQ", "\ufffd\ufffd")


def test_progress_shows_on_a_terminal_only(ingot, make_model, save_arrays):
    model = make_model([node("Relu", "x", "y")], {"x": floats(1, 2)}, ["y"])
    arguments = ["run", model, "--data", save_arrays({"x": floats(3, 2)}), "-o", "out.npz"]
    assert not ingot(*arguments).stderr
    reader, terminal = pty.openpty()
    subprocess.run([ingot.path, *arguments], cwd=ingot.folder, stderr=terminal, check=True)
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"running" in shown


@pytest.mark.parametrize("command", ["ops", "inspect"])
def test_a_reader_that_has_left_ends_a_listing_without_a_word(ingot, fashion, command):
    reader, writer = os.pipe()
    os.close(reader)
    words = [ingot.path, command, fashion / "model.onnx"]
    ended = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (-signal.SIGPIPE, b"")
