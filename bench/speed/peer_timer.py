"""A peer's side of the speed comparison: RUNTIME EMPTY_MODEL, then as timers.py describes."""

import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from peers.tensors import Array, Tensors
from speed.runtimes import LOADERS

EMPTY_CALLS = 500


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def read_requests(folder: Path, names: list[str]) -> list[Tensors]:
    requests = sorted(
        (path for path in folder.iterdir() if path.name.isdigit()), key=lambda path: int(path.name)
    )
    return [
        {name: _widened(np.load(request / f"input_{k}.npy")) for k, name in enumerate(names)}
        for request in requests
    ]


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def empty_call_seconds(runtime: str, model: Path, requests: int) -> float:
    """The same kind of call, on a model that only passes one number on."""
    call = LOADERS[runtime](model, 1, [{"x": np.zeros(1, np.float32)}] * requests).calls[0]
    return min(seconds_of(call) for _ in range(EMPTY_CALLS))


def main() -> None:
    runtime, empty_model, model, threads, folder, outputs, *names = sys.argv[1:]
    requests = read_requests(Path(folder), names)
    overhead = empty_call_seconds(runtime, Path(empty_model), len(requests))
    loaded = LOADERS[runtime](Path(model), int(threads), requests)
    for k, output in enumerate(loaded.first_outputs):
        np.save(Path(outputs) / f"output_{k}.npy", output)
    print("ready", flush=True)

    calls = islice(cycle(loaded.calls), 1, None)
    for line in sys.stdin:
        seconds = [seconds_of(call) - overhead for call in islice(calls, int(line))]
        print(*seconds, flush=True)


if __name__ == "__main__":
    main()
