"""Loops that read a prompt and then go on a token at a time, and how they take turns."""

import json
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from peers.tensors import Array, Tensors

STEPS = 32
# Longer than any runtime's idle threads spin.
PAUSE_SECONDS = 0.3


@dataclass(frozen=True)
class Times:
    """In seconds."""

    prompt: float
    step: float


def peer_session(model: Path, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options)


def empty_caches(session: Any) -> Tensors:
    head_size = 64
    caches = [it for it in session.get_inputs() if it.name.startswith("past")]
    return {it.name: np.zeros((1, it.shape[1], 0, head_size), np.float32) for it in caches}


def token_feed(session: Any, ids: Array, past: int, others: Tensors) -> Tensors:
    total = past + ids.shape[1]
    feed = {
        "input_ids": ids,
        "attention_mask": np.ones((1, total), np.int64),
        "position_ids": np.arange(past, total)[None],
        "use_cache_branch": np.array([past > 0]),
        **others,
    }
    return {it.name: feed[it.name] for it in session.get_inputs() if it.name in feed}


def fed_back(session: Any) -> Callable[[Tensors], object]:
    """Plain runs, whose caches go through the caller."""
    caches = empty_caches(session)
    names = [it.name.replace("present", "past_key_values") for it in session.get_outputs()]

    def run(feed: Tensors) -> None:
        outputs = zip(names, session.run(None, feed | caches), strict=True)
        caches.update((name, it) for name, it in outputs if name in caches and it.size > 0)

    return run


def streamed(session: Any) -> Callable[[Tensors], object]:
    stream = session.stream()
    return lambda feed: stream.run(None, feed)


def decode(
    session: Any, start: Callable[[Any], Callable[[Tensors], object]], prompt: int, others: Tensors
) -> Times:
    ids = np.random.default_rng(0).integers(100, 5000, (1, prompt + STEPS))
    feeds = [token_feed(session, ids[:, :prompt], 0, others)]
    feeds += [token_feed(session, ids[:, [at]], at, others) for at in range(prompt, prompt + STEPS)]
    run = start(session)
    seconds = []
    for feed in feeds:
        begin = time.perf_counter()
        run(feed)
        seconds.append(time.perf_counter() - begin)
    return Times(seconds[0], statistics.median(seconds[1:]))


def llama_cpp(program: Path, model: Path, threads: int, prompt: int) -> Times:
    """With flash attention, which is its faster way."""

    def seconds_per_token(*flags: object) -> float:
        command = [program, "-m", model, "-t", threads, "-fa", 1, "-r", 1, "-o", "json", *flags]
        printed = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
        return 1 / float(json.loads(printed)[0]["avg_ts"])

    return Times(
        prompt * seconds_per_token("-p", prompt, "-n", 0),
        seconds_per_token("-p", 0, "-n", STEPS, "-d", prompt),
    )


def repeated(call: Callable[[], object], runs: int) -> Times:
    seconds = statistics.median(timeit.repeat(call, number=1, repeat=runs))
    return Times(seconds, seconds)


def in_turn(contenders: Mapping[str, Callable[[], Times]], rounds: int) -> dict[str, Times]:
    """The medians, after a round that warms up."""
    found: dict[str, list[Times]] = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name, contender in contenders.items():
            time.sleep(PAUSE_SECONDS)
            found[name].append(contender())
    return {
        name: Times(
            statistics.median(it.prompt for it in times[1:]),
            statistics.median(it.step for it in times[1:]),
        )
        for name, times in found.items()
    }
