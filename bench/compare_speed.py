"""Times Ingot, ONNX Runtime and OpenVINO in turn. docs/speed.md has the method."""

import argparse
import os
import shutil
from importlib.metadata import version
from pathlib import Path

import cpuinfo

from accuracy.markdown import replace_block
from accuracy.workspace import note
from peers import host
from speed import cases, page, report
from speed.cases import Case
from speed.chart import write_chart
from speed.files import PROGRAMS, ROOT, Files
from speed.measure import measure
from speed.results import Machine, Result, load_results, save_results

STEPS = ("prepare", "time", "report")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)

    def choose(flag: str, choices: tuple[str, ...]) -> None:
        text = f"default: {' '.join(choices)}"
        parser.add_argument(
            flag, nargs="+", choices=choices, default=choices, metavar="NAME", help=text
        )

    def folder(flag: str, default: str, text: str) -> None:
        parser.add_argument(flag, type=lambda x: Path(x).resolve(), default=default, help=text)

    choose("--models", cases.MODELS)
    choose("--precisions", cases.PRECISIONS)
    choose("--workloads", tuple(cases.WORKLOADS))
    choose("--steps", STEPS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N")
    parser.add_argument("--rounds", type=int, default=9, help="the most turns that each takes")
    parser.add_argument("--avx2", action="store_true", help="use no AVX-512 and no VNNI")
    parser.add_argument("--docs", action="store_true", help="also update docs/speed.md")
    folder("--data", f"{ROOT}/../shared/data", "photos, sentences and the small models")
    folder("--programs", f"{ROOT}/build/release/bin", "Ingot's programs")
    folder("--exported", f"{ROOT}/models/cache", "keeps the exported models")
    folder("--samples", f"{ROOT}/build/accuracy", "keeps the samples")
    folder("--work", f"{ROOT}/build/speed", "keeps the peers' models, results and report")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    for name in PROGRAMS:
        if not (arguments.programs / name).is_file():
            parser.error(f"{arguments.programs / name} is missing: run `make build`")
    return arguments


def describe_machine(*, avx2: bool) -> Machine:
    cpu = cpuinfo.get_cpu_info()
    peers = {cases.ONNXRUNTIME: version("onnxruntime"), cases.OPENVINO: version("openvino")}
    if avx2:
        del peers[cases.ONNXRUNTIME]
        return Machine(cpu["brand_raw"], "limited to AVX2", has_vnni=False, peer_versions=peers)
    widest = "AVX-512" if "avx512f" in cpu["flags"] else "AVX2" if "avx2" in cpu["flags"] else "SSE"
    return Machine(cpu["brand_raw"], widest, host.has_vnni(), peers)


def chosen_cases(arguments: argparse.Namespace) -> list[Case]:
    models, precisions, workloads = arguments.models, arguments.precisions, arguments.workloads
    if not arguments.data.is_dir():
        note(f"{arguments.data} is missing, so int8 and most models are skipped")
        without_data = [name for name, it in cases.LARGE_MODELS.items() if not it.samples]
        models = [model for model in models if model in without_data]
        precisions = [precision for precision in precisions if precision != "int8"]
    if arguments.avx2:
        workloads = [workload for workload in workloads if workload != "startup"]
    return list(cases.cases_of(models, precisions, workloads, arguments.threads))


def write_report(results: list[Result], machine: Machine, stem: Path) -> None:
    write_chart(results, machine, stem.with_suffix(".svg"))
    stem.with_suffix(".md").write_text(report.markdown(results, machine))
    note(f"wrote {stem}.md and {stem}.svg")


def update_manual(results: list[Result], machine: Machine, stem: Path) -> None:
    manual = ROOT / "docs/speed.md"
    for block, text in page.blocks(results, machine, stem.name).items():
        replace_block(manual, block, text)
        if block == page.MAIN_BLOCK:
            shutil.copy(stem.with_suffix(".svg"), manual.with_suffix(".svg"))
        note(f"wrote the block {block} of {manual}")


def main() -> None:
    arguments = parse_arguments()
    # Ingot and OpenVINO follow it.
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2" if arguments.avx2 else "DEFAULT"
    machine = describe_machine(avx2=arguments.avx2)
    data = arguments.data if arguments.data.is_dir() else None
    files = Files(
        arguments.programs, arguments.work, arguments.exported, data, arguments.samples, machine
    )
    stem = arguments.work / ("speed-avx2" if arguments.avx2 else page.MAIN_BLOCK)
    results = load_results(stem.with_suffix(".json"), machine)
    chosen = chosen_cases(arguments)

    prepared = []
    if {"prepare", "time"} & set(arguments.steps):
        files.remove_other_builds()
        prepared = [files.prepare(case) for case in chosen]
    for index, item in enumerate(prepared if "time" in arguments.steps else []):
        result = results[item.case] = measure(files, item, arguments.rounds)
        save_results(stem.with_suffix(".json"), machine, results)
        note(f"{index + 1}/{len(prepared)} {report.summary(result)}")
    if "report" in arguments.steps and results:
        print(report.markdown([results[case] for case in chosen if case in results], machine))
        write_report(list(results.values()), machine, stem)
        if arguments.docs:
            update_manual(list(results.values()), machine, stem)


if __name__ == "__main__":
    main()
