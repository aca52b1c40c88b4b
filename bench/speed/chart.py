"""The ratios at batch 1 as a bar chart."""

from collections.abc import Iterable
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from speed.cases import SMALL_MODELS
from speed.results import Machine, Result

INCHES_PER_ROW = 0.3
ROW_FILL = 0.8


def _label(result: Result) -> str:
    case = result.case
    return case.title if case.model in SMALL_MODELS else f"{case.title} {case.precision}"


def write_chart(results: Iterable[Result], machine: Machine, path: Path) -> None:
    shown = [result for result in results if result.case.workload == "single" and result.ratios()]
    shown.sort(key=lambda result: (result.case.model in SMALL_MODELS, result.case.position()))
    labels = list(dict.fromkeys(map(_label, shown)))
    thread_counts = sorted({result.case.threads for result in shown})

    figure = Figure(figsize=(8, 1.5 + INCHES_PER_ROW * len(labels)), layout="constrained")
    axes = figure.subplots()
    for index, threads in enumerate(thread_counts):
        height = ROW_FILL / len(thread_counts)
        own = [result for result in shown if result.case.threads == threads]
        rows = [labels.index(_label(r)) + (index + 0.5) * height - ROW_FILL / 2 for r in own]
        name = "1 thread" if threads == 1 else f"{threads} threads"
        axes.barh(rows, [result.ratio() or 0 for result in own], height, label=name)
        lowest, highest = ([end(result.ratios()) for result in own] for end in (min, max))
        axes.hlines(rows, lowest, highest, color="black", linewidth=0.6)
    axes.axvline(1, color="black", linewidth=0.8, linestyle="--")
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xlabel("the faster peer's time over Ingot's: median and range")
    axes.set_title(f"{machine.cpu}, {machine.instruction_set}", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    if shown:
        axes.legend(frameon=False)
    # Text stays text, and the same results give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ingot"}):
        figure.savefig(path, metadata={"Date": None})
