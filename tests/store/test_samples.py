"""Files saved by earlier releases load, and answer as they did."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import plainfit
from plainfit.ensemble import RandomForestClassifier
from plainfit.preprocessing import TableEncoder

maker = runpy.run_path(str(Path(__file__).with_name("make_samples.py")))
FILES = sorted(maker["SAMPLES"].glob("v*/*.plainfit"))


def test_the_first_format_has_samples():
    assert maker["SAMPLES"] / "v1/RandomForestClassifier.plainfit" in FILES


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_frozen_file_answers_as_it_did(path):
    model = plainfit.load(path)
    assert type(model).__name__ == path.stem
    found = maker["answers"](model)
    for method, expected in json.loads(path.with_suffix(".json").read_text()).items():
        if np.array(expected).dtype.kind == "f":
            assert_allclose(found[method], expected, rtol=1e-9, atol=1e-12)
        else:
            assert found[method] == expected


@pytest.mark.parametrize("labels", [[True, False], ["a", "bé"], np.array([1, 9], "M8[D]")])
def test_a_pipeline_keeps_its_classes(labels, tmp_path):
    table, y = maker["TABLE"], np.tile(labels, 80)
    forest = RandomForestClassifier(3, random_state=np.random.RandomState(0))
    model = make_pipeline(TableEncoder(), forest).fit(table, y)
    plainfit.save(model, tmp_path / "m.plainfit")
    predicted = plainfit.load(tmp_path / "m.plainfit").predict(table)
    assert_array_equal(predicted, model.predict(table), strict=True)
