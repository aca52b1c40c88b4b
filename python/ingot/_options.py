"""Keyword arguments as the command's flags, whose rules the compiled part applies."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from ingot import _native
from ingot._arrays import dense


@runtime_checkable
class Serializable(Protocol):
    """A model in memory, such as an `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


Arguments: TypeAlias = Mapping[str, Any]
FilePath: TypeAlias = str | os.PathLike[str]
ModelSource: TypeAlias = FilePath | bytes | bytearray | memoryview | Serializable
Paths: TypeAlias = FilePath | Iterable[FilePath]
Names: TypeAlias = str | Iterable[str]
Shapes: TypeAlias = Mapping[str, Sequence[int]]
Size: TypeAlias = int | tuple[int, int]
PerChannel: TypeAlias = float | Sequence[float]
# One for all outputs, or by an output's name, where None stands for all others.
Limits: TypeAlias = float | Mapping[str, float] | Mapping[str | None, float]


def content_of(model: ModelSource) -> bytes | None:
    """The bytes of a model in memory, and None for a path."""
    if isinstance(model, str | os.PathLike):
        return None
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if isinstance(model, Serializable):
        return model.SerializeToString()
    raise TypeError(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")


def _is_list(value: object) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_scalar


def _text(value: Any) -> bytes:
    if isinstance(value, bool | np.bool_):
        return b"true" if value else b"false"
    if _is_list(value):
        return b"x".join(map(_text, value))
    return os.fsencode(value if isinstance(value, bytes | os.PathLike) else str(value))


def _texts(name: str, value: Any) -> list[bytes]:
    if isinstance(value, Mapping):
        return [(b"" if k is None else _text(k) + b"=") + _text(v) for k, v in value.items()]
    if not _is_list(value) or name in {"resize", "crop"}:
        return [_text(value)]
    texts = [_text(item) for item in value]
    return [b",".join(texts)] if name in {"mean", "std"} else texts


def flag_texts(arguments: Arguments) -> dict[str, list[bytes]]:
    """Maps each flag's name to its values. An argument that is None counts as not given."""
    return {
        name.replace("_", "-"): _texts(name, value)
        for name, value in arguments.items()
        if value is not None
    }


def native_options(arguments: Arguments) -> _native.Options:
    arrays = {name: dense(value) for name, value in (arguments.get("set") or {}).items()}
    return _native.Options(flag_texts({**arguments, "set": None}), arrays)
