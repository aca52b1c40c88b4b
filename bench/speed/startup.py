"""One start of Ingot or ONNX Runtime, in a fresh process. It prints seconds and peak bytes.

  startup.py Ingot COMMAND...
  startup.py "ONNX Runtime" MODEL THREADS REQUESTS NAME...

It imports little, since a child's peak memory counts from that of the process that spawned it.
"""

import os
import sys
import time
from pathlib import Path

from speed.cases import INGOT

KIBIBYTE = 1024


def start_ingot(command: list[str]) -> tuple[float, int]:
    """The whole process, up to its exit."""
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ, file_actions=silence)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(1)
    return seconds, usage.ru_maxrss * KIBIBYTE


def _status_bytes(field: str) -> int:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index(f"{field}:") + 1]) * KIBIBYTE


def start_onnxruntime(arguments: list[str]) -> tuple[float, int]:
    """The time leaves out Python and the import; the memory leaves out Python and NumPy."""
    from speed import peer_timer, runtimes  # noqa: PLC0415

    model, threads, folder, *names = arguments
    feed = peer_timer.read_requests(Path(folder), names)[0]
    python_bytes = _status_bytes("VmRSS")
    runtimes.import_onnxruntime()
    start = time.perf_counter()
    session = runtimes.open_onnxruntime(Path(model), int(threads))
    session.run(None, feed)
    return time.perf_counter() - start, _status_bytes("VmHWM") - python_bytes


if __name__ == "__main__":
    print(*(start_ingot if sys.argv[1] == INGOT else start_onnxruntime)(sys.argv[2:]))
