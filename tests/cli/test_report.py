"""What --report writes, read without a browser. test_report_page.py uses one."""

import json
import re

import numpy as np
import pytest
from onnx import TensorProto, helper
from quantized_models import WIDTH, Chain, decibels, untimed, weights
from report_markup import figure, read_page, rows_of, text_of, tiles_of
from small_models import change_weights, floats, node

X = floats(64, WIDTH)


@pytest.fixture
def report(ingot, tmp_path):
    """Runs a command with --report. Returns the page and the command's JSON."""

    def run(*arguments, status=0):
        result = ingot.json(*arguments, "--report", "page.html", status=status)
        return read_page(tmp_path / "page.html"), result

    return run


def outcome_of(page):
    return page.find(".//*[@id='verdict']").get("data-outcome")


def graphs_of(page):
    return json.loads(page.find(".//script[@id='graphs']").text)


def test_optimize_shows_sizes_graphs_and_times(report, fashion, tmp_path):
    page, result = report("optimize", fashion / "model.onnx", "-o", "m.ingot")
    assert outcome_of(page) == "passed"
    assert text_of(page, "h1") == "m.ingot matches model.onnx"
    assert tiles_of(page)["Size"] == f"{(tmp_path / 'm.ingot').stat().st_size / 1e3:.1f} kB"
    graphs = graphs_of(page)
    for side, size in [("original", result["before"]), ("model", result["after"])]:
        assert sum("is_port" not in it for it in graphs[side]["nodes"]) == size["nodes"]
    original, model = graphs["original"]["nodes"], graphs["model"]["nodes"]
    for norm in [it for it in original if it["op"] == "BatchNormalization"]:
        assert any("Conv" in model[twin]["op"] for twin in norm["twins"])
    shares = [figure(row["Share"]) for row in rows_of(page, "time")]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(100, abs=1)
    assert page.find(".//*[@id='ranges']") is None


def test_a_report_changes_no_result(ingot, make_model, save_arrays, tmp_path):
    arguments = ["quantize", Chain(make_model).path, "--data", save_arrays({"x": X})]
    plain = ingot(*arguments, "-o", "m.ingot", "--json")
    model = (tmp_path / "m.ingot").read_bytes()
    reported = ingot(*arguments, "-o", "m.ingot", "--json", "--report", "page.html")
    assert untimed(json.loads(reported.stdout)) == untimed(json.loads(plain.stdout))
    assert reported.stderr == plain.stderr
    assert (tmp_path / "m.ingot").read_bytes() == model


def test_verify_states_the_error_that_numpy_finds(
    report, make_model, quantized, run_file, save_arrays
):
    chain = Chain(make_model)
    model, _ = quantized(chain.path, {"x": X})
    page, _ = report("verify", chain.path, model, "--data", save_arrays({"x": X}))
    expected = decibels(run_file(model, {"x": X})["y"], chain(X))
    assert figure(tiles_of(page)["SQNR"]) == pytest.approx(expected, abs=0.1)
    assert figure(rows_of(page, "verdict")[0]["SQNR"]) == pytest.approx(expected, abs=0.1)


def test_a_failed_check_puts_the_changed_layer_first(report, fashion, tmp_path):
    original = fashion / "model.onnx"
    changed = change_weights(original, tmp_path / "changed.onnx", lambda w: w * 1.5, layer=2)
    page, _ = report("verify", original, changed, status=1)
    assert outcome_of(page) == "failed"
    assert "logits" in text_of(page, "ul[@class='findings']")
    convolutions = [it["name"] for it in graphs_of(page)["model"]["nodes"] if it["op"] == "Conv"]
    first, second = rows_of(page, "errors")[:2]
    assert first["Layer, worst first"] == convolutions[2]
    assert figure(first["Own"]) == pytest.approx(20 * np.log10(1 / 0.5), abs=0.1)
    assert second["Own"] == "exact" or figure(second["Own"]) > 100


def test_a_missed_budget_leaves_a_report_and_no_model(report, make_model, save_arrays, tmp_path):
    flags = ["--data", save_arrays({"x": X}), "--min-sqnr", 120, "-o", "m.ingot"]
    page, _ = report("quantize", Chain(make_model).path, *flags, status=1)
    assert not (tmp_path / "m.ingot").exists()
    assert outcome_of(page) == "failed"
    assert text_of(page, "h1") == "m.ingot cannot meet its budget"
    assert all(figure(row["At the output"]) < 120 for row in rows_of(page, "errors")[:3])


