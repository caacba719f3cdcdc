"""The suite that times every command, on a small table and a large one."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import markdown, product
from bench.data.table import Table
from bench.product import BOOST, ONE_TREE
from bench.request import Request, progress
from bench.timing import Command, Timing, alone

TABLES = ("200-rows", "credit", "wide")
LINES = (
    "train DATA -o OUT COSTS",
    "train DATA -o OUT COSTS --criterion all",
    "train DATA -o OUT COSTS --decide per-row",
    "train DATA -o OUT COSTS --learner forest",
    "train DATA -o OUT COSTS --learner boost --max-bytes 4096",
    "predict TREE DATA -o OUT",
    "predict TREE DATA -o OUT --score --leaf --reasons",
    "predict BOOST DATA -o OUT --reasons",
    "predict BOOST DATA -o OUT --top 100",
    "evaluate TREE DATA",
    "evaluate BOOST DATA --by fold",
    "compare TREE BOOST DATA",
    "report TREE DATA -o OUT",
    "report BOOST DATA -o OUT",
    "show BOOST",
    *(
        f"export BOOST -o OUT --format {it}"
        for it in ("blob", "hex --address 0", "rust", "c", "vectors", "json", "dot", "sql")
    ),
    "diagnose DATA --label label --ignore fold,cost_fp,cost_fn",
    "completions bash",
)


def _time_lines(lines: list[str], table: Table) -> dict[str, Timing]:
    with TemporaryDirectory() as folder:
        tree, boost, output = (Path(folder, name) for name in ("tree", "boost", "output"))
        product.train(table.path, tree, ONE_TREE)
        product.train(table.path, boost, BOOST)
        paths = {"DATA": table.path, "TREE": tree, "BOOST": boost, "OUT": output}
        meanings = {word: [str(path)] for word, path in paths.items()}
        meanings["COSTS"] = product.flags(product.COSTS)
        timings = {}
        for line in lines:
            words = [it for word in line.split() for it in meanings.get(word, [word])]
            timings[line] = alone(Command(partial(product.run, *words)))
            progress(f"{line} on {table.name}: {timings[line]}")
        return timings


def time_each(request: Request) -> str:
    """Every command, on small and large tables."""
    lines, names = list(filter(request.wants, LINES)), request.table_names(TABLES)
    columns = [_time_lines(lines, request.load(name)) for name in names]
    rows = ([f"`{line}`", *(str(column[line]) for column in columns)] for line in lines)
    return markdown.table("Whole processes:", ["Command", *names], rows)
