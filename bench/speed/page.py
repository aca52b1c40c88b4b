"""The blocks of figures in docs/speed.md."""

import statistics
from collections.abc import Iterable
from itertools import groupby

from speed import cases
from speed.report import RUNTIMES, means, quoted, setup, startups, table, time_and_sqnr
from speed.results import Machine, Result

# A model's title and its precision, and for each the results by workload and rising threads.
Rows = dict[tuple[str, str], list[Result]]


def _ratio(result: Result) -> str:
    """Bold for a loss. A dagger says that Ingot won some rounds and lost others."""
    ratio = result.ratio()
    if ratio is None:
        return "-"
    text = f"**{ratio:.2f}**" if round(ratio, 2) < 1 else f"{ratio:.2f}"
    lowest, highest = (round(end(result.ratios()), 2) for end in (min, max))
    return f"{text}†" if lowest < 1 < highest else text


def _ratios(results: Iterable[Result], workload: str = "single") -> str:
    return "/".join(_ratio(result) for result in results if result.case.workload == workload)


def _rows(results: list[Result]) -> Rows:
    rows: Rows = {}
    for result in results:
        rows.setdefault((result.case.title, result.case.precision), []).append(result)
    return rows


def _times(singles: list[Result]) -> list[str]:
    rows = (
        [*name, *(time_and_sqnr(own[0].series.get(runtime)) for runtime in RUNTIMES), _ratios(own)]
        for name, own in _rows(singles).items()
    )
    return table(["model", "precision", *(f">{name}, ms" for name in RUNTIMES), ">ratio"], rows)


def _other_shapes(others: list[Result]) -> list[str]:
    workloads = list(dict.fromkeys(result.case.workload for result in others))
    rows = (
        [*name, *(_ratios(own, workload) for workload in workloads)]
        for name, own in _rows(others).items()
    )
    return table(["model", "precision", *(f">{cases.WORKLOADS[it]}" for it in workloads)], rows)


def _ratios_alone(large: list[Result], small: list[Result]) -> list[str]:
    found = _rows(large)
    rows = [
        [title, *(_ratios(found.get((title, precision), [])) for precision in cases.PRECISIONS)]
        for title in dict.fromkeys(title for title, _ in found)
    ]
    if compared := sorted(filter(Result.ratios, small), key=lambda result: result.case.threads):
        averages = (
            statistics.geometric_mean(statistics.median(result.ratios()) for result in group)
            for _, group in groupby(compared, lambda result: result.case.threads)
        )
        title = f"{len(_rows(compared))} small models, geometric mean"
        rows.append([title, "/".join(f"{mean:.2f}" for mean in averages), "", ""])
    return table(["model", *(f">{precision}" for precision in cases.PRECISIONS)], rows)


def _left_out(results: list[Result]) -> list[str]:
    notes = dict.fromkeys(
        f"- {r.case.title}, {r.case.precision}, {cases.WORKLOADS[r.case.workload]}: {quoted(note)}"
        for r in results
        for note in r.notes
    )
    return [*notes, ""] if notes else []


def blocks(results: Iterable[Result], machine: Machine, name: str) -> dict[str, str]:
    """The text of the block `name`, and of `start-up`, as far as they were measured.

    A CPU with VNNI gets times and every shape. Any other gets its ratios at batch 1.
    """
    ordered = sorted(results, key=lambda result: result.case.position())
    starts = [r for r in ordered if r.case.workload == "startup"]
    large = [r for r in ordered if r.case.model in cases.LARGE_MODELS and r not in starts]
    small = [r for r in ordered if r.case.model in cases.SMALL_MODELS and r not in starts]
    singles = [r for r in large if r.case.workload == "single"]
    if machine.has_vnni:
        shown = large + small
        tables = means(singles) + _times(singles + small)
        tables += _other_shapes([r for r in large if r not in singles])
    else:
        shown = singles + small
        tables = _ratios_alone(singles, small)
    parts = {name: (shown, tables + _left_out(shown)), "start-up": (starts, startups(starts))}
    return {
        block: "\n".join([setup(own, machine), "", *lines, ""])
        for block, (own, lines) in parts.items()
        if own
    }
