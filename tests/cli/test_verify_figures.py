"""What `ingot verify` shows beyond the pooled error, with figures worked out in NumPy."""

import numpy as np
import pytest
from small_models import floats, node


def sqnr(reference, found, axis=None):
    return 10 * np.log10((reference**2).sum(axis) / ((found - reference) ** 2).sum(axis))


@pytest.fixture
def compare(ingot, make_model, save_arrays):
    """Verifies a model that gives `found` against one that gives `reference`."""

    def verify(reference, found, *flags, status=None, output="y", as_json=True):
        form = (np.float32, ["n", *reference.shape[1:]])
        models = [
            make_model([node("Identity", name, output)], {"a": form, "b": form}, [output])
            for name in "ab"
        ]
        data = save_arrays({"a": np.float32(reference), "b": np.float32(found)})
        arguments = ["verify", *models, "--data", data, *flags]
        if as_json:
            return ingot.json(*arguments, status=status)
        return ingot(*arguments, status=status).stdout

    return verify


def test_relative_error_top5_and_the_worst_parts(compare):
    reference = floats(60, 20)
    found = reference + floats(60, 20, seed=1)
    output = compare(reference, found, status=1)["outputs"][0]
    top5 = np.argsort(-found, 1)[:, :5] == reference.argmax(1)[:, None]
    assert output["top5_agreement"] == pytest.approx(top5.any(1).mean())
    assert output["top1_agreement"] < output["top5_agreement"] < 1
    assert output["max_rel_error"] == pytest.approx(np.abs(found / reference - 1).max(), rel=1e-4)
    for part, axis in [("worst_sample", 1), ("worst_channel", 0)]:
        assert output[part]["index"] == sqnr(reference, found, axis).argmin()
        assert output[part]["sqnr_db"] == pytest.approx(sqnr(reference, found, axis).min(), 1e-4)


def test_agreement_only_where_it_makes_sense(compare):
    maps, tokens = floats(2, 3, 8, 8), floats(2, 7, 9)
    assert compare(maps, maps)["outputs"][0]["top1_agreement"] is None
    assert compare(tokens, tokens, output="hidden")["outputs"][0]["top1_agreement"] is None
    changed = tokens.copy()
    changed[0, 0] *= -1
    output = compare(tokens, changed, output="logits")["outputs"][0]
    assert output["top1_agreement"] == pytest.approx(13 / 14)


@pytest.mark.parametrize(("part", "cause"), [(np.s_[5], "sample 5"), (np.s_[:, 2], "channel 2")])
def test_a_quiet_part_that_is_ruined_fails(compare, part, cause):
    reference = floats(8, 4, 6, 6)
    reference[part] *= 1e-5
    found = reference.copy()
    found[part] *= -1
    assert cause in compare(reference, found, status=1, as_json=False)


def test_a_reference_near_zero_is_flagged(compare):
    x = floats(4, 5)
    assert not compare(x, x)["outputs"][0]["near_zero"]
    assert compare(x * 1e-5, x * 1e-5)["outputs"][0]["near_zero"]
    assert "'y' is near zero" in compare(x * 1e-5, x * 1e-5, as_json=False)


def test_overlap_above_a_threshold(compare):
    reference = np.float32([[0.9, 0.6, 0.4, 0.1, 0.7]])
    found = np.float32([[0.8, 0.4, 0.6, 0.1, 0.5]])
    overlap = compare(reference, found, "--threshold", "y=0.5")["outputs"][0]["overlap"]
    assert overlap == {"threshold": 0.5, "original": 3, "model": 2, "both": 1, "iou": 0.25}
    assert "25.0%" in compare(reference, found, "--threshold", "y=0.5", as_json=False)
    for flag, cause in [("z=0.5", "'z'"), ("0.5", "a name, '=' and a value"), ("y=nan", "finite")]:
        assert cause in compare(reference, found, "--threshold", flag, status=2)["error"]


def test_the_uncertainty_of_an_accuracy(compare, tmp_path):
    right, wrong = [1, 0], [0, 1]
    reference = np.float32([right] * 80 + [wrong] * 20)
    found = np.float32([wrong] * 12 + [right] * 71 + [wrong] * 17)
    (tmp_path / "labels.txt").write_text("0\n" * 100)
    accuracy = compare(reference, found, "--labels", "labels.txt")["accuracy"]
    assert [accuracy[key] for key in ["original", "model", "lost", "gained"]] == [0.8, 0.71, 12, 3]
    # Wald's interval for paired shares, with half a sample added to each of the four outcomes.
    lost, gained = 12.5 / 102, 3.5 / 102
    margin = 1.96 * np.sqrt((lost + gained - (gained - lost) ** 2) / 102)
    assert accuracy["difference_low"] == pytest.approx(gained - lost - margin)
    assert accuracy["difference_high"] == pytest.approx(gained - lost + margin)


def test_accuracy_is_of_the_output_that_the_labels_fit(ingot, make_model, save_arrays, tmp_path):
    arrays = {"pair": floats(40, 2), "embedding": floats(40, 16), "logits": floats(40, 5, seed=1)}
    nodes = [node("Identity", f"{name}_in", name) for name in arrays]
    inputs = {f"{name}_in": array for name, array in arrays.items()}
    model = make_model(nodes, {k: (v.dtype, ["n", v.shape[1]]) for k, v in inputs.items()}, arrays)
    arguments = ["verify", model, model, "--data", save_arrays(inputs), "--labels", "labels.txt"]
    classes = arrays["logits"].argmax(1)

    np.savetxt(tmp_path / "labels.txt", classes, "%d")
    result = ingot(*arguments)
    assert "accuracy of 'logits': original 100.0%" in result.stdout
    assert not result.stderr
    np.savetxt(tmp_path / "labels.txt", classes + 5, "%d")
    assert "check the labels" in ingot(*arguments).stderr
    np.savetxt(tmp_path / "labels.txt", classes + 16, "%d")
    assert "has only" in ingot.refuses(*arguments)


def test_each_model_carries_its_own_state(ingot, make_model, save_arrays):
    def leaky_sum(keep):
        nodes = [node("Mul", "state keep", "kept"), node("Add", "kept x", "next")]
        inputs = {"x": floats(1, 2), "state": floats(1, 2)}
        return make_model(nodes, inputs, ["next"], {"keep": np.float32(keep)})

    data = save_arrays({"x": np.ones((12, 2), np.float32)})
    arguments = ["verify", leaky_sum(1), leaky_sum(0.99), "--data", data, "--state", "next=state"]
    output = ingot.json(*arguments, status=1)["outputs"][0]
    reference = np.arange(1.0, 13).reshape(6, 2)
    found = (1 - 0.99**reference) / 0.01
    assert [it["first_step"] for it in output["drift"]] == [0, 2, 4, 6, 8, 10]
    drift = [it["sqnr_db"] for it in output["drift"]]
    assert drift == pytest.approx(sqnr(reference, found, 1), abs=0.01)
    assert "drift by step" in ingot(*arguments, status=1).stdout
