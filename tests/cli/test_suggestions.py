"""A command that a message suggests does, in a shell, what the message says."""

import os
import re
import subprocess

import pytest
from small_models import floats, node


@pytest.mark.parametrize(
    "name",
    ["my model.onnx", "it's.onnx", "$(touch x);&.onnx", "a`b`.onnx", "new\nline.onnx", "-m.onnx"],
)
def test_a_files_name_is_one_word(ingot, make_model, tmp_path, name):
    make_model([node("Unheard", "x", "y")], {"x": floats(1)}, ["y"]).rename(tmp_path / name)
    message = ingot.refuses("optimize", "-o", "m.ingot", "--", name)
    (command,) = re.findall("`(ingot ops [^`]*)`", message)
    result = subprocess.run(
        ["bash", "-c", command],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{ingot.path.parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stderr) == (1, "")
    assert "Unheard" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == [name]
