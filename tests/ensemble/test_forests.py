import numpy as np
import pytest
import scipy.sparse
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics import f1_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.tree import DecisionTreeRegressor

X, Y = make_friedman1(400, 7, noise=1, random_state=0)  # The last two columns are noise.
LABELS = np.array(["high", "low"])[(Y < 11).astype(int)]


def excused_checks(forest):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks if forest.bootstrap else [], "a bootstrap is random")


@pytest.mark.filterwarnings("ignore:Can't check dok sparse")
@parametrize_with_checks(
    [
        RandomForestClassifier(10),
        RandomForestRegressor(10),
        RandomForestClassifier(5, bootstrap=False),
        RandomForestRegressor(5, bootstrap=False, keep_targets=True),
    ],
    expected_failed_checks=excused_checks,
)
def test_estimator_contract(estimator, check):
    check(estimator)


def heavy_tails(rng):
    X = rng.lognormal(sigma=2, size=(8000, 3))
    return X, np.minimum(X[:, 0], 300) + np.minimum(X[:, 1], 300)


def fine_structure(rng):
    within = rng.normal(size=(8000, 2))
    towns = rng.uniform(0, 100, (4, 2))[rng.integers(4, size=8000)]
    return towns + 0.01 * within, np.sin(3 * within[:, 0]) + within[:, 1]


@pytest.mark.parametrize("make", [heavy_tails, fine_structure])
def test_error_is_that_of_the_exact_forest_where_global_bins_fail(make):
    X, y = make(np.random.default_rng(0))
    ours, exact = (
        1 - cls(15, random_state=0).fit(X[:4000], y[:4000]).score(X[4000:], y[4000:])
        for cls in (RandomForestRegressor, sklearn.ensemble.RandomForestRegressor)
    )
    assert ours < 1.15 * exact


def test_accuracy_is_that_of_scikit_learns_forest():
    X, y = load_digits(return_X_y=True)
    ours, theirs = (
        cls(60, oob_score=True, random_state=0).fit(X, y).oob_score_
        for cls in (RandomForestClassifier, sklearn.ensemble.RandomForestClassifier)
    )
    assert ours == pytest.approx(theirs, abs=0.012)


def test_change_in_unix_seconds_is_found():
    seconds = np.arange(60)
    X, y = (1_750_000_000.0 + seconds)[:, None], seconds >= 30
    clear = np.abs(seconds - 30) > 5
    model = RandomForestClassifier(random_state=0).fit(X, y)
    assert_array_equal(model.predict(X[clear]), y[clear])


def test_missing_values_never_share_a_bucket_with_the_greatest():
    x = np.arange(3000.0)
    X = np.where(x % 10 == 0, np.nan, x)[:, None]
    model = RandomForestClassifier(5, max_depth=1, random_state=0).fit(X, x % 10 == 0)
    assert_array_equal(model.predict_proba([[np.nan], [2999]]), [[0, 1], [1, 0]])


def test_forest_is_the_mean_of_its_estimators():
    forest = RandomForestClassifier(7, min_samples_leaf=5, random_state=0).fit(X, LABELS)
    trees = forest.estimators_
    assert_allclose(forest.predict_proba(X), np.mean([tree.predict_proba(X) for tree in trees], 0))
    assert_array_equal(forest.apply(X).T, [tree.apply(X) for tree in trees])
    assert_allclose(
        forest.feature_importances_, np.mean([t.feature_importances_ for t in trees], 0)
    )
    paths, starts = forest.decision_path(X)
    assert (paths[:, starts[3] : starts[4]] != trees[3].decision_path(X)).nnz == 0
    assert len(forest) == 7
    assert forest[2].min_samples_leaf == 5


def test_forest_with_no_randomness_left_is_the_exact_tree():
    forest = RandomForestRegressor(2, bootstrap=False, max_depth=3).fit(X, Y)
    assert_allclose(forest.predict(X), DecisionTreeRegressor(max_depth=3).fit(X, Y).predict(X))


def test_result_is_identical_for_any_number_of_threads():
    queries = np.random.default_rng(2).random((5000, 7))
    one, several = (
        RandomForestRegressor(50, n_jobs=n, oob_score=True, random_state=0).fit(X, Y)
        for n in (1, 4)
    )
    assert_array_equal(several.predict(queries), one.predict(queries))
    assert_array_equal(several.oob_prediction_, one.oob_prediction_)
    assert_array_equal(several.oob_importances(X, Y), one.oob_importances(X, Y))


