"""The blocks of figures in docs/speed.md."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from speed import cases
from speed.cases import INGOT, OPENVINO_DEFAULT
from speed.report import (
    means,
    milliseconds,
    quoted,
    ratios_of,
    setup,
    startups,
    table,
    time_and_sqnr,
)
from speed.results import Machine, Result

# The block that gets every model. Any other gets the means.
MAIN_BLOCK = "speed"


@dataclass(frozen=True)
class Column:
    title: str
    precision: str
    # Both take results at that precision, by rising threads: of one model, and of several.
    cell: Callable[[list[Result]], str]
    mean: Callable[[list[Result]], str] = lambda _: ""


def _figure(ratio: float | None) -> str:
    """Bold for a loss."""
    if ratio is None:
        return "-"
    return f"**{ratio:.2f}**" if round(ratio, 2) < 1 else f"{ratio:.2f}"


def _ratios(results: list[Result], *, to_default: bool) -> str:
    return "/".join(_figure(result.ratio(to_default=to_default)) for result in results)


def _means(results: list[Result], *, to_default: bool) -> str:
    groups = (
        ratios_of((r for r in results if r.case.threads == threads), to_default=to_default)
        for threads in sorted({result.case.threads for result in results})
    )
    return "/".join(_figure(statistics.geometric_mean(it) if it else None) for it in groups)


def _ratio_column(title: str, precision: str, *, to_default: bool = False) -> Column:
    ratios, mean = (partial(function, to_default=to_default) for function in (_ratios, _means))
    return Column(title, precision, ratios, mean)


COLUMNS = (
    Column("fp32, ms", "fp32", lambda own: milliseconds(own[0].series.get(INGOT))),
    _ratio_column("ratio", "fp32"),
    Column("int16, ms", "int16", lambda own: time_and_sqnr(own[0].series.get(INGOT))),
    _ratio_column("ratio", "int16"),
    _ratio_column("to bf16", "int16", to_default=True),
    Column("int8, ms", "int8", lambda own: time_and_sqnr(own[0].series.get(INGOT))),
    Column("peer's int8, ms", "int8", lambda own: time_and_sqnr(own[0].faster_peer())),
    _ratio_column("ratio", "int8"),
)


def _group(result: Result) -> str:
    case = result.case
    if case.model in cases.SMALL_MODELS:
        return "small models"
    if case.workload == "single":
        return "further architectures" if case.has_own_samples else "core models"
    return "padded batches" if case.workload == "padded" else "other shapes"


def _label(result: Result) -> str:
    case = result.case
    is_plain = case.workload in {"single", "padded"}
    return case.title if is_plain else f"{case.title}, {cases.WORKLOADS[case.workload]}"


def _by(key: Callable[[Result], str], results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def _all_models(results: list[Result]) -> list[str]:
    has_bf16 = any(OPENVINO_DEFAULT in result.series for result in results)
    columns = [column for column in COLUMNS if has_bf16 or column.title != "to bf16"]

    def row(label: str, own: list[Result], *, is_mean: bool) -> list[str]:
        found = _by(lambda result: result.case.precision, own)
        cells = (
            (it.mean if is_mean else it.cell)(found[it.precision]) if it.precision in found else ""
            for it in columns
        )
        return [label, *cells]

    rows = []
    for group, members in _by(_group, results).items():
        rows.append(row(f"**{group}: mean**", members, is_mean=True))
        rows += [row(label, own, is_mean=False) for label, own in _by(_label, members).items()]
    return table(["model", *(f">{column.title}" for column in columns)], rows)


def _left_out(results: list[Result]) -> list[str]:
    notes = dict.fromkeys(
        f"- {_label(r)}, {r.case.peers_precision}: {quoted(note)}"
        for r in results
        for note in r.notes
    )
    return [*notes, ""] if notes else []


def blocks(results: Iterable[Result], machine: Machine, name: str) -> dict[str, str]:
    """The text of the block `name`, and of `start-up`, as far as they were measured."""
    ordered = sorted(results, key=lambda result: result.case.position())
    starts = [r for r in ordered if r.case.workload == "startup"]
    shown = [r for r in ordered if r not in starts]
    if name == MAIN_BLOCK:
        lines = _all_models(shown) + _left_out(shown)
    else:
        lines = means(shown := _by(_group, shown).get("core models", []))
    parts = {name: (shown, lines), "start-up": (starts, startups(starts))}
    return {
        block: "\n".join([setup(own, machine), "", *lines, ""])
        for block, (own, lines) in parts.items()
        if own
    }
