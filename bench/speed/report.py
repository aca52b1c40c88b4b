"""Every result as one Markdown report. page.py picks the figures that the manual shows."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace

from speed import cases
from speed.cases import INGOT, ONNXRUNTIME, OPENVINO, OPENVINO_DEFAULT
from speed.results import Machine, Result, Series

RUNTIMES = (INGOT, ONNXRUNTIME, OPENVINO)
MEBIBYTE = 2**20


def quoted(text: str) -> str:
    """Shows a peer's message as it is."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A heading that starts with ">" is aligned right."""
    body = [f"| {' | '.join(row)} |" for row in rows]
    top = f"| {' | '.join(name.removeprefix('>') for name in header)} |"
    rule = "".join("|--:" if name.startswith(">") else "|---" for name in header) + "|"
    return [top, rule, *body, ""] if body else []


def milliseconds(series: Series | None) -> str:
    if series is None:
        return "-"
    variant = f" ({series.variant})" if series.variant else ""
    return f"{float(f'{series.median_ms:.3g}'):g}{variant}"


def time_and_sqnr(series: Series | None) -> str:
    if series is None or series.sqnr_db is None:
        return milliseconds(series)
    fidelity = "exact" if math.isinf(series.sqnr_db) else f"{series.sqnr_db:.0f} dB"
    return f"{milliseconds(series)}, {fidelity}"


def ratios_of(results: Iterable[Result], *, to_default: bool = False) -> list[float]:
    return [ratio for r in results if (ratio := r.ratio(to_default=to_default)) is not None]


def means(singles: list[Result]) -> list[str]:
    """Over the models, for each precision and number of threads."""
    rows = []
    for precision, threads in dict.fromkeys((r.case.precision, r.case.threads) for r in singles):
        own = [r for r in singles if (r.case.precision, r.case.threads) == (precision, threads)]
        if ratios := ratios_of(own):
            defaults = ratios_of(own, to_default=True)
            figures = (statistics.geometric_mean(ratios), min(ratios))
            rows.append(
                [
                    *(precision, str(threads), str(len(ratios))),
                    *(f"{figure:.2f}" for figure in figures),
                    f"{statistics.geometric_mean(defaults):.2f}" if defaults else "-",
                ]
            )
    header = ["precision", ">threads", ">models", ">geometric mean of the ratios", ">least"]
    return table([*header, f">mean against {OPENVINO_DEFAULT}"], rows)


def _comparison(result: Result) -> list[str]:
    ratio = result.ratio()
    if ratio is None:
        return ["-" if INGOT in result.series else "**failed**", "-"]
    return [f"{ratio:.2f}", f"{min(result.ratios()):.2f} to {max(result.ratios()):.2f}"]


def _share_of_peak(result: Result, peak: float) -> str:
    if INGOT not in result.series or not result.multiply_adds or result.case.precision != "fp32":
        return "-"
    rate = 1000 * result.multiply_adds / result.series[INGOT].median_ms
    return f"{rate / (peak * result.case.threads):.0%}"


def _latencies(results: list[Result], peak: float) -> list[str]:
    header = ["model", "precision", "input", ">threads", *(f">{name}, ms" for name in RUNTIMES)]
    rows = (
        [
            *(
                r.case.title,
                r.case.precision,
                cases.WORKLOADS[r.case.workload],
                str(r.case.threads),
            ),
            *(time_and_sqnr(r.series.get(runtime)) for runtime in RUNTIMES),
            *_comparison(r),
            _share_of_peak(r, peak),
            time_and_sqnr(r.series.get(OPENVINO_DEFAULT)),
        ]
        for r in results
    )
    return table([*header, ">ratio", ">range", ">of peak", f">{OPENVINO_DEFAULT}, ms"], rows)


