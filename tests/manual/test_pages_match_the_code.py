import importlib
import re
from pathlib import Path

from tests.drop_in.swap import FAMILIES

ROOT = Path(__file__).parents[2]


def table_rows(page, heading):
    """Under this heading, the names in backticks in each cell of each row that starts with one."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    section = text.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]
    return [[re.findall(r"`(\w+)`", cell) for cell in row] for row in rows]


def test_the_architecture_names_every_package_once():
    named = [name for packages, _ in table_rows("architecture.md", "Layers") for name in packages]
    paths = (ROOT / "src/plainfit").iterdir()
    found = [each.stem for each in paths if each.suffix == ".py" or (each / "__init__.py").exists()]
    assert sorted([*named, "__init__"]) == sorted(found)


def test_the_list_of_scikit_learns_names_is_true():
    rows = table_rows("differences.md", "What is provided")
    modules = {path.partition(".")[0] for family in FAMILIES for path in family}
    assert {module for (module,), _, _ in rows} == modules
    for (module,), provided, absent in rows:
        ours = set(importlib.import_module(f"plainfit.{module}").__all__)
        theirs = set(importlib.import_module(f"sklearn.{module}").__all__)
        assert set(absent) <= theirs - ours
        if module != "metrics":  # Which has pages of its own.
            assert set(provided) == ours & theirs
