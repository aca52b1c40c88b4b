"""What the jobs share: from keyword arguments to a result."""

import json
import logging
import subprocess
from collections.abc import Callable
from typing import Any, TypeAlias

from ingot import _native
from ingot._options import Arguments, flag_texts, native_options
from ingot._programs import PROGRAMS
from ingot._staging import Staging
from ingot.errors import Error, InternalError, InvalidError
from ingot.result import Result

logger = logging.getLogger("ingot")

Note: TypeAlias = Callable[[str], None]
# Takes models and data as paths, and returns what `--json` prints.
Job: TypeAlias = Callable[[Arguments, Note], str]

_VERDICT_STATUSES = {0, 1}
_REFUSAL_STATUS = 2


def in_process(function: Callable[[_native.Options, Note], str]) -> Job:
    return lambda arguments, note: function(native_options(arguments), note)


def in_command(program: str, *command: str) -> Job:
    """A job that one of the package's programs does."""

    def job(arguments: Arguments, note: Note) -> str:
        flags = flag_texts(arguments)
        models = [*flags.pop("original", []), *flags.pop("model", [])]
        words = [b"--%b=%b" % (flag.encode(), text) for flag in flags for text in flags[flag]]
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


def run_job(job: Job, arguments: Arguments) -> Result:
    staged = dict(arguments)
    with Staging() as staging:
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
            text = job(staged, lambda note: logger.info("%s", reword(note)))
        except Error as error:
            error.args = tuple(reword(a) if isinstance(a, str) else a for a in error.args)
            raise
        result: Result = _as_result(json.loads(text), reword)
        return result
