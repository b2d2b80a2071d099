import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import plainfit
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor, _dask
from tests.scale_out.samples import frame_in_pieces, in_pieces, table


@pytest.fixture
def samples_of_1000(monkeypatch):
    monkeypatch.setattr(_dask, "SAMPLE_ROWS", 1000)


def test_rows_sorted_by_class_give_as_good_a_forest(client, samples_of_1000):
    X, targets, _ = table(6000)
    (X, X_test), (y, y_test) = ((each[::2], each[1::2]) for each in (X, targets["class"]))
    forest = RandomForestClassifier(22, random_state=0).fit(in_pieces(X), in_pieces(y))
    in_memory = RandomForestClassifier(22, max_samples=1000, random_state=0).fit(X, y)
    assert len(forest) == 22
    score = forest.score(in_pieces(X_test), y_test)
    order = np.random.default_rng(0).permutation(len(y))
    shuffled = clone(forest).fit(in_pieces(X[order]), in_pieces(y[order]))
    # A score varies by 0.005 with the seed. Trees that share so small a sample lose about 0.01.
    assert score > shuffled.score(X_test, y_test) - 0.025
    assert score > in_memory.score(X_test, y_test) - 0.035
    for tree in forest.estimators_:
        assert tree.tree_.weighted_n_node_samples[0] == 1000
        assert_allclose(tree.tree_.value[0, 0], 1 / 3, atol=0.1)


def test_rows_sorted_by_time_are_all_sampled(in_process, samples_of_1000):
    time = np.linspace(0, 20, 5000)[:, None]
    y = np.column_stack([np.sin(time), time])
    forest = RandomForestRegressor(10, random_state=0).fit(in_pieces(time), in_pieces(y))
    assert_allclose(forest.predict(in_pieces(time)).compute(), y, atol=0.1)


def test_max_samples_raises_the_bound(in_process, samples_of_1000):
    X, targets, _ = table(3000)
    forest = RandomForestRegressor(2, max_samples=1.0, random_state=0)
    tree = forest.fit(in_pieces(X), in_pieces(targets["number"])).estimators_[0].tree_
    assert tree.weighted_n_node_samples[0] == 3000
    assert tree.n_node_samples[0] == pytest.approx(3000 * (1 - 1 / np.e), rel=0.05)


def test_a_rare_class_is_sampled_by_its_weight(in_process, samples_of_1000):
    X, y = np.arange(20_000.0)[:, None], np.arange(20_000) >= 19_995
    forest = RandomForestClassifier(5, class_weight="balanced", random_state=0)
    for tree in forest.fit(in_pieces(X), in_pieces(y)).estimators_:
        assert_allclose(tree.tree_.value[0, 0], 0.5, atol=0.07)


def test_categories_missing_cells_and_a_class_that_most_samples_lack(
    in_process, samples_of_1000, tmp_path
):
    generator = np.random.default_rng(0)
    town = np.sort(generator.choice(list("abcdefgh"), 8000))[::-1]
    size = np.where(generator.random(8000) < 0.2, np.nan, generator.random(8000))
    frame = pd.DataFrame({"town": town, "size": size, "day": pd.Timestamp("2024-01-01")})
    y = np.where(np.isin(town, list("adg")) ^ np.isnan(size), "yes", "no").astype(object)
    y[4000] = "maybe"
    forest = RandomForestClassifier(15, max_features=None, random_state=0)
    forest.fit(frame_in_pieces(frame), in_pieces(y))
    assert forest.categories_[0].tolist() == list("abcdefgh")
    assert forest.classes_.tolist() == ["maybe", "no", "yes"]
    assert (forest.predict(frame_in_pieces(frame)).compute() == y).mean() > 0.99
    plainfit.save(forest, tmp_path / "m.plainfit")
    loaded = plainfit.load(tmp_path / "m.plainfit")
    assert_array_equal(loaded.predict_proba(frame), forest.predict_proba(frame))


@pytest.mark.parametrize(
    "option",
    [{"oob_score": True}, {"keep_targets": True}, {"warm_start": True}, {"bootstrap": False}],
    ids=str,
)
def test_what_needs_every_row_in_one_place_is_refused(option, in_process, samples_of_1000):
    X, targets, _ = table()
    with pytest.raises(ValueError, match=f"{next(iter(option))}.* on Dask's partitions"):
        RandomForestRegressor(**option).fit(in_pieces(X), in_pieces(targets["number"]))
