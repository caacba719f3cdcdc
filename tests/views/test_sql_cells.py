"""SQL reads a cell as `predict` does, however it is typed, or fails and names the column."""

import random

import pytest
from conftest import EQUAL_COSTS, ONE_TREE
from engines import QueryError


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


NUMBERS = {
    "plain": lambda x: x,
    "exponent": lambda x: f"{x:.3E}",
    "percent": lambda x: f"{x / 100:.2f}%",
    "dollars": lambda x: f"${x:,.2f} " if x >= 0 else f"(${-x:,.2f})",
    "euros": lambda x: f"{european(x)}\xa0€",
    "spaced": lambda x: f"{x:+,.1f}".replace(",", " ").replace("-", "\u2212"),
    "truth": lambda x: x > 0,
}
LEVELS = {
    "answers": ["yes", "no"],
    "letters": ["Y", "N"],
    "codes": ["01234", "00077", "90210", "02"],
    "sizes": ["2", "2.50", "3", "5more"],
    "places": ["İzmir", "ΟΔΟΣ", "Αθήνα", "Straße", "New York", "東京", "École", "admin."],
    "quotes": ["O'Neil", "a\\", "*/", "-- ${x}", "100%", '"', "a_b"],
}
BLANKS = ["", "", " ", "NA", "n/a", "NULL", "?"]


def respelt(rng, level):
    forms = [level, level, level.upper(), f" {level}\t", level.replace(" ", "  ")]
    return rng.choice(forms)


def awkward_table(rng, size):
    """Three kinds of number and three of level, some with words for blanks, and a label."""
    numbers, levels = rng.sample(sorted(NUMBERS), 3), rng.sample(sorted(LEVELS), 3)
    is_tidy = {name: rng.random() < 0.5 for name in numbers + levels}
    rows = []
    for _ in range(size):
        values = [round(rng.gauss(0, 2000), 2) for _ in numbers]
        chosen = [rng.randrange(len(LEVELS[name])) for name in levels]
        row = [NUMBERS[name](x) for name, x in zip(numbers, values, strict=True)]
        for name, at in zip(levels, chosen, strict=True):
            row.append(LEVELS[name][at] if is_tidy[name] else respelt(rng, LEVELS[name][at]))
        for at, name in enumerate(numbers + levels):
            if rng.random() < 0.05:
                row[at] = "" if is_tidy[name] else rng.choice(BLANKS)
        risk = sum(values) / 2000 + sum(2 * (at % 2) - 1 for at in chosen) + rng.gauss(0, 0.5)
        rows.append([*row, rng.randrange(1, 500), int(risk > 0)])
    return [*numbers, *levels, "amount", "y"], rows


MODELS = [
    "",
    "--criterion pair --splits multiway",
    "--learner boost --trees 30",
    "--learner forest --trees 8",
    "--decide per-row",
    "--decide per-row --learner boost --trees 30",
]


@pytest.mark.parametrize("seed", range(len(MODELS)))
def test_awkward_tables(folder, agree, seed):
    header, rows = awkward_table(random.Random(seed), 900)
    costs = f"--label y --cost-fp 200 --cost-fn amount --folds 2 {MODELS[seed]}".split()
    nominal = ",".join(name for name in header if name in LEVELS)
    folder.train(header, rows[:600], *costs, "--nominal", nominal)
    agree(header, rows[600:])


def decide(folder, engine, kind, cells, *options):
    """The actions for some SQL literals in a column `x` of one type."""
    engine.run("DROP TABLE IF EXISTS t")
    engine.run(f"CREATE TABLE t (n INTEGER, x {kind})")
    engine.run(f"INSERT INTO t VALUES {', '.join(f'({n}, {it})' for n, it in enumerate(cells))}")
    sql = folder.sql(engine.dialect, *options)
    return "".join(action for (action,) in engine.run(f"SELECT {sql} FROM t ORDER BY n"))


