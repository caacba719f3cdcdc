"""Each engine loads a CSV as its users would, and evaluates expressions on its rows."""

import csv
import sqlite3
from contextlib import closing

import duckdb


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return header, rows


def query(expressions):
    return f"SELECT {', '.join(expressions)} FROM t ORDER BY position_in_file"


def is_numeric(cells):
    try:
        [float(cell) for cell in cells if cell]
    except ValueError:
        return False
    return True


def typed(header, rows):
    """Give the columns' declarations, and the rows with numbers and nulls."""
    numeric = [is_numeric(cells) for cells in zip(*rows, strict=True)]
    kinds = ["DOUBLE PRECISION" if it else "TEXT" for it in numeric]
    columns = [f"{quoted(name)} {kind}" for name, kind in zip(header, kinds, strict=True)]
    parsers = [float if it else str for it in numeric]
    cells = ([p(c) if c else None for p, c in zip(parsers, row, strict=True)] for row in rows)
    return ", ".join(columns), cells


class Sqlite:
    """Typed columns, with nulls."""

    dialect = "portable"

    def load(self, path):
        return typed(*read(path))

    def select(self, path, expressions):
        columns, rows = self.load(path)
        rows = list(rows)
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE t ({columns})")
            database.executemany(f"INSERT INTO t VALUES ({','.join('?' * len(rows[0]))})", rows)
            return database.execute(query(expressions)).fetchall()


class SqliteImport(Sqlite):
    """All text, as the shell's `.import` leaves it."""

    def load(self, path):
        header, rows = read(path)
        return ", ".join([f"{header[0]} INTEGER", *(f"{quoted(h)} TEXT" for h in header[1:])]), rows


class DuckDb:
    """Types guessed from the file."""

    dialect = "portable"

    def select(self, path, expressions):
        with duckdb.connect() as database:
            database.read_csv(str(path), header=True, quotechar='"', sample_size=-1).create("t")
            return database.execute(query(expressions)).fetchall()


class Spark:
    """Types guessed from the file, on one local core."""

    dialect = "spark"

    def __init__(self):
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        self.session = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()

    def select(self, path, expressions):
        options = {"header": True, "inferSchema": True, "multiLine": True, "escape": '"'}
        self.session.read.csv(str(path), **options).createOrReplaceTempView("t")
        return self.session.sql(query(expressions)).collect()


class Postgres:
    """Typed columns in a temporary table."""

    dialect = "postgres"

    def __init__(self, dsn):
        self.dsn = dsn

    def select(self, path, expressions):
        import psycopg

        columns, rows = typed(*read(path))
        with psycopg.connect(self.dsn) as database:
            database.execute(f"CREATE TEMPORARY TABLE t ({columns})")
            with database.cursor().copy("COPY t FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return database.execute(query(expressions)).fetchall()
