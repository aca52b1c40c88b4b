"""The module in its process: threads, signals, forks, exit, memory, and other libraries."""

import ast
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import TensorProto, helper
from quantized_models import WIDTH
from small_models import floats, node

import ingot


@pytest.fixture
def script(python):
    """Runs code in a new interpreter, with the arguments in `paths`. Returns what it prints."""

    def run(code, *paths):
        start = "import os, signal, sys, threading, numpy as np, ingot\npaths = sys.argv[1:]\n"
        result = python("-c", start + textwrap.dedent(code), *paths)
        assert not result.stderr
        return result.stdout.strip()

    return run


@pytest.fixture
def counter(make_model):
    """A model that counts up to its input n, one step at a time."""
    scalar = helper.make_tensor_value_info
    body = helper.make_graph(
        [node("Identity", "going", "goes_on"), node("Add", "count one", "next")],
        "body",
        [
            scalar("step", TensorProto.INT64, []),
            scalar("going", TensorProto.BOOL, []),
            scalar("count", TensorProto.INT64, []),
        ],
        [scalar("goes_on", TensorProto.BOOL, []), scalar("next", TensorProto.INT64, [])],
    )
    loop = node("Loop", "n true zero", "y", body=body)
    constants = {"true": True, "zero": 0, "one": 1}
    return make_model([loop], {"n": (np.int64, [])}, ["y"], constants)


def test_threads_share_a_session(chain):
    session = ingot.Session(chain.path, threads=1)

    def check(seed):
        x = floats(1 + seed % 23, WIDTH, seed=seed)
        np.testing.assert_allclose(session.run(None, {"x": x})[0], chain(x), atol=1e-5)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(1000)))


def test_threads_run_jobs_side_by_side(chain, tmp_path):
    def quantize(index):
        ingot.quantize(chain.path, tmp_path / f"{index}.ingot", floats(64, WIDTH), threads=1)
        return (tmp_path / f"{index}.ingot").read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(quantize, range(4))) == {quantize(4)}


