"""An output appears whole or not at all, and never in place of an input."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import floats, node, write_data_set

X = floats(3, 64)


@pytest.fixture
def model(make_model, tmp_path):
    """m.onnx, with its samples in x.npz and x.npy. Its second output is the larger by far."""
    nodes = [node("ReduceMax", "x", "top"), node("MatMul", "x w", "y")]
    path = make_model(nodes, {"x": X[:1]}, ["top", "y"], {"w": floats(64, 512)})
    np.savez(tmp_path / "x.npz", x=X)
    np.save(tmp_path / "x.npy", X[:1])
    return path.rename(tmp_path / "m.onnx")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def fails_on_a_full_disk(program, arguments, room=1000):
    """Expects that nothing changes. Returns the message."""
    before = contents(program.folder)
    result = subprocess.run(
        [program.path, *arguments],
        cwd=program.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 2, result.stderr
    assert contents(program.folder) == before
    return result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "optimize m.onnx -o old.ingot",
        "optimize m.onnx -o old.onnx",
        "quantize m.onnx --data x.npz -o old.ingot",
        "calibrate m.onnx --data x.npz -o old.json",
        "verify m.onnx m.onnx --report old.html",
        "run m.onnx --data x.npz -o old.npz",
    ],
)
@pytest.mark.usefixtures("model")
def test_a_full_disk_leaves_the_previous_file(ingot, tmp_path, command):
    arguments = command.split()
    (tmp_path / arguments[-1]).write_text("old")
    assert f"cannot write '{arguments[-1]}'" in fails_on_a_full_disk(ingot, arguments)


@pytest.mark.parametrize("folder", ["old", "new/nested"])
def test_a_full_disk_leaves_a_folder_as_it_was(ingot, ingot_run, model, optimized, folder):
    write_data_set(ingot.folder / "old/test_data_set_0", {}, {"top": X})
    np.save(ingot.folder / "old/output_0.npy", X)
    message = fails_on_a_full_disk(ingot, ["run", model, "--data", "x.npz", "-o", folder])
    assert f"{folder}/test_data_set_0/output_1.pb" in message
    arguments = [optimized(model), "--input", "x=x.npy", "-o", folder]
    assert f"{folder}/output_1.npy" in fails_on_a_full_disk(ingot_run, arguments)


def test_an_obstacle_at_the_last_sample_leaves_the_first(ingot, model, tmp_path):
    write_data_set(tmp_path / "old/test_data_set_0", {}, {"top": X})
    (tmp_path / "old/test_data_set_2/output_1.pb").mkdir(parents=True)
    before = contents(tmp_path)
    assert "not a regular file" in ingot.refuses("run", model, "--data", "x.npz", "-o", "old")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_previous_file(ingot, make_model, save_arrays, tmp_path, number):
    # The check runs a loop that has no end, while the new file waits under its hidden name.
    values = [onnx.ValueInfoProto(name=name) for name in ["i", "go", "a", "go_on", "b"]]
    nodes = [node("Identity", "go", "go_on"), node("Neg", "a", "b")]
    body = onnx.helper.make_graph(nodes, "body", values[:3], values[3:])
    feed = {"n": np.array(2**62), "c": np.array(True), "x": X}
    endless = make_model([node("Loop", "n c x", "y", body=body)], feed, ["y"])
    (tmp_path / "old.ingot").write_text("old")
    command = [ingot.path, "optimize", endless, "--data", save_arrays(feed), "-o", "old.ingot"]
    before = contents(tmp_path)
    # A shell has its background jobs ignore Ctrl-C.
    process = subprocess.Popen(["env", "--default-signal=INT", *command], cwd=tmp_path)
    try:
        while not any(tmp_path.glob(".ingot-*/old.ingot")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == -number
    finally:
        process.kill()
    if number == signal.SIGKILL:
        shutil.rmtree(*tmp_path.glob(".ingot-*"))
    assert contents(tmp_path) == before


def test_a_replaced_file_passes_on_its_permissions(ingot, model, tmp_path):
    for name, command in [("a.ingot", ["optimize"]), ("a.npz", ["run", "--data", "x.npz"])]:
        (tmp_path / name).touch(0o600)
        ingot(*command, model, "-o", name)
        assert (tmp_path / name).stat().st_size > 0
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600


def test_a_folder_keeps_its_other_files(ingot, model, tmp_path):
    assert not ingot("run", model, "--data", "x.npz", "-o", "out/").stderr
    np.save(tmp_path / "two.npy", -X[:2])
    result = ingot("run", model, "--data", "two.npy", "-o", "out/")
    assert "another run, such as 'test_data_set_2/output_0.pb'" in result.stderr
    paths = sorted(tmp_path.glob("out/*/output_0.pb"))
    tops = [onnx.numpy_helper.to_array(onnx.load_tensor(path)).item() for path in paths]
    assert tops == [-X[0].min(), -X[1].min(), X[2].max()]


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("optimize m.onnx -o out.onnx", "m.onnx"),
        ("optimize m.onnx -o out.ingot", "weights"),
        ("optimize m.onnx --data x.npz -o out.ingot", "x.npz"),
        ("optimize m.onnx -o m.ingot --report out.html", "weights"),
        ("quantize m.onnx --data x.npz --labels other -o out.ingot", "other"),
        ("quantize m.onnx --profile other -o out.ingot", "other"),
        ("calibrate m.onnx --data x.npz -o out.json", "weights"),
        ("verify m.onnx m.onnx --data x.npz --labels other --report out.html", "other"),
        ("run m.onnx --data x.npz -o out.npz", "x.npz"),
        ("run m.onnx --data x.npz -o out.npz", "weights"),
    ],
)
def test_no_input_is_replaced_under_another_name(ingot, model, tmp_path, command, source, link):
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="weights")
    (tmp_path / "other").write_text("0\n1\n2\n")
    arguments = command.split()
    link(tmp_path / source, tmp_path / arguments[-1])
    assert f"would overwrite the input '{source}'" in ingot.refuses(*arguments)


def test_the_files_of_a_data_folder_are_inputs_wherever_they_lie(ingot, model, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/link.npz").symlink_to("../x.npz")
    for output in ["x.npz", "./data/../x.npz", "data/link.npz", tmp_path / "x.npz"]:
        assert "would overwrite" in ingot.refuses("run", model, "--data", "data", "-o", output)


def test_a_way_through_a_missing_folder_is_seen(ingot, ingot_run, model, optimized, tmp_path):
    write_data_set(tmp_path / "set", {"x": X[:1]}, {"top": X})
    assert "would overwrite" in ingot.refuses("run", model, "--data", "set", "-o", "new/../set")
    np.save(tmp_path / "output_1.npy", X[:1])
    arguments = [optimized(model), "--input", "x=output_1.npy", "-o", "new/.."]
    assert "would overwrite" in ingot_run.refuses(*arguments)


def test_an_output_beside_the_samples_may_be_written_again(ingot, model, tmp_path):
    (tmp_path / "m.ingot").write_text("old")
    ingot("quantize", model, "--data", ".", "-o", "m.ingot")
    assert (tmp_path / "m.ingot").read_bytes().startswith(b"\x89INGOT")


@pytest.mark.parametrize("command", ["optimize", "quantize"])
@pytest.mark.parametrize("output", ["old.ingot", "old.onnx"])
def test_a_report_that_fails_leaves_the_previous_model(
    ingot, make_model, tmp_path, command, output
):
    """The page takes more room than this disk has, but the model does not."""
    model = make_model([node("MatMul", "x w", "y")], {"x": X[:1]}, ["y"], {"w": floats(64, 32)})
    np.savez(tmp_path / "x.npz", x=X)
    (tmp_path / output).write_text("previous")
    arguments = [command, model, "--data", "x.npz", "-o", output, "--report", "page.html"]
    assert "page.html" in fails_on_a_full_disk(ingot, arguments, room=20_000)


@pytest.mark.parametrize("command", ["optimize", "quantize"])
def test_a_result_that_cannot_be_printed_leaves_the_previous_model(ingot, model, tmp_path, command):
    (tmp_path / "old.ingot").write_text("previous")
    before = contents(tmp_path)
    arguments = [ingot.path, command, model, "--data", "x.npz", "-o", "old.ingot"]
    with Path("/dev/full").open("w") as full:
        assert subprocess.run(arguments, cwd=tmp_path, stdout=full, check=False).returncode == 2
    assert contents(tmp_path) == before
