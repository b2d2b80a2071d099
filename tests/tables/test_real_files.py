"""Public files as their authors saved them, against the recorded right reading of each."""

import json
from pathlib import Path

import pytest

from plainfit import describe, read_table

MESSY = Path(__file__).parents[3] / "shared/data/messy"
NAMES = [
    "AirQualityUCI.csv",
    "Algerian_forest_fires_dataset_UPDATE.csv",
    "Auto.csv",
    "Real estate valuation data set.xlsx",
    "SeoulBikeData.csv",
    "world-data-2023.csv",
]

pytestmark = pytest.mark.skipif(not MESSY.exists(), reason="needs the public tables")


def truth_of(name):
    return json.loads((MESSY / "truth.json").read_text(encoding="utf-8"))[name]


@pytest.mark.parametrize("name", NAMES)
def test_a_real_file_matches_its_truth(name):
    truth, found = truth_of(name), describe(MESSY / name).as_json()
    assert (found["rows"], len(found["columns"])) == (truth["rows"], truth["columns"])
    assert found["file"]["header_line"] == truth["header_line"]
    assert found["file"]["separator"] == truth.get("delimiter")
    assert found["file"]["sheet"] == truth.get("sheet")
    assert [column["name"] for column in found["columns"]] == list(truth["column_truth"])
    for column, facts in zip(found["columns"], truth["column_truth"].values(), strict=True):
        assert column["kind"] in (facts["kind"], *facts.get("also_acceptable", ()))
        if column["kind"] == "number":
            assert column["mean"] == pytest.approx(facts["mean"], rel=1e-9)
            assert column["missing"] == facts["missing"]
        elif column["kind"] == "date":
            assert (column["min"], column["max"]) == (facts["min"], facts["max"])
        elif "levels" in facts:
            assert column["distinct"] == facts["levels"]


@pytest.mark.parametrize("name", NAMES)
def test_just_the_columns_with_a_sentinel_are_pointed_out(name):
    notes = [note for note in describe(MESSY / name).account.notes if note.kind == "sentinel"]
    columns = truth_of(name)["column_truth"].items()
    expected = [column for column, facts in columns if "missing_with_sentinel" in facts]
    assert [column for note in notes for column in note.columns] == expected


def test_a_damaged_row_is_kept_and_named(caplog):
    assert len(read_table(MESSY / NAMES[1])) == 244
    assert "'14.6 9' in column 'DC' as missing: not a number (line 171)" in caplog.text
