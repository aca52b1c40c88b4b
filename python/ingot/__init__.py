"""Makes ONNX models small and fast on CPUs, and shows that they still compute the same thing.

ingot.quantize("model.onnx", "int8.ingot", data=samples)
assert ingot.verify("model.onnx", "int8.ingot", data=other_samples)
outputs = ingot.Session("int8.ingot").run(None, {"image": pixels})
"""

from ingot import _native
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
from ingot.result import Result
from ingot.session import InferenceSession, ModelMetadata, NodeArg, Session
from ingot.stream import Stream

__version__ = _native.VERSION

__all__ = [
    "CheckError",
    "Error",
    "FileError",
    "InferenceSession",
    "InternalError",
    "InvalidError",
    "ModelMetadata",
    "NodeArg",
    "QuantizationWarning",
    "Result",
    "Session",
    "Stream",
    "TimeLimitError",
    "UnsupportedError",
    "calibrate",
    "optimize",
    "quantize",
    "self_test",
    "set_max_memory",
    "verify",
]
