"""What a job returns."""

from typing import Any


class Result(dict[str, Any]):
    """The object that the command prints with `--json`. Its keys are attributes too.

    It is false if its `passed` is, so that `assert ingot.verify(...)` means what it says.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no {name!r}; it has {', '.join(self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __bool__(self) -> bool:
        return bool(self.get("passed", len(self) > 0))
