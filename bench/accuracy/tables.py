"""The tables of the comparison: in full for the terminal, and in brief for docs/accuracy.md."""

import textwrap
from collections.abc import Callable, Sequence

from accuracy.comparison import Comparison
from accuracy.ingot_runs import BUDGET, BUDGET_DB, DEFAULT
from accuracy.markdown import Row, section
from accuracy.peer_search import PeerSearch
from accuracy.peer_tools import PEERS
from accuracy.results import Failure, Outcome, Result
from accuracy.workspace import Workspace
from peers import host, onnxruntime_peer, openvino_peer

FIGURES = ("samples", "MB", "in int8", "SQNR, dB", "agreement", "fp32", "int8", "drop")
MESSAGE_WIDTH = 600
TOOLS = ("Ingot", *(peer.name for peer in PEERS))


def setup() -> str:
    return (
        f"{host.describe()}; ONNX Runtime {onnxruntime_peer.VERSION}; "
        f"NNCF {openvino_peer.VERSION} with OpenVINO {openvino_peer.RUNTIME_VERSION}.\n\n"
    )


def _sqnr(result: Result) -> str:
    by_output = result.fidelity.sqnr_db
    worst = f" (worst {min(by_output.values()):.1f})" if len(by_output) > 1 else ""
    return f"{result.fidelity.mean_sqnr_db:.1f}{worst}"


def _share(result: Result) -> str:
    return "" if result.int8_share is None else f"{result.int8_share:.1%}"


def _agreement(result: Result) -> str:
    return f"{result.fidelity.agreement:.2%}"


def _drop(result: Result) -> str:
    metric = result.fidelity.metric
    return f"{metric.drop:.2f} ± {metric.standard_error:.2f}" if metric else ""


def _cells(outcome: Outcome) -> Row:
    """The setting and the figures."""
    if isinstance(outcome, Failure):
        return [
            f"{outcome.setting}: failed with {textwrap.shorten(outcome.message, MESSAGE_WIDTH)}"
        ]
    fidelity = outcome.fidelity
    cells = [
        outcome.setting,
        str(fidelity.samples),
        f"{outcome.size_bytes / 1e6:.2f}",
        _share(outcome),
        _sqnr(outcome),
        _agreement(outcome),
    ]
    if metric := fidelity.metric:
        cells += [f"{metric.reference:.2f}", f"{metric.value:.2f}", _drop(outcome)]
    return cells


def _outcomes(title: str, who: str, entries: Sequence[tuple[str, str, Outcome]]) -> str:
    rows = [[model, tool, *_cells(outcome)] for model, tool, outcome in entries]
    return section(title, ("model", who, "setting"), FIGURES, rows)


def _by_tool(comparison: Comparison) -> dict[str, Outcome]:
    ours = comparison.ingot.get(DEFAULT)
    return ({"Ingot": ours} if ours else {}) | comparison.peers


def _per_output(comparisons: Sequence[Comparison]) -> str:
    rows = []
    for comparison in comparisons:
        sqnr = {
            tool: outcome.fidelity.sqnr_db
            for tool, outcome in _by_tool(comparison).items()
            if isinstance(outcome, Result)
        }
        names = next(iter(sqnr.values()), {})
        if len(names) > 1:
            for name in names:
                cells = [f"{sqnr[tool][name]:.1f}" if tool in sqnr else "" for tool in TOOLS]
                rows.append([comparison.benchmark.name, f"`{name}`", *cells])
    return section("SQNR of each output, in dB", ("model", "output"), TOOLS, rows)


def comparison_tables(comparisons: Sequence[Comparison]) -> str:
    named = [(comparison.benchmark.name, comparison) for comparison in comparisons]
    defaults = [(name, *entry) for name, it in named for entry in _by_tool(it).items()]
    budgets = [(name, "Ingot", it.ingot[BUDGET]) for name, it in named if BUDGET in it.ingot]
    exports = [
        (name, peer.runtime, it.ingot[peer.runtime])
        for name, it in named
        for peer in PEERS
        if peer.runtime in it.ingot
    ]
    return (
        setup()
        + _outcomes("Ingot beside each peer's best setting", "tool", defaults)
        + _per_output(comparisons)
        + _outcomes(f"With a budget of {BUDGET_DB} dB", "tool", budgets)
        + _outcomes("Ingot's QDQ files in the peers' runtimes", "runtime", exports)
    )


def _figure(show: Callable[[Result], str], outcome: Outcome | None) -> str:
    return "" if outcome is None else "fails" if isinstance(outcome, Failure) else show(outcome)


def brief_tables(comparisons: Sequence[Comparison]) -> str:
    """One row for each model, with the tools side by side."""
    fidelity, drops, budgets, exports = [], [], [], []
    runtimes = [peer.runtime for peer in PEERS]
    for comparison in comparisons:
        name, runs = comparison.benchmark.name, comparison.ingot
        ours, tools = runs.get(DEFAULT), [_by_tool(comparison).get(tool) for tool in TOOLS]
        figures = (_figure(show, outcome) for show in (_sqnr, _agreement) for outcome in tools)
        fidelity.append([name, _figure(_share, ours), *figures])
        if isinstance(ours, Result) and (metric := ours.fidelity.metric):
            drops.append([name, f"{metric.reference:.2f}", *(_figure(_drop, it) for it in tools)])
        if BUDGET in runs:
            budgets.append([name, _figure(_share, runs[BUDGET]), _figure(_sqnr, runs[BUDGET])])
        if runs.keys() & runtimes:
            exports.append([name, *(_figure(_sqnr, runs.get(runtime)) for runtime in runtimes)])
    columns = [
        f"{figure}: {tool}" if tool == TOOLS[0] else tool
        for figure in ("SQNR", "agreement")
        for tool in TOOLS
    ]
    return (
        setup()
        + section("Closeness to the original", ["model"], ["in int8", *columns], fidelity)
        + section("Points lost on the task", ["model"], ["fp32 score", *TOOLS], drops)
        + section(f"With `--min-sqnr {BUDGET_DB}`", ["model"], ["in int8", "SQNR"], budgets)
        + section("SQNR of Ingot's ONNX output in other runtimes", ["model"], runtimes, exports)
    )


def trial_table(workspaces: Sequence[Workspace]) -> str:
    entries = [
        (workspace.benchmark.name, peer.name, trial)
        for workspace in workspaces
        for peer in PEERS
        for trial in PeerSearch(workspace, peer).trials()
    ]
    return _outcomes("Every setting that the peers tried", "tool", entries)
