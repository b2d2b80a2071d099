"""`plainfit cluster`, `drift` and `abtest`, as a user runs them."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from plainfit.cli import app
from plainfit.cli.terminal import say_table

READ = "abtest", "read", "t.csv", "--arm", "arm", "--outcome", "x"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise, side = np.random.default_rng(0).normal(size=(2, 240)).round(3), np.arange(240) % 2
    table = pl.DataFrame(
        {"x": noise[0] + 9 * side, "y": noise[1] + 9 * side, "arm": np.array(["old", "new"])[side]}
    )
    table.write_csv("t.csv")
    table.with_columns(pl.col("x") + 4).write_csv("moved.csv")
    return table


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def strict_json(result):
    return json.loads(result.stdout, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_cluster_writes_every_row_with_its_label(table):
    table.with_columns(cluster=pl.lit("=1+1")).write_csv("t.csv")
    found = strict_json(run("cluster", "t.csv", "--max-k", 3, "--out", "o.csv", "--json"))
    assert (found["k"], found["verdict"], found["out"]) == (2, "strong", "o.csv")
    written = pl.read_csv("o.csv")
    assert written.columns == ["x", "y", "arm", "input_cluster", "cluster"]
    assert written["x"].equals(table["x"])
    assert written["arm", "cluster"].n_unique() == 2
    assert written["input_cluster"][0] == "'=1+1"


def test_cluster_prints_its_answer_first_and_notes_apart():
    result = run("cluster", "t.csv", "--k", 2)
    assert result.stdout.startswith("The rows fall into 2 clusters")
    assert result.stderr.startswith("note: Left out 'arm'")


def test_drift_has_the_fixed_keys_and_fails_only_when_asked():
    columns = strict_json(run("drift", "t.csv", "moved.csv", "--json"))["columns"]
    assert [(each["name"], each["verdict"], each["psi"] > 0) for each in columns] == [
        ("x", "significant", True),
        ("y", "stable", False),
        ("arm", "stable", False),
    ]
    run("drift", "t.csv", "t.csv", "--fail-above", 0)
    run("drift", "t.csv", "moved.csv", "--fail-above", 99)
    result = run(
        "drift",
        "t.csv",
        "moved.csv",
        "--fail-above",
        0.25,
        "--json",
        "--report",
        "r.html",
        status=1,
    )
    assert strict_json(result)["failed"] == ["x"]
    assert "failed: 'x'" in result.stderr
    assert Path("r.html").exists()


def test_drift_by_a_label():
    assert "compared with old (120 rows)" in run("drift", "t.csv", "--by", "arm").stdout


@pytest.mark.parametrize(
    "change", [("--effect", "0.02"), ("--effect", "2%"), ("--lift", "20%")], ids=str
)
def test_a_plan_takes_percentages(change):
    assert (
        strict_json(run("abtest", "plan", "--baseline", "10%", *change, "--json"))["control"]
        == 3841
    )


@pytest.mark.parametrize("split", ["50,50", "50/50", "old=1, new=1"])
def test_read_gives_json_even_where_the_lift_has_no_interval(split):
    result = strict_json(run(*READ, "--control", "old", "--split", split, "--json"))
    assert result["effects"][0]["difference"] == pytest.approx(9, abs=0.5)
    assert result["effects"][0]["lift_interval"] == [None, None]
    assert not result["sample_ratio"]["mismatch"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("cluster", "t.csv", "--out", "t.csv"), "would overwrite the input"),
        (("cluster", "t.csv", "--out", "o.csv", "--report", "o.csv"), "would overwrite"),
        (("cluster", "t.csv", "--out", "o.csv", "--features", "z"), "no column 'z'"),
        (("drift", "t.csv", "moved.csv", "--report", "moved.csv"), "would overwrite the input"),
        (("drift", "t.csv", "absent.csv", "--fail-above", "0.1"), "absent.csv"),
        (("drift", "t.csv", "t.csv", "--fail-above", "nan"), "--fail-above"),
        (("drift", "t.csv"), "--by"),
        ((*READ, "--report", "r.html"), "--control"),
        ((*READ, "--control", "old", "--split", "half"), "Write it as 90,10"),
        (("abtest", "plan", "--baseline", "0.01", "--lift", "20"), "20% or 2000%"),
        (("abtest", "plan", "--baseline", "ten", "--lift", "0.2"), "not a number"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, tuple) else "",
)
def test_bad_input_exits_2_and_writes_nothing(arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(*arguments, status=2)
    assert (message in result.stderr, result.stdout) == (True, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_stay_text_on_a_terminal(table):
    name = "[bold]\x1b[31m\u202ered"
    table.rename({"x": name}).with_columns(pl.col("arm") + name).write_parquet("t.parquet")
    for arguments in (
        ("cluster", "t.parquet", "--k", 2),
        ("drift", "t.parquet", "--by", "arm"),
        (
            "abtest",
            "read",
            "t.parquet",
            "--arm",
            "arm",
            "--outcome",
            name,
            "--control",
            f"old{name}",
        ),
    ):
        output = run(*arguments).output
        assert r"[bold]\x1b[31m\u202ered" in output
        assert output.replace("\n", "").isprintable()


def test_wide_and_long_names_keep_a_table_aligned(capsys):
    say_table([["name", "n"], ["売上高🙂", "1"], ["a\tb", "22"], ["x" * 500, "333"]])
    assert {cell_len(line) for line in capsys.readouterr().out.splitlines()} == {54}


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (("--baseline", 50, "--std", 20, "--effect", "2%"), "use --lift"),
        (("--baseline", "10%", "--effect", 2), "2 points as 0.02"),
        (("--baseline", "10%", "--effect", "two"), "is not a number"),
    ],
)
def test_a_plan_refuses_an_effect_in_other_units(options, cure):
    assert cure in run("abtest", "plan", *options, status=2).stderr
