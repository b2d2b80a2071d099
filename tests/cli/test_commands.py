"""`plainfit train` and `plainfit predict`, as a user runs them."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import plainfit
from plainfit.cli import app
from plainfit.preprocessing import TableEncoder

ROOT = Path(__file__).parents[2]
TITANIC = ROOT.parent / "shared/data/tables/titanic.csv"
ROWS = "".join(
    f"{n},{n % 17}.50,{'ab'[n % 2]},{'low' if n % 17 < 8 else 'high'}\n" for n in range(200)
)
TABLE = "id,size,kind,y\n" + ROWS
TRAIN = "train", "t.csv", "--target", "y", "--model", "forest", "--out", "m.plainfit"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TABLE)
    return tmp_path


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def read_rows(name):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_train_prints_scores_and_notes_apart():
    result = run(*TRAIN)
    assert "Classification of y from 2 columns" in result.stdout
    assert [line.split()[0] for line in result.stdout.splitlines()[4:6]] == ["forest", "baseline"]
    assert "95% interval" in result.stdout
    assert "note: Left out 'id'" in result.stderr
    assert "note" not in result.stdout


def test_json_has_the_fixed_keys():
    result = json.loads(
        run("train", "t.csv", "--target", "size", "--model", "forest", "--json").stdout
    )
    assert (result["task"], result["model"], result["out"]) == ("regression", "forest", None)
    assert list(result["scores"]) == ["r2", "rmse", "mae", "mape"]
    assert {tuple(warning) for warning in result["warnings"]} == {("kind", "columns", "message")}


def test_a_seed_gives_the_same_file():
    files = []
    for seed in (1, 1, 2):
        run(*TRAIN, "--seed", seed)
        files.append(Path("m.plainfit").read_bytes())
    assert files[0] == files[1] != files[2]


def test_columns_can_be_listed_or_repeated():
    for options in (
        ["--drop", "id,kind"],
        ["--drop", "id", "--drop", "KIND"],
        ["--features", "size"],
    ):
        assert json.loads(run(*TRAIN, *options, "--json").stdout)["features"] == ["size"]


def test_predict_keeps_every_row_as_it_was_written():
    run(*TRAIN)
    Path("new.csv").write_text("Kind,code,Size,prediction\nb,007,16.50,old\nz,008,,\na,009,0.50,\n")
    assert run("predict", "m.plainfit", "new.csv", "--out", "p.csv").stdout.startswith("Wrote 3 ")
    header, *rows = read_rows("p.csv")
    added = ["prediction", "probability_high", "probability_low"]
    assert header == ["Kind", "code", "Size", "input_prediction", *added]
    assert [row[1:3] for row in rows] == [["007", "16.50"], ["008", ""], ["009", "0.50"]]
    assert (rows[0][4], rows[2][4]) == ("high", "low")
    assert [float(row[5]) + float(row[6]) for row in rows] == pytest.approx([1, 1, 1])

    result = run("predict", "m.plainfit", "new.csv", "--out", "p.parquet", "--json")
    assert json.loads(result.stdout)["columns"] == added
    assert pl.read_parquet("p.parquet")["prediction"].to_list() == [row[4] for row in rows]


def test_cell_text_stays_text():
    name = "[red]y\x1b[2J"
    Path("t.csv").write_text(TABLE.replace(",y\n", f",{name}\n").replace("high", "=1+1"))
    result = run("train", "t.csv", "--target", name, "--out", "m.plainfit")
    assert r"[red]y\x1b[2J" in result.stdout
    Path("new.csv").write_text("size,kind,@x\n16.5,a,-1+cmd|' /C'!A0\n-1.5e0,+b,-\n")
    run("predict", "m.plainfit", "new.csv", "--out", "p.csv")
    assert [row[:4] for row in read_rows("p.csv")] == [
        ["size", "kind", "'@x", "prediction"],
        ["16.5", "a", "'-1+cmd|' /C'!A0", "'=1+1"],
        ["-1.5e0", "'+b", "-", "low"],
    ]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", "train absent.csv --target y", "absent.csv: No such file"),
        ("", "train t.csv --target knid", "Did you mean 'kind'?"),
        ("", "train x.csv --target y --out new.plainfit", "x.csv: the file is empty"),
        ("a,y\n", "train x.csv --target y", "no rows of data"),
        ("a,y\n1,k\n2,k\n", "train x.csv --target y", "a single value, 'k'"),
        ("a,y\n1,k\n2,m\n", "train x.csv --target y", "at least 10"),
        ("", "train t.csv --target y --out ./t.csv", "overwrite the input"),
        ("", "train t.csv --target y --out no/m.plainfit", "no: No such folder"),
        ("", "predict m.plainfit t.csv --out t.csv", "overwrite the input"),
        ("", "predict m.plainfit t.csv --out p.csv --interval 0.9", "predicts classes"),
        ("", "train t.csv --target y --test x.csv --report x.csv", "overwrite the input"),
        ("", "evaluate m.plainfit t.csv --report m.plainfit", "overwrite the input"),
        ("", "predict m.plainfit t.csv --out m.plainfit", "overwrite the input"),
        ("", "predict m.plainfit t.csv --out p.xlsx", ".csv, .tsv or .parquet"),
        ("", "predict t.csv m.plainfit --out p.csv", "t.csv is not a plainfit model"),
        ("", "predict e.plainfit t.csv --out p.csv", "holds a TableEncoder"),
        ("sizes,kind\n1,a\n", "predict m.plainfit x.csv --out p.csv", "Did you mean 'sizes'?"),
        ("size,kind\nbig,a\n", "predict m.plainfit x.csv --out p.csv", "line 2: 'big' in column"),
        ("size;kind\n5%;a\n", "predict m.plainfit x.csv --out p.csv", "without '%'"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(folder, content, arguments, message):
    run(*TRAIN, "--model", "tree")
    plainfit.save(TableEncoder().fit([[1]]), "e.plainfit")
    Path("x.csv").write_text(content)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(*arguments.split(), status=2)
    assert not result.stdout
    (line,) = result.stderr.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_log_that_the_output_is_redirected_to_survives():
    Path("log.txt").write_text("earlier\n")
    command = [sys.executable, "-m", "plainfit.cli", *TRAIN[:-1], "log.txt"]
    with open("log.txt", "a") as log:
        assert subprocess.run(command, stdout=log, stderr=subprocess.PIPE).returncode == 2
    assert Path("log.txt").read_text() == "earlier\n"


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_imports_are_lazy():
    modules = imported_by("-m", "plainfit.cli", "train", "--help")
    assert "click" in modules
    assert not modules & {"numba", "sklearn", "numpy", "polars"}
    assert "polars" not in imported_by("-c", "import plainfit.preprocessing, plainfit.store")


def test_a_command_skips_slow_imports():
    script = """
