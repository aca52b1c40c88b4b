"""Keyword arguments as the options that the compiled part declares and reads."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar, runtime_checkable

from ingot import _native
from ingot._arrays import dense


@runtime_checkable
class Serializable(Protocol):
    """A model in memory, such as an `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


Arguments: TypeAlias = Mapping[str, Any]
FilePath: TypeAlias = str | os.PathLike[str]
ModelSource: TypeAlias = FilePath | bytes | bytearray | memoryview | Serializable

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class InMemory(dict[bytes, Any]):
    """Batches by their names, as the compiled part reads them."""


def content_of(model: ModelSource) -> bytes | None:
    """The bytes of a model in memory, and None for a path."""
    if isinstance(model, str | os.PathLike):
        return None
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if isinstance(model, Serializable):
        return model.SerializeToString()
    raise TypeError(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")


def with_options(
    job: str,
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Gives a function the job's options as keywords, in place of its `**options`."""

    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        *own, _ = inspect.signature(function).parameters.values()
        names = {parameter.name for parameter in own}
        for line in _native.OPTIONS[job].splitlines():
            flag, *_, keyword, annotation = line.split("\t")
            if flag.startswith("-") and keyword and keyword not in names:
                kind = inspect.Parameter.KEYWORD_ONLY
                own.append(inspect.Parameter(keyword, kind, default=None, annotation=annotation))
        signature = inspect.signature(function).replace(parameters=own)

        @functools.wraps(function)
        def call(*values: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
            if unknown := keywords.keys() - signature.parameters.keys():
                raise TypeError(f"{job}() got an unexpected keyword argument {min(unknown)!r}")
            return function(*values, **keywords)

        vars(call)["__signature__"] = signature
        return call

    return decorate


def _plain(value: Any) -> Any:
    if isinstance(value, InMemory):
        return value
    if isinstance(value, Mapping):
        return {key if key is None else _text(key): _plain(it) for key, it in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int | float):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_plain(item) for item in value]
    return _text(value)


def _text(value: object) -> bytes:
    return os.fsencode(value if isinstance(value, str | bytes | os.PathLike) else str(value))


def plain_arguments(arguments: Arguments) -> dict[str, Any]:
    """In the few types that the compiled part reads. An argument that is None is not given."""
    plain = {name: _plain(it) for name, it in arguments.items() if it is not None and name != "set"}
    if arguments.get("set"):
        plain["set"] = {_text(name): dense(value) for name, value in arguments["set"].items()}
    return plain
