"""The ratios at batch 1 and of padded batches, as a chart."""

from collections.abc import Iterable
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from speed.cases import PRECISIONS
from speed.results import Machine, Result

INCHES_PER_ROW = 0.26
# Between the dots of two precisions, in rows.
STEP = 0.2
TICKS = (0.5, 0.7, 1, 1.5, 2, 3, 4, 6, 8)


def write_chart(results: Iterable[Result], machine: Machine, path: Path) -> None:
    shown = [r for r in results if r.case.workload in {"single", "padded"} and r.ratios()]
    shown.sort(key=lambda result: result.case.position())
    labels = list(dict.fromkeys(result.case.title for result in shown))

    figure = Figure(figsize=(8, 1.8 + INCHES_PER_ROW * len(labels)), layout="constrained")
    axes = figure.subplots()
    for precision, threads in dict.fromkeys((r.case.precision, r.case.threads) for r in shown):
        own = [r for r in shown if (r.case.precision, r.case.threads) == (precision, threads)]
        index = PRECISIONS.index(precision)
        axes.scatter(
            [result.ratio() or 0 for result in own],
            [labels.index(result.case.title) + (index - 1) * STEP for result in own],
            s=24,
            edgecolors=f"C{index}",
            facecolors=f"C{index}" if threads == 1 else "none",
            label=f"{precision}, " + ("1 thread" if threads == 1 else f"{threads} threads"),
        )
    axes.set_xscale("log")
    axes.axvline(1, color="black", linewidth=0.8)
    limits = axes.get_xlim()
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set_xlim(limits)
    axes.minorticks_off()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels), -1)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.set_xlabel("the faster peer's time over Ingot's")
    axes.set_title(f"{machine.cpu}, {machine.instruction_set}", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    if shown:
        figure.legend(frameon=False, loc="outside upper center", ncols=len(PRECISIONS))
    # Text stays text, and the same results give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ingot"}):
        figure.savefig(path, metadata={"Date": None})
