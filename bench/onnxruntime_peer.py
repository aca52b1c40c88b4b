"""ONNX Runtime at its best on an ImageNet classifier: its int8 model, and its latency."""

import statistics
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import quantization
from PIL import Image, ImageOps

VERSION: str = onnxruntime.__version__

SHORT_SIDE = 256
CROP = 224
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)

WARM_UP_RUNS = 5

Batch = NDArray[np.float32]


def preprocess(photo: Path) -> Batch:
    """The usual ImageNet input, as [1, 3, 224, 224]."""
    with Image.open(photo) as file:
        image = ImageOps.cover(
            file.convert("RGB"), (SHORT_SIDE, SHORT_SIDE), Image.Resampling.BILINEAR
        )
    left, top = (image.width - CROP) // 2, (image.height - CROP) // 2
    pixels = np.asarray(image, np.float32)[top : top + CROP, left : left + CROP]
    normalized = (pixels / 255 - MEAN) / STD
    return np.ascontiguousarray(normalized.transpose(2, 0, 1)[np.newaxis], np.float32)


class _PhotoReader:
    """Feeds the calibrator one photo at a time."""

    def __init__(self, input_name: str, photos: Iterable[Path]) -> None:
        self._feeds = ({input_name: preprocess(photo)} for photo in photos)

    def get_next(self) -> dict[str, Batch] | None:
        return next(self._feeds, None)


def _open_session(model: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def quantize(model: Path, photos: list[Path], output: Path, *, reduce_range: bool) -> None:
    """Static int8. Without VNNI it needs `reduce_range`, or its sums saturate."""
    input_name = _open_session(model, threads=1).get_inputs()[0].name
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        prepared, draft = Path(scratch) / "prepared.onnx", Path(scratch) / "int8.onnx"
        quantization.quant_pre_process(model, prepared)
        quantization.quantize_static(
            prepared,
            draft,
            _PhotoReader(input_name, photos),
            # QDQ runs as fast, but only where its pairs fuse into these same operators.
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=reduce_range,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        draft.replace(output)


def median_latency_ms(model: Path, image: Batch, threads: int, runs: int) -> float:
    """Times a session of its own.

    Its threads spin between runs, as by default, and end with it: none is left to slow down
    whatever is timed next.
    """
    session = _open_session(model, threads)
    feed = {session.get_inputs()[0].name: image}
    seconds = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.perf_counter()
        session.run(None, feed)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[WARM_UP_RUNS:])
