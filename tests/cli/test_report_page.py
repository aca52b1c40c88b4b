"""The report as a reader uses it, in headless Chromium."""

import itertools
import shutil

import numpy as np
import pytest
from browser import Browser
from onnx import TensorProto, helper
from quantized_models import WIDTH, weights
from small_models import floats, node

X = floats(64, WIDTH)
BEFORE, AFTER = '[data-pane="original"]', '[data-pane="model"]'


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, ingot, tmp_path):
    """Runs a command and opens its report, which must raise no error and fetch nothing."""
    path = tmp_path / "page.html"

    def open_report(*arguments, **view):
        ingot(*arguments, "--report", path)
        chromium.open(path, **view)
        return chromium

    yield open_report
    assert chromium.evaluate("document.readyState") == "complete"
    assert chromium.complaints == []
    assert chromium.requests == [path.resolve().as_uri()]


@pytest.fixture
def quantize_demo(fashion):
    data = ["--data", fashion / "calibration.npz", "--fast"]
    return ["quantize", fashion / "model.onnx", *data, "-o", "int8.ingot"]


def selected(page):
    return page.texts(".details .full-name")[0]


def overlap(a, b):
    return all(
        a[low] < b[high] and b[low] < a[high]
        for low, high in [("left", "right"), ("top", "bottom")]
    )


def test_names_stay_text(show, make_model, save_arrays):
    names = ["<script>", "</script><b>bold</b><!--", "\"'&amp; {{title}} {{>page.html}}"]
    source, result = "<i>in</i>", "<u>out</u>"
    tensors = [source, "<s>", "</style>", result]
    nodes = [
        helper.make_node("MatMul", [tensors[i], f"w{i}"], [f"s{i}"], name=name)
        for i, name in enumerate(names)
    ]
    tanhs = [helper.make_node("Tanh", [f"s{i}"], [tensors[i + 1]], "a\x1b[2J") for i in range(3)]
    model = make_model(
        [it for pair in zip(nodes, tanhs, strict=True) for it in pair],
        {source: (np.float32, ["<em>", WIDTH])},
        [result],
        {f"w{i}": weights(WIDTH, WIDTH, seed=i) for i in range(3)},
    )
    flags = ["--data", save_arrays({source: X}), "--static", "--exclude", "<script>"]
    page = show("quantize", model, *flags, "-o", "<q>.ingot")

    assert page.each("script", "it.type") == ["application/json", "module"]
    assert page.texts("i, u, s, q, em") == []
    assert "bold" not in page.texts("b")
    assert "\x1b" not in page.texts("body")[0]
    assert "<q>.ingot" in page.evaluate("document.title")
    assert page.texts("#verdict tbody th") == [result]
    assert page.texts("#float tbody th") == ["<script>"]
    assert set(names) <= set(page.texts("#errors tbody th"))
    for name in names:
        page.search(name)
        assert selected(page) == name
    page.search("<script>")
    assert page.texts(f"{BEFORE} .marked .name")[0] == "<script>"


def test_a_row_leads_to_its_node_and_the_twins(show, quantize_demo):
    page = show(*quantize_demo)
    row = "#errors tbody tr:nth-child(3)"
    page.click(f"{row} a")
    assert selected(page) == page.texts(f"{row} th")[0]
    assert page.texts(f"{row} .number")[0] == page.texts(f"{AFTER} .marked .figure")[0]
    assert {"Conv", "BatchNormalization"} <= set(page.texts(f"{BEFORE} .marked .op"))
    assert page.texts(".details .histogram")
    assert overlap(page.boxes(f"{AFTER} .node.marked")[0], page.boxes(f"{AFTER} .canvas")[0])


def test_keys_and_the_pointer_move_through_the_graph(show, make_model):
    nodes = [node("Softmax", f"t{i}", f"t{i + 1}", name=f"step{i}") for i in range(40)]
    page = show("optimize", make_model(nodes, {"t0": X}, ["t40"]), "-o", "m.ingot")
    page.search("step20")
    marked = f"{AFTER} .node.marked"
    page.click(marked)
    page.press("ArrowDown", "ArrowDown")
    assert selected(page) == "step22"

    def height_in_canvas():
        return page.boxes(marked)[0]["y"] - page.boxes(f"{AFTER} .canvas")[0]["y"]

    before = height_in_canvas()
    page.click(marked, drag_by=-50)
    assert height_in_canvas() == pytest.approx(before - 50, abs=1)
    page.press("0")
    assert len(page.boxes(f"{AFTER} .node")) == 42


def test_a_subgraph_opens_and_closes(show, make_model):
    def branch(op):
        result = helper.make_tensor_value_info(op, TensorProto.FLOAT, None)
        return helper.make_graph([node(op, "x", op, name=f"inner {op}")], op, [], [result])

    choice = node(
        "If", "c", "y", name="choice", then_branch=branch("Exp"), else_branch=branch("Neg")
    )
    page = show(
        "optimize", make_model([choice], {"c": np.array(True), "x": X}, ["y"]), "-o", "m.ingot"
    )
    page.search("inner Neg")
    assert page.each(f"{AFTER} select", "it.value") == ["else of choice"]
    page.click(f"{AFTER} .node.marked")
    page.press("Escape")
    assert selected(page) == "choice"
    page.press("Enter")
    assert "inner Exp" in page.texts(f"{AFTER} .node .name")


def test_two_thousand_nodes_stay_usable(show, make_model, tmp_path):
    nodes = []
    for i in range(500):
        nodes += [
            node("Softmax", f"t{i}", f"a{i}", name=f"block{i}/left"),
            node("Softmax", f"t{i}", f"b{i}", name=f"block{i}/right", axis=0),
            node("Add", f"a{i} t0", f"c{i}", name=f"block{i}/skip"),
            node("Sub", f"c{i} b{i}", f"t{i + 1}", name=f"block{i}/join"),
        ]
    page = show("optimize", make_model(nodes, {"t0": X[:2]}, ["t500"]), "-o", "m.ingot")
    assert (tmp_path / "page.html").stat().st_size < 3e6
    page.search("block499/right")
    assert selected(page) == "block499/right"
    # Only what is in view is in the document, and at a size that can be read.
    boxes = page.boxes(f"{BEFORE} .node")
    assert 4 < len(boxes) < 60
    assert min(box["width"] for box in boxes) > 140
    assert not any(overlap(a, b) for a, b in itertools.combinations(boxes, 2))
    is_shown = "it.checkVisibility()"
    assert sum(page.each("#time tbody tr", is_shown)) == 8
    page.click("#time .more")
    assert sum(page.each("#time tbody tr", is_shown)) > 1000


@pytest.mark.parametrize(("width", "scheme"), [(390, "light"), (1400, "dark")])
def test_the_page_fits_its_window(show, quantize_demo, width, scheme):
    page = show(*quantize_demo, size=(width, 800), scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(box["width"] > 200 and box["height"] > 200 for box in page.boxes(".canvas"))
    assert max(box["right"] for box in page.boxes("#errors .number, #time .number")) <= width
    assert len(page.boxes("#errors .chart rect")) > 5


def test_all_but_the_drawings_shows_without_scripts(show, quantize_demo):
    page = show(*quantize_demo, script=False)
    for part in ["h1", "#errors table", ".histogram", "#time table", ".without-script"]:
        assert page.each(part, "it.checkVisibility()")[0]
    assert page.each(".explorer", "it.checkVisibility()") == [False]
