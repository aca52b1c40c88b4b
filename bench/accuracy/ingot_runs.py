"""Quantizes with Ingot's command line, and measures the result."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import onnx
from onnx import numpy_helper

from accuracy import results
from accuracy.catalog import Benchmark
from accuracy.peer_tools import PEERS
from accuracy.results import Failure, Outcome, Result
from accuracy.tasks import Outputs
from accuracy.workspace import Workspace, folder_of, note

BUDGET_DB = 30
# The names of the runs. That of an export is the runtime's in which it ran.
DEFAULT = "default"
BUDGET = "budget"
RUN_NAMES = (DEFAULT, BUDGET, *(peer.runtime for peer in PEERS))

Argument = str | int | Path


class IngotError(Exception):
    """Ingot ended with a status other than 0."""


def call(command: Sequence[Argument]) -> str:
    """Returns the standard output."""
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise IngotError(f"status {finished.returncode}: {finished.stderr.strip()}")
    return finished.stdout


def _state_flags(benchmark: Benchmark) -> list[str]:
    return [f"--state={output}={fed}" for output, fed in benchmark.state.items()]


def model_flags(benchmark: Benchmark) -> list[str]:
    """What `quantize` and `calibrate` must be told about this model."""
    frozen = [f"--set={name}={value}" for name, value in benchmark.frozen_inputs.items()]
    return _state_flags(benchmark) + frozen


def result_file(workspace: Workspace, run: str) -> Path:
    return workspace.folder / "ingot" / f"{run}.json"


@dataclass(frozen=True)
class IngotRuns:
    """Each run keeps its model and Ingot's report in the benchmark's `ingot` folder."""

    workspace: Workspace
    program: Path
    threads: int
    flags: Sequence[str]
    limit: int | None

    @cached_property
    def _reference(self) -> Outputs:
        return self.workspace.reference(self.threads)

    def _quantize(self, output: Path, flags: Sequence[str]) -> float | None:
        """Returns the share in int8."""
        workspace = self.workspace
        note(f"{workspace.benchmark.name}: Ingot, {' '.join(flags) or DEFAULT}, {output.suffix}")
        command: list[Argument] = [self.program, "quantize", workspace.model, "-o", output]
        command += ["--data", workspace.folder / "calibration", "--threads", self.threads, "--json"]
        report = call([*command, *model_flags(workspace.benchmark), *flags])
        output.with_name(f"{output.name}.json").write_text(report, encoding="utf-8")
        share: float | None = json.loads(report).get("int8_share")
        return share

    def _run(self, model: Path) -> Outputs:
        samples = self.workspace.evaluation()[: self.limit]
        with (
            folder_of(samples, self.workspace.folder) as data,
            tempfile.TemporaryDirectory(dir=self.workspace.folder) as scratch,
        ):
            folder = Path(scratch) / "outputs"
            command: list[Argument] = [self.program, "run", model, "--data", data, "-o", folder]
            call([*command, "--threads", self.threads, *_state_flags(self.workspace.benchmark)])
            return [
                {
                    tensor.name: numpy_helper.to_array(tensor)
                    for tensor in map(onnx.load_tensor, folder.glob(f"test_data_set_{index}/*.pb"))
                }
                for index in range(len(samples))
            ]

    def _keep(self, draft: Path) -> None:
        for file in draft.parent.iterdir():
            file.replace(draft.parent.with_name("ingot") / file.name)

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        """Runs with different flags may go on at the same time."""
        (self.workspace.folder / "ingot").mkdir(exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.workspace.folder)

    def _measure(self, run: str, flags: Sequence[str]) -> Outcome:
        setting = " ".join(flags) or DEFAULT
        with self._scratch() as scratch:
            model = Path(scratch) / f"{run}.ingot"
            try:
                share = self._quantize(model, flags)
                found = self._run(model)
            except IngotError as error:
                return Failure(setting, str(error))
            size = model.stat().st_size
            self._keep(model)
        fidelity = results.fidelity(self.workspace, self._reference, found)
        return Result(setting, size, share, fidelity)

    def default(self) -> dict[str, Outcome]:
        return {DEFAULT: self._measure(DEFAULT, self.flags)}

    def budget(self) -> dict[str, Outcome]:
        return {BUDGET: self._measure(BUDGET, ["--min-sqnr", str(BUDGET_DB), *self.flags])}

    def export(self) -> dict[str, Outcome]:
        """Runs the QDQ file in each peer's runtime, on the samples of the peers' trials."""
        setting = " ".join(self.flags) or DEFAULT
        count = self.limit or self.workspace.benchmark.trial_samples
        outcomes: dict[str, Outcome] = {}
        with self._scratch() as scratch:
            model = Path(scratch) / "export.onnx"
            try:
                share = self._quantize(model, self.flags)
            except IngotError as error:
                return {peer.runtime: Failure(setting, str(error)) for peer in PEERS}
            for peer in PEERS:
                try:
                    found = self.workspace.run(peer.load(model, self.threads), count)
                    fidelity = results.fidelity(self.workspace, self._reference, found)
                    outcomes[peer.runtime] = Result(setting, model.stat().st_size, share, fidelity)
                except Exception as error:  # noqa: BLE001 - the peers share no error type
                    outcomes[peer.runtime] = Failure(setting, f"{type(error).__name__}: {error}")
            self._keep(model)
        return outcomes
