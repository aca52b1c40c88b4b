"""`optimize`, `quantize`, `calibrate` and `verify`, against the command and against NumPy."""

import inspect
import logging
import re
import runpy
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from quantized_models import WIDTH, decibels, untimed
from small_models import floats, node

import ingot

X = floats(64, WIDTH, seed=1)
BATCHES = [{"x": rows} for rows in np.split(X, 16)]


class Reader:
    def __init__(self):
        self.batches = iter(BATCHES)

    def get_next(self):
        return next(self.batches, None)


def reusing_one_buffer():
    buffer = np.empty_like(BATCHES[0]["x"])
    for batch in BATCHES:
        buffer[:] = batch["x"]
        yield {"x": buffer}


@pytest.fixture
def samples(tmp_path):
    """BATCHES as a folder of files."""
    folder = tmp_path / "samples"
    folder.mkdir()
    for index, batch in enumerate(BATCHES):
        np.savez(folder / f"{index}.npz", **batch)
    return folder


@pytest.fixture
def output(tmp_path):
    return tmp_path / "m.ingot"


@pytest.mark.parametrize("job", ["optimize", "quantize", "calibrate", "verify"])
def test_every_flag_is_an_argument(command, job):
    flags = set(re.findall(r"(?m)^ +(?:-\w, +)?--([\w-]+)", command(job, "--help").stdout))
    # The result holds what the first three print, and `set_max_memory` stands for the last.
    elsewhere = {"help", "json", "explain", "max-memory"}
    arguments = set(inspect.signature(getattr(ingot, job)).parameters)
    positional = {"original", "model"}
    expected = {flag.replace("-", "_") for flag in flags - elsewhere}
    assert arguments - positional - {"metric"} == expected


@pytest.mark.parametrize(
    "data",
    [
        lambda: BATCHES,
        lambda: iter(BATCHES),
        lambda: (batch["x"] for batch in BATCHES),
        lambda: ({"x": batch["x"].tolist()} for batch in BATCHES),
        Reader,
        reusing_one_buffer,
    ],
)
def test_every_kind_of_data_gives_the_commands_file(chain, command, samples, output, data):
    printed = command.json("quantize", chain.path, "--data", samples, "-o", "expected.ingot")
    assert untimed(ingot.quantize(chain.path, output, data())) == untimed(printed)
    assert output.read_bytes() == (output.parent / "expected.ingot").read_bytes()
    assert decibels(ingot.Session(output).run(None, {"x": X})[0], chain(X)) > 25


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"method": "minmax", "static": True}, "--method minmax --static"),
        ({"percentile": np.float32(99.5)}, "--percentile 99.5"),
        ({"per_channel": False, "symmetric": True}, "--per-tensor --symmetric"),
        ({"weights_only": "int4"}, "--weights-only int4"),
        ({"weight_range": "full", "fast": True}, "--weight-range full --fast"),
        ({"exclude": "fc1", "skip": ["smoothing"]}, "--exclude fc1 --skip smoothing"),
        ({"dynamic": True, "shape": {"x": (4, WIDTH)}}, f"--dynamic --shape x=4x{WIDTH}"),
        ({"min_sqnr": {"y": 20, None: 90}}, "--min-sqnr y=20 --min-sqnr 90"),
        (
            {"crop": (8, 9), "mean": np.array([1, 2, 3]), "pixel_scale": 255, "bgr": True},
            "--crop 8x9 --mean 1,2,3 --pixel-scale 255 --bgr",
        ),
    ],
)
def test_options_mean_what_the_flags_do(chain, command, samples, output, options, flags):
    command("quantize", chain.path, "--data", samples, "-o", "expected.ingot", *flags.split())
    ingot.quantize(chain.path, output, samples, **options)
    assert output.read_bytes() == (output.parent / "expected.ingot").read_bytes()


def test_optimize_writes_standard_onnx(chain, tmp_path):
    result = ingot.optimize(onnx.load(chain.path), tmp_path / "m.onnx", opset=18, data={"x": X})
    assert result.check.status == "passed"
    assert onnx.load(tmp_path / "m.onnx").opset_import[0].version == 18


def test_a_profile_stands_in_for_data(chain, output, tmp_path):
    assert ingot.calibrate(chain.path, tmp_path / "p.json", BATCHES).samples == len(X)
    assert ingot.quantize(chain.path, output, profile=tmp_path / "p.json").int8_layers == 3


def test_verify_is_true_or_false(chain, output):
    ingot.quantize(chain.path, output, X)
    actual = ingot.Session(output).run(None, {"x": X})[0]
    labels = chain(X).argmax(axis=1)
    verdict = ingot.verify(chain.path, output.read_bytes(), BATCHES, labels=np.split(labels, 16))
    assert verdict
    assert verdict.outputs[0].sqnr_db == pytest.approx(decibels(actual, chain(X)), abs=0.01)
    assert verdict.accuracy.original == 1
    assert verdict.accuracy.model == np.mean(actual.argmax(axis=1) == labels)
    assert not ingot.verify(chain.path, output, BATCHES, min_sqnr=100)


