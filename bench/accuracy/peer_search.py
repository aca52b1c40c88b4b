"""Finds a peer's best setting on the first samples, and measures that one on all of them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy import results
from accuracy.peer_tools import Peer, Quantizer
from accuracy.results import Failure, Outcome, Result
from accuracy.tasks import Outputs
from accuracy.workspace import Workspace, note, read_outputs, whole, write_outputs

# Of the multiply-adds with weights. Fidelity bought by leaving more in float does not count.
LEAST_INT8_SHARE = 0.9


def _rank(trial: Result) -> tuple[bool, float]:
    return (trial.int8_share or 0) >= LEAST_INT8_SHARE, trial.fidelity.mean_sqnr_db


@dataclass(frozen=True)
class PeerSearch:
    """Keeps every model, trial and result on disk, and computes only what is missing."""

    workspace: Workspace
    peer: Peer

    @property
    def _result_file(self) -> Path:
        return self.workspace.folder / self.peer.folder / "result.json"

    def _file(self, setting: str, name: str) -> Path:
        return self._result_file.parent / re.sub(r"[, ]+", "-", setting) / name

    def _outputs(self, setting: str, threads: int, count: int) -> Outputs:
        file = self._file(setting, f"outputs-{count}.npz")
        if not file.exists():
            runner = self.peer.load(self._file(setting, self.peer.model_file), threads)
            write_outputs(self.workspace.run(runner, count), file)
        return read_outputs(file)

    def _try(self, setting: str, quantize: Quantizer, reference: Outputs, threads: int) -> Result:
        model = self._file(setting, self.peer.model_file)
        if not model.exists():
            with whole(model) as draft:
                quantize(draft)
        found = self._outputs(setting, threads, self.workspace.benchmark.trial_samples)
        return Result(
            setting,
            sum(file.stat().st_size for file in model.parent.glob(f"{model.stem}.*")),
            self.peer.int8_share(self.workspace, model),
            results.fidelity(self.workspace, reference, found),
        )

    def measure(self, threads: int) -> None:
        """A setting that fails is recorded as such, and tried again the next time."""
        family = self.workspace.benchmark.family
        if family is None:
            return
        reference = self.workspace.reference(threads)
        finished = []
        for setting, quantize in self.peer.quantizers(self.workspace, family).items():
            file = self._file(setting, "trial.json")
            if not isinstance(trial := results.load(file), Result):
                note(f"{self.workspace.benchmark.name}: {self.peer.name}, {setting}")
                try:
                    trial = self._try(setting, quantize, reference, threads)
                except Exception as error:  # noqa: BLE001 - the peers share no error type
                    trial = Failure(setting, f"{type(error).__name__}: {error}")
                    note(trial.message)
                results.save(trial, file)
            if isinstance(trial, Result):
                finished.append(trial)
        if not finished:
            results.save(Failure("any", "every setting failed"), self._result_file)
            return
        best = max(finished, key=_rank)
        found = self._outputs(best.setting, threads, len(reference))
        fidelity = results.fidelity(self.workspace, reference, found)
        results.save(replace(best, fidelity=fidelity), self._result_file)

    def trials(self) -> list[Outcome]:
        files = sorted(self._result_file.parent.glob("*/trial.json"))
        return [trial for file in files if (trial := results.load(file))]

    def best(self, limit: int | None = None) -> Outcome | None:
        """What `measure` has found, scored on the first `limit` samples."""
        best = results.load(self._result_file)
        if limit is None or not isinstance(best, Result):
            return best
        found = self._outputs(best.setting, 1, best.fidelity.samples)[:limit]
        reference = self.workspace.reference(1)
        return replace(best, fidelity=results.fidelity(self.workspace, reference, found))
