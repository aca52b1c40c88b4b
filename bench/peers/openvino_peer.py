"""OpenVINO and its quantizer NNCF, and how much of a model they run in int8."""

import contextlib
import io
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import nncf
import openvino

from peers import modernize
from peers.tensors import Runner, Tensors, load_tensors

NAME = "NNCF"
VERSION: str = nncf.__version__
RUNTIME_NAME = "OpenVINO"
RUNTIME_VERSION: str = openvino.__version__.partition("-")[0]

nncf.set_log_level(logging.ERROR)


@dataclass(frozen=True)
class Setting:
    """Without arguments, NNCF's defaults."""

    # None is "performance", or "mixed" for a transformer.
    preset: Literal["performance", "mixed"] | None = None
    transformer: bool = False
    # SmoothQuant's strength in a transformer's matrix products; None leaves NNCF's own.
    smoothing: float | None = None
    # By default the first layer has 7-bit weights, which only CPUs without VNNI need.
    full_range: bool = False

    def __str__(self) -> str:
        parts = [
            "transformer" if self.transformer else "",
            self.preset,
            "" if self.smoothing is None else f"alpha {self.smoothing}",
            "no overflow fix" if self.full_range else "",
        ]
        return ", ".join(filter(None, parts)) or "default"


def quantize(source: Path, samples: Sequence[Path], output: Path, setting: Setting) -> None:
    """Writes `output`, an .xml file, and its .bin, calibrated on .npz files of one sample each."""
    model = openvino.convert_model(io.BytesIO(modernize.plain_float32(source).SerializeToString()))
    advanced = nncf.AdvancedQuantizationParameters()
    if setting.smoothing is not None:
        advanced.smooth_quant_alphas.matmul = setting.smoothing
    if setting.full_range:
        advanced.overflow_fix = nncf.OverflowFix.DISABLE
    with contextlib.redirect_stdout(io.StringIO()):
        quantized = nncf.quantize(
            model,
            nncf.Dataset(samples, load_tensors),
            preset=setting.preset and nncf.QuantizationPreset(setting.preset),
            model_type=nncf.ModelType.TRANSFORMER if setting.transformer else None,
            subset_size=len(samples),
            advanced_parameters=advanced,
        )
    openvino.save_model(quantized, output, compress_to_fp16=False)


def compile_model(model: Path | openvino.Model, threads: int) -> openvino.CompiledModel:
    """For latency, with float layers in f32: the default is bf16 where the CPU has it."""
    config = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    return openvino.Core().compile_model(model, "CPU", config)


def load(model: Path, threads: int) -> Runner:
    """Takes an .xml or an .onnx file. A tensor may have several names, and appears under each."""
    compiled = compile_model(model, threads)
    request = compiled.create_infer_request()
    names = {name for port in compiled.inputs for name in port.names}

    def run(inputs: Tensors) -> Tensors:
        results = request.infer({name: inputs[name] for name in inputs.keys() & names})
        return {name: array for port, array in results.items() for name in port.names}

    return run


def _weight_multiply_adds(layer: openvino.Node) -> int:
    match layer.get_rt_info()["layerType"].astype(str):
        case "Convolution":
            activations, channel_axis = list(layer.get_output_shape(0)), 1
        case "Deconvolution":
            activations, channel_axis = list(layer.get_input_shape(0)), 1
        case "FullyConnected":
            activations, channel_axis = list(layer.get_output_shape(0)), -1
        case _:
            return 0
    positions = math.prod(activations) // activations[channel_axis]
    return int(positions * math.prod(layer.get_input_shape(1)))


def int8_share(quantized: Path, sample: Tensors) -> float:
    """The share of weight multiply-adds that int8 kernels compute at this sample's shapes."""
    model = openvino.Core().read_model(quantized)
    model.reshape({name: list(array.shape) for name, array in sample.items()})
    compiled = compile_model(model, threads=1)
    total = int8 = 0
    for layer in compiled.get_runtime_model().get_ordered_ops():
        count = _weight_multiply_adds(layer)
        total += count
        if layer.get_rt_info()["runtimePrecision"].astype(str) in {"u8", "i8"}:
            int8 += count
    return int8 / total
