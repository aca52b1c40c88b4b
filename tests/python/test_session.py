"""`ingot.Session`: what it takes, gives and refuses."""

import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from quantized_models import WIDTH
from small_models import floats, node

import ingot

X = floats(5, WIDTH)


@pytest.fixture
def identity(make_model):
    """A session that returns its input of the given type, in any shape."""

    def make(dtype):
        return ingot.Session(make_model([node("Identity", "x", "y")], {"x": (dtype, None)}, ["y"]))

    return make


@pytest.fixture
def two_outputs(make_model):
    nodes = [node("Add", "a b", "sum"), node("Mul", "a b", "product")]
    inputs = {"a": (np.float32, ["rows", 2]), "b": (np.float32, [None, 2])}
    return make_model(nodes, inputs, ["sum", "product"])


def test_takes_a_model_in_every_form(chain, tmp_path):
    stored = tmp_path / "m.ingot"
    ingot.optimize(chain.path, stored)
    in_memory = [chain.path.read_bytes(), bytearray(stored.read_bytes()), onnx.load(chain.path)]
    sessions = [ingot.Session(form) for form in [chain.path, str(stored), *in_memory]]
    sessions.append(ingot.Session(chain.path, optimize=False))
    # No session may depend on what it was made from.
    in_memory.clear()
    for session in sessions:
        np.testing.assert_allclose(session.run(None, {"x": X})[0], chain(X), atol=1e-5)


def test_takes_the_arguments_of_onnx_runtime(chain):
    options = SimpleNamespace(intra_op_num_threads=1)
    session = ingot.InferenceSession(chain.path, options, providers=["CPUExecutionProvider"])
    (y,) = session.run(output_names=["y"], input_feed={"x": X}, run_options=None)
    np.testing.assert_allclose(y, chain(X), atol=1e-5)
    with pytest.raises(ingot.InvalidError, match="-1 is not from 0"):
        ingot.Session(chain.path, SimpleNamespace(intra_op_num_threads=-1))


def test_describes_its_ports(two_outputs):
    session = ingot.Session(two_outputs)
    session.get_inputs()[0].shape[0] = 1
    assert session.get_inputs() == [
        ingot.NodeArg("a", "tensor(float)", ["rows", 2]),
        ingot.NodeArg("b", "tensor(float)", [None, 2]),
    ]
    assert [(port.name, port.shape[1]) for port in session.get_outputs()] == [
        ("sum", 2),
        ("product", 2),
    ]
    assert ingot.Session(two_outputs, dim={"rows": 3}).get_inputs()[0].shape == [3, 2]


def test_gives_the_metadata(chain):
    model = onnx.load(chain.path)
    model.producer_name, model.model_version = "mill", 7
    helper.set_model_props(model, {"classes": "süß,salty"})
    meta = ingot.Session(model).get_modelmeta()
    assert (meta.producer_name, meta.version, meta.graph_name) == ("mill", 7, "test")
    assert meta.custom_metadata_map == {"classes": "süß,salty"}


def test_returns_the_outputs_that_are_asked_for(two_outputs):
    session = ingot.Session(two_outputs)
    feed = {"a": [[1, 2]], "b": [[3, 5]]}
    for names, expected in [
        (None, [[[4, 7]], [[3, 10]]]),
        ([], [[[4, 7]], [[3, 10]]]),
        (["product"], [[[3, 10]]]),
        (["product", "sum", "product"], [[[3, 10]], [[4, 7]], [[3, 10]]]),
    ]:
        assert [output.tolist() for output in session.run(names, feed)] == expected


@pytest.mark.parametrize("dtype", list("?bBhHiIlLefd"))
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_keeps_types_and_shapes(identity, dtype, shape):
    x = np.abs(5 * np.asarray(floats(*shape))).astype(dtype)
    np.testing.assert_array_equal(identity(dtype).run(None, {"x": x})[0], x, strict=True)


def test_reads_any_layout(chain):
    session = ingot.Session(chain.path)
    unaligned = np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    read_only = np.frombuffer(X.tobytes(), np.float32).reshape(X.shape)
    repeated = np.broadcast_to(X[0], X.shape)
    for x in [np.asfortranarray(X), X[::-2], X.astype(">f4"), unaligned, read_only, repeated]:
        np.testing.assert_allclose(session.run(None, {"x": x})[0], chain(x), atol=1e-5)


def test_outputs_are_the_callers_own(make_model):
    nodes = [node("Identity", "x", "same"), node("Neg", "x", "new"), node("Identity", "c", "fixed")]
    outputs = ["same", "new", "fixed"]
    session = ingot.Session(make_model(nodes, {"x": (np.float32, ["n"])}, outputs, {"c": [7]}))
    feeds = [np.full(size, index, np.float32) for index, size in enumerate([4, 4, 4, 2, 9])]
    for output in session.run(None, {"x": feeds[0]}):
        output[:] = 100
    kept = [session.run(None, {"x": x}) for x in feeds]
    del session
    for index, (x, (same, new, fixed)) in enumerate(zip(feeds, kept, strict=True)):
        assert (set(x), set(same), set(new), set(fixed)) == ({index}, {index}, {-index}, {7})


def test_copies_only_an_input_that_is_not_contiguous(make_model):
    model = make_model([node("ReduceMax", "x", "y")], {"x": (np.float32, ["n"])}, ["y"])
    session = ingot.Session(model)
    x = np.ones(1 << 20, np.float32)

    def allocated_for(array):
        tracemalloc.start()
        session.run(None, {"x": array})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert allocated_for(x) < x.nbytes / 100
    assert allocated_for(x[::-1]) >= x.nbytes


