"""Removes from an old export what would keep a peer's quantizer from doing its best."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper, version_converter

# The first with per-channel QuantizeLinear.
LEAST_OPSET = 13
# The first opset 13 allows. Up to version 3, every initializer had to be an input.
LEAST_IR_VERSION = 7


def _widen_float16(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT16:
            wide = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(wide, tensor.name))
    for value in (*graph.input, *graph.output):
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT


def _free_negative_dimensions(graph: onnx.GraphProto) -> None:
    for value in graph.input:
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            if dimension.dim_value < 0 or dimension.dim_param == "?":
                dimension.dim_param = f"{value.name}_{axis}"


def plain_float32(source: Path) -> onnx.ModelProto:
    """The same nodes in float32, with constant weights and no declared shapes but the inputs'."""
    model = onnx.load(source)
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    for value in [value for value in graph.input if value.name in weights]:
        graph.input.remove(value)
    model.ir_version = max(model.ir_version, LEAST_IR_VERSION)
    _widen_float16(graph)
    _free_negative_dimensions(graph)
    del graph.value_info[:]
    for value in graph.output:
        for dimension in value.type.tensor_type.shape.dim:
            dimension.Clear()
    return model


def with_per_channel_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    opset = next(entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"})
    return model if opset >= LEAST_OPSET else version_converter.convert_version(model, LEAST_OPSET)
