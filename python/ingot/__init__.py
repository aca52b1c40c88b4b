"""Makes ONNX models small and fast on CPUs, and shows that they still compute the same thing.

ingot.quantize("model.onnx", "int8.ingot", data=samples)
assert ingot.verify("model.onnx", "int8.ingot", data=other_samples)
outputs = ingot.Session("int8.ingot").run(None, {"image": pixels})
"""

from ingot import _native
from ingot._optimum import use_in_optimum
from ingot.errors import (
    CheckError,
    Error,
    FileError,
    InternalError,
    InvalidError,
    QuantizationWarning,
    TimeLimitError,
    UnsupportedError,
)
from ingot.jobs import calibrate, optimize, quantize, self_test, verify
from ingot.limits import set_max_memory
from ingot.ort_options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    enable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from ingot.ort_values import IOBinding, OrtValue
from ingot.result import Result
from ingot.session import InferenceSession, ModelMetadata, NodeArg, Session
from ingot.stream import Stream

__version__ = _native.VERSION

__all__ = [
    "CheckError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "FileError",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "InternalError",
    "InvalidError",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "QuantizationWarning",
    "Result",
    "RunOptions",
    "Session",
    "SessionOptions",
    "Stream",
    "TimeLimitError",
    "UnsupportedError",
    "calibrate",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "optimize",
    "preload_dlls",
    "quantize",
    "self_test",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_max_memory",
    "use_in_optimum",
    "verify",
]
