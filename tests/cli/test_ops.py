"""`ingot ops`: the support report, and one model's coverage."""

import re
from pathlib import Path

import onnx
from onnx import helper
from small_models import floats, node


def test_the_docs_hold_the_report(ingot, root):
    is_current = ingot("ops").stdout == (root / "docs/operators.md").read_text()
    assert is_current, "run `make reference`"


def test_every_operator_of_onnx_is_listed_once(ingot):
    report = ingot.json("ops")
    listed = [entry["name"] for entry in report["operators"]] + report["unsupported"]
    defined = {f"{s.domain}.{s.name}".lstrip(".") for s in onnx.defs.get_all_schemas()}
    assert len(listed) == len(set(listed))
    assert defined <= set(listed)


def test_the_report_follows_the_tables(ingot):
    operators = {entry["name"]: entry for entry in ingot.json("ops")["operators"]}
    conv = operators["Conv"]
    assert (conv["opsets"], conv["inputs"], conv["outputs"]) == ([1, 27], ["X", "W", "B?"], ["Y"])
    assert "oneDNN" in conv["kernels"]
    assert all(operators[name]["int8"] for name in ["Conv", "Gemm", "MaxPool", "Add", "Concat"])
    assert operators["QLinearConv"]["int8"]
    assert not operators["Erf"]["int8"]
    assert operators["Erf"]["opsets"] == [9, 27]
    assert operators["SoftmaxCrossEntropyLoss"]["kernels"] == ["function body"]


def test_every_listed_operator_is_tested(ingot, root):
    cases = Path(onnx.__file__).parent / "backend/test/data"
    tested = {
        n.op_type for path in cases.glob("*/*/model.onnx") for n in onnx.load(path).graph.node
    }
    for source in (root / "tests").rglob("*"):
        if source.suffix in {".cpp", ".py"} and source.name != Path(__file__).name:
            tested.update(re.findall(r'"(?:[a-z.]+\.)?(\w+)"|\b(\w+)(?=\{)', source.read_text()))
    words = {"".join(match) for match in tested}
    listed = {entry["name"].split(".")[-1] for entry in ingot.json("ops")["operators"]}
    assert listed - words == set()


def test_a_supported_model(ingot, fashion):
    report = ingot.json("ops", fashion / "model.onnx")
    convolutions = sum(n.op_type == "Conv" for n in onnx.load(fashion / "model.onnx").graph.node)
    assert (report["supported"], report["unsupported"]) == (True, [])
    assert report["operators"]["Conv"] == convolutions


def test_every_unsupported_node_is_listed_at_once(ingot, make_model):
    def branch(op):
        nodes = [node(op, "x", op, name=f"in-{op}")]
        return helper.make_graph(nodes, op, [], [onnx.ValueInfoProto(name=op)])

    body = [node("Hidden", "a", "b", name="inner")]
    function = helper.make_function(
        "mine", "Wrap", ["a"], ["b"], body, [helper.make_opsetid("", 21)]
    )
    nodes = [
        node("First", "x", "a", name="first"),
        node("Relu", "a", "b", name="fine"),
        node("Second", "b", "d", name="second", domain="mine"),
        node("Relu", "x", "e", name="odd", flavour=1),
        node("If", "c", "f", then_branch=branch("Left"), else_branch=branch("Right")),
        node("Wrap", "x", "g", domain="mine"),
    ]
    inputs = {"x": floats(2), "c": (bool, [])}
    model = make_model(nodes, inputs, list("defg"), opset={"": 21, "mine": 1}, functions=[function])
    report = ingot.json("ops", model, status=1)
    found = {entry["name"]: entry for entry in report["unsupported"]}
    assert set(found) == {"first", "second", "odd", "in-Left", "in-Right", "Wrap/inner"}
    assert found["second"]["op"] == "mine.Second"
    assert "flavour" in found["odd"]["reason"]
    assert report["partly_checked"] == 1
    assert "mine.Second, 1 node: " in ingot("ops", model, status=1).stdout


def test_nodes_that_lack_one_thing_share_a_heading(ingot, make_model):
    nodes = [node("Odd", f"v{i}", f"v{i + 1}", name=f"odd{i}", domain="mine") for i in range(400)]
    model = make_model(nodes, {"v0": floats(2)}, ["v400"], opset={"": 21, "mine": 1})
    lines = ingot("ops", model, status=1).stdout.splitlines()
    assert lines[0].startswith("mine.Odd, 400 nodes: ")
    assert lines[1:5] == ["  'odd0'", "  'odd1'", "  'odd2'", "  397 more; --json lists all"]
    assert len(lines) < 12


def test_an_opset_that_is_too_new(ingot, make_model):
    model = make_model([node("Relu", "x", "y")], {"x": floats(2)}, ["y"], opset=99)
    assert "opset 99" in ingot("ops", model, status=1).stdout
