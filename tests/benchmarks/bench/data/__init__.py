"""The tables that the benchmarks run on."""

from pathlib import Path

from bench.data import public, synthetic
from bench.data.table import Table
from bench.places import work


def load(name: str, prepared: Path | None = None) -> Table:
    """Return a table from the `prepared` folder, or else fetch or generate it once."""
    for path in sorted(prepared.glob(f"{name}.csv*")) if prepared else []:
        return Table(name, path)
    if name in public.SUPPLIED:
        message = f"{name} cannot be fetched: give --data, a folder with {name}.csv"
        raise SystemExit(message)
    path = work("data") / f"{name}.csv"
    if path.exists():
        return Table(name, path)
    parts = [public.prepare(name)] if name in public.SETS else synthetic.SHAPES[name].parts()
    return Table.write(path, parts)
