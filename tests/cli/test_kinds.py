"""Each kind of output: how it is found, its figures, and the faults that it catches."""

import numpy as np
import pytest
from planted_faults import CASES, anchors, class_scores, tones
from small_models import floats, node

# With this node a model counts as quantized.
MARK = node("DequantizeLinear", "code step", "unused")
MARK_CONSTANTS = {"code": np.int8(0), "step": np.float32(1)}


@pytest.fixture
def judge(ingot, make_model, save_arrays):
    """Verifies nodes on `found` against the same on `reference`, by the int8 standard."""

    def verify(nodes, outputs, reference, found, *flags, constants=None, status=None, more=None):
        arrays = {"a": np.float32(reference), "b": np.float32(found), **(more or {})}
        inputs = {name: (it.dtype, ["n", *it.shape[1:]]) for name, it in arrays.items()}
        models = [
            make_model(
                [node("Identity", name, "x"), *nodes, *marks],
                inputs,
                outputs,
                {**(constants or {}), **MARK_CONSTANTS},
            )
            for name, marks in (("a", []), ("b", [MARK]))
        ]
        return ingot.json("verify", *models, "--data", save_arrays(arrays), *flags, status=status)

    return verify


@pytest.fixture
def judge_plainly(judge):
    def verify(name, reference, found, *flags, **options):
        report = judge([node("Identity", "x", name)], [name], reference, found, *flags, **options)
        return report.get("outputs", [report])[0]

    return verify


@pytest.mark.parametrize("name", CASES)
def test_rounding_passes_and_every_planted_fault_is_caught(judge, name):
    case = CASES[name]

    def verify(found):
        return judge(case.nodes, case.outputs, case.x, found, constants=case.constants)

    # About what 8 bits do to each element, but no more than a hundredth of a column's spread.
    size = np.minimum(np.abs(case.x), np.median(np.abs(case.x - np.median(case.x, 0)), 0) + 0.1)
    sound = verify(case.x + 0.01 * size * floats(*case.x.shape, seed=5))
    assert (sound["standard"], sound["passed"]) == ("int8", True), sound["outputs"]
    assert {output["kind"] for output in sound["outputs"]} == {case.kind}
    missed = []
    for fault_name, fault in case.faults.items():
        spoiled = case.x.copy()
        fault(spoiled)
        missed += [fault_name] if verify(spoiled)["passed"] else []
    assert missed == []


def log_softmax(x, axis=-1):
    x = np.float64(x)
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def test_figures_of_class_scores(judge_plainly):
    reference = class_scores(8, 16, 70)
    found = reference + floats(8, 16, 70, seed=1) / 4
    ids = np.random.default_rng(0).integers(70, size=(8, 16))
    figures = judge_plainly("logits", reference, found, more={"input_ids": ids})["figures"]
    p, q = log_softmax(reference), log_softmax(found)
    assert figures["kl_divergence"] == pytest.approx((np.exp(p) * (p - q)).sum(-1).mean(), 1e-3)
    for key, scores in (("original_perplexity", p), ("perplexity", q)):
        surprise = -np.take_along_axis(scores[:, :-1], ids[:, 1:, None], 2).mean()
        assert figures[key] == pytest.approx(np.exp(surprise), 1e-4)


def test_mean_iou_of_pixels(judge_plainly):
    reference = class_scores(2, 3, 8, 8, axis=1)
    found = reference + 3 * floats(2, 3, 8, 8, seed=1)
    a, b = reference.argmax(1), found.argmax(1)
    ious = [((a == k) & (b == k)).sum() / ((a == k) | (b == k)).sum() for k in range(3)]
    figures = judge_plainly("logits", reference, found)["figures"]
    assert figures["mean_iou"] == pytest.approx(np.mean(ious))


def test_plain_values_are_measured_against_their_spread(judge_plainly):
    reference = floats(100, 2) + np.float32([1000, -300])
    found = reference + floats(100, 2, seed=1)
    output = judge_plainly("y", reference, found, status=1)
    ratio = ((reference - reference.mean(0)) ** 2).sum() / ((found - reference) ** 2).sum()
    assert output["sqnr_db"] > 55
    assert output["figures"]["spread_sqnr_db"] == pytest.approx(10 * np.log10(ratio), abs=0.01)


def test_figures_of_boxes(judge_plainly):
    reference = anchors()
    found = reference.copy()
    # A fifth of the width leaves an overlap of 2/3: four of the ten thresholds, for one class.
    found[:, 0] += np.where(reference[:, 4] > 0.5, reference[:, 2] / 5, 0)
    figures = judge_plainly("output0", reference, found)["figures"]
    assert (figures["boxes"], figures["added_boxes"], figures["kept_boxes"]) == (48, 0, 1)
    assert figures["closely_kept_boxes"] == pytest.approx(2 / 3)
    assert figures["map"] == pytest.approx((0.4 + 1 + 1) / 3)
    assert (
        judge_plainly("output0", reference, found, "--threshold", "output0=0.85")["figures"][
            "boxes"
        ]
        == 16
    )


def test_one_borderline_box_fails_no_detector(judge):
    case = CASES["suppressed"]
    reference = case.x[:1].copy()
    reference[0, 4, 24] = 0.21
    found = reference.copy()
    found[0, 4, 24] = 0.19
    judge(case.nodes, case.outputs, reference, found, constants=case.constants, status=0)


