"""Text rendered onto photos: scenes to find it in, and single lines to tell the right way up."""

from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib as mpl
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageStat

from accuracy.samples.photos import ImageInput, open_photo, random_view
from accuracy.samples.sample_set import (
    CALIBRATION_COUNT,
    EVALUATION_COUNT,
    SEED,
    SampleSet,
    Sources,
    split_for_generating,
)
from peers.tensors import Tensors

# Matplotlib's copies are pinned with it, which the system's fonts are not.
FONT_FOLDER = Path(mpl.get_data_path()) / "fonts/ttf"
FONTS = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSans-Oblique",
    "DejaVuSansMono",
    "DejaVuSerif",
    "DejaVuSerif-Bold",
    "STIXGeneral",
    "STIXGeneralBol",
)
SCENE_SIZE = (320, 320)
LINE_SIZE = (192, 48)
MIDDLE_GREY = 128
INK_SPREAD = 70

Painter = Callable[[Image.Image, list[str], np.random.Generator], Image.Image]


def _write(
    image: Image.Image, text: str, corner: tuple[int, int], height: int, rng: np.random.Generator
) -> None:
    """Writes in a random font, dark on a light background and light on a dark one."""
    font = ImageFont.truetype(FONT_FOLDER / f"{rng.choice(FONTS)}.ttf", height)
    draw = ImageDraw.Draw(image)
    left, top, right, bottom = draw.textbbox(corner, text, font)
    behind = image.crop((left, top, min(right, image.width), min(bottom, image.height)))
    ink = rng.integers(0, INK_SPREAD, 3)
    if ImageStat.Stat(behind.convert("L")).mean[0] < MIDDLE_GREY:
        ink = 255 - ink
    draw.text(corner, text, tuple(ink.tolist()), font)


def _phrase(sentences: list[str], words: int, rng: np.random.Generator) -> str:
    return " ".join(sentences[rng.integers(len(sentences))].split()[:words])


def _scene(photo: Image.Image, sentences: list[str], rng: np.random.Generator) -> Image.Image:
    """Two to five phrases, each in a band of its own."""
    image = random_view(photo, SCENE_SIZE, rng)
    lines = int(rng.integers(2, 6))
    band = image.height // lines
    for line in range(lines):
        height = int(rng.integers(14, 37))
        left = int(rng.integers(image.width // 2))
        top = line * band + int(rng.integers(band - height * 5 // 4))
        _write(image, _phrase(sentences, int(rng.integers(2, 5)), rng), (left, top), height, rng)
    return image


def _line(photo: Image.Image, sentences: list[str], rng: np.random.Generator) -> Image.Image:
    image = random_view(photo, LINE_SIZE, rng)
    height = int(rng.integers(26, 39))
    corner = (int(rng.integers(8)), (image.height - height * 6 // 5) // 2)
    _write(image, _phrase(sentences, 5, rng), corner, height, rng)
    return image


def _painted(paint: Painter, sources: Sources) -> list[Iterator[Image.Image]]:
    """The pictures to calibrate and to evaluate on. They share neither photo nor sentence."""

    def pictures(photos: list[Path], sentences: list[str], seed: int) -> Iterator[Image.Image]:
        rng = np.random.default_rng(seed)
        return (paint(open_photo(photo), sentences, rng) for photo in photos)

    photos = split_for_generating(sources.photos())
    sentences = split_for_generating(sources.sentences())
    return [
        pictures(photos[part][:count], sentences[part], SEED + part)
        for part, count in enumerate((CALIBRATION_COUNT, EVALUATION_COUNT))
    ]


def scenes(image_input: ImageInput, sources: Sources) -> SampleSet:
    calibration, evaluation = _painted(_scene, sources)
    return SampleSet(map(image_input.tensors, calibration), map(image_input.tensors, evaluation))


def turned_lines(image_input: ImageInput, sources: Sources) -> SampleSet:
    """Every second line is upside down, which is class 1."""

    def turned(lines: Iterator[Image.Image]) -> Iterator[Tensors]:
        for index, line in enumerate(lines):
            yield image_input.tensors(line.rotate(180 * (index % 2)))

    calibration, evaluation = _painted(_line, sources)
    labels = [index % 2 for index in range(EVALUATION_COUNT)]
    return SampleSet(turned(calibration), turned(evaluation), labels)
