"""Running a model, in the manner of ONNX Runtime's `InferenceSession`."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ingot import _native
from ingot._arrays import dense, typed
from ingot._element_types import ELEMENT_TYPES
from ingot._options import ModelSource, content_of, plain_arguments, with_options
from ingot._running import logger
from ingot.errors import Error, InvalidError
from ingot.ort_options import (
    CPU_PROVIDER,
    AnySessionOptions,
    SessionOptions,
    warn_of_unwritten_files,
)
from ingot.ort_values import IOBinding, OrtValue
from ingot.stream import Stream

if TYPE_CHECKING:
    from ingot import _keywords


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dynamic axis has its name in `shape`, or else None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    """What the ONNX file says about itself."""

    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


class _Port:
    def __init__(
        self,
        name: str,
        element: int,
        is_sequence: bool,
        is_optional: bool,
        shape: list[int | str | None],
    ) -> None:
        onnx_name, numpy_name = ELEMENT_TYPES[element]
        text = f"seq(tensor({onnx_name}))" if is_sequence else f"tensor({onnx_name})"
        self._arg = NodeArg(name, f"optional({text})" if is_optional else text, shape)
        self._dtype = None if numpy_name is None else np.dtype(numpy_name)
        self._is_sequence = is_sequence

    def describe(self) -> NodeArg:
        # Callers fill the dynamic axes in, in place.
        return replace(self._arg, shape=list(self._arg.shape))

    def convert(self, value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, OrtValue):
            value = value.numpy()
        if self._is_sequence and isinstance(value, list | tuple):
            return [typed(item, self._dtype, self._arg.name) for item in value]
        return typed(value, self._dtype, self._arg.name)


class Session:
    """A model, ready to run. Any number of threads may call `run` at once.

    `path_or_bytes` is an .onnx or an .ingot file, its bytes, or an `onnx.ModelProto`. An ONNX model
    is optimized in memory, with the options of `ingot.optimize`, unless `optimize` is False.
    `threads` is the number that each run computes on: by default one for each CPU. A run that
    takes more than `time_limit` seconds raises TimeLimitError. With `in_place` an .ingot file is
    mapped and not read, and must not be written while the session lives.

    Of ONNX Runtime's arguments, only `sess_options.intra_op_num_threads` has an effect.
    """

    @with_options("Session")
    def __init__(
        self,
        path_or_bytes: ModelSource | _native.SharedModel,
        sess_options: AnySessionOptions | None = None,
        providers: object = None,
        provider_options: object = None,
        *,
        enable_fallback: object = None,
        read_config_from_model: object = None,
        disabled_optimizers: object = None,
        **options: Unpack[_keywords.Session],
    ) -> None:
        del providers, provider_options, enable_fallback, read_config_from_model
        del disabled_optimizers
        self._options = SessionOptions() if sess_options is None else sess_options
        warn_of_unwritten_files(self._options)
        # Optimum reads this, as it does of ONNX Runtime's session.
        is_path = isinstance(path_or_bytes, str | os.PathLike)
        self._model_path = str(path_or_bytes) if is_path else None
        if isinstance(path_or_bytes, _native.SharedModel):
            self._model = path_or_bytes
        else:
            if options.get("threads") is None and sess_options is not None:
                options["threads"] = sess_options.intra_op_num_threads
            content = content_of(path_or_bytes)
            arguments = {"model": path_or_bytes if content is None else None, **options}
            self._model = _native.load(plain_arguments(arguments), logger.info, content)
        self._inputs = {port[0]: _Port(*port) for port in self._model.inputs(False)}
        outputs = self._model.outputs()
        self._outputs = [_Port(*port) for port in outputs]
        self._output_indices = {port[0]: index for index, port in enumerate(outputs)}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: object = None,
    ) -> list[Any]:
        """Returns the named outputs, or all of them for None, as new arrays.

        An array must have its input's type, and is read in place if it is contiguous. A sequence is
        a list of arrays, and an empty optional is None.
        """
        if run_options is not None and getattr(run_options, "terminate", False):
            raise InvalidError("the run's options have `terminate` set")
        return self._model.run(self._convert(input_feed), self._indices(output_names), None)

    def stream(self) -> Stream:
        """A new stream, which keeps the model's state from run to run.

        The state is each output that `state` named when the file was made, and each `present.X`
        that has an input `past_key_values.X`.
        """
        return Stream(self._model, self._convert, self._indices)

    def get_inputs(self) -> list[NodeArg]:
        """The inputs, without those that have an initializer."""
        return [port.describe() for port in self._inputs.values()]

    def get_outputs(self) -> list[NodeArg]:
        return [port.describe() for port in self._outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs with an initializer that `keep_input` has kept."""
        return [_Port(*port).describe() for port in self._model.inputs(True)]

    def get_session_options(self) -> AnySessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(self, providers: object = None, provider_options: object = None) -> None:
        """Whatever is asked for, the CPU computes."""

    def disable_fallback(self) -> None:
        """There is no other provider to fall back on."""

    enable_fallback = disable_fallback

    def end_profiling(self) -> str:
        """The name of no file, as in ONNX Runtime without profiling."""
        return ""

    def get_profiling_start_time_ns(self) -> int:
        return 0

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: object = None,
    ) -> list[OrtValue]:
        return [OrtValue(it) for it in self.run(output_names, input_dict_ort_values, run_options)]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: object = None) -> None:
        iobinding.run(run_options)

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], None],
        user_data: Any,
        run_options: object = None,
    ) -> None:
        """Runs on a new thread, which calls `callback(outputs, user_data, error)`."""
        feed = dict(input_feed)

        def run_and_call() -> None:
            try:
                outputs = self.run(output_names, feed, run_options)
            except (Error, TypeError, MemoryError) as error:
                callback([], user_data, str(error))
            else:
                callback(outputs, user_data, "")

        threading.Thread(target=run_and_call).start()

    def get_modelmeta(self) -> ModelMetadata:
        entries = self._model.metadata()
        return ModelMetadata(
            producer_name=entries.get("ingot.source.producer_name", ""),
            graph_name=entries.get("ingot.source.graph.name", ""),
            graph_description=entries.get("ingot.source.graph.doc_string", ""),
            domain=entries.get("ingot.source.domain", ""),
            description=entries.get("ingot.source.doc_string", ""),
            version=int(entries.get("ingot.source.model_version", "0")),
            custom_metadata_map={k: v for k, v in entries.items() if not k.startswith("ingot.")},
        )

    def _convert(self, feed: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: self._inputs[name].convert(value) if name in self._inputs else dense(value)
            for name, value in feed.items()
        }

    def _indices(self, names: Sequence[str] | None) -> list[int]:
        if not names:
            return list(range(len(self._outputs)))
        if isinstance(names, str):
            raise TypeError(f"output_names is a list or None: write [{names!r}]")
        for name in names:
            if name not in self._output_indices:
                known = ", ".join(map(repr, self._output_indices))
                raise InvalidError(f"the model has no output {name!r}; it has {known}")
        return [self._output_indices[name] for name in names]


InferenceSession = Session
