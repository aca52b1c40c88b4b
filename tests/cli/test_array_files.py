"""Arrays go through a model that changes nothing, and NumPy judges what comes out."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

DATA = np.arange(24).reshape(2, 3, 4)


@pytest.fixture
def identity(make_model):
    def make(example):
        return make_model([helper.make_node("Identity", ["x"], ["y"])], {"x": example}, ["y"])

    return make


@pytest.fixture
def read_back(ingot, identity, new_path):
    def read(path, expected):
        output = new_path(".npz")
        ingot("run", identity(expected), "--data", path, "-o", output)
        with np.load(output) as arrays:
            np.testing.assert_array_equal(arrays["y"], expected, strict=True)

    return read


@pytest.mark.parametrize(
    "code", ["?", "u1", "i1", ">u2", "<i2", "<u4", ">i4", ">u8", "<i8", ">f2", ">f4", "<f8"]
)
def test_every_type_and_byte_order(code, read_back, new_path):
    array = DATA.astype(code)
    np.save(path := new_path(".npy"), array)
    read_back(path, array.astype(array.dtype.newbyteorder("=")))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_in_fortran_order(version, read_back, new_path):
    with (path := new_path(".npy")).open("wb") as file:
        np.lib.format.write_array(file, np.asfortranarray(DATA), version)
    read_back(path, DATA)


@pytest.mark.parametrize("shape", [(), (3,), (0, 2)])
def test_scalars_vectors_and_empty_arrays(shape, read_back, new_path):
    np.save(path := new_path(".npy"), np.ones(shape))
    read_back(path, np.ones(shape))


def test_a_compressed_archive_may_hold_anything_else(read_back, new_path):
    np.savez_compressed(path := new_path(".npz"), names=np.array([None, "a"]), x=DATA)
    read_back(path, DATA)


@pytest.mark.parametrize(("stored", "needed"), [("f8", "f4"), ("i4", "i8"), (">f8", "f4")])
def test_numpys_default_types_are_converted(stored, needed, read_back, new_path):
    array = (DATA * 1.1).astype(stored)
    np.save(path := new_path(".npy"), array)
    read_back(path, array.astype(needed))


def test_an_unnamed_array_under_an_odd_path(read_back, tmp_path):
    (tmp_path / "mes données").mkdir()
    with (path := tmp_path / "mes données/été 1.NPZ").open("wb") as file:
        np.savez_compressed(file, DATA)
    (path.parent / ".DS_Store").write_text("stray")
    read_back(path.parent, DATA)


def test_models_and_outputs_end_in_any_letter_case(ingot, identity, save_arrays, tmp_path):
    identity(DATA).rename(tmp_path / "A.ONNX")
    ingot("optimize", "A.ONNX", "-o", "B.Onnx")
    ingot("optimize", "B.Onnx", "-o", "C.INGOT")
    ingot("run", "C.INGOT", "--data", save_arrays({"x": DATA}), "-o", "D.NPZ")
    with np.load(tmp_path / "D.NPZ") as arrays:
        np.testing.assert_array_equal(arrays["y"], DATA)


@pytest.mark.parametrize("name", ["blob", "model.bin", "model.onnx"])
def test_an_ingot_file_is_known_under_any_name(ingot, identity, optimized, run_file, name):
    renamed = optimized(identity(DATA)).rename(ingot.folder / name)
    np.testing.assert_array_equal(run_file(renamed, {"x": DATA})["y"], DATA)
    assert "an ONNX model is needed" in ingot.refuses("optimize", renamed, "-o", "again.ingot")


def test_ingot_run_converts_what_it_can_without_loss(ingot_run, identity, optimized, tmp_path):
    arguments = [optimized(identity(DATA.astype("u1"))), "--input", "x=x.npy", "-o", "out"]
    np.save(tmp_path / "x.npy", DATA + 250)
    assert "x.npy: it needs u8, which cannot hold the value 256" in ingot_run.refuses(*arguments)
    np.save(tmp_path / "x.npy", DATA.astype("f8"))
    assert "no scaling" in ingot_run(*arguments).stderr
    result = np.load(tmp_path / "out/output_0.npy")
    np.testing.assert_array_equal(result, DATA.astype("u1"), strict=True)


def test_outputs_as_onnx_tensors(ingot, identity, save_arrays, tmp_path):
    ingot("run", identity(DATA), "--data", save_arrays({"x": DATA}), "-o", "out")
    tensor = onnx.load_tensor(tmp_path / "out/output_0.pb")
    assert tensor.name == "y"
    np.testing.assert_array_equal(numpy_helper.to_array(tensor), DATA, strict=True)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([None]), "pickled"),
        (np.array(["text"]), "'<U4'"),
        (np.array([1j]), "'<c16'"),
        (np.zeros(1, [("a", "f4")]), "records"),
    ],
)
def test_arrays_of_other_things_are_refused(array, cause, ingot, identity, new_path):
    np.save(path := new_path(".npy"), array)
    message = ingot.refuses("run", identity(DATA), "--data", path, "-o", "out.npz")
    assert path.name in message
    assert cause in message


def test_a_bare_pickle_is_refused(ingot, identity, new_path):
    DATA.dump(path := new_path(".npy"))
    message = ingot.refuses("run", identity(DATA), "--data", path, "-o", "out.npz")
    assert f"{path.name}: it is not a .npy file, but a Python pickle" in message


@pytest.mark.parametrize(("ending", "save"), [(".npy", np.save), (".npz", np.savez)])
def test_a_truncated_file_is_refused(ending, save, ingot, identity, new_path):
    save(path := new_path(ending), DATA)
    path.write_bytes(path.read_bytes()[:-9])
    assert "truncated" in ingot.refuses("run", identity(DATA), "--data", path, "-o", "out.npz")


def test_a_changed_byte_in_an_archive_is_refused(ingot, identity, save_arrays):
    path = save_arrays({"x": DATA})
    path.write_bytes(path.read_bytes().replace(DATA.tobytes(), (DATA + 1).tobytes()))
    assert "damaged" in ingot.refuses("run", identity(DATA), "--data", path, "-o", "out.npz")
