"""ONNX Runtime's OrtValue and IOBinding, on NumPy arrays."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ingot._arrays import Array, dense
from ingot._element_types import ELEMENT_TYPES
from ingot.errors import InvalidError, UnsupportedError

if TYPE_CHECKING:
    from ingot.session import Session


def _require_cpu(device_type: str) -> None:
    if device_type != "cpu":
        raise UnsupportedError(f"Ingot computes on the CPU, and has no memory on {device_type!r}")


def _dtype_of(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    _, name = ELEMENT_TYPES.get(element_type, ("", None))
    if name is None:
        raise UnsupportedError(f"NumPy has no type for ONNX's element type {element_type}")
    return np.dtype(name)


def _array_at(address: int, element_type: DTypeLike | int, shape: Sequence[int]) -> Array:
    dtype = _dtype_of(element_type)
    size = math.prod(shape) * dtype.itemsize
    if size == 0:
        return np.empty(shape, dtype)
    memory = np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address))
    return memory.view(dtype).reshape(shape)


def _copy_into(target: Array, values: Array, what: str) -> None:
    if (target.dtype, target.shape) != (values.dtype, values.shape):
        raise InvalidError(
            f"{what} is {target.dtype}{list(target.shape)},"
            f" but its values are {values.dtype}{list(values.shape)}"
        )
    target[...] = values


class OrtValue:
    """A tensor. It shares the memory of the array that it was made from."""

    def __init__(self, array: Array) -> None:
        self._array = array

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Array, /, device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        del device_id
        _require_cpu(device_type)
        return cls(dense(numpy_obj))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> OrtValue:
        zeros = np.zeros(shape, _dtype_of(element_type))
        return cls.ortvalue_from_numpy(zeros, device_type, device_id)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def numpy(self) -> Array:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def element_type(self) -> int:
        name = self._array.dtype.name
        return next(number for number, (_, known) in ELEMENT_TYPES.items() if known == name)

    def data_type(self) -> str:
        return f"tensor({ELEMENT_TYPES[self.element_type()][0]})"

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def is_tensor(self) -> bool:
        return isinstance(self._array, np.ndarray)

    def has_value(self) -> bool:
        return self._array is not None

    def update_inplace(self, data: Array | OrtValue) -> None:
        _copy_into(self._array, np.asarray(data), "the OrtValue")


class IOBinding:
    """A feed, and where the outputs go. An output is copied to the memory that is bound to it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._feed: dict[str, Array] = {}
        self._targets: dict[str, Array | None] = {}
        self._results: list[Array] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self._feed[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._feed[name] = ortvalue.numpy()

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        del device_id
        _require_cpu(device_type)
        self._feed[name] = _array_at(buffer_ptr, element_type, shape)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._targets[name] = ortvalue.numpy()

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        del device_id
        _require_cpu(device_type)
        if buffer_ptr is None:
            self._targets[name] = None
        elif element_type is None or shape is None:
            raise InvalidError("buffer_ptr needs element_type and shape")
        else:
            self._targets[name] = _array_at(buffer_ptr, element_type, shape)

    def run(self, run_options: object) -> None:
        """What `Session.run_with_iobinding` does."""
        if not self._targets:
            raise InvalidError("no output is bound")
        results = self._session.run(list(self._targets), self._feed, run_options)
        for index, (name, target) in enumerate(self._targets.items()):
            if target is not None:
                _copy_into(target, results[index], f"the memory bound to {name!r}")
                results[index] = target
        self._results = results

    def get_outputs(self) -> list[OrtValue]:
        return [OrtValue(array) for array in self._results]

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [array.copy() for array in self._results]

    def clear_binding_inputs(self) -> None:
        self._feed.clear()

    def clear_binding_outputs(self) -> None:
        self._targets.clear()
        self._results = []

    def synchronize_inputs(self) -> None:
        """There is no device to wait for."""

    synchronize_outputs = synchronize_inputs
