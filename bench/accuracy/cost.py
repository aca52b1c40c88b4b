"""What quantizing costs: Ingot's peak memory, and its time beside the peers'."""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from accuracy.ingot_runs import Argument, call, model_flags
from accuracy.markdown import section
from accuracy.tables import verdict_table
from accuracy.targets import Verdict
from accuracy.workspace import Workspace, folder_of, note
from peers import onnxruntime_peer, openvino_peer

METHODS = ("minmax", "percentile", "entropy", "mse")
MEMORY_LIMIT_MB = 1000
ALLOWED_GROWTH = 0.1
ALLOWED_TIME_OVER_NNCF = 2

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
        rows, verdicts = [], []
        with folder_of(many, self.workspace.folder) as all_samples:
            for method in METHODS:
                note(f"{command} --method {method}")
                small, large = (
                    self._ingot(command, data, "--method", method)
                    for data in (self.workspace.folder / "calibration", all_samples)
                )
                rows.append([method, f"{small:.0f}", f"{large:.0f}"])
                growth = large / small - 1
                fits = f"{method} takes under {MEMORY_LIMIT_MB} MB"
                flat = f"{method} takes at most {ALLOWED_GROWTH:.0%} more on {len(many)} samples"
                verdicts += [
                    Verdict(fits, f"{small:.0f} MB", small < MEMORY_LIMIT_MB),
                    Verdict(flat, f"{growth:+.1%}", growth <= ALLOWED_GROWTH),
                ]
        title = f"Peak memory of `ingot {command}`, in MB"
        columns = [f"{len(samples)} samples" for samples in (few, many)]
        return section(title, ["method"], columns, rows) + self._verdicts("Memory", verdicts)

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

        def ratio(ours: str, theirs: str) -> float:
            pairs = zip(seconds[ours], seconds[theirs], strict=True)
            return statistics.median(our / their for our, their in pairs)

        default, fast = ratio(INGOT, openvino_peer.NAME), ratio(INGOT_FAST, onnxruntime_peer.NAME)
        within = f"at most {ALLOWED_TIME_OVER_NNCF} times NNCF's time"
        verdicts = [
            Verdict(within, f"{default:.2f} times", default <= ALLOWED_TIME_OVER_NNCF),
            Verdict("`--fast` beats ONNX Runtime's time", f"{fast:.2f} times", fast < 1),
        ]
        rows = [
            [name, *(f"{pick(times):.1f}" for pick in (statistics.median, min, max)), peaks[name]]
            for name, times in seconds.items()
        ]
        title = f"A whole run on {len(self.workspace.calibration())} samples, {rounds} in turn"
        columns = ("median, s", "least", "most", "peak MB")
        return section(title, ["tool"], columns, rows) + self._verdicts("Time", verdicts)

    def _verdicts(self, subject: str, verdicts: Sequence[Verdict]) -> str:
        name = self.workspace.benchmark.name
        return verdict_table(f"{subject} targets", [(name, verdict) for verdict in verdicts])
