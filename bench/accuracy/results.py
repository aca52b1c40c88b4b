"""What is measured of one quantized model, and its form on disk."""

import json
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from accuracy.tasks import Metric, Outputs, sqnr_db
from accuracy.workspace import Workspace, whole


@dataclass(frozen=True)
class Fidelity:
    samples: int
    sqnr_db: dict[str, float]
    agreement: float
    metric: Metric | None

    @property
    def mean_sqnr_db(self) -> float:
        return statistics.fmean(self.sqnr_db.values())


@dataclass(frozen=True)
class Result:
    setting: str
    size_bytes: int
    # Of the multiply-adds with weights; None if the tool does not tell.
    int8_share: float | None
    fidelity: Fidelity


@dataclass(frozen=True)
class Failure:
    setting: str
    message: str


Outcome = Result | Failure


def fidelity(workspace: Workspace, reference: Outputs, found: Outputs) -> Fidelity:
    """`found` may cover only the first samples."""
    task, reference = workspace.benchmark.task, reference[: len(found)]
    return Fidelity(
        len(found),
        sqnr_db(reference, found),
        task.agreement(reference, found),
        task.metric(reference, found, workspace.labels()),
    )


def save(outcome: Outcome, file: Path) -> None:
    with whole(file) as draft:
        draft.write_text(json.dumps(asdict(outcome), indent=1), encoding="utf-8")


def load(file: Path) -> Outcome | None:
    """None if nothing has been saved there."""
    if not file.exists():
        return None
    fields = json.loads(file.read_text(encoding="utf-8"))
    if "message" in fields:
        return Failure(**fields)
    measured = fields.pop("fidelity")
    metric = measured.pop("metric")
    return Result(**fields, fidelity=Fidelity(**measured, metric=metric and Metric(**metric)))