def test_sparse_input_gives_the_dense_forest():
    dense = np.where(X < 0.6, 0, X)
    sparse = scipy.sparse.csr_array(dense)
    a, b = (RandomForestRegressor(5, random_state=0).fit(each, Y) for each in (dense, sparse))
    assert_array_equal(a.predict(dense), b.predict(sparse))
    assert_array_equal(a.oob_importances(dense, Y), b.oob_importances(sparse, Y))


def test_rows_without_weight_teach_nothing():
    X, y, weights = np.arange(40.0)[:, None], np.full(40, -999.0), np.zeros(40)
    y[[5, 20, 35]], weights[[5, 20, 35]] = [10.0, 11.0, 12.0], 1.0
    model = RandomForestRegressor(oob_score=True, keep_targets=True, random_state=0)
    assert np.abs(model.fit(X, y, weights).predict(X) - 11).max() <= 1
    assert model.predict_quantiles(X, 0).min() == 10
    assert np.isnan(model.oob_prediction_).sum() == 37


def test_rows_are_drawn_in_proportion_to_their_weights():
    forest = RandomForestRegressor(300, max_samples=1.0, random_state=0)
    samples = forest.fit([[0], [1], [2]], [0, 1, 2], [1, 3, 6]).estimators_samples_
    assert {len(rows) for rows in samples} == {10}
    assert_allclose(np.bincount(np.concatenate(samples)) / 3000, [0.1, 0.3, 0.6], atol=0.025)


@pytest.mark.parametrize(("max_samples", "drawn"), [(None, 400), (0.25, 100), (7, 7), (20.0, 8000)])
def test_max_samples_sets_the_size_of_each_bag(max_samples, drawn):
    forest = RandomForestRegressor(3, max_samples=max_samples).fit(X, Y)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert len(rows) == tree.tree_.weighted_n_node_samples[0] == drawn
        assert tree.tree_.value[0, 0, 0] == pytest.approx(Y[rows].mean())


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample"])
def test_balanced_class_weights_even_out_the_roots(class_weight):
    forest = RandomForestClassifier(40, class_weight=class_weight, random_state=0).fit(X, LABELS)
    assert np.mean([tree.tree_.value[0, 0, 0] for tree in forest]) == pytest.approx(0.5, abs=0.02)


def test_out_of_bag_prediction_uses_only_trees_that_never_saw_the_row():
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        forest = RandomForestRegressor(4, oob_score=True, random_state=0).fit(X, Y + 500)
    unseen = [~np.isin(np.arange(len(Y)), rows) for rows in forest.estimators_samples_]
    expected = np.ma.array([tree.predict(X) for tree in forest], mask=~np.array(unseen)).mean(0)
    assert_allclose(forest.oob_prediction_, expected.filled(np.nan))
    scored = ~expected.mask
    assert 0 < scored.sum() < len(Y)
    errors = expected[scored] - (Y + 500)[scored]
    assert forest.oob_score_ == pytest.approx(1 - np.mean(errors**2) / Y[scored].var())


def test_out_of_bag_score_can_be_any_metric_of_the_users_labels():
    def metric(truth, predictions):
        return f1_score(truth, predictions, pos_label="low")

    forest = RandomForestClassifier(40, oob_score=metric, random_state=0).fit(X, LABELS)
    assert forest.oob_score_ == metric(
        LABELS, forest.classes_[forest.oob_decision_function_.argmax(1)]
    )


@pytest.mark.parametrize(
    ("cls", "y"), [(RandomForestRegressor, Y), (RandomForestClassifier, LABELS)]
)
def test_permutation_importances_tell_signal_from_noise(cls, y):
    importances = cls(60, random_state=0).fit(X, y).oob_importances(X, y)
    assert importances[[0, 1, 3]].min() > 5 * np.abs(importances[5:]).max()


def test_permutation_importance_of_the_only_cause_is_the_whole_score():
    """Shuffled, a perfect predictor's squared error is twice the variance: R² falls by 2."""
    forest = RandomForestRegressor(60, random_state=0).fit(X, X[:, 0])
    assert_allclose(forest.oob_importances(X, X[:, 0]), [2, 0, 0, 0, 0, 0, 0], atol=0.08)


