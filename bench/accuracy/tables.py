"""The tables of the comparison."""

import textwrap
from collections.abc import Sequence

from accuracy.comparison import Comparison
from accuracy.ingot_runs import BUDGET, BUDGET_DB, DEFAULT
from accuracy.markdown import Row, section
from accuracy.peer_search import PeerSearch
from accuracy.peer_tools import PEERS
from accuracy.results import Failure, Outcome, Result
from accuracy.targets import Verdict, verdicts
from accuracy.workspace import Workspace
from peers import host, onnxruntime_peer, openvino_peer

FIGURES = ("samples", "MB", "in int8", "SQNR, dB", "agreement", "fp32", "int8", "drop")
MESSAGE_WIDTH = 600
VERDICT_WORDS = {True: "met", False: "**missed**", None: "not measured"}


def setup() -> str:
    return (
        f"{host.describe()}; ONNX Runtime {onnxruntime_peer.VERSION}; "
        f"NNCF {openvino_peer.VERSION} with OpenVINO {openvino_peer.RUNTIME_VERSION}.\n\n"
    )


def _cells(outcome: Outcome) -> Row:
    """The setting and the figures."""
    if isinstance(outcome, Failure):
        return [
            f"{outcome.setting}: failed with {textwrap.shorten(outcome.message, MESSAGE_WIDTH)}"
        ]
    fidelity = outcome.fidelity
    sqnr = f"{fidelity.mean_sqnr_db:.1f}"
    if len(fidelity.sqnr_db) > 1:
        sqnr += f" (worst {min(fidelity.sqnr_db.values()):.1f})"
    cells = [
        outcome.setting,
        str(fidelity.samples),
        f"{outcome.size_bytes / 1e6:.2f}",
        "" if outcome.int8_share is None else f"{outcome.int8_share:.1%}",
        sqnr,
        f"{fidelity.agreement:.2%}",
    ]
    if metric := fidelity.metric:
        drop = f"{metric.drop:.2f} ± {metric.standard_error:.2f}"
        cells += [f"{metric.reference:.2f}", f"{metric.value:.2f}", drop]
    return cells


def _outcomes(title: str, who: str, entries: Sequence[tuple[str, str, Outcome]]) -> str:
    rows = [[model, tool, *_cells(outcome)] for model, tool, outcome in entries]
    return section(title, ("model", who, "setting"), FIGURES, rows)


def _by_tool(comparison: Comparison) -> dict[str, Outcome]:
    ours = comparison.ingot.get(DEFAULT)
    return ({"Ingot": ours} if ours else {}) | comparison.peers


def _per_output(comparisons: Sequence[Comparison]) -> str:
    tools = ["Ingot", *(peer.name for peer in PEERS)]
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
                cells = [f"{sqnr[tool][name]:.1f}" if tool in sqnr else "" for tool in tools]
                rows.append([comparison.benchmark.name, f"`{name}`", *cells])
    return section("SQNR of each output, in dB", ("model", "output"), tools, rows)


def verdict_table(title: str, entries: Sequence[tuple[str, Verdict]]) -> str:
    rows = [[name, it.target, it.figures, VERDICT_WORDS[it.met]] for name, it in entries]
    return section(title, ("model", "target", "measured", "verdict"), (), rows)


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
        + verdict_table("Targets", [(name, one) for name, it in named for one in verdicts(it)])
    )


def trial_table(workspaces: Sequence[Workspace]) -> str:
    entries = [
        (workspace.benchmark.name, peer.name, trial)
        for workspace in workspaces
        for peer in PEERS
        for trial in PeerSearch(workspace, peer).trials()
    ]
    return _outcomes("Every setting that the peers tried", "tool", entries)
