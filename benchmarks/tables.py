"""Tables in Markdown, which reads well both in a terminal and in the manual."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path


def markdown(rows: Sequence[Mapping[str, object]]) -> str:
    """A table with a column for each key of the first row."""
    lines = [list(rows[0]), *([str(row[heading]) for heading in rows[0]] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def publish(table: str, name: str, page: Path) -> None:
    """Prints `table`, and puts it in place of the one that follows `<!-- name -->` on a page of the manual."""
    print(f"{name}\n\n{table}", flush=True)
    before, after = re.split(rf"(?<=<!-- {name} -->\n\n)(?:\|.*\n)+", page.read_text())
    page.write_text(before + table + after)
