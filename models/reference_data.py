"""Stores ONNX Runtime's answers in ONNX's test-data layout."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# Read once, when ONNX Runtime is loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime
from numpy.typing import NDArray

Feed = Mapping[str, NDArray[Any]]


def write_test_data(model: Path, feeds: Sequence[Feed], parent: Path) -> None:
    """Writes `parent/test_data_set_N/{input,output}_K.pb` for each feed, as named tensors."""
    options = onnxruntime.SessionOptions()
    # The reference is the graph as written, not ONNX Runtime's rewrite of it.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    output_names = [value.name for value in session.get_outputs()]
    for index, feed in enumerate(feeds):
        results = session.run(output_names, feed)
        folder = parent / f"test_data_set_{index}"
        folder.mkdir(parents=True, exist_ok=True)
        _write(folder, "input", {value.name: feed[value.name] for value in session.get_inputs()})
        _write(folder, "output", dict(zip(output_names, results, strict=True)))


def _write(folder: Path, role: str, tensors: Feed) -> None:
    for index, (name, array) in enumerate(tensors.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(array, name), folder / f"{role}_{index}.pb")
