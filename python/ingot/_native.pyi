"""The compiled part, from python/native/. Each job returns what `--json` prints."""

from collections.abc import Callable
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Note: TypeAlias = Callable[[str], None]
# The name, ONNX's element type, whether it is a sequence, whether it is optional, and the shape.
_Port: TypeAlias = tuple[str, int, bool, bool, list[int | str | None]]

VERSION: str
# What an .ingot file starts with.
MAGIC: bytes

@final
class Options:
    def __init__(
        self, texts: dict[str, list[bytes]], arrays: dict[str, NDArray[Any]], /
    ) -> None: ...

@final
class SharedModel:
    def inputs(self) -> list[_Port]: ...
    def outputs(self) -> list[_Port]: ...
    def metadata(self) -> dict[str, str]: ...
    def run(self, feed: dict[str, Any], wanted: list[int], /) -> list[Any]: ...

def set_max_memory(size: int, /) -> None: ...
def optimize(options: Options, note: _Note, /) -> str: ...
def quantize(
    options: Options, note: _Note, /, metric: Callable[[SharedModel], float] | None
) -> str: ...
def calibrate(options: Options, note: _Note, /) -> str: ...
def verify(options: Options, note: _Note, /) -> str: ...
def load(
    options: Options, note: _Note, /, content: bytes | None, optimize: bool, in_place: bool
) -> SharedModel: ...
