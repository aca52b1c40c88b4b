"""Optimizes, quantizes, verifies and times the demo model, and ends on one table."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

FASHION = Path(os.path.relpath(Path(__file__).parent / "fashion"))


def show(*command: str | Path) -> None:
    """Prints a command and lets it print its result. Exits if it fails."""
    print(f"\n$ {shlex.join(map(str, command))}", flush=True)
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)


def report(*command: str | Path) -> dict[str, Any]:
    """Returns a command's result as JSON."""
    result: dict[str, Any] = json.loads(subprocess.check_output([*command, "--json"]))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ingot", type=Path, help="the ingot program")
    parser.add_argument("folder", type=Path, help="where the .ingot files go")
    arguments = parser.parse_args()
    ingot, folder = arguments.ingot, arguments.folder
    folder.mkdir(parents=True, exist_ok=True)

    original, fp32, int8 = FASHION / "model.onnx", folder / "fp32.ingot", folder / "int8.ingot"
    labelled: list[str | Path] = [
        "--data",
        FASHION / "test.npz",
        "--labels",
        FASHION / "labels.txt",
    ]
    show(ingot, "optimize", original, "-o", fp32)
    show(ingot, "verify", fp32, "--expect", FASHION / "expected")
    show(ingot, "quantize", original, "--data", FASHION / "calibration.npz", "-o", int8)
    show(ingot, "verify", original, int8, *labelled)

    scores = [
        report(ingot, "verify", original, file, *labelled)["accuracy"] for file in (fp32, int8)
    ]
    rows = [
        ("original", original, scores[0]["original"]),
        ("fp32", fp32, scores[0]["model"]),
        ("int8", int8, scores[1]["model"]),
    ]
    print(
        f"\nLatency of one image on one thread; accuracy on {scores[0]['samples']:,} test images.\n"
    )
    print(f"{'model':<10}{'size':>10}{'latency':>12}{'accuracy':>10}")
    for name, file, accuracy in rows:
        latency = report(ingot, "bench", file, "--threads", "1")["latency_ms"]["median"]
        print(f"{name:<10}{file.stat().st_size / 1000:>7.0f} kB{latency:>9.3f} ms{accuracy:>10.1%}")


if __name__ == "__main__":
    main()
