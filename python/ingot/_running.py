"""What the jobs share: from keyword arguments to a result."""

import json
import logging
import subprocess
from collections.abc import Callable
from typing import Any, TypeAlias

from ingot._options import Arguments, plain_arguments
from ingot._programs import PROGRAMS
from ingot._staging import Staging
from ingot.errors import Error, InternalError, InvalidError
from ingot.result import Result

logger = logging.getLogger("ingot")

Note: TypeAlias = Callable[[str], None]
# Takes `plain_arguments`, and returns what `--json` prints.
Job: TypeAlias = Callable[[dict[str, Any], Note], str]

_VERDICT_STATUSES = {0, 1}
_REFUSAL_STATUS = 2


def _word(value: Any, separator: bytes) -> bytes:
    if isinstance(value, list):
        return separator.join(_word(item, separator) for item in value)
    return value if isinstance(value, bytes) else str(value).lower().encode()


def _flags(name: str, value: Any) -> list[bytes]:
    if isinstance(value, dict):
        texts = [b"%b=%b" % (key, _word(item, b"x")) for key, item in value.items()]
    elif isinstance(value, list) and all(isinstance(item, bytes) for item in value):
        texts = value
    else:
        texts = [_word(value, b"x" if name in {"resize", "crop", "free_size"} else b",")]
    return [b"--%b=%b" % (name.replace("_", "-").encode(), text) for text in texts]


def in_command(program: str, *command: str) -> Job:
    """A job that one of the package's programs does. Its data has to be in files."""

    def job(arguments: dict[str, Any], note: Note) -> str:
        models = [arguments.pop(name) for name in ("original", "model") if name in arguments]
        words = [word for name, value in arguments.items() for word in _flags(name, value)]
        finished = subprocess.run(
            [PROGRAMS / program, *command, "--json", *words, "--", *models],
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        for line in finished.stderr.splitlines():
            if line.startswith("note: "):
                note(line.removeprefix("note: "))
        if finished.returncode in _VERDICT_STATUSES:
            return finished.stdout
        if finished.returncode == _REFUSAL_STATUS:
            raise InvalidError(json.loads(finished.stdout)["error"])
        raise InternalError(f"{program} ended with status {finished.returncode}: {finished.stderr}")

    return job


def _as_result(value: Any, reword: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return Result({key: _as_result(item, reword) for key, item in value.items()})
    if isinstance(value, list):
        return [_as_result(item, reword) for item in value]
    return reword(value) if isinstance(value, str) else value


def run_job(job: Job, arguments: Arguments, *, in_files: bool = False) -> Result:
    staged = dict(arguments)
    with Staging(in_files) as staging:
        for name in ("original", "model"):
            if staged.get(name) is not None:
                staged[name] = staging.model(staged[name], name)
        for name in ("data", "self_test_data"):
            if staged.get(name) is not None:
                staged[name] = staging.data(staged[name], name)
        # After the data, whose generator may collect them.
        if staged.get("labels") is not None:
            staged["labels"] = staging.labels(staged["labels"])

        reword = staging.in_users_terms
        try:
            text = job(plain_arguments(staged), lambda note: logger.info("%s", reword(note)))
        except Error as error:
            error.args = tuple(reword(a) if isinstance(a, str) else a for a in error.args)
            raise
        result: Result = _as_result(json.loads(text), reword)
        return result
