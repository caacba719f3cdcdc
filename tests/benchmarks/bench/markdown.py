"""Formats figures and tables, and puts them in the docs."""

import re
from collections.abc import Iterable, Sequence

from bench.places import PAGE


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out a table under a line of text. With no rows there is no table."""
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    if len(lines) == 1:
        return ""
    return "\n".join([title, "", lines[0], "|---" * len(header) + "|", *lines[1:], "", ""])


def figure(value: float) -> str:
    """Write about three significant digits."""
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"


def duration(seconds: float) -> str:
    """Write a time in the unit that suits it."""
    if seconds >= 1:
        return f"{figure(seconds)} s"
    return f"{figure(seconds * 1e3)} ms" if seconds >= 1e-3 else f"{figure(seconds * 1e6)} µs"


def megabytes(size: int) -> str:
    """Write an amount of memory."""
    return f"{size / 1e6:,.0f} MB"


def _with_kept_rows(new: str, old: str) -> str:
    """Add the rows of the old table that were not measured again, if its columns are the same."""
    fresh, before = (re.findall(r"^\|.*\n", text, re.MULTILINE) for text in (new, old))
    names = {line.split("|")[1] for line in fresh}
    kept = [line for line in before if line.split("|")[1] not in names]
    return new[:-1] + "".join(kept) + "\n" if fresh[:1] == before[:1] else new


def publish(suite: str, text: str) -> None:
    """Put a suite's first table between its two markers in the docs, if it has any."""
    markers = re.compile(rf"(<!-- {suite} -->\n)(.*?)(<!-- end -->)", re.DOTALL)
    first = "".join(text.partition("|\n\n")[:2])

    def replaced(match: re.Match[str]) -> str:
        return f"{match[1]}\n{_with_kept_rows(first, match[2])}{match[3]}"

    PAGE.write_text(markers.sub(replaced, PAGE.read_text()))