def test_models_that_cannot_be_compared_are_still_drawn(report, make_model):
    original, other = (make_model([node("Relu", "x", y)], {"x": X}, [y]) for y in "yz")
    page, _ = report("verify", original, other, status=1)
    assert "'y'" in text_of(page, "ul[@class='findings']")
    assert "other inputs or outputs" in text_of(page, "*[@id='errors']")
    assert set(graphs_of(page)) == {"original", "model"}


def test_stored_outputs_give_one_graph(report, optimized, fashion):
    page, _ = report("verify", optimized(fashion / "model.onnx"), "--expect", fashion / "expected")
    assert outcome_of(page) == "passed"
    assert set(graphs_of(page)) == {"model"}
    assert "needs the original" in text_of(page, "*[@id='errors']")


def test_the_verdict_covers_every_instruction_set(report, make_model, optimized):
    original = Chain(make_model).path
    page, result = report("verify", original, optimized(original), "--all-isas")
    for run in result["isas"]:
        assert run["instruction_set"]["onednn"] in text_of(page, "*[@id='verdict']/header")


@pytest.mark.parametrize(
    ("model", "remembered"),
    [("m.ingot", "it is excluded"), ("m.onnx", "the file does not record why")],
)
def test_float_layers_come_with_reasons(report, make_model, save_arrays, model, remembered):
    original, data = Chain(make_model).path, save_arrays({"x": X})
    made, _ = report("quantize", original, "--data", data, "--exclude", "fc1", "-o", model)
    verified, _ = report("verify", original, model, "--data", data)
    for page, reason in [(made, "it is excluded"), (verified, remembered)]:
        assert [(row["Layer"], row["Reason"]) for row in rows_of(page, "float")] == [
            ("fc1", reason)
        ]


@pytest.mark.parametrize("ending", [".ingot", ".onnx"])
def test_a_histogram_shows_what_its_range_clips(report, make_model, quantized, save_arrays, ending):
    width = 256
    inputs, constants = {"x": (np.float32, ["batch", width])}, {"w": weights(width, 8, seed=1)}
    original = make_model([node("MatMul", "x w", "y")], inputs, ["y"], constants)
    ramp = np.linspace(0, 1, 32 * width, dtype=np.float32)
    x = np.random.default_rng(0).permutation(ramp).reshape(32, width)
    flags = ["--static", "--method", "minmax", "--skip", "equalization,smoothing"]
    model, _ = quantized(original, {"x": x}, *flags, ending=ending)
    page, _ = report("verify", original, model, "--data", save_arrays({"x": 4 * x}), status=1)
    chosen, clipping = page.find(".//figure[@class='histogram']").findall("p")
    assert chosen.text == "range 0 to 1"
    assert figure(clipping.text) == pytest.approx(75, abs=0.5)
    # The band covers the first quarter of the axis.
    plot = page.find(".//figure[@class='histogram']/svg")
    band = float(plot.find("rect").get("width")) / float(plot.get("viewbox").split()[2])
    assert band == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("flags", [["--static", "--fast"], ["--static"], ["--dynamic"]])
def test_scaled_channels_keep_their_histograms(report, make_model, save_arrays, flags):
    """Smoothing and row scaling put tensors of their own in the place of the user's."""
    x = X * np.float32(2) ** np.linspace(-4, 4, WIDTH, dtype=np.float32)
    w = weights(WIDTH, WIDTH, seed=1) / np.abs(x).max(axis=0)[:, None]
    original = make_model([node("MatMul", "x w", "y")], {"x": X[:1]}, ["y"], {"w": w})
    data = ["--data", save_arrays({"x": x})]
    made, _ = report("quantize", original, *data, *flags, "-o", "m.ingot")
    verified, _ = report("verify", original, "m.ingot", *data)
    for page in [made, verified]:
        assert text_of(page, "figure[@class='histogram']/figcaption").startswith("x/smoothed")


def test_a_stream_shows_its_drift(report, make_model, optimized, save_arrays):
    nodes = [node("Add", "x state", "sum"), node("Tanh", "sum", "next")]
    original = make_model(nodes, {"x": X[:1], "state": X[:1]}, ["next"])
    flags = ["--data", save_arrays({"x": X}), "--state", "next=state"]
    page, _ = report("verify", original, optimized(original), *flags)
    assert page.find(".//*[@aria-label='Drift']//tbody/tr") is not None
    assert rows_of(page, "errors")