def test_takes_sequences_and_optionals(make_model):
    tensor = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
    inputs = {
        "items": helper.make_sequence_type_proto(tensor),
        "maybe": helper.make_optional_type_proto(tensor),
    }
    nodes = [node("SequenceErase", "items", "fewer"), node("OptionalHasElement", "maybe", "has")]
    session = ingot.Session(make_model(nodes, inputs, ["fewer", "has"]))
    types = ["seq(tensor(float))", "optional(tensor(float))"]
    assert [port.type for port in session.get_inputs()] == types
    fewer, has = session.run(None, {"items": [X, X[0]], "maybe": None})
    np.testing.assert_array_equal(fewer, [X])
    assert not has
    assert session.run(["has"], {"items": [X], "maybe": X})[0]


def test_freezes_initializers_unless_told_to_keep_them(make_model):
    one = np.ones(1, np.float32)
    model = make_model([node("Add", "x b", "y")], {"x": one, "b": one}, ["y"], {"b": one})
    feed = {"x": one, "b": 5 * one}
    with pytest.raises(ingot.InvalidError, match="keep-input"):
        ingot.Session(model).run(None, feed)
    kept = ingot.Session(model, keep_input="b")
    assert [port.name for port in kept.get_inputs()] == ["x"]
    assert kept.run(None, feed)[0] == 6
    assert kept.run(None, {"x": one})[0] == 2
    assert ingot.Session(model, set={"b": [0.5]}).run(None, {"x": one})[0] == 1.5


def test_takes_a_plugin(make_model, command):
    cap = node("SoftCap", "x", "y", domain="com.example", limit=0.5)
    model = make_model([cap], {"x": X}, ["y"], opset={"": 21, "com.example": 1})
    with pytest.raises(ingot.UnsupportedError, match="SoftCap"):
        ingot.Session(model)
    session = ingot.Session(model, plugin=command.path.parents[1] / "lib/libexample_plugin.so")
    np.testing.assert_allclose(session.run(None, {"x": X})[0], 0.5 * np.tanh(2 * X), 1e-5)


@pytest.mark.parametrize(
    ("names", "feed", "message"),
    [
        (None, {}, "input .x. is missing"),
        (None, {"x": X, "z": X}, "no input .z."),
        (None, {"x": X.astype(np.float64)}, "must be f32.* but is f64"),
        (None, {"x": X[:, :3]}, "must be"),
        (None, {"x": None}, "must be"),
        (None, {"x": "words"}, "no array of <U5"),
        (None, {"x": X.astype(np.complex64)}, "no array of complex64"),
        (["z"], {"x": X}, "no output 'z'; it has 'y'"),
    ],
)
def test_refuses_a_wrong_call_and_goes_on(chain, names, feed, message):
    session = ingot.Session(chain.path)
    with pytest.raises(ingot.InvalidError, match=message):
        session.run(names, feed)
    np.testing.assert_allclose(session.run(None, {"x": X})[0], chain(X), atol=1e-5)


@pytest.mark.parametrize(("dtype", "value"), [("int64", 1.5), ("uint8", -1), ("float16", 1e6)])
def test_refuses_a_number_that_would_change(identity, dtype, value):
    with pytest.raises(ingot.InvalidError, match="cannot hold"):
        identity(dtype).run(None, {"x": [value]})


def test_refuses_what_is_no_model(chain, tmp_path):
    with pytest.raises(OSError, match=r"missing\.onnx"):
        ingot.Session(tmp_path / "missing.onnx")
    with pytest.raises(ingot.InvalidError):
        ingot.Session(chain.path.read_bytes()[:100])
    with pytest.raises(TypeError, match="not int"):
        ingot.Session(3)
    with pytest.raises(ingot.InvalidError, match="only where an ONNX model is optimized"):
        ingot.Session(chain.path, optimize=False, dim={"batch": 1})


@pytest.mark.parametrize("form", ["ingot", "onnx", "external data"])
def test_a_session_outlives_its_files(chain, tmp_path, form):
    folder = tmp_path / "served"
    folder.mkdir()
    path = folder / ("m.ingot" if form == "ingot" else "m.onnx")
    if form == "ingot":
        ingot.optimize(chain.path, path)
    else:
        is_outside = form == "external data"
        onnx.save(onnx.load(chain.path), path, save_as_external_data=is_outside, size_threshold=0)
    expected = ingot.Session(chain.path).run(None, {"x": X})[0]
    sessions = [ingot.Session(path), ingot.Session(path)]
    for session, is_truncated in zip(sessions, [False, True], strict=True):
        for file in folder.iterdir():
            file.write_bytes(b"" if is_truncated else bytes(file.stat().st_size))
        np.testing.assert_allclose(session.run(None, {"x": X})[0], expected, atol=1e-5)


def test_maps_a_file_only_on_request(chain, tmp_path):
    path = tmp_path / "m.ingot"
    ingot.optimize(chain.path, path)
    expected = ingot.Session(path).run(None, {"x": X})[0]
    for in_place in (False, True):
        session = ingot.Session(path, in_place=in_place)
        assert (str(path) in Path("/proc/self/maps").read_text()) == in_place
        np.testing.assert_array_equal(session.run(None, {"x": X})[0], expected)
    with pytest.raises(ingot.InvalidError, match="in_place"):
        ingot.Session(chain.path, in_place=True)
