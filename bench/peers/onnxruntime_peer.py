"""ONNX Runtime: its quantizer, its sessions, and how much of a model it runs in int8."""

import contextlib
import io
import json
import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import onnx
import onnxruntime
from onnxruntime import GraphOptimizationLevel, quantization

from peers import host, modernize
from peers.tensors import Runner, Tensors, load_tensors

NAME = "ONNX Runtime"
VERSION: str = onnxruntime.__version__

# With Relu and Clip listed, a layer's range leaves out the values that they cut off.
LAYER_OPERATORS = ["Conv", "ConvTranspose", "MatMul", "Gemm", "Relu", "Clip"]
NUMPY_TYPES = {"tensor(float)": "float32", "tensor(float16)": "float16"}
LOG_ERRORS_ONLY = 3

onnxruntime.set_default_logger_severity(LOG_ERRORS_ONLY)


@dataclass(frozen=True)
class Setting:
    """Always u8 activations and per-channel s8 weights, of 7 bits where the CPU lacks VNNI."""

    method: Literal["minmax", "percentile", "dynamic"] = "minmax"
    percentile: float = 99.999
    # Otherwise only the layers with weights, which is slower and often more accurate.
    all_operators: bool = True

    @property
    def ranges(self) -> str:
        return f"percentile {self.percentile}" if self.method == "percentile" else self.method

    def __str__(self) -> str:
        if self.method == "dynamic":
            return self.method
        return f"{self.ranges}, {'all operators' if self.all_operators else 'layers with weights'}"


class _Reader:
    """Feeds the calibrator. It keeps every tensor of a range, so ranges are one sample long."""

    def __init__(self, samples: Sequence[Path]) -> None:
        self._samples = samples
        self._pending = iter(samples)

    def __len__(self) -> int:
        return len(self._samples)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._pending = iter(self._samples[start_index:end_index])

    def get_next(self) -> Tensors | None:
        file = next(self._pending, None)
        return None if file is None else load_tensors(file)


def prepare(source: Path, output: Path) -> None:
    """The preprocessing that `quantize` expects."""
    model = modernize.with_per_channel_opset(modernize.plain_float32(source))
    # Given a model in memory that has no initializer, the optimizer fails and only logs it.
    onnx.save(model, output)
    # Symbolic shape inference is slow and can give up, and the quantizer needs only types.
    quantization.quant_pre_process(output, output, skip_symbolic_shape=True)


def _activation_products(prepared: Path) -> list[str]:
    graph = onnx.load(prepared).graph
    weights = {tensor.name for tensor in graph.initializer}
    return [
        node.name
        for node in graph.node
        if node.op_type == "MatMul" and weights.isdisjoint(node.input)
    ]


def quantize(
    prepared: Path,
    samples: Sequence[Path],
    output: Path,
    setting: Setting,
    ranges: Path | None = None,
) -> None:
    """Writes the int8 model, calibrated on .npz files of one sample each.

    `ranges` keeps the calibration. One made for all operators also serves for fewer.
    """
    weights = {
        "per_channel": True,
        "reduce_range": not host.has_vnni(),
        "weight_type": quantization.QuantType.QInt8,
    }
    if setting.method == "dynamic":
        quantization.quantize_dynamic(prepared, output, ["MatMul"], **weights)
        return
    method, options = quantization.CalibrationMethod.MinMax, dict[str, object]()
    if setting.method == "percentile":
        method = quantization.CalibrationMethod.Percentile
        options = {"CalibPercentile": setting.percentile, "CalibStridedMinMax": 1}
    if not setting.all_operators:
        # These have int8 kernels with a float result, which saves a rounding. Conv has none.
        options["OpTypesToExcludeOutputQuantization"] = ["MatMul", "Gemm"]
    with contextlib.redirect_stdout(io.StringIO()):
        quantization.quantize_static(
            prepared,
            output,
            _Reader(samples),
            op_types_to_quantize=None if setting.all_operators else LAYER_OPERATORS,
            nodes_to_exclude=None if setting.all_operators else _activation_products(prepared),
            activation_type=quantization.QuantType.QUInt8,
            calibrate_method=method,
            extra_options=options,
            calibration_cache_path=ranges,
            **weights,
        )


def _options(threads: int, level: GraphOptimizationLevel) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = level
    return options


def _runner(model: Path | bytes, options: onnxruntime.SessionOptions) -> Runner:
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    types = {value.name: NUMPY_TYPES.get(value.type) for value in session.get_inputs()}
    names = [value.name for value in session.get_outputs()]

    def run(inputs: Tensors) -> Tensors:
        feed = {
            name: inputs[name].astype(dtype or inputs[name].dtype, copy=False)
            for name, dtype in types.items()
        }
        return dict(zip(names, session.run(names, feed), strict=True))

    return run


def load(model: Path, threads: int) -> Runner:
    """The model as users run it. Inputs that it does not have are ignored."""
    return _runner(model, _options(threads, GraphOptimizationLevel.ORT_ENABLE_ALL))


def load_reference(source: Path, threads: int) -> Runner:
    """The graph as written, in float32, with no optimization."""
    model = modernize.plain_float32(source).SerializeToString()
    return _runner(model, _options(threads, GraphOptimizationLevel.ORT_DISABLE_ALL))


def _weight_multiply_adds(operator: str, inputs: list[list[int]], output: list[int]) -> int:
    """Of one float kernel. A product of two activations has more than two axes on both sides."""
    match operator.removeprefix("Fused"), inputs:
        case "Conv", [_, [_, *per_output], *_]:
            return math.prod(output) * math.prod(per_output)
        case "ConvTranspose", [data, [_, *per_input], *_]:
            return math.prod(data) * math.prod(per_input)
        case "MatMul" | "Gemm", [data, [_, _], *_]:
            return math.prod(data) * output[-1]
        case "MatMulNBits", [data, *_]:
            return math.prod(data) * output[-1]
    return 0


def _float_multiply_adds(model: Path, sample: Tensors) -> int:
    """Reads from a profile which kernels ran, since not every quantized node gets an int8 one."""
    # The last level would hide convolutions behind blocked layouts, and packing hides weights.
    options = _options(1, GraphOptimizationLevel.ORT_ENABLE_EXTENDED)
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.enable_profiling = True
    with tempfile.TemporaryDirectory() as scratch:
        options.profile_file_prefix = str(Path(scratch) / "profile")
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        session.run(None, sample)
        events = json.loads(Path(session.end_profiling()).read_text())
    total = 0
    for kernel in (event["args"] for event in events if event["cat"] == "Node"):
        inputs, outputs = (
            [shape for entry in kernel.get(side, []) for shape in entry.values()]
            for side in ("input_type_shape", "output_type_shape")
        )
        if outputs:
            total += _weight_multiply_adds(kernel["op_name"], inputs, outputs[0])
    return total


def int8_share(prepared: Path, quantized: Path, sample: Tensors) -> float:
    """The share of weight multiply-adds that int8 kernels compute on this sample."""
    return 1 - _float_multiply_adds(quantized, sample) / _float_multiply_adds(prepared, sample)
