"""What reaches the terminal fits 100 columns, and nothing in it can steer one."""

import os
import pty
import re
import shlex
import subprocess
import unicodedata

import numpy as np
import pytest
from onnx import helper
from small_models import floats

COMMANDS = ["optimize", "quantize", "calibrate", "verify", "run", "bench", "inspect", "ops"]


def columns(line):
    return sum(2 if unicodedata.east_asian_width(it) in "WF" else 1 for it in line)


def assert_fits(text):
    for line in text.removesuffix("\n").split("\n"):
        assert line.isprintable(), line
        assert columns(line) <= 100, line


def test_the_list_of_commands_is_whole(ingot):
    listed = ingot("--help").stdout.split("SUBCOMMANDS:")[1]
    assert re.findall(r"^  (\w+) ", listed, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", ["ingot-run", "ingot", *(f"ingot {it}" for it in COMMANDS)])
def test_help_fits_and_has_examples_that_parse(ingot, ingot_run, command):
    name, *words = command.split()
    program = ingot if name == "ingot" else ingot_run
    text = program(*words, "--help").stdout
    assert_fits(text)
    for example in text.split("Example:")[1].strip().splitlines():
        assert example.strip().startswith(f"{command} ")
        assert "No such file" in program.refuses(*shlex.split(example)[1:])


@pytest.mark.parametrize(
    "command",
    [
        "optimize M -o out.ingot --explain --self-test",
        "quantize M --data D -o out.ingot --exclude MatMul --self-test-data D",
        "quantize M --data D -o out.ingot --min-sqnr 30",
        "calibrate M --data D -o out.json",
        "verify M M",
        "verify M OTHER --data D",
        "verify M RENAMED",
        "run M --data D -o out",
        "bench M --per-node --runs 1",
        "inspect M",
        "ops UNKNOWN",
        "inspect UNKNOWN",
        "ingot-run FILE --self-test",
        "ingot-run FILE --expect . -o out",
        "ingot-run FILE -o out",
    ],
)
def test_names_stay_text(ingot, ingot_run, make_model, optimized, tmp_path, command):
    name = "\x1b[31m\n\r\x07\x9b\u202e" + "long" * 20 + "\u540d\u524d" * 40

    def model(seed=0, op="MatMul", output=name + "y"):
        nodes = [helper.make_node(op, [name + "x", "w"], [output], name=name)]
        inputs = {name + "x": (np.float32, [name, 32])}
        return make_model(nodes, inputs, [output], {"w": floats(32, 32, seed=seed)})

    data = tmp_path / "\x1b[31m.npy"
    for path in [data, tmp_path / "input_0.npy", tmp_path / "output_0.npy"]:
        np.save(path, floats(16, 32))
    files = {
        "M": model,
        "OTHER": lambda: model(seed=1),
        "RENAMED": lambda: model(output=name),
        "UNKNOWN": lambda: model(op=name),
        "FILE": lambda: optimized(model(), "--self-test"),
        "D": lambda: data,
    }
    words = [files[word]() if word in files else word for word in command.split()]
    program = ingot_run if words[0] == "ingot-run" else ingot
    result = program(*words[program is ingot_run :], status=None)
    assert (result.returncode == 2) == (command in {"inspect UNKNOWN", "ingot-run FILE -o out"})
    assert_fits(result.stdout)
    assert result.stderr.replace("\n", "").isprintable()
    assert all(re.match("(note|warning|error): ", line) for line in result.stderr.splitlines())


def test_wide_characters_keep_a_table_aligned(ingot, make_model):
    names = ["y", "\u51fa\u529b", "\u00e9t\u00e9", "\u540d" * 80, "a" + "\u540d" * 80]
    nodes = [helper.make_node("Relu", ["x"], [name]) for name in names]
    model = make_model(nodes, {"x": floats(2)}, names)
    rows = ingot("verify", model, model).stdout.splitlines()[1 : len(names) + 1]
    assert {columns(row) for row in rows} == {100}


def test_a_long_error_is_broken_on_a_terminal_only(ingot):
    arguments = ["inspect", "a folder with a long name/" * 6 + "model.onnx"]
    assert len(ingot.refuses(*arguments).splitlines()) == 1
    reader, terminal = pty.openpty()
    subprocess.run([ingot.path, *arguments], cwd=ingot.folder, stderr=terminal, check=False)
    shown = os.read(reader, 4096).decode().removeprefix("\r\x1b[K").replace("\r\n", "\n")
    os.close(reader)
    os.close(terminal)
    assert "model.onnx" in shown
    assert_fits(shown)