@pytest.mark.parametrize(
    ("actions", "kind", "cells", "expected"),
    [
        ({"True": 1, "False": 0}, "BOOLEAN", ["TRUE", "FALSE"], "10"),
        ({"True": 0, "False": 1}, "BOOLEAN", ["TRUE", "FALSE"], "01"),
        ({"Y": 1, "N": 0, "": 1}, "BOOLEAN", ["TRUE", "FALSE", "NULL"], "101"),
        ({"yes": 0, "no": 1, "": 0}, "BOOLEAN", ["TRUE", "FALSE"], "01"),
        ({1: 1, 0: 0}, "BOOLEAN", ["TRUE", "FALSE"], "10"),
        ({"01234": 1, "00077": 0, "0": 0}, "INTEGER", [1234, 77], "10"),
        ({"2": 1, "2.5": 0, "5more": 0}, "NUMERIC(7, 3)", [2, 2.5], "10"),
        ({"12.5%": 1, "7%": 0}, "DOUBLE PRECISION", [0.125, 0.07], "10"),
        ({"1.500,5": 1, "2,5": 0}, "DOUBLE PRECISION", [1500.5, 2.505], "10"),
        ({"31/01/2018": 1, "28/02/2018": 0}, "DATE", ["'2018-01-31'", "'2018-02-28'"], "10"),
        ({"09:30": 1, "17:00": 0}, "TIME", ["'09:30'", "'17:00'"], "10"),
    ],
)
def test_typed_columns(folder, databases, actions, kind, cells, expected):
    rows = list(actions.items()) * 40
    folder.train(["x", "y"], rows, *EQUAL_COSTS, *ONE_TREE, "--features", "x")
    for engine in databases:
        assert decide(folder, engine, kind, cells) == expected, engine.name


@pytest.mark.parametrize("code", ["-999.9", "-99999999"])
def test_a_missing_code_in_32_bits(folder, databases, code):
    rows = [(1, 0), (9, 1), (code, 1)] * 40
    folder.train(["x", "y"], rows, *EQUAL_COSTS, *ONE_TREE, f"--missing=x={code}")
    for engine in databases:
        kind = "FLOAT" if engine.dialect == "mysql" else "REAL"
        if engine.dialect == "mysql" and "." not in code:
            with pytest.raises(QueryError, match="column x may be a rounded"):
                decide(folder, engine, kind, [code])
        else:
            assert decide(folder, engine, kind, [1, 9, code]) == "011", engine.name


@pytest.mark.parametrize(
    ("actions", "cells"),
    [
        ({1.5: 0, 9: 1}, ["12O0", "5%", "1,5", "1.2.3", "--5", "1e", "1e99", "inf", "$"]),
        ({"5%": 0, "9%": 1}, ["7", "$7"]),
        ({1: 0, 9: 1}, ["1,234"]),
        ({"1.500,5": 1, "2,5": 0}, ["2.5", "0.125"]),
        ({"admin": 1, "école": 0}, ["\uff41dmin", "ad\u200bmin", "E\u0301COLE\u200b"]),
    ],
)
def test_a_cell_in_doubt_fails_the_query(folder, databases, actions, cells):
    folder.train_on_groups("x", actions)
    for engine in databases:
        for cell in cells:
            with pytest.raises(QueryError, match="column x"):
                decide(folder, engine, "VARCHAR(20)", [f"'{cell}'"])


def test_levels_that_typing_has_merged_fail_the_query(folder, databases):
    folder.train_on_groups("x", {"01": 1, "1": 0, "02": 0})
    for engine in databases:
        assert decide(folder, engine, "VARCHAR(9)", ["'01'", "'1'"]) == "10"
        with pytest.raises(QueryError, match="column x"):
            decide(folder, engine, "INTEGER", [1])


@pytest.mark.parametrize("actions", [{"a": 1, "b": 0}, {1: 1, 2: 0}])
def test_a_column_that_the_table_lacks_fails_the_query(folder, databases, actions):
    folder.train_on_groups("risk grade", actions)
    for engine in databases:
        with pytest.raises(QueryError, match="risk grade"):
            decide(folder, engine, "INTEGER", [1])


def test_names_that_the_engine_has_folded(folder, databases):
    folder.train_on_groups("X", {1: 1, 2: 0})
    for engine in databases:
        assert decide(folder, engine, "INTEGER", [1, 2], "--unquoted") == "10"