def test_an_endless_loop_is_not_timed(report, make_model):
    types = {"i": TensorProto.INT64, "c": TensorProto.BOOL, "v": TensorProto.FLOAT}
    ports = [helper.make_tensor_value_info(name, element, []) for name, element in types.items()]
    body = helper.make_graph([], "body", ports, ports[1:])
    loop = helper.make_node("Loop", ["", "go", "x"], ["y"], body=body)
    model = make_model([loop], {"x": (np.float32, [])}, ["y"], {"go": True})
    page, _ = report("optimize", model, "-o", "m.ingot")
    assert outcome_of(page) == "warning"
    assert "loops ran" in text_of(page, "*[@id='time']")


def test_the_page_refers_to_no_other_file(report, fashion):
    page, _ = report("optimize", fashion / "model.onnx", "-o", "m.ingot")
    links = [it.get(key) for it in page.iter() for key in ["href", "src"] if key in it.attrib]
    assert links
    assert all(link.startswith("#") for link in links)
    policy = page.find(".//meta[@http-equiv='Content-Security-Policy']").get("content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert not re.search(r"url\(|@import", text_of(page, "style"))


def test_a_bad_path_is_refused_before_any_work(ingot, make_model, tmp_path):
    model = Chain(make_model).path
    (tmp_path / "link.html").symlink_to(model)
    (tmp_path / "folder.html").mkdir()
    for command in [
        ["optimize", model, "-o", "m.ingot"],
        ["quantize", model, "--dynamic", "-o", "m.ingot"],
        ["verify", model, model],
    ]:
        assert "must end in .html" in ingot.refuses(*command, "--report", "page.txt")
        assert "would overwrite" in ingot.refuses(*command, "--report", "link.html")
        assert "absent" in ingot.refuses(*command, "--report", "absent/page.html")
        assert "folder.html" in ingot.refuses(*command, "--report", "folder.html")


def test_an_error_leaves_the_last_report(ingot, make_model, save_arrays, tmp_path):
    (tmp_path / "page.html").write_text("the last one")
    model = Chain(make_model).path
    too_narrow = save_arrays({"x": X[:, :3]})
    ingot.refuses("verify", model, model, "--data", too_narrow, "--report", "page.html")
    assert (tmp_path / "page.html").read_text() == "the last one"


def test_size_and_speed_lead(report, make_model, save_arrays):
    model, data = Chain(make_model).path, save_arrays({"x": X})
    page, _ = report("quantize", model, "--data", data, "-o", "m.ingot")
    assert list(tiles_of(page))[:2] == ["Size", "Speed against fp32"]


def exhibits_of(report, make_model, save_arrays, x, change, *flags):
    """Of an output that is the input, and of a model that adds `change` to it."""
    inputs = {"x": (np.float32, ("batch", *x.shape[1:]))}
    original, changed = (
        make_model([node("Add", "x c", "y")], inputs, ["y"], {"c": np.float32(it)})
        for it in (0, change)
    )
    data = save_arrays({"x": x})
    page, _ = report("verify", original, changed, "--data", data, *flags, status=1)
    return page.findall(".//*[@id='samples']//figure")


def hues_of(exhibit):
    return [[it.get("data-hue") for it in side.iter("path")] for side in exhibit.iter("svg")]


def test_the_worst_masks_are_drawn(report, make_model, save_arrays):
    x = np.zeros((5, 2, 16, 16), np.float32)
    x[:, 0] = 2
    x[:, 1, :4] = 9
    x[3, 1, 8:] = 1.5
    change = np.reshape([0, 1], (2, 1, 1))
    exhibits = exhibits_of(report, make_model, save_arrays, x, change, "--kind", "y=classes")
    assert [it.get("data-form") for it in exhibits] == ["mask"] * 3
    assert text_of(exhibits[0], "code").endswith("[3]")
    assert figure(text_of(exhibits[0], "span")) == 50
    assert hues_of(exhibits[0]) == [["1"], ["1", "changed"]]


def test_the_worst_boxes_are_drawn(report, make_model, save_arrays):
    x = np.float32([[[10, 10, 50, 60, 0.9, 2], [100, 20, 130, 90, 0.8, 3]]])
    change = [[0] * 6, [60, 0, 60, 0, 0, 0]]
    (exhibit,) = exhibits_of(report, make_model, save_arrays, x, change, "--kind", "y=detections")
    assert text_of(exhibit, "span").startswith("1 lost, 1 added")
    assert hues_of(exhibit) == [["2", "changed"]] * 2


def test_a_changed_top_class_comes_first(report, make_model, save_arrays):
    x = np.float32([[9, 1, 0], [2, 1, 0], [0, 0, 5]])
    exhibit, *_ = exhibits_of(report, make_model, save_arrays, x, [0, 2, 0], "--kind", "y=classes")
    assert [side.findtext("text") for side in exhibit.iter("svg")] == ["class 0: 2", "class 1: 3"]
