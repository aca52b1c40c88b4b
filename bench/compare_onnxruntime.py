"""Times Ingot and ONNX Runtime in turn on ImageNet classifiers, at batch 1, in fp32 and int8."""

import argparse
import hashlib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cpuinfo

import onnxruntime_peer as peer

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_MODELS = [ROOT / "models/cache" / name / "model.onnx" for name in ("resnet18", "resnet50")]
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png"}
CALIBRATION_STRIDE = 10
THREAD_COUNTS = (1, 2)


@dataclass(frozen=True)
class Pair:
    """One model at one precision, as each runtime takes it."""

    name: str
    precision: str
    ingot: Path
    onnxruntime: Path


def note(text: str) -> None:
    print(text, file=sys.stderr)


def run_ingot(program: Path, *arguments: str | int | Path) -> str:
    """Returns Ingot's standard output, or exits with its message."""
    command = [str(part) for part in (program, *arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {result.returncode}:\n{result.stderr}")
    return result.stdout


def ingot_latency_ms(program: Path, model: Path, threads: int, runs: int) -> float:
    report = run_ingot(program, "bench", model, "--threads", threads, "--runs", runs, "--json")
    return float(json.loads(report)["latency_ms"]["median"])


def model_name(model: Path) -> str:
    return model.resolve().parent.name if model.stem == "model" else model.stem


def work_folder(work: Path, model: Path, photos: list[Path]) -> Path:
    """Named after the contents of model and photos, so that nothing stale is reused."""
    digest = hashlib.sha256()
    for path in (model, *photos):
        digest.update(path.read_bytes())
    folder = work / f"{model_name(model)}-{digest.hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def build_onnxruntime_int8(model: Path, photos: list[Path], folder: Path, has_vnni: bool) -> Path:
    output = folder / f"onnxruntime-{peer.VERSION}-{'full' if has_vnni else 'reduced'}-range.onnx"
    if not output.exists():
        note(f"writing {output}")
        peer.quantize(model, photos, output, reduce_range=not has_vnni)
    return output


def build_ingot_files(
    program: Path, model: Path, photos: list[Path], folder: Path
) -> tuple[Path, Path]:
    """Returns the fp32 and int8 files, made again if the program is newer than they are."""

    def is_stale(file: Path) -> bool:
        return not file.exists() or file.stat().st_mtime < program.stat().st_mtime

    fp32, int8 = folder / "fp32.ingot", folder / "int8.ingot"
    if is_stale(fp32):
        note(f"writing {fp32}")
        run_ingot(program, "optimize", model, "-o", fp32)
    if is_stale(int8):
        note(f"writing {int8}")
        with tempfile.TemporaryDirectory(dir=folder) as data:
            for photo in photos:
                shutil.copy(photo, data)
            run_ingot(
                program, "quantize", model, "--data", data, "--preprocess", "imagenet", "-o", int8
            )
    return fp32, int8


def time_in_turn(
    first: Callable[[], float], second: Callable[[], float], rounds: int
) -> tuple[list[float], list[float]]:
    """Each side's time in every round. They take turns to start, so drift favours neither."""
    first_times: list[float] = []
    second_times: list[float] = []
    turns = [(first, first_times), (second, second_times)]
    for _ in range(rounds):
        for measure, times in turns:
            times.append(measure())
        turns.reverse()
    return first_times, second_times


def table_row(pair: Pair, threads: int, ours: list[float], theirs: list[float]) -> str:
    ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
    cells = [
        pair.name.replace("|", r"\|"),
        pair.precision,
        str(threads),
        *(f"{statistics.median(values):.2f}" for values in (ours, theirs, ratios)),
        f"{min(ratios):.2f} to {max(ratios):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def parse_arguments() -> argparse.Namespace:
    """Also sets `photos`, the calibration set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        type=Path,
        default=DEFAULT_MODELS,
        help="ONNX files that take [1, 3, 224, 224] (default: the ResNets of models/export.py)",
    )
    parser.add_argument("--data", type=Path, required=True, help="photos; every tenth calibrates")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each side takes")
    parser.add_argument("--runs", type=int, default=30, help="timed runs in a turn")
    parser.add_argument("--ingot", type=Path, default=ROOT / "build/release/bin/ingot")
    parser.add_argument(
        "--work", type=Path, default=ROOT / "build/compare", help="keeps the converted models"
    )
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.runs) < 1:
        parser.error("--rounds and --runs must be at least 1")
    if not arguments.ingot.is_file():
        parser.error(f"{arguments.ingot} is missing: run `make build`")
    arguments.ingot = arguments.ingot.resolve()
    for model in arguments.models:
        if not model.is_file():
            parser.error(f"{model} is missing; models/export.py exports the default models")
    photos = [file for file in arguments.data.glob("*") if file.suffix.lower() in PHOTO_SUFFIXES]
    if not photos:
        parser.error(f"{arguments.data} is not a folder of JPEG or PNG files")
    arguments.photos = sorted(photos)[::CALIBRATION_STRIDE]
    return arguments


def main() -> None:
    arguments = parse_arguments()
    program, photos, runs = arguments.ingot, arguments.photos, arguments.runs
    cpu = cpuinfo.get_cpu_info()
    has_vnni = any("vnni" in flag for flag in cpu["flags"])

    pairs = []
    for model in arguments.models:
        folder = work_folder(arguments.work, model, photos)
        their_int8 = build_onnxruntime_int8(model, photos, folder, has_vnni)
        our_fp32, our_int8 = build_ingot_files(program, model, photos, folder)
        name = model_name(model)
        pairs += [Pair(name, "fp32", our_fp32, model), Pair(name, "int8", our_int8, their_int8)]

    print(f"{cpu['brand_raw']}, {'with' if has_vnni else 'no'} VNNI; ONNX Runtime {peer.VERSION}.")
    print(f"Batch 1, medians of {arguments.rounds} rounds of {runs} runs.")
    print("The ratio is Ingot's time over ONNX Runtime's in the same round.\n")
    print("| model | precision | threads | Ingot, ms | ONNX Runtime, ms | ratio | ratio range |")
    print("|---|---|--:|--:|--:|--:|--:|")
    image = peer.preprocess(photos[0])
    for pair in pairs:
        for threads in THREAD_COUNTS:
            ours, theirs = time_in_turn(
                partial(ingot_latency_ms, program, pair.ingot, threads, runs),
                partial(peer.median_latency_ms, pair.onnxruntime, image, threads, runs),
                arguments.rounds,
            )
            print(table_row(pair, threads, ours, theirs), flush=True)


if __name__ == "__main__":
    main()