def _gains(singles: list[Result]) -> list[str]:
    times = {r.case: r.series[INGOT].median_ms for r in singles if INGOT in r.series}
    rows = []
    for case, time in times.items():
        fp32 = times.get(replace(case, precision="fp32"))
        if case.precision != "fp32" and fp32 is not None:
            rows.append([case.title, case.precision, str(case.threads), f"{fp32 / time:.2f}"])
    return table(["model", "precision", ">threads", ">Ingot's fp32 time over this one"], rows)


def _stream_memory(streams: list[Result]) -> list[str]:
    rows = []
    for result in streams:
        memory = result.series[INGOT].memory_bytes if INGOT in result.series else []
        third = len(memory) // 3
        if third == 0:
            continue
        case, marks = result.case, [memory[-1 - k * third] for k in (2, 1, 0)]
        requests = len(memory) * cases.LARGE_MODELS[case.model].stream_requests
        rows.append(
            [
                *(case.title, case.precision, str(case.threads), str(requests)),
                ", ".join(f"{mark / MEBIBYTE:.0f}" for mark in marks),
            ]
        )
    header = ["model", "precision", ">threads", ">requests", ">Ingot's MiB after each third"]
    return table(header, rows)


def startups(results: list[Result]) -> list[str]:
    rows = []
    for result in results:
        if result.case.workload == "startup":
            both = [result.series.get(runtime) for runtime in (INGOT, ONNXRUNTIME)]
            peaks = (f"{max(it.memory_bytes) / MEBIBYTE:.0f}" if it else "-" for it in both)
            rows.append(
                [result.case.title, str(result.case.threads), *map(milliseconds, both), *peaks]
            )
    columns = (f">{name}, {unit}" for unit in ("ms", "peak MiB") for name in (INGOT, ONNXRUNTIME))
    return table(["model", ">threads", *columns], rows)


def setup(results: list[Result], machine: Machine) -> str:
    peers = " and ".join(f"{name} {version}" for name, version in machine.peer_versions.items())
    vnni = "with VNNI" if machine.has_vnni else "no VNNI"
    text = f"{machine.cpu}, {machine.instruction_set}, {vnni}; against {peers}."
    if len(builds := {result.build for result in results}) > 1:
        text += f" The rows come from {len(builds)} different builds of Ingot."
    return text


def markdown(results: Iterable[Result], machine: Machine) -> str:
    ordered = sorted(results, key=lambda result: result.case.position())
    peak = max((result.peak for result in ordered), default=0)
    small = [
        r for r in ordered if r.case.model in cases.SMALL_MODELS and r.case.workload == "single"
    ]

    def large(*workloads: str) -> list[Result]:
        return [r for r in ordered if r not in small and r.case.workload in workloads]

    streams = large("stream")
    sections = {
        "Batch 1": _latencies(large("single"), peak)
        + means(large("single"))
        + _gains(large("single")),
        "Padded batches": _latencies(large("padded"), peak) + means(large("padded")),
        "Small models": _latencies(small, peak) + means(small),
        "Other shapes": _latencies(large("batch8", "tokens16", "tokens512"), peak),
        "Random lengths": _latencies(streams, peak) + _stream_memory(streams),
        "Start-up": startups(ordered),
        "Left out": [f"- {r.case}: {quoted(note)}" for r in ordered for note in r.notes],
    }
    lines = [
        setup(ordered, machine),
        "The ratio is the faster peer's time over Ingot's, so higher is better.",
    ]
    if peak:
        lines += [
            f"One core peaks at {peak / 1e9:.1f} billion fp32 multiply-adds a second.",
            "`of peak` counts those of the ONNX graph, so a kernel that saves some can pass 100%.",
        ]
    lines.append("")
    for title, body in sections.items():
        lines += [f"## {title}", "", *body] if body else []
    return "\n".join(lines).rstrip() + "\n"


def summary(result: Result) -> str:
    times = ", ".join(f"{name} {milliseconds(series)}" for name, series in result.series.items())
    ratio = result.ratio()
    return f"{result.case}, in ms: {times}" + ("" if ratio is None else f"; ratio {ratio:.2f}")
