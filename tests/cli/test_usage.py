"""Help, mistakes in the options, and the names of outputs."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from plainfit.cli import app

PLAN = "abtest plan --baseline 10%"
TRAIN = "train t.csv --target y --model linear"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n % 17},{n % 5},{n % 17 + n % 7 / 10}\n" for n in range(100))
    Path("t.csv").write_text("a,b,y\n" + rows)


def run(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("--jsn", "See `plainfit --help`."),
        ("trian", "Did you mean 'train'? See `plainfit --help`."),
        ("abtest raed", "Did you mean 'read'? See `plainfit abtest --help`."),
        ("train t.csv --json", "Missing option '--target'. See `plainfit train --help`."),
        ("cluster t.csv --k two", "'two' is not a whole number of 2 or more."),
        ("cluster t.csv --max-k 1", "'1' is not a whole number of 2 or more."),
        (f"{TRAIN} --seed 4294967296", "is not a whole number from 0 to 4294967295."),
        (f"{TRAIN} --group a --group b", "'--group': it takes one column, but was given 'a' and"),
        (f"{TRAIN} --target a", "'--target': it takes one column, but was given 'y' and 'a'."),
        (f"{TRAIN} --cost-fn 0", "error: --cost-fn must be a number that is above 0, but is 0.0."),
        (f"{PLAN} --lift 20% --power 80", "error: --power must be a number"),
        (f"{PLAN} --lift 20% --daily 1,000", "'--daily': '1,000' is not a number such as"),
        (f"{PLAN} --effect two", "'--effect': 'two' is not a number"),
        (f"{TRAIN} --report r.pdf", "--report is written as .html, not as .pdf. Name it r.html."),
        (f"{TRAIN} --out p.csv", "--out is written as .plainfit, not as .csv."),
        ("cluster t.csv --out -", "--out cannot go to standard output. Name a file."),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_option(command, message):
    result = run(command, status=2)
    (line,) = result.stderr.splitlines()
    assert (line.startswith("error: "), message in line, result.stdout) == (True, True, "")
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize(("command", "group"), [("", app), ("abtest", app.commands["abtest"])])
def test_help_says_in_full_what_each_command_does(command, group):
    shown = run(f"{command} -h").stdout
    listing = " ".join(f"{name} {each.help}" for name, each in group.commands.items())
    assert listing in " ".join(shown.split())
    assert run(command, status=2).stderr == shown


def test_a_list_may_end_in_a_comma_and_a_level_be_a_percentage():
    assert json.loads(run(f"{TRAIN} --drop b, --out m.plainfit --json").stdout)["features"] == ["a"]
    run("predict m.plainfit t.csv --out share.csv --interval 0.9")
    run("predict m.plainfit t.csv --out percent.csv --interval 90%")
    assert Path("percent.csv").read_text() == Path("share.csv").read_text()
