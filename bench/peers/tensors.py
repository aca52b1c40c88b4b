"""The types in which every tool takes samples and gives results."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# One sample's inputs or outputs, by name.
Tensors = dict[str, Array]
# A loaded model.
Runner = Callable[[Tensors], Tensors]


def load_tensors(file: Path) -> Tensors:
    with np.load(file) as arrays:
        return dict(arrays)
