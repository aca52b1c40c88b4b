"""ONNX Runtime's options and module functions, for programs that `import ingot as ort`.

What has no meaning here is accepted. What would change a result raises UnsupportedError.
"""

import warnings
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NoReturn, Protocol

from ingot.errors import UnsupportedError

CPU_PROVIDER = "CPUExecutionProvider"


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class AnySessionOptions(Protocol):
    """Ingot's SessionOptions, or ONNX Runtime's own."""

    intra_op_num_threads: int


def _entry(entries: dict[str, str], key: str) -> str:
    if key not in entries:
        raise RuntimeError(f"there is no entry {key!r}")
    return entries[key]


@dataclass(slots=True)
class SessionOptions:
    """Only `intra_op_num_threads` has an effect."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: int = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: int = ExecutionMode.ORT_SEQUENTIAL
    execution_order: int = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """A session plans for the sizes that it is fed."""

    add_free_dimension_override_by_denotation = add_free_dimension_override_by_name

    def add_initializer(self, *_: object) -> NoReturn:
        raise UnsupportedError("a session cannot replace weights; put them into the model's file")

    add_external_initializers = add_external_initializers_from_files_in_memory = add_initializer

    def register_custom_ops_library(self, path: object) -> NoReturn:
        raise UnsupportedError(f"{path} is for ONNX Runtime; give plugin= a library for Ingot")


@dataclass(slots=True)
class RunOptions:
    """With `terminate` set, no run starts. The others have no effect."""

    terminate: bool = False
    only_execute_path_to_fetches: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_active_adapter(self, _: object) -> NoReturn:
        raise UnsupportedError("a run cannot take an adapter; merge it into the model's weights")


def warn_of_unwritten_files(options: AnySessionOptions) -> None:
    """A program that asks for a file would otherwise miss it without a word."""
    for name, instead in (
        ("optimized_model_filepath", "ingot.optimize"),
        ("enable_profiling", "`ingot bench --per-node`"),
    ):
        if getattr(options, name, None):
            warnings.warn(f"{name} writes no file here; use {instead}", stacklevel=4)


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


get_all_providers = get_available_providers


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(level: int) -> None:
    """Ingot's notes go to the logger "ingot" of Python's `logging`."""


set_default_logger_verbosity = set_default_logger_severity


def disable_telemetry_events() -> None:
    """Ingot has none."""


enable_telemetry_events = disable_telemetry_events


def preload_dlls(*_: object, **__: object) -> None:
    """Ingot has no GPU libraries to load."""
