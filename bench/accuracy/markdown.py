"""Markdown tables, and their place in a page."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from accuracy.workspace import whole

Row = Sequence[str]


def _line(cells: Iterable[str]) -> str:
    escaped = (re.sub(r"[\\|<]", r"\\\g<0>", " ".join(cell.split())) for cell in cells)
    return f"| {' | '.join(escaped)} |\n"


def section(title: str, text_columns: Row, number_columns: Row, rows: Sequence[Row]) -> str:
    """A heading and a table, or nothing if there are no rows. Short rows end in empty cells."""
    if not rows:
        return ""
    header = [*text_columns, *number_columns]
    rule = "|" + "---|" * len(text_columns) + "--:|" * len(number_columns) + "\n"
    body = "".join(_line([*row, *[""] * (len(header) - len(row))]) for row in rows)
    return f"### {title}\n\n{_line(header)}{rule}{body}\n"


def replace_block(page: Path, name: str, text: str) -> None:
    """Puts `text` between the page's comments `begin NAME` and `end NAME`."""
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->\n"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{page} lacks the lines {begin.strip()} and {end.strip()}")
    with whole(page) as draft:
        draft.write_text(f"{before}{begin}\n{text}{end}{after}", encoding="utf-8")