@pytest.mark.parametrize(
    "call",
    [
        "session.run(None, endless)",
        "ingot.optimize(paths[0], 'm.ingot', data=endless)",
        "ingot.verify(paths[0], paths[0], endless)",
    ],
)
def test_ctrl_c_ends_a_call_that_another_thread_outruns(script, counter, tmp_path, call):
    # The timer's thread can send the signal only if the call has released the GIL.
    code = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        session = ingot.Session(paths[0])
        endless = {{"n": np.array(2**62)}}
        try:
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            {call}
        except KeyboardInterrupt:
            print(session.run(None, {{"n": 3}})[0])
    """
    assert script(code, counter) == "3"
    assert list(tmp_path.iterdir()) == [counter]


@pytest.mark.parametrize(
    "call",
    [
        "session.run(None, endless)",
        "ingot.verify(paths[0], paths[0], endless, time_limit=0.1)",
    ],
)
def test_a_time_limit_ends_an_endless_loop(script, counter, call):
    code = f"""
        session = ingot.Session(paths[0], time_limit=1)
        endless = {{"n": np.array(2**62)}}
        try:
            {call}
        except TimeoutError as error:
            print(isinstance(error, ingot.TimeLimitError))
    """
    assert script(code, counter) == "True"


def test_the_limit_on_memory_can_be_set_and_undone(script, make_model):
    fill = [node("ConstantOfShape", "shape", "y")]
    code = """
        session = ingot.Session(paths[0])
        ingot.set_max_memory(1_000_000)
        try:
            session.run(None, {"shape": [300_000]})
        except ingot.UnsupportedError:
            ingot.set_max_memory(None)
            print(session.run(None, {"shape": [300_000]})[0].size)
    """
    assert script(code, make_model(fill, {"shape": np.array([1])}, ["y"])) == "300000"


def test_exit_does_not_wait_for_a_daemon_thread(script, counter):
    code = """
        session = ingot.Session(paths[0])
        thread = threading.Thread(target=session.run, args=(None, {"n": 2**62}), daemon=True)
        thread.start()
        thread.join(0.3)
        print(thread.is_alive())
    """
    assert script(code, counter) == "True"


def test_a_forked_child_goes_on(script, fashion):
    code = """
        session = ingot.Session(paths[0], threads=2)
        run = lambda: session.run(None, {"image": np.ones((64, 1, 28, 28), np.float32)})[0]
        expected = run()
        if os.fork() == 0:
            os._exit(7 if np.array_equal(run(), expected) else 1)
        print(os.waitstatus_to_exitcode(os.wait()[1]), np.array_equal(run(), expected))
    """
    assert script(code, fashion / "model.onnx") == "7 True"


def test_runs_neither_copy_their_input_nor_keep_their_output(script, make_model):
    nodes = [node("Slice", "x start end", "part"), node("Neg", "part", "y")]
    bounds = {"start": [0], "end": [1 << 18]}
    model = make_model(nodes, {"x": (np.float32, ["n"])}, ["y"], bounds)
    code = """
        from pathlib import Path
        peak = lambda: int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
        session = ingot.Session(paths[0])
        x = np.ones(1 << 25, np.float32)
        before = peak()
        for _ in range(128):
            session.run(None, {"x": x})
        print((peak() - before) // 1024)
    """
    # The input has 128 MB, as have all the outputs together.
    assert int(script(code, model)) < 32


def beside(libraries, ingot_first, model):
    """Code that imports in the given order, and then uses each library."""
    names = ["ingot", *libraries] if ingot_first else [*libraries, "ingot"]
    return textwrap.dedent(f"""
        import {", ".join(names)}, numpy as np
        model = onnx.load("{model}")
        feed = {{"image": np.full((2, 1, 28, 28), 9, np.float32)}}
        session = ingot.Session(model)
        (logits,) = session.run(None, feed)
        onnx.checker.check_model(model, full_check=True)
    """)


@pytest.mark.parametrize("ingot_first", [True, False])
def test_beside_onnx(python, fashion, ingot_first):
    result = python(
        "-c", beside(["onnx"], ingot_first, fashion / "model.onnx") + "print(logits.shape)"
    )
    assert (result.stdout, result.stderr) == ("(2, 10)\n", "")


@pytest.mark.parametrize("ingot_first", [True, False])
def test_beside_onnx_runtime_and_torch(models_python, fashion, ingot_first):
    code = beside(["onnx", "onnxruntime", "torch"], ingot_first, fashion / "model.onnx")
    code += textwrap.dedent("""
        peer = onnxruntime.InferenceSession(model.SerializeToString())
        np.testing.assert_allclose(logits, peer.run(None, feed)[0], atol=1e-4)
        ports = lambda s: [(p.name, p.type, p.shape) for p in s.get_inputs() + s.get_outputs()]
        assert ports(session) == ports(peer)
        pooled = torch.nn.functional.conv2d(torch.ones(2, 1, 30, 30), torch.ones(1, 1, 3, 3))
        np.testing.assert_array_equal(session.run(None, {"image": pooled})[0], logits)
    """)
    assert not models_python("-c", code).stderr


def test_the_module_is_the_command_too(python):
    assert python("-m", "ingot", "--version").stdout.startswith(f"ingot {ingot.__version__} ")
    assert "error:" in python("-m", "ingot", "optimize", status=2).stderr


def test_the_stub_names_what_the_compiled_part_has(root):
    def check(statements, owner):
        declared = {
            (getattr(entry, "name", None) or entry.target.id): entry
            for entry in statements
            if isinstance(entry, ast.FunctionDef | ast.ClassDef | ast.AnnAssign)
        }
        assert {n for n in declared if n[0] != "_"} == {n for n in dir(owner) if n[0] != "_"}
        for name, entry in declared.items():
            if isinstance(entry, ast.ClassDef):
                check(entry.body, getattr(owner, name))

    check(
        ast.parse((root / "python/ingot/_native.pyi").read_text()).body,
        sys.modules["ingot._native"],
    )
