"""Sets Ingot's quantizer beside ONNX Runtime's and NNCF. docs/accuracy.md gives the method."""

import argparse
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from accuracy import comparison, markdown, results, tables
from accuracy.catalog import BENCHMARKS
from accuracy.cost import Cost
from accuracy.ingot_runs import IngotError, IngotRuns, result_file
from accuracy.peer_search import PeerSearch
from accuracy.peer_tools import PEERS
from accuracy.samples.sample_set import Sources
from accuracy.workspace import Workspace

ROOT = Path(__file__).resolve().parent.parent
CHECKS = ("default", "budget", "export")
# Fewer give no rank correlation of pairs and no standard error worth printing.
LEAST_LIMIT = 20

Arguments = argparse.Namespace


def chosen(arguments: Arguments) -> list[Workspace]:
    if unknown := [name for name in arguments.models if name not in BENCHMARKS]:
        raise ValueError(f"unknown model {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
    return [Workspace(BENCHMARKS[name], arguments.work) for name in arguments.models or BENCHMARKS]


def with_samples(arguments: Arguments) -> list[Workspace]:
    workspaces = chosen(arguments)
    for workspace in workspaces:
        if not workspace.folder.exists():
            raise ValueError(f"{workspace.folder} is missing: run the command `samples` first")
    return workspaces


def ingot_program(arguments: Arguments) -> Path:
    program: Path = arguments.ingot
    if not program.is_file():
        raise ValueError(f"{program} is missing: run `make build`")
    return program.resolve()


def publish(text: str, page: Path | None, block: str) -> None:
    print(text, end="")
    if page:
        markdown.replace_block(page, block, text)


def make_samples(arguments: Arguments) -> None:
    """Writes the sample sets."""
    for workspace in chosen(arguments):
        places = [
            parent / workspace.benchmark.source / "model.onnx"
            for parent in (arguments.exported, arguments.data / "models")
        ]
        model = next(filter(Path.is_file, places), None)
        if model is None:
            raise ValueError(f"neither {places[0]} nor {places[1]} exists")
        workspace.create(Sources(arguments.data, model))


def measure_peers(arguments: Arguments) -> None:
    """Finds and measures each peer's best setting."""
    workspaces = with_samples(arguments)
    for workspace in workspaces:
        for peer in PEERS:
            PeerSearch(workspace, peer).measure(arguments.threads)
    print(tables.trial_table(workspaces), end="")


def measure_ingot(arguments: Arguments) -> None:
    """Measures Ingot. Only runs without --flags and --limit are kept for `report`."""
    program, limit = ingot_program(arguments), arguments.limit
    comparisons = []
    for workspace in with_samples(arguments):
        runs = IngotRuns(workspace, program, arguments.threads, arguments.flags, limit)
        outcomes = runs.default() if "default" in arguments.checks else {}
        if "budget" in arguments.checks and workspace.benchmark.tries_budget:
            outcomes |= runs.budget()
        if "export" in arguments.checks:
            outcomes |= runs.export()
        if not arguments.flags and limit is None:
            for run, outcome in outcomes.items():
                results.save(outcome, result_file(workspace, run))
        comparisons.append(comparison.with_peers(workspace, outcomes, limit))
    print(tables.comparison_tables(comparisons), end="")


def report(arguments: Arguments) -> None:
    """Prints the tables of what has been measured. --write puts their brief form in a page."""
    workspaces = with_samples(arguments)
    comparisons = [comparison.stored(workspace) for workspace in workspaces]
    print(tables.comparison_tables(comparisons), end="")
    if arguments.trials:
        print(tables.trial_table(workspaces), end="")
    if arguments.write:
        markdown.replace_block(arguments.write, "accuracy", tables.brief_tables(comparisons))


def measure_cost(arguments: Arguments) -> None:
    """Measures peak memory and time, by default on resnet50. Needs a quiet machine."""
    if shutil.which("time") is None:
        raise ValueError("GNU time is missing: install Debian's package `time`")
    arguments.models = arguments.models or ["resnet50"]
    costs = [Cost(workspace, ingot_program(arguments)) for workspace in with_samples(arguments)]
    if arguments.only != "time":
        text = "".join(cost.memory(arguments.memory_of) for cost in costs)
        publish(text, arguments.write, "memory")
    if arguments.only != "memory":
        text = tables.setup() + "".join(cost.time(arguments.rounds) for cost in costs)
        publish(text, arguments.write, "time")


def at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return count


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[[Arguments], None]) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action)
        added.add_argument("models", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
        added.add_argument(
            "--work", type=Path, default=ROOT / "build/accuracy", help="keeps samples and results"
        )
        return added

    samples = command("samples", make_samples)
    samples.add_argument("--data", type=Path, required=True, help="holds photos, text and models")
    samples.add_argument("--exported", type=Path, default=ROOT / "models/cache")
    peers = command("peers", measure_peers)
    ingot = command("ingot", measure_ingot)
    ingot.add_argument("--checks", nargs="+", choices=CHECKS, default=CHECKS)
    ingot.add_argument("--flags", type=shlex.split, default=[], help='as --flags="--method mse"')
    ingot.add_argument("--limit", type=at_least(LEAST_LIMIT), help="evaluate so many samples")
    tabulate = command("report", report)
    tabulate.add_argument("--trials", action="store_true", help="list the peers' other settings")
    cost = command("cost", measure_cost)
    cost.add_argument("--only", choices=("memory", "time"))
    cost.add_argument("--memory-of", choices=("calibrate", "quantize"), default="calibrate")
    cost.add_argument("--rounds", type=at_least(1), default=3, help="timed runs of each tool")
    for added in (peers, ingot):
        added.add_argument("--threads", type=at_least(1), default=1)
    for added in (ingot, cost):
        added.add_argument("--ingot", type=Path, default=ROOT / "build/release/bin/ingot")
    for added in (tabulate, cost):
        added.add_argument("--write", type=Path, metavar="PAGE", help="put the tables in this page")
    return parser


def main() -> None:
    arguments = build_parser().parse_args()
    try:
        arguments.action(arguments)
    except (IngotError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
