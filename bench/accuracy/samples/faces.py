"""Crops and shifts of the photos in which a float detector finds a face."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import ImageOps

from accuracy.samples.photos import ImageInput, open_photo, random_view
from accuracy.samples.sample_set import (
    CALIBRATION_COUNT,
    EVALUATION_COUNT,
    SEED,
    SampleSet,
    Sources,
    split_for_generating,
)
from peers import onnxruntime_peer
from peers.tensors import Array, Tensors

# Most views keep the face. This many for each sample is only reached with unsuitable photos.
VIEWS_PER_SAMPLE = 20


def face_views(
    image_input: ImageInput,
    size: tuple[int, int],
    detections: Callable[[Tensors], Array],
    sources: Sources,
) -> SampleSet:
    """No photo serves both to calibrate and to evaluate."""
    detector = onnxruntime_peer.load_reference(sources.model, threads=1)

    def has_face(sample: Tensors) -> bool:
        return bool(detections(detector(sample)).any())

    def views(photos: list[Path], count: int, seed: int) -> Iterator[Tensors]:
        rng = np.random.default_rng(seed)
        found = 0
        for photo in itertools.islice(itertools.cycle(photos), count * VIEWS_PER_SAMPLE):
            sample = image_input.tensors(random_view(open_photo(photo), size, rng))
            if has_face(sample):
                yield sample
                found += 1
                if found == count:
                    return
        raise ValueError(f"the photos give {found} views with a face, and {count} are needed")

    with_faces = [
        photo
        for photo in sources.photos()
        if has_face(image_input.tensors(ImageOps.fit(open_photo(photo), size)))
    ]
    calibration, evaluation = split_for_generating(with_faces)
    return SampleSet(
        views(calibration, CALIBRATION_COUNT, SEED), views(evaluation, EVALUATION_COUNT, SEED + 1)
    )
