"""What Ingot raises and warns of. Messages spell an option as the command does, as in --data."""

from ingot.result import Result


class Error(Exception):
    """The base of Ingot's exceptions."""


class InvalidError(Error, ValueError):
    """A model, its data or an option breaks a rule."""


class UnsupportedError(Error):
    """The request is valid, but Ingot cannot compute it."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class TimeLimitError(Error, TimeoutError):
    """A job or a run took longer than its `time_limit`."""


class InternalError(Error):
    """A fault of Ingot's own. Please report it."""


class CheckError(Error):
    """A budget cannot be met, or an optimized model differs. No model was written."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = Result() if result is None else result


class QuantizationWarning(UserWarning):
    """A model was written, but nothing in it is quantized, or an output's fidelity is poor."""
