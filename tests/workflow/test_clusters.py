"""`find_clusters`: real groups are found, and none are claimed where there are none."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale

from plainfit import find_clusters
from plainfit.workflow.clusters.sweep import adjusted_rand_index

CENTRES = np.array([[0, 0], [9, 0], [4, 8]])
TRUTH = np.repeat([0, 1, 2], [120, 80, 40])
GROUPLESS = {
    "normal": lambda rng: rng.normal(size=(300, 2)),
    "one column": lambda rng: rng.normal(size=(300, 1)),
    "uniform": lambda rng: rng.random((300, 2)),
    "skewed": lambda rng: rng.lognormal(size=(500, 3)),
    "correlated": lambda rng: rng.normal(size=(300, 1)) + 0.4 * rng.normal(size=(300, 5)),
    "survey": lambda rng: rng.integers(1, 6, (300, 3)),
    "tiny": lambda rng: rng.random((24, 2)),
}


def blobs():
    points = np.random.default_rng(0).normal(size=(len(TRUTH), 2)) + CENTRES[TRUTH]
    return pl.DataFrame({"age": 40 + points[:, 0], "income": 5e4 + 1e4 * points[:, 1]})


def kinds(found):
    return [note.kind for note in found.warnings]


def test_groups_are_found_whatever_the_units_and_numbered_by_size():
    table = blobs()
    found = find_clusters(table, max_k=5)
    assert (found.k, found.verdict, found.warnings) == (3, "strong", [])
    assert found.labels.to_list() == (TRUTH + 1).tolist()
    assert found.silhouette == pytest.approx(silhouette_score(scale(table.to_numpy()), TRUTH))
    assert found.stability == 1
    assert [trial.k for trial in found.sweep] == [2, 3, 4, 5]


def test_profiles_are_in_original_units_and_name_categories():
    table = blobs().with_columns(tier=pl.Series(np.array(["a", "b", "c"])[TRUTH]))
    found = find_clusters(table, k=3)
    assert found.features == ["age", "income"]
    expected = table.group_by("tier").mean().sort("tier").to_dicts()
    for cluster, row in zip(found.as_json()["clusters"], expected, strict=True):
        assert cluster["profile"] == pytest.approx(row)
    assert "high income" in found.clusters[2].traits


@pytest.mark.parametrize("shape", GROUPLESS)
def test_one_cloud_has_no_structure(shape):
    points = GROUPLESS[shape](np.random.default_rng(0))
    found = find_clusters({f"x{i}": column for i, column in enumerate(points.T)}, max_k=4)
    assert found.verdict == "none"
    assert found.summary[0].startswith("No real cluster structure")
    assert "no_structure" in kinds(found)


def test_a_small_distant_group_is_real():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1000, 3)) + 12 * (rng.random((1000, 1)) < 0.02)
    found = find_clusters(pl.DataFrame(points), max_k=3)
    assert (found.k, found.verdict) == (2, "strong")


def test_rows_with_missing_cells_are_placed_by_the_others():
    table = blobs()
    table[200, "age"] = table[5, "age"] = table[5, "income"] = None
    found = find_clusters(table, k=3)
    assert (found.labels[200], found.labels[5], found.labels.null_count()) == (3, None, 1)
    assert {"partial_rows", "unplaced_rows"} <= set(kinds(found))


def test_a_table_with_no_complete_row_is_clustered():
    table = blobs().with_columns(copy=pl.col("age") * 2)
    holes = [
        pl.when(pl.int_range(pl.len()) % 3 != i).then(name).alias(name)
        for i, name in enumerate(table.columns)
    ]
    found = find_clusters(table.select(holes), k=2)
    assert (found.labels.null_count(), "taken as average" in found.warnings[0].message) == (0, True)


def test_rows_that_repeat_three_points_are_three_groups():
    found = find_clusters(pl.DataFrame(CENTRES[TRUTH]))
    assert (found.k, found.verdict) == (3, "strong")


def test_identifiers_and_constants_have_no_say():
    table = blobs().with_columns(id=pl.int_range(len(TRUTH)).shuffle(0), same=1)
    assert find_clusters(table, k=3).features == ["age", "income"]


def test_an_outlier_is_pointed_out():
    table = blobs()
    table[0, "age"] = 9999.0
    found = find_clusters(table, max_k=4)
    assert "outliers" in kinds(found)
    assert found.sweep[0].verdict == "none"


def test_named_categories_and_dates_are_used():
    days = pl.Series(TRUTH * 400 + np.arange(len(TRUTH)) % 30).cast(pl.Date)
    table = pl.DataFrame({"joined": days, "tier": np.array(["a", "b", "c"])[TRUTH]})
    for features in (["joined", "tier"], ["tier"]):
        found = find_clusters(table, features=features, k=3)
        assert found.labels.to_list() == (TRUTH + 1).tolist()
    with pytest.raises(ValueError, match="name them in --features"):
        find_clusters(table)


def test_more_rows_than_the_sweep_takes_are_all_labelled():
    truth = np.tile(TRUTH, 50)
    points = np.random.default_rng(1).normal(size=(len(truth), 2)) / 2 + CENTRES[truth]
    assert find_clusters(pl.DataFrame(points), k=3).labels.to_list() == (truth + 1).tolist()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"x": [1.5, 2.5, 4.0]}, {}, "3 usable rows"),
        ({"x": [1.5, 2.5] * 20}, {"k": 3}, "2 differ, are too few for 3"),
        ({"x": [1.5, 2.5] * 20}, {"k": 500}, "up to 200"),
        ({"x": [1.5, 2.5] * 20}, {"drop": ["x"]}, "no column"),
        ({"x": [f"n{i}" for i in range(99)]}, {"features": ["x"]}, "99 different labels"),
    ],
)
def test_what_cannot_be_clustered_is_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        find_clusters(table, **options)


def test_the_rand_index_is_scikit_learns():
    first, noise = np.random.default_rng(0).integers(4, size=(2, 200))
    second = np.where(noise == 0, 5, first)
    assert adjusted_rand_index(first, second) == pytest.approx(adjusted_rand_score(first, second))
