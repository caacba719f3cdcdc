"""The SQL export gives the actions and scores that `predict` does."""

import csv
import io
import json
import math
import random
import sqlite3
import struct

import duckdb
import pytest
from conftest import EQUAL_COSTS, MARKETING_COSTS, ONE_TREE
from engines import DuckDb, Postgres, Spark, Sqlite, SqliteImport


@pytest.fixture(scope="session")
def engines(pytestconfig):
    dsn = pytestconfig.getoption("postgres")
    others = ([Spark()] if pytestconfig.getoption("spark") else []) + (
        [Postgres(dsn)] if dsn else []
    )
    return [Sqlite(), SqliteImport(), DuckDb(), *others]


@pytest.fixture
def agree(folder, engines):
    """Check the folder's model on some rows, in every engine."""

    def check(header, rows, *, scores=True):
        numbered = [(at, *row) for at, row in enumerate(rows)]
        folder.write("rows.csv", ["position_in_file", *header], numbered)
        flags = [[], ["--score"]] if scores else [[]]
        listing = folder.run("predict", "model", "rows.csv", *flags[-1])
        expected = list(csv.DictReader(io.StringIO(listing)))
        assert len({row["action"] for row in expected}) > 1, "the rows should tell actions apart"
        for engine in engines:
            export = ["export", "model", "--format", "sql", "--dialect", engine.dialect]
            found = engine.select(
                folder.path / "rows.csv", [folder.run(*export, *f) for f in flags]
            )
            pairs = zip(numbered, expected, found, strict=True)
            wrong = [(row, want, got) for row, want, got in pairs if not same(want, got)]
            assert not wrong[:3], f"{len(wrong)} rows differ in {type(engine).__name__}"

    return check


def same(want, got):
    score = want.get("probability", want.get("score"))
    close = score is None or math.isclose(float(score), got[1], rel_tol=1e-5, abs_tol=1e-12)
    return want["action"] == got[0] and close


DATA_SETS = {
    "marketing": MARKETING_COSTS,
    "credit": "--label SeriousDlqin2yrs --costs credit --cost-param income=MonthlyIncome"
    " --cost-param debt-ratio=DebtRatio --cost-param rate=0.0479 --cost-param funding=0.0294"
    " --cost-param cap=25000",
    "pakdd": "--label TARGET_LABEL_BAD=1 --costs credit --cost-param rate=0.63 --cost-param"
    " income=0.33*PERSONAL_NET_INCOME --cost-param funding=0.165",
}


@pytest.mark.parametrize("name", DATA_SETS)
@pytest.mark.parametrize("options", ["", "--learner boost --decide per-row --trees 25"])
def test_real_data(request, folder, agree, name, options):
    header, rows = request.getfixturevalue(name)
    folder.train(header, rows[::8], "--folds", 2, *f"{DATA_SETS[name]} {options}".split())
    agree(header, rows)


def mixed_table(size):
    rng = random.Random(1)
    rows = []
    for _ in range(size):
        x, zone, owner = rng.gauss(0, 1), rng.randrange(300), rng.random() < 0.5
        risk = x + (zone % 3 - 1) + owner + rng.gauss(0, 0.5)
        cells = [round(x, 3), f"zone {zone}", "yes" if owner else "no", rng.randrange(4)]
        blanked = ["" if rng.random() < 0.05 else cell for cell in cells]
        rows.append([*blanked, rng.randrange(1, 500), int(risk > 0.8)])
    return ["x", "zone", "owner", "kids", "amount", "y"], rows


@pytest.mark.parametrize("decide", ["fixed", "per-row"])
@pytest.mark.parametrize(
    "learner",
    [
        "--criterion pair --splits multiway",
        "--splits subset",
        "--learner forest --trees 40",
        "--learner boost",
    ],
)
def test_every_learner(folder, agree, learner, decide):
    header, rows = mixed_table(1500)
    options = f"--label y --cost-fp 100 --cost-fn amount --nominal kids --folds 2 {learner}"
    folder.train(header, rows[:1000], "--decide", decide, *options.split())
    agree(header, [*rows, [0.5, "new", "", 9, 100, 0]])


@pytest.mark.parametrize(
    "cost",
    [
        "min(amount / 3, 120) + max(amount - 400, 0) + abs(amount - 250) ^ 0.5",
        "if(blank(x) or blank(zone), 300, if(-1 < x < 1 and not kids == 2, 40, 7 / 2))",
        "if(zone == 'ZONE 7' or owner != 'yes', 200, 10) * (1 + (kids >= 1))",
        "if(amount / kids > 100, 500, 20) + if(min(x, 0) < 1, 1, 900) + if(zone == owner, 0, 1)",
        "min(amount - 100, 1 / 0)",
    ],
)
def test_cost_formulas(folder, agree, cost):
    header, rows = mixed_table(2000)
    costs = ["--label", "y", "--cost-fp", 60, "--cost-fn", cost, "--known", "x,zone,owner,kids"]
    folder.train(header, rows, *costs, "--decide", "per-row", "--folds", 2)
    agree(header, rows)


