"""Times the contenders of one case in turn, after checking that their outputs agree."""

import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

import numpy as np

from peers.tensors import Array
from speed.cases import INGOT, ONNXRUNTIME, OPENVINO_DEFAULT
from speed.files import Contender, Files, Prepared
from speed.results import Result, Series
from speed.timers import BENCH, Timer, TimerError, start_timer

TURN_SECONDS = 0.06
# A case whose runs are long ends after this time, once it has had the least rounds.
CASE_SECONDS = 4.0
LEAST_ROUNDS = 3
STARTUP_ROUNDS = 5
# An int8 model that takes this many times as long as its runtime's best is timed no further.
HOPELESS = 1.3
# Against ONNX Runtime's fp32 outputs. It admits a model stored in float16. With fewer bits any
# finite result is timed, and shown with its SQNR.
LEAST_SQNR_DB = 40

Item = TypeVar("Item")


def sqnr_db(expected: Sequence[Array], found: Sequence[Array]) -> float:
    """Of the worst output."""
    if [x.shape for x in expected] != [x.shape for x in found]:
        return -math.inf
    worst = math.inf
    for wanted, given in zip(expected, found, strict=True):
        signal = np.sum(np.square(wanted, dtype=np.float64))
        noise = np.sum(np.square(wanted.astype(np.float64) - given))
        if noise != 0:
            worst = min(worst, 10 * math.log10(signal / noise) if signal / noise > 0 else -math.inf)
    return worst


def _in_turn(items: list[Item], round_index: int) -> Iterator[Item]:
    """Each round starts with another, so that drift favours none."""
    return (items[(round_index + i) % len(items)] for i in range(len(items)))


def _start_agreeing(
    files: Files, prepared: Prepared, result: Result, stack: ExitStack
) -> dict[Contender, tuple[Timer, float]]:
    """Each timer with its SQNR."""
    case, requests = prepared.case, prepared.requests
    started = {
        contender: stack.enter_context(start_timer(files, contender, requests, case.threads))
        for contender in prepared.contenders
    }
    timers = {}
    for contender, timer in started.items():
        try:
            agreement = sqnr_db(requests.expected(), timer.first_outputs())
        except TimerError as error:
            result.notes.append(f"{contender} fails: {error}")
            continue
        precision = case.precision if contender.runtime == INGOT else case.peers_precision
        is_coarse = precision != "fp32" or contender.runtime == OPENVINO_DEFAULT
        if agreement > (-math.inf if is_coarse else LEAST_SQNR_DB):
            timers[contender] = (timer, agreement)
        else:
            result.notes.append(f"{contender} disagrees with fp32: SQNR {agreement:.0f} dB")
    return timers


def _best_of_runtime(series: dict[Contender, Series], runtime: str) -> Series:
    return min((s for c, s in series.items() if c.runtime == runtime), key=lambda s: s.median_ms)


def _take_turns(
    timers: dict[Contender, tuple[Timer, float]], rounds: int, stream_requests: int
) -> dict[Contender, Series]:
    """A turn counts with its median, or in a stream with its mean, so that new shapes count."""
    runs = dict.fromkeys(timers, stream_requests)
    series = {c: Series(c.variant, sqnr_db=decibels) for c, (_, decibels) in timers.items()}
    spent = 0.0
    for index in range(rounds):
        for contender in _in_turn(list(series), index):
            timer, _ = timers[contender]
            seconds = timer.seconds(runs[contender] or 1)
            if not stream_requests:
                runs[contender] = math.ceil(TURN_SECONDS / statistics.median(seconds))
                if index == 0 and runs[contender] > 1:
                    seconds = timer.seconds(runs[contender])
            spent += sum(seconds)
            average = statistics.fmean if stream_requests else statistics.median
            series[contender].seconds.append(average(seconds))
            series[contender].memory_bytes.append(timer.resident_bytes())
        if index > 0:
            series = {
                contender: own
                for contender, own in series.items()
                if own.median_ms < HOPELESS * _best_of_runtime(series, contender.runtime).median_ms
            }
        if not stream_requests and index + 1 >= LEAST_ROUNDS and spent > CASE_SECONDS:
            break
    return {c: own for c, own in series.items() if own is _best_of_runtime(series, c.runtime)}


def _time_startup(files: Files, prepared: Prepared, rounds: int) -> dict[str, Series]:
    models = {contender.runtime: contender.model for contender in prepared.contenders}
    threads, requests = str(prepared.case.threads), prepared.requests
    inputs = [
        f"--input={name}={requests.folder}/0/input_{k}.npy" for k, name in enumerate(requests.names)
    ]
    series = {runtime: Series() for runtime in models}
    with tempfile.TemporaryDirectory() as outputs:
        for index in range(rounds):
            for runtime in _in_turn(list(series), index):
                arguments = [models[runtime], threads, requests.folder, *requests.names]
                if runtime != ONNXRUNTIME:
                    program = files.programs / "ingot-run"
                    arguments = [
                        program,
                        models[INGOT],
                        *inputs,
                        "--threads",
                        threads,
                        "-o",
                        outputs,
                    ]
                command = [sys.executable, "-m", "speed.startup", runtime, *map(str, arguments)]
                seconds, memory = subprocess.check_output(command, cwd=BENCH).split()
                series[runtime].seconds.append(float(seconds))
                series[runtime].memory_bytes.append(int(memory))
    return series


def measure(files: Files, prepared: Prepared, rounds: int) -> Result:
    case = prepared.case
    result = Result(case, files.build, prepared.requests.multiply_adds)
    if case.workload == "startup":
        result.series = _time_startup(files, prepared, min(rounds, STARTUP_ROUNDS))
        return result
    with ExitStack() as stack:
        timers = _start_agreeing(files, prepared, result, stack)
        result.peak = float(subprocess.check_output([files.programs / "ingot-timer"]))
        series = _take_turns(timers, rounds, case.stream_requests)
    result.series = {contender.runtime: own for contender, own in series.items()}
    return result