@pytest.mark.parametrize("job", [ingot.optimize, ingot.quantize])
def test_a_stored_self_test_runs(chain, output, job):
    job(chain.path, output, data=X)
    with pytest.raises(ingot.InvalidError, match="no self-test"):
        ingot.self_test(output)
    assert job(chain.path, output, data=X, self_test=True).self_test.sample is None
    assert ingot.self_test(output).passed
    assert (
        job(chain.path, output, data=X, self_test_data=BATCHES).self_test.sample
        == "self_test_data[0][0]"
    )
    assert ingot.self_test(output.read_bytes(), threads=1).outputs[0].name == "y"


def test_each_job_writes_its_report(chain, output, tmp_path):
    model = onnx.load(chain.path)
    ingot.optimize(model, output, report=tmp_path / "optimize.html")
    ingot.quantize(model, output, BATCHES, report=tmp_path / "quantize.html")
    ingot.verify(model, output, BATCHES, report=tmp_path / "verify.html")
    for job in ("optimize", "quantize", "verify"):
        page = (tmp_path / f"{job}.html").read_text()
        assert "fc1" in page
        assert tempfile.gettempdir() + "/ingot-" not in page


def test_verify_takes_stored_outputs(fashion):
    assert ingot.verify(fashion / "model.onnx", expect=fashion / "expected").samples > 0


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"strict": True, "threshold": {"y": 0.5}}, "--strict --threshold y=0.5"),
        ({"all_isas": True, "min_sqnr": 100}, "--all-isas --min-sqnr 100"),
    ],
)
def test_verify_gives_what_the_command_prints(chain, command, samples, output, options, flags):
    ingot.quantize(chain.path, output, samples)
    words = ["verify", chain.path, output, "--data", samples, *flags.split()]
    assert ingot.verify(chain.path, output, samples, **options) == command.json(*words, status=None)


@pytest.mark.parametrize("all_isas", [False, True])
def test_an_error_names_the_sample(chain, all_isas):
    with pytest.raises(ingot.InvalidError, match=r"data\[1\]") as error:
        ingot.verify(chain.path, chain.path, [{"x": X}, {"x": X[:, :3]}], all_isas=all_isas)
    assert tempfile.gettempdir() + "/ingot-" not in str(error.value)


def broken_generator():
    yield {"x": X}
    raise ZeroDivisionError("the user's own")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"data": []}, ingot.InvalidError, "no samples"),
        ({"data": None}, ingot.InvalidError, "needs samples"),
        ({"data": [(X, 1)]}, TypeError, r"data\[0\] must be a dict"),
        ({"data": [{"x": None}]}, TypeError, "must be an array"),
        ({"data": [{"x": np.where(X > 2, np.nan, X)}]}, ingot.InvalidError, "NaN"),
        ({"data": broken_generator()}, ZeroDivisionError, "the user's own"),
        ({"method": "best"}, ingot.InvalidError, "mse"),
        ({"percentile": "high"}, ingot.InvalidError, "--percentile.*not a number"),
        ({"fast": "no"}, ingot.InvalidError, "not True or False"),
        ({"exclude": ["nothing"]}, ingot.InvalidError, "nothing"),
        ({"min_sqnr": 200}, ingot.CheckError, "cannot be met"),
    ],
)
def test_a_failure_leaves_no_file(chain, tmp_path, monkeypatch, options, error, message):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(error, match=message):
        ingot.quantize(chain.path, tmp_path / "m.ingot", **{"data": X, **options})
    assert list(tmp_path.iterdir()) == [chain.path]


def test_notes_are_logged_and_warnings_raised(make_model, output, caplog, capfd):
    model = make_model([node("Add", "x b", "y")], {"x": X, "b": X}, ["y"], {"b": X})
    with caplog.at_level(logging.INFO, "ingot"), pytest.warns(ingot.QuantizationWarning) as caught:
        ingot.quantize(model, output, {"x": X})
    assert "no layer was quantized" in str(caught[0].message)
    assert caught[0].filename == __file__
    assert "keep-input" in caplog.text
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("data", [X, {"x": X}, BATCHES, tuple(BATCHES)])
def test_arrays_in_memory_need_no_temporary_file(chain, output, tmp_path, monkeypatch, data):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert ingot.quantize(chain.path, output, data).calibration_samples == len(X) * 3 // 4
    verdict = ingot.verify(chain.path, output, data, labels=chain(X).argmax(axis=1))
    assert verdict.accuracy.original == 1


def test_an_array_that_no_input_takes_may_hold_text(chain, output):
    assert ingot.quantize(chain.path, output, {"x": X, "names": ["cat"] * len(X)}).passed


def test_an_unknown_keyword_is_refused(chain, output):
    with pytest.raises(TypeError, match="unexpected keyword argument 'quick'"):
        ingot.quantize(chain.path, output, X, quick=True)


def test_the_reference_and_the_stub_follow_the_declarations(root):
    references = runpy.run_path(root / "cmake/write_reference.py")["references"]
    for name, text in references(Path(ingot.__file__).parents[2]).items():
        assert (root / name).read_text() == text, "run `make reference`"
