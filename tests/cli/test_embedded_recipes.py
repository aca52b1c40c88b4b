"""--embed-preprocess, presets and preprocessor_config.json, against Pillow and NumPy."""

import json

import numpy as np
import pytest
from PIL import Image
from quantized_models import decibels
from small_models import floats, node, noise, resize

MEAN, STD = np.array([0.4, 0.5, 0.6]), np.array([0.2, 0.3, 0.1])
SCALING = ["--pixel-scale", 255, "--mean", "0.4,0.5,0.6", "--std", "0.2,0.3,0.1"]
BICUBIC = Image.Resampling.BICUBIC


def frames_of(*pictures):
    return {"x": np.stack([np.asarray(it) for it in pictures])}


@pytest.mark.parametrize("size", [(1, 1), (5, 300), (37, 53), (201, 130)])
@pytest.mark.parametrize("threads", [1, 2])
def test_frames_of_any_size(size, threads, identity, optimized, run_file):
    flags = ["--embed-preprocess", "--bgr", *SCALING]
    model = optimized(identity(("batch", 3, 70, 90), np.float32), *flags)
    pictures = [noise(*size), noise(*size).transpose(Image.Transpose.ROTATE_180)]
    expected = [(resize(it, 70, 90)[..., ::-1] / 255 - MEAN) / STD for it in pictures]
    found = run_file(model, frames_of(*pictures), "--threads", threads)["y"]
    np.testing.assert_allclose(found, np.transpose(expected, (0, 3, 1, 2)), atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "flags", "expected"),
    [
        ((1, 20, 20, 3), "--resize 20", resize(noise(), 20, 28)[None, :, 4:24]),
        ((1, "h", "w", 3), "--resize 20", resize(noise(), 20, 28)[None]),
        ((1, 9, 80, 3), "--filter bicubic", np.asarray(noise().resize((80, 9), BICUBIC))[None]),
        ((1, 1, 9, 9), "", resize(noise().convert("L"), 9, 9)[None, None]),
        ((9, 9), "", resize(noise().convert("L"), 9, 9)),
        (
            (1, 20, 20, 3),
            "--fit pad --pad-colour 7",
            np.pad(resize(noise(), 13, 20), ((3, 4), (0, 0), (0, 0)), constant_values=7)[None],
        ),
    ],
)
def test_embedded_and_by_flags(shape, flags, expected, identity, optimized, run_file, read):
    model = optimized(identity(shape), "--embed-preprocess", *flags.split())
    np.testing.assert_array_equal(run_file(model, frames_of(noise()))["y"], expected, strict=True)
    np.testing.assert_array_equal(read(noise(), shape, flags), expected, strict=True)


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for index in range(6):
        noise(40 + index, 60 - index).save(folder / f"{index}.png")
    return folder


@pytest.fixture
def classifier(make_model):
    nodes = [node("Conv", "x w", "a"), node("Relu", "a", "b"), node("Conv", "b v", "y")]
    constants = {"w": floats(32, 3, 3, 3), "v": floats(16, 32, 3, 3, seed=1)}
    return make_model(nodes, {"x": (np.float32, ("batch", 3, 32, 32))}, ["y"], constants)


@pytest.mark.parametrize("source", ["data", "profile"])
def test_int8_makes_no_float_picture(source, ingot, classifier, photos, run_file):
    flags = ["--data", photos, *SCALING]
    if source == "profile":
        ingot("calibrate", classifier, "-o", "p.json", *flags)
        flags = ["--profile", "p.json"]
    ingot("quantize", classifier, "-o", "q.ingot", "--embed-preprocess", *flags)
    nodes = ingot.json("inspect", "q.ingot")["nodes"]
    assert [(it["op"], it["precision"]) for it in nodes[:2]] == [
        ("FitPicture", "int8"),
        ("FusedConv", "int8"),
    ]
    picture = ((resize(noise(), 32, 32) / 255 - MEAN) / STD).transpose(2, 0, 1)[None]
    expected = run_file(classifier, {"x": picture.astype(np.float32)})["y"]
    assert decibels(run_file("q.ingot", frames_of(noise()))["y"], expected) > 25
    ingot("verify", classifier, "q.ingot", "--data", photos, "--per-layer", "--report", "r.html")


def test_what_cannot_be_embedded(ingot, classifier, optimized, photos):
    command = ["optimize", classifier, "--embed-preprocess", "-o"]
    assert "say how the model was trained" in ingot.refuses(*command, "m.ingot")
    assert "ends in .ingot" in ingot.refuses(*command, "m.onnx", *SCALING)
    assert "does not give that size" in ingot.refuses(*command, "m.ingot", *SCALING, "--crop", 8)
    model = optimized(classifier, "--embed-preprocess", *SCALING)
    assert "cannot change" in ingot.refuses("run", model, "--data", photos, "-o", "y.npz", "--bgr")


def test_the_yolo_preset(read):
    found = read(noise(30, 60), (1, 3, "h", "w"), "--preprocess yolo", np.float32)
    expected = np.full((640, 640, 3), 114.0)
    expected[160:480] = resize(noise(30, 60), 320, 640)
    np.testing.assert_allclose(found[0], expected.transpose(2, 0, 1) / 255, atol=1e-6)


CLIP = {
    "image_processor_type": "CLIPImageProcessor",
    "size": {"shortest_edge": 224},
    "do_center_crop": True,
    "crop_size": {"height": 224, "width": 224},
    "resample": 3,
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}


@pytest.mark.parametrize("recipe", ["clip", CLIP, {**CLIP, "size": 224, "crop_size": 224}])
def test_clip_by_name_and_by_file(recipe, read, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(recipe), encoding="utf-8-sig")
    flags = "--preprocess " + ("clip" if recipe == "clip" else "c.json")
    pixels = np.asarray(noise(50, 100).resize((448, 224), BICUBIC))[:, 112:336] / 255
    expected = (pixels - CLIP["image_mean"]) / CLIP["image_std"]
    found = read(noise(50, 100), (1, "h", "w", 3), flags, np.float32)
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": {"shortest_edge": 800, "longest_edge": 1333}}, "longest_edge"),
        ({"resample": 0}, "resample is 0"),
        ({"do_pad": True}, "do_pad has no counterpart"),
        ({"size": 224, "image_processor_type": "Other"}, "short side or both"),
        ({"image_std": [0, 1, 1]}, "cannot be 0"),
        ({"do_rescale": "yes"}, "must be boolean"),
    ],
)
def test_a_step_without_a_counterpart_is_refused(change, cause, ingot, classifier, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(CLIP | change))
    assert cause in ingot.refuses("optimize", classifier, "-o", "m.ingot", "--preprocess", "c.json")
