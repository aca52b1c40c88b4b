"""Export models with `ingot optimize`, check each export, and count its nodes beside onnxslim's.

A FOLDER holds `model.onnx` and `test_data_set_N/`, or is the parent of such folders. Prints a
Markdown table. The exit status is 1 if an export is invalid, differs or has more nodes.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxslim
from onnx import numpy_helper

# The largest error that passes, as a fraction of the output's largest magnitude.
TOLERANCE = 1e-3
HALF_TOLERANCE = 1e-2


def count_nodes(graph: onnx.GraphProto) -> int:
    """Count the nodes of the graph and its subgraphs, Constant nodes aside."""
    return sum(
        (node.op_type != "Constant")
        + sum(count_nodes(attribute.g) for attribute in node.attribute if attribute.HasField("g"))
        for node in graph.node
    )


def peer_counts(model: Path, cache: Path) -> tuple[int, int]:
    """Count the nodes of the model and of onnxslim's result."""
    with model.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    entry = cache / f"{version('onnxslim')}-{digest}.json"
    if not entry.exists():
        source = onnx.load(model)
        before = count_nodes(source.graph)
        cache.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps([before, count_nodes(onnxslim.slim(source).graph)]))
    before, after = json.loads(entry.read_text())
    return before, after


def run(model: Path, folder: Path) -> list[np.ndarray]:
    """Run every stored input set in ONNX Runtime, with its own optimizer off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    outputs = []
    for data_set in sorted(folder.glob("test_data_set_*")):
        tensors = [onnx.load_tensor(path) for path in data_set.glob("input_*.pb")]
        outputs += session.run(None, {it.name: numpy_helper.to_array(it) for it in tensors})
    return outputs


def relative_error(expected: np.ndarray, found: np.ndarray) -> float:
    """Give the largest difference as a fraction of the largest expected magnitude."""
    if expected.shape != found.shape or expected.dtype != found.dtype:
        return np.inf
    wanted = expected.astype(np.float64)
    return float(np.abs(found - wanted).max(initial=0) / np.abs(wanted).max(initial=1e-30))


def compare(folder: Path, ingot: Path, cache: Path) -> bool:
    """Print the model's row, and tell whether its export is as good as onnxslim's."""
    source = folder / "model.onnx"
    before, slimmed = peer_counts(source, cache)
    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch) / "model.onnx"
        command: list[str | Path] = [ingot, "optimize", source, "--no-check", "-o", exported]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        onnx.checker.check_model(exported, full_check=True)
        nodes = count_nodes(onnx.load(exported, load_external_data=False).graph)
        expected, found = run(source, folder), run(exported, folder)
    error = np.max([relative_error(*pair) for pair in zip(expected, found, strict=True)])
    is_half = any(output.dtype == np.float16 for output in expected)
    faults = ["more nodes"] * (nodes > slimmed)
    faults += ["differs"] * (not error <= (HALF_TOLERANCE if is_half else TOLERANCE))
    cells = [folder.name, before, slimmed, nodes, f"{error:.0e}", ", ".join(faults) or "ok"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return not faults


def main() -> int:
    """Compare every model, and give the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--ingot", type=Path, default=Path("build/release/bin/ingot"))
    parser.add_argument(
        "--cache", type=Path, default=Path("build/onnxslim"), help="keeps onnxslim's counts"
    )
    arguments = parser.parse_args()
    models = [model for it in arguments.folders for model in sorted(it.rglob("model.onnx"))]
    if not models:
        parser.error("these folders hold no model.onnx")
    print("| model | source | onnxslim | Ingot | error | |\n|---|--:|--:|--:|--:|---|")
    results = [compare(model.parent, arguments.ingot, arguments.cache) for model in models]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
