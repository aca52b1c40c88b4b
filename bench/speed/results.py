"""What was measured. Results are kept in a file, so that partial runs add up."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from speed.cases import INGOT, OPENVINO_DEFAULT, Case


@dataclass(frozen=True)
class Machine:
    """Results merge only where all of this is equal."""

    cpu: str
    instruction_set: str
    has_vnni: bool
    # By runtime, for those that take part.
    peer_versions: dict[str, str]


@dataclass
class Series:
    """One runtime's figures, with an entry for each round."""

    # Which of its int8 models was the fastest.
    variant: str = ""
    seconds: list[float] = field(default_factory=list)
    memory_bytes: list[int] = field(default_factory=list)
    # Of its worst output, against ONNX Runtime's in fp32.
    sqnr_db: float | None = None

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.seconds)


@dataclass
class Result:
    case: Case
    # The hash of Ingot's programs.
    build: str
    # Of one request, and of one core in a second.
    multiply_adds: float = 0
    peak: float = 0
    series: dict[str, Series] = field(default_factory=dict)
    # Who sat out, and why.
    notes: list[str] = field(default_factory=list)

    def faster_peer(self, *, to_default: bool = False) -> Series | None:
        peers = (
            series
            for runtime, series in self.series.items()
            if runtime != INGOT and (runtime == OPENVINO_DEFAULT) == to_default
        )
        return min(peers, key=lambda series: series.median_ms, default=None)

    def ratios(self, *, to_default: bool = False) -> list[float]:
        """The faster peer's time over Ingot's in each round. Empty if either is missing."""
        faster = self.faster_peer(to_default=to_default)
        if faster is None or INGOT not in self.series:
            return []
        return [a / b for a, b in zip(faster.seconds, self.series[INGOT].seconds, strict=True)]

    def ratio(self, *, to_default: bool = False) -> float | None:
        return statistics.median(ratios) if (ratios := self.ratios(to_default=to_default)) else None


def load_results(path: Path, machine: Machine) -> dict[Case, Result]:
    stored = json.loads(path.read_text()) if path.exists() else {}
    if stored.get("machine") != asdict(machine):
        return {}
    results = {}
    for entry in stored["results"]:
        case = Case(**entry["case"])
        series = {runtime: Series(**fields) for runtime, fields in entry["series"].items()}
        results[case] = Result(**entry | {"case": case, "series": series})
    return results


def save_results(path: Path, machine: Machine, results: dict[Case, Result]) -> None:
    draft = path.with_suffix(".draft")
    entries = [asdict(result) for result in results.values()]
    draft.write_text(json.dumps({"machine": asdict(machine), "results": entries}, indent=1))
    draft.replace(path)
