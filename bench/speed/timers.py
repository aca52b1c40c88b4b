"""A process that holds one loaded model, and times it when asked.

Its arguments end in MODEL THREADS REQUESTS OUTPUTS NAME... It reads the input of the Kth name from
REQUESTS/N/input_K.npy, runs request 0, writes OUTPUTS/output_K.npy and prints "ready". For each
number that it then reads, it runs so many requests, the next in a cycle, and prints their seconds.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from peers.tensors import Array
from speed.cases import INGOT
from speed.files import Contender, Files, Requests

BENCH = Path(__file__).resolve().parent.parent


class TimerError(Exception):
    """The process ended. The message is the last thing that it said."""


class Timer:
    """It is suspended between its turns, so that its idle threads cannot spin in another's."""

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self._process = process
        self._control = psutil.Process(process.pid)
        self._folder = folder

    def first_outputs(self) -> list[Array]:
        """Waits for the model to load. Call it before anything else."""
        self._answer()
        count = len(list(self._folder.glob("output_*.npy")))
        return [np.load(self._folder / f"output_{k}.npy") for k in range(count)]

    def seconds(self, runs: int) -> list[float]:
        self._control.resume()
        print(runs, file=self._process.stdin, flush=True)
        return [float(word) for word in self._answer().split()]

    def resident_bytes(self) -> int:
        return int(self._control.memory_info().rss)

    def _answer(self) -> str:
        assert self._process.stdout is not None
        if line := self._process.stdout.readline():
            self._control.suspend()
            return str(line)
        said = (self._folder / "log").read_text().strip().splitlines()
        raise TimerError(said[-1] if said else f"it ended with status {self._process.wait()}")


@contextmanager
def start_timer(
    files: Files, contender: Contender, requests: Requests, threads: int
) -> Iterator[Timer]:
    program: list[str | Path] = [files.programs / "ingot-timer"]
    if contender.runtime != INGOT:
        program = [sys.executable, "-m", "speed.peer_timer", contender.runtime, files.empty_model()]
    with (
        tempfile.TemporaryDirectory() as folder,
        (Path(folder) / "log").open("w") as log,
        subprocess.Popen(
            [*program, contender.model, str(threads), requests.folder, folder, *requests.names],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=BENCH,
        ) as process,
    ):
        try:
            yield Timer(process, Path(folder))
        finally:
            process.kill()
