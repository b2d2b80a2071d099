"""`plainfit describe`, and how `predict` reads a file saved in another way than training's."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import plainfit
from plainfit.cli import app
from plainfit.tables.options import ReadOptions
from plainfit.tables.sources import open_table

UNTIDY = "Rain\n\ntown;mm;day;\x1b[2J\nRome;1,5;01/02/2024;\nOslo;NA;03/02/2024;\nRome;2,5;;\n"


def run(path, *options):
    return CliRunner().invoke(app, ["describe", str(path), *options], catch_exceptions=False)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "t.csv").write_text(UNTIDY)
    return tmp_path / "t.csv"


def test_json_has_the_fixed_keys_and_is_what_python_gives(path):
    found = json.loads(run(path, "--json", "--date-order", "dmy").stdout)
    assert found == plainfit.describe(path, date_order="dmy").as_json()
    town, mm, day, _ = found["columns"]
    assert (found["rows"], town["name"], town["kind"]) == (3, "town", "category")
    assert (mm["kind"], mm["missing"], mm["mean"]) == ("number", 1, 2)
    assert (day["kind"], day["min"], day["max"]) == ("date", "2024-02-01", "2024-02-03")


def test_the_summary_says_how_the_file_was_read(path):
    result = run(path, "--date-order", "mdy")
    for phrase in ("semicolon", "line 1: titles", "(decimal comma)", "2024-03-02 (month first)"):
        assert phrase in result.stdout
    assert "\x1b" not in result.output
    assert "note: Read 'NA' as missing" in result.stderr


def test_an_open_question_names_the_column_and_the_flag(path):
    result = run(path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "column 'day'" in result.stderr
    assert "--date-order dmy" in result.stderr


def test_describing_loads_no_estimator(path):
    program = "import sys, plainfit.workflow.describe; print({'numba', 'sklearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = (f'"{n * 61.5:,}",{n % 7}.5%,{n % 28 + 1}/1/2024,{n * 123}\n' for n in range(60))
    (path := tmp_path_factory.mktemp("model") / "t.csv").write_text(
        "x,share,day,y\n" + "".join(rows)
    )
    return plainfit.train(path, target="y", model="tree")


@pytest.mark.parametrize(
    "content",
    [
        'x,share,day\n"1,230",2.5%,2/1/2024\n',
        "X ,SHARE,Day\n$1230,2.5,2 Jan 2024\n",
        "x;share;day\n1.230;2,5 %;02.01.2024\n",
        "day\tshare\tx\n45293\t2,5%\t1 230,00 €\n",
    ],
    ids=["as in training", "dollars", "German", "French"],
)
def test_one_new_row_is_read_as_in_training_unless_it_shows_otherwise(model, path, content):
    path.write_text(content, encoding="utf-8")
    columns = model.read_columns(open_table(path, ReadOptions()))
    assert list(map(str, columns.cast({"x": float}).row(0))) == ["1230.0", "2.5", "2024-01-02"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("5%,1%,2/1/2024", "without '%'"), ("5,1%,1/31/2024", "--date-order mdy")],
    ids=["scale", "order"],
)
def test_a_new_scale_or_order_is_not_guessed(model, path, row, message):
    path.write_text(f"x,share,day\n{row}\n")
    with pytest.raises(ValueError, match=message):
        model.predict(path)
