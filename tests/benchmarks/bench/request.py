"""What the command line asks of a suite."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from bench import data
from bench.data import public
from bench.data.table import Table


@dataclass(frozen=True)
class Request:
    """The options that every suite shares."""

    only: list[str]
    tables: list[str]
    skip: Collection[str]
    data: Path | None
    fresh: bool
    rows: int
    publish: bool

    def wants(self, name: str) -> bool:
        """Tell whether `--only` selects this model or job."""
        return not self.only or any(word.lower() in name.lower() for word in self.only)

    def table_names(self, usual: Iterable[str]) -> list[str]:
        """Return the tables that `--tables` names, or else the suite's usual ones."""
        return self.tables or list(usual)

    def load(self, name: str) -> Table:
        """Return a table, from `--data` if it is there."""
        return data.load(name, self.data)

    def public_tables(self) -> list[Table]:
        """Return the tables that `--tables` names, or else every public set at hand."""
        supplied = [it for it in public.SUPPLIED if self.data and any(self.data.glob(f"{it}.csv*"))]
        return [self.load(name) for name in self.table_names([*public.SETS, *supplied])]


def progress(message: str) -> None:
    """Say what is going on, apart from the results."""
    print(message, file=sys.stderr, flush=True)
