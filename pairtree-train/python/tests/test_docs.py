"""The examples in the docs run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "page", ["docs/python.md", "docs/campaigns.md", "pairtree-train/python/README.md"]
)
@pytest.mark.filterwarnings("ignore::pairtree_ml.PairTreeWarning")
def test_the_examples_run_and_save_money(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})
    savings = re.search(r"^\d+\.\d+$", capsys.readouterr().out, re.MULTILINE)
    assert float(savings[0]) > 0.2
