"""Remembers which sources clang-tidy found clean, so that it reads only changed ones again."""

import hashlib
import json
import shlex
from functools import cache
from pathlib import Path


@cache
def content_digest(file: str) -> str:
    """Returns a digest of a file's bytes, or nothing if it is gone."""
    path = Path(file)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


class TidyRecord:
    """The verdict on one source, which holds while its settings and all that it includes stay."""

    def __init__(self, folder: Path, settings: str) -> None:
        """`settings` is whatever else decides the verdict: the commands, version and checks."""
        folder.mkdir(parents=True, exist_ok=True)
        name = hashlib.sha256(settings.encode()).hexdigest()
        self._record = folder / f"{name}.json"
        self._dependencies = folder / f"{name}.d"

    @property
    def flag(self) -> str:
        """Makes clang-tidy list the files that it reads. It would drop a plain -MD."""
        return f"--extra-arg=-Wp,-MD,{self._dependencies}"

    def is_clean(self) -> bool:
        """Returns whether the source passed, and none of its files has changed since."""
        try:
            digests: dict[str, str] = json.loads(self._record.read_text())
        except (OSError, ValueError):
            return False
        return all(content_digest(file) == digest for file, digest in digests.items())

    def mark_clean(self, started: float) -> None:
        """Records a pass of a run with `flag`, unless a file was edited after it `started`."""
        rule = self._dependencies.read_text().replace("\\\n", " ")
        files = shlex.split(rule.partition(": ")[2])
        self._dependencies.unlink()
        if files and all(Path(file).stat().st_mtime < started for file in files):
            self._record.write_text(json.dumps({file: content_digest(file) for file in files}))
