"""Pictures as tensors, and the labelled photos that the classifiers get."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from accuracy.samples.sample_set import SampleSet, Sources, split
from peers.tensors import Tensors

Channels = float | tuple[float, float, float]

IMAGENET_MEAN = (0.485 * 255, 0.456 * 255, 0.406 * 255)
IMAGENET_STD = (0.229 * 255, 0.224 * 255, 0.225 * 255)
CLASSIFIER_SIDE = 224


@dataclass(frozen=True)
class ImageInput:
    """An NCHW input that takes (pixel - mean) / std, in the tensor's channel order."""

    name: str
    mean: Channels = 0
    std: Channels = 1
    bgr: bool = False

    def tensors(self, image: Image.Image) -> Tensors:
        pixels = np.asarray(image, np.float64)
        normalized = ((pixels[..., ::-1] if self.bgr else pixels) - self.mean) / self.std
        batch = normalized.transpose(2, 0, 1)[np.newaxis]
        return {self.name: np.ascontiguousarray(batch, np.float32)}


def open_photo(path: Path) -> Image.Image:
    with Image.open(path) as file:
        return file.convert("RGB")


def classified_photos(image_input: ImageInput, short_side: int, sources: Sources) -> SampleSet:
    """Each photo scaled to `short_side`, with its centre cut out."""

    def tensors(photo: Path) -> Tensors:
        size = (short_side, short_side)
        image = ImageOps.cover(open_photo(photo), size, Image.Resampling.BILINEAR)
        left, top = ((side - CLASSIFIER_SIDE) // 2 for side in image.size)
        centre = image.crop((left, top, left + CLASSIFIER_SIDE, top + CLASSIFIER_SIDE))
        return image_input.tensors(centre)

    calibration, evaluation = split(sources.labelled_photos())
    return SampleSet(
        (tensors(photo) for photo, _ in calibration),
        (tensors(photo) for photo, _ in evaluation),
        [label for _, label in evaluation],
    )


def random_view(photo: Image.Image, size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """A window of the proportions of `size`, 60% to 100% of the largest that fits, at `size`."""
    scale = rng.uniform(0.6, 1) * min(photo.width / size[0], photo.height / size[1])
    width, height = size[0] * scale, size[1] * scale
    left, top = rng.uniform(0, photo.width - width), rng.uniform(0, photo.height - height)
    return photo.resize(size, Image.Resampling.BILINEAR, (left, top, left + width, top + height))