import sys
from plainfit.cli import app
app(["train", "t.csv", "--target", "y", "--out", "m.plainfit"], standalone_mode=False)
app(["predict", "m.plainfit", "t.csv", "--out", "p.csv"], standalone_mode=False)
assert not {"pandas", "scipy.stats"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_example_beats_its_baseline():
    command = [sys.executable, ROOT / "examples/first_model.py"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert float(lines[1].split()[1]) > 0.9
    assert lines[-1].endswith("malignant")


@pytest.mark.skipif(not TITANIC.exists(), reason="needs the public tables beside the checkout")
def test_titanic():
    result = json.loads(run("train", TITANIC, "--target", "Survived", *TRAIN[4:], "--json").stdout)
    (left_out,) = (w["columns"] for w in result["warnings"] if w["kind"] == "identifier")
    assert left_out == ["PassengerId", "Name"]
    assert result["scores"]["accuracy"] > 0.75
    run("predict", "m.plainfit", TITANIC, "--out", "p.csv")
    assert len(read_rows("p.csv")) == 892


def test_evaluate_prints_scores_json_and_a_report():
    run(*TRAIN, "--cost-fn", 3, "--positive", "low")
    assert "'low', is predicted above" in run("evaluate", "m.plainfit", "t.csv").stdout
    result = json.loads(
        run("evaluate", "m.plainfit", "t.csv", "--json", "--report", "r.html").stdout
    )
    assert (result["task"], result["model"], result["rows"]) == ("classification", "forest", 200)
    assert (result["scores"]["accuracy"], result["cost_fn"]) == (1, 3)
    assert result["importances"][0]["column"] == "size"
    assert Path("r.html").stat().st_size


def test_the_command_gives_what_its_python_call_gives():
    options = "--weight", "id", "--group", "id", "--metric", "brier", "--seed", 3, "--drop", "kind"
    printed = json.loads(run(*TRAIN, *options, "--json").stdout)
    call = plainfit.train(
        "t.csv", "y", model="forest", weight="id", group="id", metric="brier", seed=3, drop="kind"
    )
    assert printed == call.training_ | {"out": "m.plainfit", "report": None}


def test_predict_adds_intervals_and_says_how_they_held():
    run(
        "train",
        "t.csv",
        "--target",
        "size",
        "--model",
        "linear",
        "--log-target",
        "--out",
        "m.plainfit",
    )
    result = run("predict", "m.plainfit", "t.csv", "--out", "p.csv", "--interval", 0.9)
    assert "The 90% intervals held" in result.stderr
    rows = pl.read_csv("p.csv")
    assert rows.columns[-3:] == ["prediction", "prediction_lower", "prediction_upper"]
    assert rows["size"].is_between(rows["prediction_lower"], rows["prediction_upper"]).mean() > 0.85
    assert (
        "such as 0.9"
        in run(
            "predict", "m.plainfit", "t.csv", "--out", "p.csv", "--interval", 90, status=2
        ).stderr
    )
