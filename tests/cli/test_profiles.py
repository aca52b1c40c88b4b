"""`calibrate`, and `quantize --profile`."""

import json

import numpy as np
import pytest
from PIL import Image
from quantized_models import WIDTH, Chain, decibels, first_range, float_layers
from small_models import floats, node

X = floats(64, WIDTH, seed=1)


@pytest.fixture
def chain(make_model):
    return Chain(make_model, 2)


@pytest.fixture
def profile_of(ingot, chain, new_path, save_arrays):
    def calibrate(x, *flags):
        path = new_path(".json")
        ingot("calibrate", chain.path, "--data", save_arrays({"x": x}), "-o", path, *flags)
        return path

    return calibrate


def edited(path, change):
    profile = json.loads(path.read_text())
    change(profile)
    path.write_text(json.dumps(profile))
    return path


def test_a_profile_states_the_ranges_by_tensor(chain, profile_of):
    profile = json.loads(profile_of(X, "--method", "minmax").read_text())
    assert (profile["samples"], profile["method"]) == (64, "minmax")
    for name, values in (("x", X), ("t0", np.tanh(X @ chain.weights[0]))):
        assert profile["ranges"][name] == pytest.approx(
            {"min": values.min(), "max": values.max()}, rel=1e-5
        )


def test_a_profile_stands_in_for_its_samples(chain, profile_of, quantized):
    x = X[:16]
    direct, _ = quantized(chain.path, {"x": x})
    fitted = np.delete(x, np.s_[3::4], 0)[:, None]
    stored, _ = quantized(chain.path, {"x": x}, "--profile", profile_of(fitted))
    assert direct.read_bytes() == stored.read_bytes()


def test_without_data_it_says_what_it_skips(chain, profile_of, ingot, run_file, tmp_path):
    result = ingot("quantize", chain.path, "--profile", profile_of(X), "-o", "m.ingot")
    assert "error feedback" in result.stderr
    assert decibels(run_file(tmp_path / "m.ingot", {"x": X})["y"], chain(X)) > 30


@pytest.mark.parametrize("method", ["minmax", "percentile", "entropy", "mse"])
def test_merged_profiles_give_the_ranges_of_all_samples(chain, profile_of, quantized, method):
    x = np.concatenate([X - 2, 3 * X])
    flags = ["--static", "--method", method, "--skip", "smoothing"]

    def range_from(*parts):
        return first_range(
            quantized(
                chain.path, None, *flags, "--profile", *map(profile_of, parts), ending=".onnx"
            )[0]
        )

    assert range_from(x[:64], x[64:]) == range_from(x) != range_from(x[:64])


def test_an_edited_range_is_used_as_it_is(chain, profile_of, quantized):
    own = edited(profile_of(X), lambda profile: profile["ranges"].update(x={"min": -1, "max": 4.1}))
    path, _ = quantized(
        chain.path, {"x": X}, "--profile", profile_of(X), own, "--fast", ending=".onnx"
    )
    assert first_range(path) == pytest.approx((-1, 4.1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_of_ranges_alone(chain, profile_of, quantized, tmp_path, encoding):
    stamp = {
        key: json.loads(profile_of(X).read_text())[key]
        for key in ("format", "version", "model_hash")
    }
    path = tmp_path / "own.json"
    text = json.dumps({**stamp, "ranges": {"x": {"min": -5, "max": 5}}}, indent=1)
    path.write_bytes(("// Mine.\n" + text).replace("\n", "\r\n").encode(encoding))
    _, report = quantized(chain.path, None, "--profile", path)
    assert list(float_layers(report)) == ["fc1"]
    assert report["int8_share"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: p.update(model_hash="0"), "another model"),
        (lambda p: p.update(version=2), "format version 2"),
        (lambda p: p.update(version=1.5), "whole number"),
        (lambda p: p.pop("format"), "no profile"),
        (lambda p: p["ranges"].update(x={"min": 2, "max": 1}), "tensor 'x': min, 2, is above max"),
        (lambda p: p["ranges"].update(x={"min": "0", "max": 1}), "must be a number"),
        (lambda p: p["ranges"].update(x={"min": 0, "max": 0}), "no steps"),
        (lambda p: p["ranges"].update(x=[0, 1]), "is missing"),
        (lambda p: p["ranges"].update(xx={"min": 0, "max": 1}), "no tensor 'xx'"),
        (lambda p: p["observed"]["x"]["channel_max"].pop(), "'channel_max'"),
    ],
)
def test_a_bad_profile_is_refused(chain, profile_of, ingot, change, words):
    path = edited(profile_of(X), change)
    message = ingot.refuses("quantize", chain.path, "--profile", path, "-o", "m.ingot")
    assert words in message
    assert path.name in message


def test_a_cut_off_profile_is_refused(chain, profile_of, ingot):
    path = profile_of(X)
    path.write_text(path.read_text()[:500])
    assert "no JSON" in ingot.refuses("quantize", chain.path, "--profile", path, "-o", "m.ingot")


def test_two_ranges_for_one_tensor_are_refused(chain, profile_of, ingot):
    path = profile_of(X)
    own = '"ranges": {"x": {"min": -1, "max": 1},'
    path.write_text(path.read_text().replace('"ranges": {', own))
    assert "'x' twice" in ingot.refuses("quantize", chain.path, "--profile", path, "-o", "m.ingot")


def test_nan_is_refused_with_its_file(chain, ingot, new_path):
    np.save(path := new_path(".npy"), np.where(np.arange(64)[:, None] == 9, np.nan, X))
    message = ingot.refuses("calibrate", chain.path, "--data", path, "-o", "p.json")
    assert f"'{path.name}[8:16]' has NaN in the input 'x'" in message


def test_the_profile_of_other_weights_is_refused(make_model, profile_of, ingot):
    other = Chain(make_model, 3).path
    assert "another model" in ingot.refuses(
        "quantize", other, "--profile", profile_of(X), "-o", "m.ingot"
    )


def test_the_image_recipe_travels_with_the_profile(make_model, ingot, tmp_path):
    w = floats(2, 3, 1, 1)
    model = make_model(
        [node("Conv", "x w", "y")], {"x": (np.float32, [1, 3, 4, 4])}, ["y"], {"w": w}
    )
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (4, 4), (200, 100, 50)).save(tmp_path / "photos/a.png")
    ingot("calibrate", model, "--data", "photos", "--pixel-scale", 100, "-o", "p.json")
    ingot("quantize", model, "--profile", "p.json", "-o", "m.ingot")
    ingot("run", "m.ingot", "--data", "photos", "-o", "y.npz")
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npz")["y"][0, :, 0, 0], w[..., 0, 0] @ [2, 1, 0.5], atol=0.03
    )
