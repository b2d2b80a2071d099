"""Strings such as 14:35 are learnt from as times, not as labels or identifiers."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plainfit
from plainfit.preprocessing import TableEncoder

MINUTES = np.random.default_rng(0).permutation(1440)[:200]
MOMENTS = pl.Series("at", MINUTES.astype("M8[m]").astype("M8[ms]"))


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", "%-I:%M %p", "%I:%M%P"])
def test_times_become_minutes_and_hours(form):
    table = MOMENTS.dt.strftime(form).to_frame()
    encoder = TableEncoder("codes").fit(table)
    assert encoder.get_feature_names_out().tolist() == ["at", "at_hour"]
    assert_array_equal(encoder.transform(table), np.column_stack([MINUTES, MINUTES // 60]))


def test_a_few_times_or_a_stray_label_stay_categories():
    times = MOMENTS.dt.strftime("%H:%M")
    for cells in (times[:48], times.scatter(0, "3:75")):
        assert TableEncoder().fit(cells.to_frame()).kinds_ == ["category"]


def test_a_saved_model_predicts_at_times_that_it_never_saw(tmp_path, caplog):
    table = {"at": MOMENTS.dt.strftime("%H:%M"), "y": MINUTES / 60}
    plainfit.save(plainfit.train(table, "y", model="linear"), tmp_path / "m.plainfit")
    model = plainfit.load(tmp_path / "m.plainfit")
    assert_allclose(model.predict({"at": ["06:30:30", "6:30 PM"]}), [6.508, 18.5], atol=0.01)
    model.predict({"at": ["noon"]})
    assert "Read 'noon' in column 'at' as missing" in caplog.text


def test_a_time_has_one_coefficient():
    table = {"at": MOMENTS.dt.strftime("%H:%M"), "y": MINUTES / 60}
    _, slope = plainfit.train(table, "y", model="linear", explain=True).result_.coefficients.terms
    assert (slope.term, slope.estimate) == ("at, in minutes", pytest.approx(1 / 60))
