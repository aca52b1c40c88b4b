"""Writes the files that follow from the declarations in the code. `make reference` runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent

PAGE = """\
# Options

Every flag of `ingot` and `ingot-run`, with its keyword in [Python](python.md).
[commands.md](commands.md) says what each command does. `make reference` writes this page.
"""

STUB = '''\
"""The keywords of each job. `make reference` writes this file from the declarations in C++."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from ingot._options import FilePath
from ingot._staging import Data, Labels
'''


class Option(NamedTuple):
    """A line of `OptionList::describe`."""

    flag: str
    form: str
    help: str
    group: str
    keyword: str
    annotation: str


def output_of(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def options_in(description: str) -> list[Option]:
    return [Option(*line.split("\t")) for line in description.splitlines()]


def by_takers(commands: dict[str, list[Option]]) -> dict[tuple[str, ...], list[Option]]:
    """Each option once, under the commands that take it. The most widely taken come first."""
    groups: dict[tuple[str, ...], list[Option]] = {}
    for option in dict.fromkeys(it for options in commands.values() for it in options):
        takers = tuple(name for name, options in commands.items() if option in options)
        if option.flag.startswith("-"):
            groups.setdefault(takers, []).append(option)
    return dict(sorted(groups.items(), key=lambda group: -len(group[0])))


def options_page(commands: dict[str, list[Option]], jobs: set[str]) -> str:
    text = PAGE
    for takers, options in by_takers(commands).items():
        heading = "All commands" if len(takers) == len(commands) else ", ".join(takers)
        text += f"\n## {heading}\n\n| flag | keyword | meaning |\n|---|---|---|\n"
        for option in options:
            flag = f"{option.flag.replace(',', ', ')} {option.form}".strip().replace("|", r"\|")
            keyword = f"`{option.keyword}`" if option.keyword and jobs & set(takers) else "none"
            text += f"| `{flag}` | {keyword} | {option.help} |\n"
    return text


def keywords_stub(jobs: dict[str, list[Option]]) -> str:
    text = STUB
    for job, options in jobs.items():
        text += f"class {job.capitalize()}(TypedDict, total=False):\n"
        # The functions name the others themselves.
        kept = [
            it for it in options if it.keyword not in {"", "original", "model", "output", "data"}
        ]
        text += "".join(f"    {it.keyword}: {it.annotation} | None\n" for it in kept)
    return output_of("ruff", "format", "--stdin-filename", ROOT / "a.pyi", text=text)


def references(build: Path) -> dict[str, str]:
    """The text of each file, by its path. The build has the programs and the Python module."""
    sys.path.insert(0, os.fspath(build / "python"))
    from ingot import _native  # noqa: PLC0415

    ingot = build / "bin/ingot"
    names = re.findall(r"(?m)^  (\w+) ", output_of(ingot, "--help").split("SUBCOMMANDS:")[1])
    programs: dict[str, list[str | Path]] = {name: [ingot, name] for name in names}
    programs["ingot-run"] = [build / "bin/ingot-run"]
    commands = {
        name: options_in(output_of(*words, "--describe-options"))
        for name, words in programs.items()
    }
    jobs = {job: options_in(description) for job, description in _native.OPTIONS.items()}
    return {
        "docs/operators.md": output_of(ingot, "ops"),
        "docs/options.md": options_page(commands, set(jobs)),
        "python/ingot/_keywords.pyi": keywords_stub(jobs),
    }


if __name__ == "__main__":
    for path, content in references(Path(sys.argv[1])).items():
        (ROOT / path).write_text(content)
