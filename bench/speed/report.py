"""The results as a Markdown page."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace

from speed import cases
from speed.cases import INGOT, ONNXRUNTIME, OPENVINO
from speed.results import Machine, Result, Series

RUNTIMES = (INGOT, ONNXRUNTIME, OPENVINO)
MEBIBYTE = 2**20
# A stream's memory has levelled off if it grows by less than this in the last third of the rounds.
LEVEL_GROWTH = 0.03


def _text(text: str) -> str:
    """Shows a peer's message as it is."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A heading that starts with ">" is aligned right."""
    body = [f"| {' | '.join(row)} |" for row in rows]
    top = f"| {' | '.join(name.removeprefix('>') for name in header)} |"
    rule = "".join("|--:" if name.startswith(">") else "|---" for name in header) + "|"
    return [top, rule, *body, ""] if body else []


def _verdict(target: str, *, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def _time(series: Series | None) -> str:
    if series is None:
        return "-"
    variant = f" ({series.variant})" if series.variant else ""
    return f"{float(f'{series.median_ms:.3g}'):g}{variant}"


def _comparison(result: Result, machine: Machine) -> list[str]:
    ratio, target = result.ratio(), result.case.target(has_vnni=machine.has_vnni)
    if ratio is None:
        return ["-", "-", "not compared" if INGOT in result.series else "**failed**"]
    spread = f"{min(result.ratios()):.2f} to {max(result.ratios()):.2f}"
    return [f"{ratio:.2f}", spread, _verdict(f"{target:.2f}", met=ratio >= target)]


def _share_of_peak(result: Result, peak: float) -> str:
    if INGOT not in result.series or not result.multiply_adds or result.case.precision != "fp32":
        return "-"
    rate = 1000 * result.multiply_adds / result.series[INGOT].median_ms
    return f"{rate / (peak * result.case.threads):.0%}"


def _latencies(results: list[Result], machine: Machine, peak: float) -> list[str]:
    header = ["model", "precision", "input", ">threads", *(f">{name}, ms" for name in RUNTIMES)]
    rows = (
        [
            *(
                r.case.title,
                r.case.precision,
                cases.WORKLOADS[r.case.workload],
                str(r.case.threads),
            ),
            *(_time(r.series.get(runtime)) for runtime in RUNTIMES),
            *_comparison(r, machine),
            _share_of_peak(r, peak),
        ]
        for r in results
    )
    return _table([*header, ">ratio", ">range", "target", ">of peak"], rows)


def _int8_gains(singles: list[Result]) -> list[str]:
    times = {r.case: r.series[INGOT].median_ms for r in singles if INGOT in r.series}
    rows = []
    for case, time in times.items():
        fp32 = times.get(replace(case, precision="fp32"))
        if case.precision == "int8" and fp32 is not None:
            gain = fp32 / time
            rows.append(
                [case.title, str(case.threads), f"{gain:.2f}", _verdict("1", met=gain >= 1)]
            )
    return _table(["model", ">threads", ">Ingot's fp32 time over its int8 time", "target"], rows)


def _means(small: list[Result]) -> list[str]:
    rows = []
    target = cases.SMALL_MODELS_MEAN_TARGET
    for threads in sorted({r.case.threads for r in small}):
        ratios = [ratio for r in small if r.case.threads == threads and (ratio := r.ratio())]
        if not ratios:
            continue
        mean = statistics.geometric_mean(ratios)
        is_whole = len(ratios) == len(cases.SMALL_MODELS)
        verdict = _verdict(f"{target}", met=mean >= target) if is_whole else "needs all models"
        rows.append([str(threads), str(len(ratios)), f"{mean:.2f}", verdict])
    return _table([">threads", ">models", ">geometric mean of the ratios", "target"], rows)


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
                _verdict("levels off", met=marks[2] <= marks[1] * (1 + LEVEL_GROWTH)),
            ]
        )
    header = ["model", "precision", ">threads", ">requests", ">Ingot's MiB after each third"]
    return _table([*header, "target"], rows)


