"""Pictures go through a model that changes nothing, and must give Pillow's bytes."""

import struct

import numpy as np
import pytest
from PIL import Image, ImageOps
from small_models import noise, resize

ANY_SIZE = (1, "height", "width", 3)
ORIENTATION_TAG = 0x112


@pytest.mark.parametrize(
    ("mode", "ending", "options"),
    [
        ("RGB", ".jpg", {}),
        ("RGB", ".JPEG", {"progressive": True}),
        ("RGB", ".jfif", {}),
        ("L", ".jpg", {}),
        ("L", ".png", {}),
        ("CMYK", ".jpg", {}),
        ("RGB", ".jpg", {"format": "png"}),
        ("1", ".png", {}),
        ("LA", ".png", {}),
        ("P", ".png", {"transparency": 0}),
        ("RGBA", ".PNG", {}),
        ("RGB", ".webp", {}),
        ("RGBA", ".webp", {"lossless": True}),
        ("RGB", ".dat", {"format": "webp"}),
        *((mode, ".bmp", {}) for mode in ("RGB", "RGBA", "L", "P", "1")),
        *((mode, ".tiff", {}) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")),
        ("RGB", ".tif", {"compression": "tiff_lzw"}),
    ],
)
def test_every_kind_of_picture(mode, ending, options, read, new_path):
    picture = Image.frombytes(
        "CMYK" if mode == "CMYK" else "RGBA", (53, 37), noise(channels=4).tobytes()
    )
    picture = picture.convert("RGB") if mode == "P" else picture
    picture.convert(mode).save(path := new_path(ending), **options)
    np.testing.assert_array_equal(read(path)[0], Image.open(path).convert("RGB"))


def test_16_bits_keep_their_high_byte(read):
    picture = Image.fromarray(np.array([[0x1234, 0xFFFF]], np.uint16))
    np.testing.assert_array_equal(read(picture, (1, 1, 1, 2)).ravel(), [0x12, 0xFF])


@pytest.mark.parametrize(
    ("orientation", "ending"), [*((n, ".jpg") for n in range(1, 9)), (6, ".png"), (6, ".webp")]
)
def test_exif_rotation(orientation, ending, read, new_path):
    exif = Image.Exif()
    exif.endian = "<" if orientation % 2 else ">"
    exif[ORIENTATION_TAG] = orientation
    noise().save(path := new_path(ending), exif=exif)
    np.testing.assert_array_equal(read(path)[0], ImageOps.exif_transpose(Image.open(path)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiffs_orientation(orientation, read, new_path):
    noise().save(path := new_path(".tif"), tiffinfo={ORIENTATION_TAG: orientation})
    (picture := noise()).getexif()[ORIENTATION_TAG] = orientation
    np.testing.assert_array_equal(read(path)[0], ImageOps.exif_transpose(picture))


def test_an_orientation_stored_in_four_bytes(read, new_path):
    exif = b"Exif\0\0MM" + struct.pack(">HIHHHIII", 42, 8, 1, ORIENTATION_TAG, 4, 1, 6, 0)
    noise().save(path := new_path(".jpg"), exif=exif)
    np.testing.assert_array_equal(read(path)[0], np.rot90(Image.open(path), -1))


@pytest.mark.parametrize("size", [(8, 8), (37, 20), (100, 77), (1, 1), (36, 54), (11, 200)])
def test_resizing_to_the_inputs_size(size, read):
    np.testing.assert_array_equal(read(noise(), (1, *size, 3))[0], resize(noise(), *size))


@pytest.mark.parametrize(
    ("shape", "flags", "expected"),
    [
        (ANY_SIZE, "--resize 20", resize(noise(), 20, 28)),
        (ANY_SIZE, "--resize 20 --fit stretch", resize(noise(), 20, 20)),
        (ANY_SIZE, "--resize 10x30", resize(noise(), 10, 30)),
        (ANY_SIZE, "--multiple-of 16", resize(noise(), 32, 48)),
        (ANY_SIZE, "--crop 30x50", np.asarray(noise())[4:34, 2:52]),
        (ANY_SIZE, "--bgr", np.asarray(noise())[..., ::-1]),
        ((1, 20, 20, 3), "--resize 20", resize(noise(), 20, 28)[:, 4:24]),
        ((1, 20, 20, 3), "--fit pad", np.pad(resize(noise(), 13, 20), ((3, 4), (0, 0), (0, 0)))),
        ((1, 20, "width", 3), "", resize(noise(), 20, 28)),
        (("batch", 1, 9, 9), "", resize(noise().convert("L"), 9, 9)[None]),
        ((1, 9, 9), "", resize(noise().convert("L"), 9, 9)),
    ],
)
def test_flags_and_layouts(shape, flags, expected, read):
    np.testing.assert_array_equal(read(noise(), shape, flags)[0], expected, strict=True)


def test_the_imagenet_preset(read):
    picture = noise(300, 410)
    pixels = resize(picture, 256, 349)[16:240, 62:286] / 255
    expected = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    tensor = read(picture, (1, 3, 224, 224), "--preprocess imagenet", np.float32)
    np.testing.assert_allclose(tensor[0], expected.transpose(2, 0, 1), atol=1e-6)


def test_class_folders_fill_a_fixed_batch(read, tmp_path):
    for level, name in enumerate(["cats/2.png", "cats/10.png", "dögs and more/1.png"]):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (5, 5), level).save(path)
    (tmp_path / "photos/cats/._2.png").write_text("stray")
    np.testing.assert_array_equal(read("photos", (3, 1, 1, 1)).ravel(), [0, 1, 2])


@pytest.mark.parametrize("ending", [".jpg", ".png", ".webp", ".tif", ".bmp"])
def test_a_truncated_picture_is_refused(ending, ingot, identity, new_path):
    noise().save(path := new_path(ending))
    path.write_bytes(path.read_bytes()[:-200])
    message = ingot.refuses("run", identity(ANY_SIZE), "--data", path, "-o", "out.npz")
    assert f"{path.name}: the picture cannot be decoded" in message


def test_other_formats_are_named(ingot, identity, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ["a.png", "b.ppm", "c.GIF"]:
        noise().save(tmp_path / "photos" / name)
    arguments = ["run", identity(ANY_SIZE), "--data", "photos", "-o", "out.npz"]
    assert "ignoring 2 files" in ingot(*arguments).stderr
    (tmp_path / "photos/c.GIF").rename(tmp_path / "photos/c.jpg")
    assert "ignoring 2 files" in ingot(*arguments).stderr
    message = ingot.refuses("run", identity(ANY_SIZE), "--data", "photos/c.jpg", "-o", "out.npz")
    assert "c.jpg: it is not a JPEG, PNG, WebP, TIFF or BMP picture, but a GIF" in message


def test_every_file_is_a_sample_or_counted(ingot, identity, tmp_path):
    for name in ["a.png", "b.webp", "no ending", "more/c.txt", ".hidden.png", ".cache/d.png"]:
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        noise().save(tmp_path / "photos" / name, "PNG")
    (tmp_path / "photos/more/notes.md").write_text("no picture")
    np.save(tmp_path / "photos/e.npy", np.zeros(3))
    notes = ingot("run", identity(ANY_SIZE), "--data", "photos", "-o", "out.npz").stderr
    assert "ignoring 4 files" in notes
    assert len(np.load(tmp_path / "out.npz")["y"]) == 4


def test_endless_scans_are_refused(ingot, identity, new_path):
    noise().save(path := new_path(".jpg"), progressive=True)
    content = path.read_bytes()
    first_scan = content[content.index(b"\xff\xda") :].split(b"\xff\xc4")[0]
    path.write_bytes(content.replace(first_scan, first_scan * 200))
    message = ingot.refuses("run", identity(ANY_SIZE), "--data", path, "-o", "out.npz")
    assert "too many progressive scans" in message


def test_a_recipe_that_does_not_fit_is_refused(ingot, identity, new_path):
    noise().save(path := new_path(".png"))
    for channels, flags, cause in [
        (3, "--crop 6", "is u8[1, 3, 8, 8], but the picture becomes f32[1, 3, 6, 6]"),
        (4, "", "1 or 3 channels"),
        (1, "--mean 1,2,3", "--mean has 3 values"),
        (3, "--pixel-scale 255", "cannot hold"),
    ]:
        model = identity((1, channels, 8, 8))
        assert cause in ingot.refuses("run", model, "--data", path, "-o", "y.npz", *flags.split())
