"""The limit on memory, which holds for the whole process."""

import operator

from ingot import _native
from ingot.errors import InvalidError


def set_max_memory(size: int | None) -> None:
    """Limits all tensors together to so many bytes, as --max-memory does. None undoes it."""
    if size is not None and not 0 < operator.index(size) < 2**63:
        raise InvalidError(f"the limit is a positive number of bytes, not {size}")
    _native.set_max_memory(size or 0)