def f32(value, steps=0):
    """Give the f32 nearest to a value, or the one some steps further from zero."""
    (bits,) = struct.unpack("I", struct.pack("f", value))
    return struct.unpack("f", struct.pack("I", bits + steps))[0]


@pytest.mark.parametrize(
    ("low", "high"),
    [(0.1, 0.3), (1, f32(1, 1)), (-7.5, -7.25), (1e-9, 2e-9), (3e38, 3.2e38), (2**24, 2**24 + 2)],
)
def test_thresholds(folder, agree, low, high):
    folder.train_on_groups("x", {low: 0, high: 1})
    threshold = json.loads(folder.run("show", "model", "--json"))["trees"][0]["nodes"][0]["at_most"]
    near = [f32(threshold, steps) for steps in (-1, 0, 1)]
    between = [a + (near[1] - a) * part for a in near[::2] for part in (0.499, 0.5, 0.501)]
    agree(["x"], [[x] for x in [low, high, threshold, *near, *between, 0.0, -0.0, ""]])


@pytest.mark.parametrize("actions", [(0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1)])
def test_blanks(folder, agree, actions):
    folder.train_on_groups("x", dict(zip([1, 9, ""], actions, strict=True)))
    agree(["x"], [[1], [9], [""], ["NaN"], [-50], [50]])


@pytest.mark.parametrize("blanks", [{}, {"": 1}])
def test_blank_and_new_levels(folder, agree, blanks):
    folder.train_on_groups("grade", {"A": 1, "B": 0, "C": 0, "E": 0} | blanks)
    agree(["grade"], [["A"], ["a"], [" A "], ["B"], [""], ["n/a"], ["NA"], ["D"]])


def test_missing_codes_belong_to_one_column(folder, agree):
    cells = [(p, b, s) for p in (-1, 0, 5, 9) for b in (-1, "", 7) for s in ("none", "a", "", "b")]
    rows = [(p, b, s, int(p in {-1, 9} or b == -1 or s in {"none", ""})) for p, b, s in cells]
    header = ["pdays", "balance", "status", "y"]
    missing = ["--missing", "pdays=-1", "--missing", "status=none"]
    folder.train(header, rows * 30, *EQUAL_COSTS, *ONE_TREE, *missing)
    agree(header, rows)


@pytest.mark.parametrize("column", ["default", "30-59 days", "LABEL=1", 'a,"b`', "Année"])
def test_names_and_levels_stay_text(folder, agree, column):
    chosen = ["=1+1", "</script>", "O'Neil", "*/", "a\\", "-- ${x}", "École", "New York", "NA"]
    folder.train_on_groups(column, dict.fromkeys(chosen, 1) | dict.fromkeys("bcdefghijkl", 0))
    respelt = ["o'neil", "ONeil", "ÉCOLE", "école", "e\u0301cole", "ecole", " new  YORK", "b", ""]
    agree([column], [[level] for level in chosen + respelt])


def test_no_keyword_is_left_bare(folder):
    keywords = [
        word for (word,) in duckdb.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    ]
    names = sorted({*keywords, "autoincrement", "raise", "current_date", "current_time"} - {"y"})
    rows = [[0] * at + [1] + [0] * (len(names) - at - 1) + [1] for at in range(len(names))]
    nothing = [[0] * (len(names) + 1)] * len(names)
    folder.train([*names, "y"], rows + nothing, *EQUAL_COSTS, *ONE_TREE)
    sql = folder.run("export", "model", "--format", "sql")
    assert sql.count("WHEN") == len(names)
    table = ", ".join(f'0 AS "{name}"' for name in names)
    for database in (duckdb.connect(), sqlite3.connect(":memory:")):
        assert database.execute(f"SELECT {sql} FROM (SELECT {table})").fetchall() == [("0",)]


def test_a_chain_deeper_than_engines_allow(folder, agree):
    rows = [(f"shop {at}", at % 2) for at in range(2400)]
    folder.train(["x", "y"], rows * 3, *EQUAL_COSTS, *ONE_TREE, "--splits", "one-vs-rest")
    assert folder.run("export", "model", "--format", "sql").count("WHEN") > 1000
    agree(["x", "y"], rows[::51])


def test_many_classes(folder, agree):
    rows = [(a, b, f"class {(ord(a) + ord(b)) % 5}") for a in "pqr" for b in "stuv"]
    folder.write("train.csv", ["a", "b", "y"], rows)
    folder.run("diagnose", "train.csv", "--label", "y", "-o", "model")
    agree(["a", "b", "y"], [*rows, ("", "new", "")], scores=False)
