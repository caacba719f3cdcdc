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


def judged(text: str, *, met: bool) -> str:
    """Mark a figure that misses its target."""
    return text if met else f"{text} (missed)"


def publish(suite: str, text: str) -> None:
    """Replace what stands between a suite's two markers in the docs."""
    markers = re.compile(rf"(<!-- {suite} -->\n).*?(<!-- end -->)", re.DOTALL)
    page, found = markers.subn(lambda match: f"{match[1]}\n{text}{match[2]}", PAGE.read_text())
    if not found:
        message = f"{PAGE} has no <!-- {suite} --> marker"
        raise SystemExit(message)
    PAGE.write_text(page)
