"""The peers, set up for their least latency. Each is imported only by a process that runs it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from peers.tensors import Array, Tensors
from speed.cases import ONNXRUNTIME, OPENVINO, OPENVINO_DEFAULT


@dataclass(frozen=True)
class Loaded:
    # One for each request.
    calls: list[Callable[[], object]]
    first_outputs: Sequence[Array]


def import_onnxruntime() -> Any:  # noqa: ANN401 - a module without type information
    import onnxruntime  # noqa: PLC0415

    onnxruntime.set_default_logger_severity(3)
    return onnxruntime


def open_onnxruntime(model: Path, threads: int, fixed: Tensors | None = None) -> Any:  # noqa: ANN401
    """With `fixed`, the session may count on these shapes."""
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    for label, size in _labelled_sizes(model, fixed).items() if fixed else ():
        options.add_free_dimension_override_by_name(label, size)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _labelled_sizes(model: Path, feed: Tensors) -> dict[str, int]:
    """The size behind each dimension's name, unless the name stands for several."""
    import onnx  # noqa: PLC0415

    sizes: dict[str, set[int]] = {}
    for port in onnx.load(model).graph.input:
        if port.name in feed:
            for dim, size in zip(
                port.type.tensor_type.shape.dim, feed[port.name].shape, strict=True
            ):
                sizes.setdefault(dim.dim_param, set()).add(size)
    return {label: min(seen) for label, seen in sizes.items() if label and len(seen) == 1}


def _load_onnxruntime(model: Path, threads: int, requests: list[Tensors]) -> Loaded:
    session = open_onnxruntime(model, threads, requests[0] if len(requests) == 1 else None)
    names = [output.name for output in session.get_outputs()]
    calls: list[Callable[[], object]] = [partial(session.run, names, feed) for feed in requests]
    return Loaded(calls, session.run(names, requests[0]))


def _read_openvino(model: Path, fixed: Tensors | None) -> tuple[Any, Any]:
    """Returns a core and the model, which has the shapes of `fixed` if that is given."""
    import openvino  # noqa: PLC0415

    core = openvino.Core()
    graph = core.read_model(model)
    if fixed:
        graph.reshape({name: openvino.PartialShape(list(x.shape)) for name, x in fixed.items()})
    return core, graph


def multiply_adds(model: Path, feed: Tensors) -> int:
    """Those of the convolutions and matrix products, as the model is written."""
    total = 0
    for node in _read_openvino(model, feed)[1].get_ordered_ops():
        match node.get_type_name():
            case "Convolution":
                depth = math.prod(list(node.get_input_shape(1))[1:])
            case "GroupConvolution":
                depth = math.prod(list(node.get_input_shape(1))[2:])
            case "MatMul":
                axis = -2 if node.get_attributes()["transpose_a"] else -1
                depth = list(node.get_input_shape(0))[axis]
            case _:
                continue
        total += depth * math.prod(node.get_output_shape(0))
    return total


def _load_openvino(
    model: Path, threads: int, requests: list[Tensors], *, forces_f32: bool = True
) -> Loaded:
    core, graph = _read_openvino(model, requests[0] if len(requests) == 1 else None)
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": 1,
        # Otherwise it may take fewer threads than it is given.
        "ENABLE_HYPER_THREADING": True,
    }
    if forces_f32:
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    first_outputs = request.infer(requests[0]).to_tuple()
    if len(requests) > 1:
        shared = partial(request.infer, share_inputs=True, share_outputs=True)
        return Loaded([partial(shared, feed) for feed in requests], first_outputs)
    # The request keeps its inputs, and the base class skips the wrapper's conversions.
    infer = super(type(request), request).infer
    return Loaded([partial(infer, {}, share_outputs=True, decode_strings=False)], first_outputs)


LOADERS: dict[str, Callable[[Path, int, list[Tensors]], Loaded]] = {
    ONNXRUNTIME: _load_onnxruntime,
    OPENVINO: _load_openvino,
    OPENVINO_DEFAULT: partial(_load_openvino, forces_f32=False),
}
