"""Runs of a model that keeps a state."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ingot import _native


class Stream:
    """Feeds a model's state back from run to run. `Session.stream` makes one.

    One thread at a time may use it. The streams of a session are independent of each other.
    """

    def __init__(
        self,
        model: _native.SharedModel,
        convert: Callable[[Mapping[str, Any]], dict[str, Any]],
        indices: Callable[[Sequence[str] | None], list[int]],
    ) -> None:
        self._model = model
        self._convert = convert
        self._indices = indices
        self._state = model.stream()
        self._usual_outputs = [index for index in indices(None) if not self._state.keeps(index)]

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any]) -> list[Any]:
        """As `Session.run`, without the state among the inputs and outputs.

        A state in `input_feed` replaces the stream's own. A run that fails changes nothing.
        """
        wanted = self._indices(output_names) if output_names else self._usual_outputs
        return self._model.run(self._convert(input_feed), wanted, self._state)

    def reset(self) -> None:
        """Starts again with empty caches, and zeros for any other state."""
        self._state.reset()

    def rewind(self, tokens: int) -> None:
        """Forgets the last tokens of the caches."""
        self._state.rewind(tokens)
