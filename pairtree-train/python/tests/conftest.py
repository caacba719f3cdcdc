import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pairtree_ml import PairTreeClassifier

ROOT = Path(__file__).parents[3]


def quick(**parameters):
    """A tree with no teacher, for tests in which the learner does not matter."""
    return PairTreeClassifier(teacher="none", **parameters)


@pytest.fixture
def loans():
    """Numbers, text, booleans and blanks, with a label that depends on each."""
    rng, rows = np.random.default_rng(0), 3000
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": rng.lognormal(10, 0.5, rows).round(2),
            "region": rng.choice(["north", "south", "île, de l'est", None], rows),
            "owner": rng.random(rows) < 0.4,
            "amount": rng.integers(5, 50, rows) * 100,
        }
    )
    frame.loc[rng.random(rows) < 0.1, "income"] = np.nan
    risk = (
        1.5 * (frame.region == "south") + 1.5 * frame.income.isna() - frame.age / 25 - frame.owner
    )
    frame["defaulted"] = (risk + rng.logistic(size=rows) > 0).astype(int)
    return frame


@pytest.fixture
def X(loans):
    return loans.drop(columns="defaulted")


@pytest.fixture
def y(loans):
    return loans.defaulted


@pytest.fixture
def costs(loans):
    return {"fp_cost": 0.125 * loans.amount.to_numpy(), "fn_cost": 0.75 * loans.amount.to_numpy()}


@pytest.fixture
def numbers():
    """A matrix and its labels."""
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(3000, 5))
    return matrix, (matrix[:, 0] - matrix[:, 3] + rng.normal(size=3000) > 0.5).astype(int)


@pytest.fixture
def pairtree(tmp_path, monkeypatch):
    """Runs the command that `cargo build` made, in a new working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        done = subprocess.run([ROOT / "target/debug/pairtree", *words], capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return run
