"""What quantizing costs: Ingot's peak memory, and its time beside the peers'."""

import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from accuracy.ingot_runs import Argument, call, model_flags
from accuracy.markdown import section
from accuracy.workspace import Workspace, folder_of, note
from peers import onnxruntime_peer, openvino_peer

METHODS = ("minmax", "percentile", "entropy", "mse")

INGOT = "Ingot"
INGOT_FAST = "Ingot `--fast`"


@dataclass(frozen=True)
class Cost:
    """Every tool gets all the CPUs that this process may use."""

    workspace: Workspace
    program: Path

    def _ingot(self, command: str, data: Path, *flags: str) -> float:
        """Returns the peak resident memory, in MB."""
        with tempfile.TemporaryDirectory(dir=self.workspace.folder) as scratch:
            output = Path(scratch) / ("profile.json" if command == "calibrate" else "int8.ingot")
            peak = Path(scratch) / "peak.txt"
            # A child of this process would start out with this process's peak as its own.
            line: list[Argument] = ["time", "--format=%M", "--output", peak]
            line += [self.program, command, self.workspace.model, "--data", data, "-o", output]
            call([*line, *model_flags(self.workspace.benchmark), *flags])
            return int(peak.read_text()) * 1024 / 1e6

    def memory(self, command: str) -> str:
        """Runs `command` by each method on the calibration samples, then on all samples."""
        few = self.workspace.calibration()
        many = few + self.workspace.evaluation()
        rows = []
        with folder_of(many, self.workspace.folder) as all_samples:
            for method in METHODS:
                note(f"{command} --method {method}")
                small, large = (
                    self._ingot(command, data, "--method", method)
                    for data in (self.workspace.folder / "calibration", all_samples)
                )
                rows.append([method, f"{small:.0f}", f"{large:.0f}"])
        title = f"Peak memory of `ingot {command}` on {self.workspace.benchmark.name}, in MB"
        columns = [f"{len(samples)} samples" for samples in (few, many)]
        return section(title, ["method"], columns, rows)

    def _onnxruntime(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.workspace.folder) as scratch:
            prepared, output = Path(scratch) / "prepared.onnx", Path(scratch) / "int8.onnx"
            onnxruntime_peer.prepare(self.workspace.model, prepared)
            setting = onnxruntime_peer.Setting("minmax")
            onnxruntime_peer.quantize(prepared, self.workspace.calibration(), output, setting)

    def _nncf(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.workspace.folder) as scratch:
            samples, output = self.workspace.calibration(), Path(scratch) / "int8.xml"
            openvino_peer.quantize(self.workspace.model, samples, output, openvino_peer.Setting())

    def time(self, rounds: int) -> str:
        """From the model's file to the quantized file. The peers' imports are not counted."""
        ingot = partial(self._ingot, "quantize", self.workspace.folder / "calibration")
        runs: dict[str, Callable[[], float | None]] = {
            INGOT: ingot,
            openvino_peer.NAME: self._nncf,
            INGOT_FAST: partial(ingot, "--fast"),
            onnxruntime_peer.NAME: self._onnxruntime,
        }
        seconds: dict[str, list[float]] = {name: [] for name in runs}
        peaks: dict[str, str] = {}
        order = list(runs)
        for _ in range(rounds):
            for name in order:
                note(name)
                start = time.perf_counter()
                peak = runs[name]()
                seconds[name].append(time.perf_counter() - start)
                peaks[name] = "" if peak is None else f"{peak:.0f}"
            # So that drift favours no tool.
            order.reverse()
        rows = [
            [name, *(f"{pick(times):.1f}" for pick in (statistics.median, min, max)), peaks[name]]
            for name, times in seconds.items()
        ]
        model, samples = self.workspace.benchmark.name, len(self.workspace.calibration())
        title = f"Quantizing {model} on {samples} samples, {rounds} times each"
        return section(title, ["tool"], ("median, s", "least", "most", "peak MB"), rows)
