"""Gives the programs seeded truncations and byte changes of real models.

    python tests/cli/damaged_files.py --count 2000 models/fashion OTHER...

Each folder holds a model.onnx and, anywhere below, a test_data_set_0. The .ingot files are made
from it. Every command must end in status 0, 1 or 2, and an .ingot file that is accepted must give
the outputs of the whole one. A case depends on its number and the folders alone, so
`--first N --count 1` repeats it.
"""

import argparse
import collections
import dataclasses
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

MEMORY_CAP = 4_000_000_000
CPU_SECONDS = 10
INGOT_SHARE = 0.3
TRUNCATED_SHARE = 0.15
# Most of a file is weights, but most of what can go wrong lies in the rest.
STRUCTURE_SHARE = 0.9
LEAST_WEIGHT_BYTES = 256


@dataclasses.dataclass
class Source:
    """A whole file, the offsets of all but its weights, and the commands to try on it."""

    name: str
    content: bytes
    structure: np.ndarray
    commands: list


@dataclasses.dataclass
class Outcome:
    status: int
    message: str
    seconds: float
    outputs: dict


def apply_caps():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def tensors_in(graph):
    yield from graph.initializer
    for attribute in (a for node in graph.node for a in node.attribute):
        yield attribute.t
        yield from tensors_in(attribute.g)


def onnx_structure(content):
    is_structure = np.ones(len(content), bool)
    for tensor in tensors_in(onnx.load_from_string(content).graph):
        weights = tensor.raw_data or np.array(tensor.float_data, np.float32).tobytes()
        if len(weights) >= LEAST_WEIGHT_BYTES and (start := content.find(weights)) >= 0:
            is_structure[start : start + len(weights)] = False
    return np.flatnonzero(is_structure)


def ingot_structure(content):
    """The header and the graph: see docs/file-format.md."""
    return np.arange(64 + int.from_bytes(content[16:24], "little"))


def damage(source, dice):
    """Returns the changed bytes, and what was done."""

    def place():
        if dice.random() < STRUCTURE_SHARE:
            return int(dice.choice(source.structure))
        return dice.randrange(len(source.content))

    if dice.random() < TRUNCATED_SHARE:
        size = place()
        return source.content[:size], f"cut to {size} bytes"
    content = bytearray(source.content)
    changes = {}
    for offset in [place() for _ in range(dice.choice([1, 1, 1, 1, 2, 4]))]:
        old = source.content[offset]
        values = [
            old ^ (1 << dice.randrange(8)),
            old + 1,
            old - 1,
            dice.randrange(256),
            0,
            127,
            255,
        ]
        content[offset] = changes[offset] = dice.choice([v % 256 for v in values if v % 256 != old])
    return bytes(content), f"bytes changed to {changes}"


class Trials:
    """Runs cases in a scratch folder. With `capped`, each has limited memory and CPU time."""

    def __init__(self, programs, scratch, folders, capped):
        self.programs = Path(programs).resolve()
        self.scratch = scratch
        self.capped = capped
        self.sources = {".onnx": [], ".ingot": []}
        self.tally = collections.Counter()
        self.longest = 0
        for folder in folders:
            self.add_sources(Path(folder).resolve())

    def add_sources(self, folder):
        content = (folder / "model.onnx").read_bytes()
        data_set = min(folder.rglob("test_data_set_0"))
        data = ["--data", data_set]
        run = ["ingot", "run", "MODEL", *data, "-o", "out"]
        optimize = ["ingot", "optimize", "MODEL", "-o", "out.ingot"]
        quantize = ["ingot", "quantize", "MODEL", *data, "--fast", "-o", "out.ingot"]
        others = [
            ["ingot", "optimize", "MODEL", *data, "-o", "out.onnx"],
            ["ingot", "verify", "MODEL", "--expect", data_set],
            ["ingot", "inspect", "MODEL"],
            ["ingot", "ops", "MODEL"],
        ]
        commands = [run, run, optimize, optimize, quantize, *others]
        self.sources[".onnx"].append(
            Source(folder.name, content, onnx_structure(content), commands)
        )

        deployed = ["ingot-run", "MODEL", *self.input_flags(data_set), "-o", "out"]
        for command in (optimize, quantize):
            if self.execute(command, content, ".onnx").status == 0:
                made = (self.scratch / "case/out.ingot").read_bytes()
                name = f"{folder.name} after {command[1]}"
                source = Source(name, made, ingot_structure(made), [run, deployed])
                self.sources[".ingot"].append(source)

    def input_flags(self, data_set):
        arrays = Path(tempfile.mkdtemp(dir=self.scratch))
        for path in sorted(data_set.glob("input_*.pb")):
            tensor = onnx.load_tensor(path)
            np.save(arrays / path.stem, numpy_helper.to_array(tensor))
            yield from ("--input", f"{tensor.name}={arrays / path.stem}.npy")

    def execute(self, command, content, ending):
        folder = self.scratch / "case"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        model = folder / f"model{ending}"
        model.write_bytes(content)
        before = os.times()
        result = subprocess.run(
            [self.programs / command[0], *(model if a == "MODEL" else a for a in command[1:])],
            cwd=folder,
            capture_output=True,
            preexec_fn=apply_caps if self.capped else None,
            check=False,
        )
        after = os.times()
        seconds = after.children_user + after.children_system
        seconds -= before.children_user + before.children_system
        outputs = {path.name: path.read_bytes() for path in folder.glob("out/output_*")}
        return Outcome(result.returncode, result.stderr.decode(errors="replace"), seconds, outputs)

    def try_case(self, number):
        """Returns what went wrong, or None."""
        dice = random.Random(number)
        ending = ".ingot" if dice.random() < INGOT_SHARE else ".onnx"
        source = dice.choice(self.sources[ending])
        command = dice.choice(source.commands)
        content, change = damage(source, dice)
        outcome = self.execute(command, content, ending)
        self.tally[ending, outcome.status] += 1
        self.longest = max(self.longest, outcome.seconds)
        case = f"case {number}, {source.name}, {change}, {' '.join(map(str, command))}"
        if outcome.status not in {0, 1, 2}:
            return f"{case}: status {outcome.status}: {outcome.message}"
        if outcome.status == 2 and "error: " not in outcome.message:
            return f"{case}: refused without a message"
        is_accepted = ending == ".ingot" and outcome.status == 0
        if is_accepted and outcome.outputs != self.execute(command, source.content, ending).outputs:
            return f"{case}: accepted, and gave other outputs"
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--programs", default="build/release/bin")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=2000)
    arguments = parser.parse_args()
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(arguments.programs, Path(scratch), arguments.folders, capped=True)
        for number in range(arguments.first, arguments.first + arguments.count):
            if fault := trials.try_case(number):
                faults += 1
                print(fault, flush=True)
    for (ending, status), count in sorted(trials.tally.items()):
        print(f"{ending} files with status {status}: {count}")
    print(f"{faults} faults; the longest case took {trials.longest:.1f} s of CPU time")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