@pytest.mark.parametrize(("other_X", "other_y"), [(X[:, ::-1], Y), (X, Y[::-1]), (X[:9], Y[:9])])
def test_out_of_bag_methods_refuse_other_data(other_X, other_y):
    forest = RandomForestRegressor(2, warm_start=True).fit(X, Y)
    with pytest.raises(ValueError, match="fitted on"):
        forest.oob_importances(other_X, other_y)
    with pytest.raises(ValueError, match="same rows"):
        forest.set_params(n_estimators=3, oob_score=True).fit(other_X, other_y)


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_forest_grown_in_stages_is_the_forest_grown_at_once():
    whole = RandomForestClassifier(9, oob_score=True, random_state=0)
    staged = clone(whole).set_params(warm_start=True, n_estimators=4).fit(X, LABELS)
    assert len(staged.estimators_) == 4
    staged.set_params(n_estimators=9).fit(X, LABELS)
    assert_array_equal(staged.apply(X), whole.fit(X, LABELS).apply(X))
    assert (len(staged.estimators_), staged.oob_score_) == (9, whole.oob_score_)
    with pytest.warns(UserWarning, match="does not fit new trees"):
        staged.fit(X, LABELS)
    with pytest.raises(ValueError, match="at least the 9"):
        staged.set_params(n_estimators=3).fit(X, LABELS)


def test_warm_start_on_other_rows_keeps_the_classes_and_gives_no_false_oob_score():
    forest = RandomForestClassifier(2, warm_start=True).fit(X, LABELS)
    is_low = LABELS == "low"
    forest.set_params(n_estimators=4).fit(X[is_low], LABELS[is_low])
    assert_array_equal(forest[3].predict_proba(X[:1]), [[0, 1]])
    with pytest.raises(ValueError, match="same rows"):
        forest.set_params(n_estimators=5, oob_score=True).fit(X, LABELS)
    with pytest.raises(ValueError, match="'middle'"):
        forest.fit(X[:1], ["middle"])


def test_quantiles_are_those_of_meinshausens_weights():
    rng = np.random.default_rng(0)
    y, weights, levels = np.column_stack([Y, -Y.round()]), rng.uniform(size=400), [0, 0.1, 0.55, 1]
    forest = RandomForestRegressor(9, min_samples_leaf=4, keep_targets=True).fit(X, y, weights)
    queries = rng.random((20, 7))
    for leaves, found in zip(
        forest.apply(queries), forest.predict_quantiles(queries, levels), strict=True
    ):
        shared = (forest.apply(X) == leaves) * weights[:, None]
        votes = (shared / shared.sum(axis=0)).sum(axis=1)
        voted = votes > 0
        expected = np.quantile(y[voted], levels, 0, weights=votes[voted], method="inverted_cdf")
        assert_array_equal(found, expected.T)


def test_quantile_intervals_cover_new_rows_and_follow_the_noise():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(6000, 1))
    y = X[:, 0] * rng.normal(size=6000)
    forest = RandomForestRegressor(30, min_samples_leaf=40, keep_targets=True, random_state=0)
    low, high = forest.fit(X[:3000], y[:3000]).predict_quantiles(X[3000:], [0.1, 0.9]).T
    assert np.mean((low <= y[3000:]) & (y[3000:] <= high)) == pytest.approx(0.8, abs=0.04)
    assert np.corrcoef(high - low, X[3000:, 0])[0, 1] > 0.9


def test_impossible_requests_are_explained():
    with pytest.raises(ValueError, match="keep_targets=True"):
        RandomForestRegressor(2).fit(X, Y).predict_quantiles(X, 0.5)
    with pytest.raises(ValueError, match="from 0 to 1"):
        RandomForestRegressor(2, keep_targets=True).fit(X, Y).predict_quantiles(X, [5, 95])
    with pytest.raises(ValueError, match="bootstrap=True"):
        RandomForestRegressor(bootstrap=False, oob_score=True).fit(X, Y)
    with pytest.raises(ValueError, match="max_samples"):
        RandomForestRegressor(bootstrap=False, max_samples=5).fit(X, Y)


def test_verbose_shows_progress_on_standard_error(capsys):
    RandomForestRegressor(3, verbose=1).fit(X, Y)
    shown = capsys.readouterr()
    assert "3/3" in shown.err
    assert not shown.out
