"""Output harms neither the input nor whoever opens it."""

import csv
import os
from pathlib import Path

import polars as pl
import pytest

from plainfit.workflow.output import Output, check_outputs, report_output, write_table

FORMULAS = [
    "=1+1",
    " +A1",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    "＝1",
    "a;=1+1",
    "a,=1",
    'a;"=1"',
    "a\t-cmd|x",
    "a\r=1",
]
HARMLESS = ["-5", "+1,200.50", "-$5", "-", "1e-5", "a=b", "x, -5", "ana@example.org", "007"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@pytest.mark.parametrize("separator", ",;\t", ids=ascii)
def test_no_cell_is_a_formula_whatever_separator_a_spreadsheet_expects(tmp_path, name, separator):
    write_table(pl.DataFrame({"=name": FORMULAS, "b": FORMULAS}), tmp_path / name)
    with open(tmp_path / name, newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_harmless_text_and_parquet_are_unchanged(tmp_path):
    write_table(pl.DataFrame({"a": HARMLESS}), tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv", infer_schema=False)["a"].to_list() == HARMLESS
    write_table(pl.DataFrame({"a": FORMULAS}), tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["a"].to_list() == FORMULAS


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("out", ["in.csv", "sub/../in.csv", "soft", "hard", "here/in.csv"])
def test_no_other_name_for_the_input_is_written(tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    (source := Path("in.csv")).write_text("a\n1\n")
    Path("sub").mkdir()
    Path("soft").symlink_to(source)
    Path("hard").hardlink_to(source)
    Path("here").symlink_to(".")
    with pytest.raises(ValueError, match="--report would overwrite the input"):
        check_outputs([Output("--out", Path("new")), report_output(Path(out))], None, source)


def test_two_outputs_cannot_share_a_file(tmp_path):
    check_outputs(
        [Output("--out", tmp_path / "a"), report_output(tmp_path / "b"), Output("--labels", None)]
    )
    with pytest.raises(ValueError, match="--report would overwrite the file of --out"):
        check_outputs([Output("--out", tmp_path / "a"), report_output(tmp_path / "." / "A")])
