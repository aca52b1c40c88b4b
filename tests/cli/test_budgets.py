"""`quantize` with a budget."""

import numpy as np
import pytest
from quantized_models import WIDTH, Chain, climbed, decibels, weights
from small_models import floats, node

GAINS = {"loud": 100, "middle": 10, "quiet": 1, "faint": 0.1}
X = floats(400, WIDTH, seed=1)
UNSEEN = floats(400, WIDTH, seed=2)


class Branches:
    """y sums four products that differ by 20 dB each, and `other` is a product of its own."""

    def __init__(self, make_model):
        self.weights = {
            name: gain * weights(WIDTH, 10, seed=i) for i, (name, gain) in enumerate(GAINS.items())
        }
        nodes = [node("MatMul", f"x {name}", f"{name}_out", name=name) for name in GAINS]
        nodes.append(node("Sum", " ".join(f"{name}_out" for name in GAINS), "y"))
        nodes.append(node("MatMul", "x apart", "other", name="apart"))
        constants = {**self.weights, "apart": weights(WIDTH, 3, seed=9)}
        self.path = make_model(
            nodes, {"x": (np.float32, ["batch", WIDTH])}, ["y", "other"], constants
        )

    def __call__(self, x):
        return x @ sum(self.weights.values())


@pytest.fixture
def branches(make_model):
    return Branches(make_model)


@pytest.mark.parametrize(
    ("least", "moved"),
    [
        (25, {}),
        (45, {"loud": "int16"}),
        (65, {"loud": "int16", "middle": "int16"}),
        (87, {"loud": "float", "middle": "int16", "quiet": "int16"}),
    ],
)
def test_the_fewest_layers_climb(branches, quantized, run_file, least, moved):
    path, report = quantized(branches.path, {"x": X}, "--min-sqnr", f"y={least}")
    assert climbed(report) == moved
    assert decibels(run_file(path, {"x": UNSEEN})["y"], branches(UNSEEN)) > least
    assert (report["compared_on"], report["compared_samples"]) == ("held-out", 96)
    assert report["calibration_samples"] == 304


# Both leave several layers in int8. With only two left, one step alone would be 3 dB.
@pytest.mark.parametrize("least", [24, 28])
def test_a_budget_holds_on_fresh_data_and_is_not_overshot(make_model, quantized, run_file, least):
    chain = Chain(make_model, 24)
    reached = []
    for seed in range(10):
        path, _ = quantized(chain.path, {"x": floats(32, WIDTH, seed=seed)}, "--min-sqnr", least)
        reached.append(decibels(run_file(path, {"x": UNSEEN})["y"], chain(UNSEEN)))
    assert sorted(reached)[1] >= least
    assert np.median(reached) < least + 6


def test_a_layer_that_clips_one_held_out_sample_climbs_without_the_others(make_model, quantized):
    names = [f"w{i}" for i in range(12)]
    constants = {name: weights(WIDTH, 10, seed=i) for i, name in enumerate(names)}
    constants["rare"] = 0.02 * weights(WIDTH, 10, seed=20)
    nodes = [node("MatMul", f"x {name}", f"{name}_out", name=name) for name in names]
    nodes.append(node("MatMul", "z rare", "rare_out", name="rare"))
    nodes.append(node("Sum", " ".join(f"{name}_out" for name in constants), "y"))
    port = (np.float32, ["batch", WIDTH])
    model = make_model(nodes, {"x": port, "z": port}, ["y"], constants)
    z = floats(32, WIDTH, seed=3)
    z[3] *= 100
    _, report = quantized(model, {"x": X[:32], "z": z}, "--static", "--min-sqnr", 25)
    assert climbed(report) == {"rare": "int16"}


def test_a_named_limit_takes_the_place_of_the_general_one(branches, quantized):
    _, report = quantized(branches.path, {"x": X}, "--min-sqnr", 60, "--min-sqnr", "y=10")
    assert climbed(report) == {"apart": "int16"}


def test_held_out_samples_decide(make_model, ingot, save_arrays):
    model = make_model(
        [node("MatMul", "x w", "y")], {"x": X[:1]}, ["y"], {"w": weights(WIDTH, 4, seed=1)}
    )
    x = X[:8, None].copy()
    flags = ["--static", "--min-sqnr", 12, "-o", "m.ingot"]
    assert not climbed(ingot.json("quantize", model, "--data", save_arrays({"x": x}), *flags))
    x[3::4] *= 10
    assert climbed(ingot.json("quantize", model, "--data", save_arrays({"x": x}), *flags))


def test_agreement_and_accuracy(branches, quantized, tmp_path):
    # Near ties, which only a nearly exact model gets right.
    pool = floats(20000, WIDTH, seed=3)
    scores = np.sort(branches(pool), axis=1)
    x = pool[np.argsort(scores[:, -1] - scores[:, -2])[200:400]]
    labels = tmp_path / "labels.txt"
    np.savetxt(labels, branches(x).argmax(axis=1), fmt="%d")
    usual = quantized(branches.path, {"x": x}, "--labels", labels, "--fast")[1]["outputs"][0]
    assert usual["accuracy"]["original"] == 1
    assert usual["accuracy"]["model"] < 0.95
    for flags in (["--min-agreement", "y=0.99"], ["--max-drop", 1, "--labels", labels]):
        _, report = quantized(branches.path, {"x": x}, *flags)
        assert "loud" in climbed(report)
        assert report["outputs"][0]["top1_agreement"] >= 0.99


def test_a_budget_that_cannot_be_met_writes_nothing(branches, ingot, save_arrays, tmp_path):
    output = tmp_path / "m.ingot"
    output.write_text("the last good model")
    arguments = [
        "quantize",
        branches.path,
        "--data",
        save_arrays({"x": X}),
        "-o",
        output,
        "--min-sqnr",
        200,
    ]
    assert "cannot be met" in ingot(*arguments, status=1).stdout
    assert ingot.json(*arguments, status=1)["passed"] is False
    assert output.read_text() == "the last good model"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--min-sqnr z=30", "'z', which is no output"),
        ("--min-sqnr high", "not a number"),
        ("--min-sqnr nan", "decibels"),
        ("--min-sqnr 20 --min-sqnr 30", "repeats"),
        ("--min-agreement 95", "from 0 to 1"),
        ("--max-drop 1", "--labels"),
    ],
)
def test_bad_budgets(branches, ingot, save_arrays, flags, words):
    data = save_arrays({"x": X})
    assert words in ingot.refuses(
        "quantize", branches.path, "--data", data, "-o", "m.ingot", *flags.split()
    )


def test_a_budget_needs_samples_to_hold_out(branches, ingot, save_arrays):
    start = ["quantize", branches.path, "-o", "m.ingot", "--min-sqnr", 20]
    assert "--data" in ingot.refuses(*start, "--dynamic")
    assert "two or more" in ingot.refuses(*start, "--data", save_arrays({"x": X[:1]}))


def test_agreement_needs_classes(make_model, ingot, save_arrays):
    x = floats(8, 4, WIDTH)
    model = make_model(
        [node("MatMul", "x w", "p"), node("Tanh", "p", "y")],
        {"x": x[:1]},
        ["y"],
        {"w": weights(WIDTH, 4, seed=1)},
    )
    arguments = [
        "quantize",
        model,
        "--data",
        save_arrays({"x": x}),
        "-o",
        "m.ingot",
        "--min-agreement",
        0.9,
    ]
    assert "class scores" in ingot.refuses(*arguments)