def _startups(startups: list[Result]) -> list[str]:
    rows = []
    for result in startups:
        if ONNXRUNTIME not in result.series:
            continue
        both = result.series[INGOT], result.series[ONNXRUNTIME]
        shares = [1 / ratio for ratio in result.ratios()]
        share, target = statistics.median(shares), cases.STARTUP_SHARE_TARGET
        ours, theirs = (max(series.memory_bytes) / MEBIBYTE for series in both)
        rows.append(
            [
                *(result.case.title, str(result.case.threads), *map(_time, both)),
                *(f"{share:.2f}", f"{min(shares):.2f} to {max(shares):.2f}"),
                _verdict(f"{target}", met=share <= target),
                *(f"{ours:.0f}", f"{theirs:.0f}", _verdict("no higher", met=ours <= theirs)),
            ]
        )
    times = [f">{INGOT}, ms", f">{ONNXRUNTIME}, ms", ">share", ">range", "target"]
    memory = [f">{INGOT}, peak MiB", f">{ONNXRUNTIME}, peak MiB", "target"]
    return _table(["model", ">threads", *times, *memory], rows)


def _tiny_startups(startups: list[Result]) -> list[str]:
    rows = []
    most_ms, most_mb = cases.TINY_STARTUP_MS_TARGET, cases.TINY_STARTUP_MB_TARGET
    for result in startups:
        series = result.series[INGOT]
        megabytes = max(series.memory_bytes) / 1e6
        rows.append(
            [
                *(result.case.title, str(result.case.threads), _time(series)),
                _verdict(f"{most_ms}", met=series.median_ms <= most_ms),
                *(f"{megabytes:.1f}", _verdict(f"{most_mb}", met=megabytes < most_mb)),
            ]
        )
    return _table(["model", ">threads", ">ingot-run, ms", "target", ">peak MB", "target"], rows)


def _introduction(results: list[Result], machine: Machine, peak: float) -> list[str]:
    peers = " and ".join(f"{name} {version}" for name, version in machine.peer_versions.items())
    vnni = "with VNNI" if machine.has_vnni else "no VNNI"
    lines = [
        f"{machine.cpu}, {machine.instruction_set}, {vnni}; against {peers}.",
        "The ratio is the faster peer's time over Ingot's, so higher is better.",
    ]
    if peak:
        lines.append(f"One core peaks at {peak / 1e9:.1f} billion fp32 multiply-adds a second.")
    if ONNXRUNTIME not in machine.peer_versions:
        lines.append(f"{ONNXRUNTIME} sits out, since its instruction set cannot be limited.")
    if len(builds := {result.build for result in results}) > 1:
        lines.append(f"The rows come from {len(builds)} different builds of Ingot.")
    return [*lines, ""]


def markdown(results: Iterable[Result], machine: Machine, chart: str | None = None) -> str:
    """With the name of a chart, a whole page; without, only the figures."""
    ordered = sorted(results, key=lambda result: result.case.position())
    peak = max((result.peak for result in ordered), default=0)
    tiny = [r for r in ordered if (r.case.model, r.case.workload) == (cases.TINY_MODEL, "startup")]
    small = [r for r in ordered if r.case.model in cases.SMALL_MODELS and r not in tiny]

    def large(*workloads: str) -> list[Result]:
        return [r for r in ordered if r not in small + tiny and r.case.workload in workloads]

    shapes = large("batch8", "tokens16", "tokens512")
    sections = {
        "Batch 1": _latencies(large("single"), machine, peak) + _int8_gains(large("single")),
        "Small models": _latencies(small, machine, peak) + _means(small),
        "Other shapes": _latencies(shapes, machine, peak),
        "A stream of random lengths": _latencies(large("stream"), machine, peak)
        + _stream_memory(large("stream")),
        "Start-up": _startups(large("startup")) + _tiny_startups(tiny),
        "Left out": [f"- {r.case}: {_text(note)}" for r in ordered for note in r.notes],
    }
    lines = _introduction(ordered, machine, peak)
    if chart:
        source = (
            "`make bench` writes this page; [benchmarks.md](benchmarks.md#speed) has the method."
        )
        lines = ["# Speed", "", source, "", *lines, f"![The ratios at batch 1]({chart})", ""]
    for title, body in sections.items():
        lines += [f"## {title}", "", *body] if body else []
    return "\n".join(lines).rstrip() + "\n"


def summary(result: Result) -> str:
    times = ", ".join(f"{name} {_time(series)}" for name, series in result.series.items())
    ratio = result.ratio()
    return f"{result.case}, in ms: {times}" + ("" if ratio is None else f"; ratio {ratio:.2f}")
