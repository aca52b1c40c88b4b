"""Runs each fuzz target for some CPU time, and lists what it found. `make fuzz` calls this."""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from seeds.data_seeds import write_data_seeds

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/sanitized/tests"
WORK = ROOT / "build/fuzz"
# The most bytes that an input of each target may have.
TARGETS = {"onnx": 16000, "ingot": 16000, "npy": 1000, "npz": 2000, "labels": 500, "profile": 12000}
ENVIRONMENT = {
    "ASAN_OPTIONS": "allocator_may_return_null=1:malloc_context_size=4:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass
class Result:
    """One run of one target."""

    target: str
    cpu_seconds: float
    inputs: int
    findings: list[str]
    status: int


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """Returns the CPU time of a process that has not been waited for."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    user, system = fields[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def fuzz(target: str, seconds: float) -> Result:
    """Runs a target until it crashes or has had this much CPU time."""
    corpus, findings, scratch = (WORK / part / target for part in ("corpus", "findings", "scratch"))
    for folder in (corpus, findings, scratch):
        folder.mkdir(parents=True, exist_ok=True)
    words = ROOT / f"tests/fuzz/seeds/{target}.dict"
    command = [
        PROGRAMS / "ingot-fuzz",
        f"--target={target}",
        f"--keep-going={findings}",
        f"-artifact_prefix={findings}/",
        f"-max_len={TARGETS[target]}",
        "-malloc_limit_mb=512",
        # libFuzzer's own limits count wall time.
        "-timeout=0",
        "-report_slow_units=1000000",
        "-print_funcs=0",
        "-print_final_stats=1",
        *([f"-dict={words}"] if words.exists() else []),
        corpus,
        WORK / "seeds" / target,
    ]
    log = WORK / f"{target}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=scratch, env=ENVIRONMENT | os.environ, stderr=output
        )
        used = 0.0
        while process.poll() is None:
            used = cpu_seconds(process)
            # The signal would end a fuzzer that is still starting.
            if used >= seconds and b"INITED" in log.read_bytes():
                process.send_signal(signal.SIGUSR1)
            time.sleep(1)
    text = log.read_text(errors="replace")
    inputs = sum(int(count) for count in re.findall(r"number_of_executed_units: (\d+)", text))
    found = re.findall(r"Test unit written to (\S+)", text)
    return Result(target, used, inputs, found, process.returncode)


def main() -> int:
    """Returns 1 if any target found a fault."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--seconds", type=float, default=60, help="CPU time for each target")
    parser.add_argument("--jobs", type=int, default=1, help="targets that run at once")
    arguments = parser.parse_args()

    seeds = WORK / "seeds"
    if not seeds.exists():
        staged = WORK / "unfinished-seeds"
        subprocess.run([PROGRAMS / "ingot-fuzz-seeds", staged], check=True)
        write_data_seeds(staged, ROOT)
        staged.rename(seeds)

    is_clean = True
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(lambda it: fuzz(it, arguments.seconds), arguments.target or TARGETS):
            lines = [
                f"{result.target}: {result.inputs} inputs in {result.cpu_seconds:.0f} s of CPU"
            ]
            lines += [f"  found {path}" for path in result.findings]
            if result.findings or result.status != 0:
                is_clean = False
                lines.append(f"  failed: see {WORK / result.target}.log")
            sys.stdout.write("\n".join(lines) + "\n")
            sys.stdout.flush()
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
