"""Users' values as the arrays that the compiled part reads in place."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ingot.errors import InvalidError

Array: TypeAlias = NDArray[Any]


def dense(value: object) -> Array:
    """Copies only an array that is not contiguous, aligned and in the machine's byte order."""
    array = np.asarray(value)
    flags = array.flags
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def typed(value: object, dtype: np.dtype[Any] | None, name: str) -> Array:
    """Numbers and lists take the input's type, if that holds them. Arrays keep their own."""
    array = dense(value)
    if dtype is None or hasattr(value, "dtype") or array.dtype.kind not in "biuf":
        return array
    with np.errstate(invalid="ignore", over="ignore"):
        converted = array.astype(dtype)
    kept = np.isfinite(converted) == np.isfinite(array) if dtype.kind == "f" else converted == array
    if not kept.all():
        raise InvalidError(f"the input {name!r} is {dtype}, which cannot hold {array[~kept][0]}")
    return converted