def test_rank_overlap_counts_order_and_allows_ties(judge):
    def overlap(reference, found):
        nodes, constants = [node("TopK", "x k", "scores ids")], {"k": np.int64([3])}
        report = judge(nodes, ["scores", "ids"], [reference], [found], constants=constants)
        return report["outputs"][1]["figures"]["rank_overlap"]

    assert overlap([9, 5, 1, 0], [5, 9, 1, 0]) == pytest.approx((0 + 1 + 1) / 3)
    assert overlap([9, 5, 1, 0], [9, 5, 0, 1]) == pytest.approx((1 + 1 + 2 / 3) / 3)
    assert overlap([9, 8.99, 1, 0], [8.99, 9, 1, 0]) == 1


@pytest.mark.parametrize(("cut", "status"), [(40, 0), (400, 1)])
def test_a_signal_may_be_a_little_shorter(ingot, make_model, save_arrays, cut, status):
    def from_sample(start, *marks):
        constants = {"start": [start], "end": [2048], "axis": [1], **MARK_CONSTANTS}
        nodes = [node("Slice", "x start end axis", "audio"), *marks]
        return make_model(nodes, {"x": (np.float32, ["n", "length"])}, ["audio"], constants)

    data = save_arrays({"x": np.float32(tones())})
    ingot("verify", from_sample(0), from_sample(cut, MARK), "--data", data, status=status)


def test_states_share_a_line_and_are_judged_by_their_effect(ingot, make_model, save_arrays):
    def model(drift, weight, *marks):
        nodes = [node("Add", f"past{i} drift", f"present{i}") for i in range(3)]
        nodes += [node("Mul", "past0 weight", "memory"), node("Add", "x memory", "y"), *marks]
        inputs = dict.fromkeys(["x", "past0", "past1", "past2"], floats(1, 16))
        constants = {"drift": np.float32(drift), "weight": np.float32(weight), **MARK_CONSTANTS}
        return make_model(nodes, inputs, ["y", "present0", "present1", "present2"], constants)

    flags = ["--data", save_arrays({"x": floats(12, 16)})]
    flags += [word for i in range(3) for word in ("--state", f"present{i}=past{i}")]
    text = ingot("verify", model(1, 0), model(2, 0, MARK), *flags).stdout
    assert "present0 and 2 more" in text
    assert "present1" not in text
    ingot("verify", model(1, 1), model(2, 1, MARK), *flags, status=1)


def test_the_user_sets_the_kind(judge, judge_plainly):
    reference = floats(8, 256)
    assert not judge_plainly("y", reference, -reference)["passed"]
    signal = judge_plainly("y", reference, -reference, "--kind", "y=signal")
    assert (signal["kind"], signal["passed"]) == ("signal", True)
    nodes = [node("Abs", "x", "size"), node("Identity", "x", "y")]
    judge(nodes, ["size", "y"], reference, -reference, "--kind", "y=ignore", status=0)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("z=values", "'z', which is no output"),
        ("y=boxes", "must be one of"),
        ("y=ignore", "nothing is left"),
        ("y=detections", "no known form"),
        ("y=classes", "no axis of classes"),
    ],
)
def test_kinds_that_cannot_be(judge_plainly, kind, cause):
    assert (
        cause in judge_plainly("y", floats(8, 1), floats(8, 1), "--kind", kind, status=2)["error"]
    )


@pytest.mark.parametrize(("lost", "passed"), [(3, True), (30, False)])
def test_a_significant_loss_of_accuracy_fails(judge_plainly, tmp_path, lost, passed):
    reference = np.float32([[9, 0], [0, 9]] * 450 + [[5.01, 5]] * 100)
    found = reference.copy()
    found[-lost:, 0] = 4.99
    np.savetxt(tmp_path / "labels.txt", reference.argmax(1), "%d")
    assert judge_plainly("logits", reference, found)["passed"]
    assert judge_plainly("logits", reference, found, "--labels", "labels.txt")["passed"] == passed


@pytest.mark.parametrize("ending", [".ingot", ".onnx"])
@pytest.mark.parametrize("op", ["RandomNormalLike", "RandomUniformLike"])
def test_a_random_model_is_judged_under_equal_draws(
    ingot, make_model, quantized, run_file, save_arrays, op, ending
):
    def model(gain):
        nodes = [node("MatMul", "x w", "mean"), node(op, "mean", "draw")]
        nodes.append(node("Add", "mean draw", "y"))
        return make_model(nodes, {"x": (np.float32, ["n", 16])}, ["y"], {"w": gain * floats(16, 8)})

    x = {"x": floats(64, 16)}
    path, report = quantized(model(1), x, ending=ending)
    assert report["outputs"][0]["sqnr_db"] > 30
    assert "equal draws" in ingot("verify", model(1), path, "--data", save_arrays(x)).stderr
    ingot("verify", model(1.5), path, "--data", save_arrays(x), status=1)
    assert not np.array_equal(run_file(path, x)["y"], run_file(path, x)["y"])


def test_verify_passes_what_the_check_of_optimize_passes(ingot, make_model, optimized, save_arrays):
    # Folding the factors into the weights rounds otherwise, and the difference cancels all else.
    nodes = [node("MatMul", "x w", "p"), node("Mul", "p third", "q"), node("Mul", "q three", "r")]
    nodes += [node("MatMul", "x same", "s"), node("Sub", "r s", "y")]
    constants = {"w": floats(32, 32), "same": floats(32, 32) * np.float32(1 + 2**-20)}
    constants |= {"third": np.float32(1 / 3), "three": np.float32(3)}
    model = make_model(nodes, {"x": (np.float32, ["n", 32])}, ["y"], constants)
    arguments = ["verify", model, optimized(model), "--data", save_arrays({"x": floats(8, 32)})]
    assert "rounding alone" in ingot(*arguments).stderr
    ingot(*arguments, "--min-sqnr", 70, status=1)
