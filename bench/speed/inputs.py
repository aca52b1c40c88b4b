"""The inputs of each workload, made from a model's samples."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from peers.tensors import Array, Tensors
from speed.cases import LARGE_MODELS, SMALL_MODELS, Case

BATCH = 8
TOKENS = {"single": 128, "batch8": 128, "startup": 128, "tokens16": 16, "tokens512": 512}
STREAM_TOKENS = (8, 256)
STREAM_LENGTH = 400
SEED = 0


def stored_sample(model: Path) -> Tensors:
    """The first test data set beside the model."""
    files = sorted((model.parent / "test_data_set_0").glob("input_*.pb"))
    tensors = [onnx.load_tensor(file) for file in files]
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def _of_length(text: Array, tokens: int) -> Array:
    """Repeats or cuts what stands between the start and end tokens."""
    return np.concatenate([text[:1], np.resize(text[1:-1], tokens - 2), text[-1:]])


def _batch(samples: Sequence[Tensors], rows: int, tokens: int | None) -> Tensors:
    """The first row of each sample in turn."""
    batch = {}
    for name in samples[0]:
        arrays = [samples[row % len(samples)][name][0] for row in range(rows)]
        batch[name] = np.stack([_of_length(x, tokens) if tokens else x for x in arrays])
    return batch


def _requests(case: Case, samples: Sequence[Tensors]) -> list[Tensors]:
    if case.model in SMALL_MODELS:
        return [samples[0]]
    if case.workload == "stream":
        lengths = np.random.default_rng(SEED).integers(*STREAM_TOKENS, STREAM_LENGTH, endpoint=True)
        return [_batch(samples, 1, int(length)) for length in lengths]
    tokens = TOKENS[case.workload] if LARGE_MODELS[case.model].stream_requests else None
    return [_batch(samples, BATCH if case.workload == "batch8" else 1, tokens)]


def request_choices(case: Case, samples: Sequence[Tensors]) -> list[list[Tensors]]:
    """Lists of requests that all take the same time: one for each text, or else just one."""
    if case.has_own_samples:
        return [list(samples[: case.stream_requests or 1])]
    is_text = case.model in LARGE_MODELS and LARGE_MODELS[case.model].stream_requests > 0
    if is_text and case.workload != "batch8":
        return [_requests(case, [sample]) for sample in samples]
    return [_requests(case, samples)]
