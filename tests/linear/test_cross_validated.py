import numpy as np
import pytest
import sklearn.linear_model as theirs
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)

import plainfit
from plainfit import linear_model as ours
from plainfit.linear_model.scoring import find_scorer
from tests.linear.tables import dense, noisy, signs, table

WEIGHTS = np.random.default_rng(3).uniform(0.5, 2, 120)


def assert_alike(found, expected, names, tolerance=1e-6):
    for name in names.split():
        a, b = getattr(found, name), getattr(expected, name)
        assert np.shape(a) == np.shape(b), name
        assert_allclose(a, b, rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("kind", ["plain", "sparse", "wide"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("LassoCV", {"alphas": 12, "eps": 0.03}),
        ("LassoCV", {"alphas": [0.1, 1, 0.3], "positive": True, "fit_intercept": False}),
        ("ElasticNetCV", {"alphas": 6, "eps": 0.03, "l1_ratio": [0.3, 0.9]}),
    ],
)
def test_paths_match_scikit_learn(kind, name, settings):
    X, signal = table(kind)
    data = noisy(signal), WEIGHTS[: len(signal)]
    found = getattr(ours, name)(cv=3, **settings).fit(X, *data)
    expected = getattr(theirs, name)(cv=3, tol=1e-12, max_iter=10**6, **settings)
    assert_alike(found, expected.fit(dense(X), *data), "alpha_ alphas_ mse_path_ coef_ intercept_")


@pytest.mark.parametrize("kind", ["wide", "wide sparse"])
def test_a_path_on_working_sets_equals_separate_fits(kind):
    X, signal = table(kind, 400)
    model = ours.ElasticNetCV(l1_ratio=[1, 0.5], alphas=8, eps=0.01, cv=2).fit(
        X, y := noisy(signal)
    )
    alone = ours.ElasticNet(model.alphas_[1, -1])
    errors = -cross_val_score(alone, X, y, cv=2, scoring="neg_mean_squared_error")
    assert_allclose(model.mse_path_[1, -1], errors, rtol=1e-4)


@pytest.mark.parametrize("kind", ["plain", "sparse", "wide", "rank-deficient"])
@pytest.mark.parametrize(
    "settings",
    [
        {"store_cv_results": True},
        {"store_cv_results": True, "scoring": "neg_mean_absolute_error", "fit_intercept": False},
        {"alpha_per_target": True},
        {"alpha_per_target": True, "scoring": get_scorer("r2")},
        {"cv": 3},
    ],
)
def test_ridge_matches_scikit_learn(kind, settings):
    X, signal = table(kind)
    Y, weights = np.column_stack([noisy(signal), noisy(0 * signal)]), WEIGHTS[: len(signal)]
    names = "alpha_ best_score_ coef_ intercept_" + " cv_results_" * (
        "store_cv_results" in settings
    )
    for y in [Y] if "alpha_per_target" in settings else [Y, Y[:, 0]]:
        found = ours.RidgeCV([0.1, 3, 100], **settings).fit(X, y, weights)
        assert_alike(
            found, theirs.RidgeCV([0.1, 3, 100], **settings).fit(dense(X), y, weights), names
        )


@pytest.mark.parametrize("kind", ["unscaled offset", "unscaled wide"])
def test_leave_one_out_equals_refitting_in_any_units(kind):
    X, signal = table(kind, 40)
    y, rows = noisy(signal), np.arange(len(signal))
    refits = [ours.Ridge().fit(X[rows != i], y[rows != i]).predict(X[[i]])[0] for i in rows]
    found = ours.RidgeCV([1.0], store_cv_results=True).fit(X, y).cv_results_[:, 0]
    assert_allclose(found, (y - refits) ** 2, rtol=1e-6)


@pytest.mark.parametrize("n_alphas", [2, 9])
@pytest.mark.parametrize(("lone_cell", "offset"), [(1, 0), (1e5, 0), (1, 1e6)])
def test_tall_sparse_leave_one_out_equals_refitting(lone_cell, offset, n_alphas):
    rng, rows, weights = np.random.default_rng(0), np.arange(40), WEIGHTS[:40]
    X, y = rng.random((40, 8)) * (rng.random((40, 8)) < 0.2), rng.normal(size=40)
    X[:, 0], X[:, 1], X[:, 2] = lone_cell * (rows == 0), offset + rng.random(40), X[:, 3]
    alphas = np.geomspace(1, 100, n_alphas)
    model = ours.RidgeCV(alphas, store_cv_results=True).fit(csr_array(X), y, weights)
    for at in (0, -1):
        fits = (ours.Ridge(alphas[at]).fit(X, y, weights * (rows != i)) for i in rows)
        refits = [fit.predict(X)[i] for i, fit in enumerate(fits)]
        assert_allclose(model.cv_results_[:, at], weights * (y - refits) ** 2, rtol=1e-4)


@pytest.mark.parametrize("n_alphas", [2, 9])
@pytest.mark.parametrize("first_row", [1, 30, 1e6])
@pytest.mark.parametrize("kind", ["wide", "wide offset", "wide sparse"])
def test_wide_leave_one_out_equals_refitting_for_few_alphas_or_many(kind, first_row, n_alphas):
    X, signal = table(kind, 48)
    y, rows, weights = noisy(signal), np.arange(12), WEIGHTS[:12]
    X = X * np.where(rows == 0, 1 if "offset" in kind else first_row, 1)[:, None]
    X, alphas = X.tocsr() if "sparse" in kind else X, np.geomspace(0.1, 100, n_alphas)
    model = ours.RidgeCV(alphas, store_cv_results=True).fit(X, y, weights)
    for at in (0, -1):
        fits = (ours.Ridge(alphas[at]).fit(X, y, weights * (rows != i)) for i in rows)
        refits = [fit.predict(X)[i] for i, fit in enumerate(fits)]
        assert_allclose(model.cv_results_[:, at], weights * (y - refits) ** 2, rtol=1e-6)
    assert_alike(model, ours.Ridge(model.alpha_).fit(X, y, weights), "coef_ intercept_", 1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("settings", [{}, {"refit": False}, {"class_weight": "balanced"}])
def test_logistic_matches_scikit_learn(n_classes, settings):
    X, signal = table("plain")
    y = np.array(["a", "b", "c"])[np.digitize(noisy(signal), [-1, 1][: n_classes - 1])]
    settings = settings | {"alphas": [100, 1, 0.01], "cv": 3, "tol": 1e-12}
    settings |= {"scoring": "neg_log_loss"}
    found = ours.LogisticRegressionCV(**settings).fit(X, y, WEIGHTS)
    expected = theirs.LogisticRegressionCV(solver="newton-cholesky", **settings).fit(X, y, WEIGHTS)
    assert_alike(found, expected, "alpha_ alphas_ l1_ratio_", 1e-5)
    assert_alike(found, expected, "scores_ coefs_paths_ coef_ intercept_", 1e-5)
    assert_allclose([found.C_, *found.Cs_], 1 / np.r_[expected.alpha_, expected.alphas_])


@pytest.mark.parametrize(("alphas", "Cs"), [([100, 1, 0], [0.01, 1, np.inf]), (3, 3)])
def test_logistic_takes_alphas_or_their_inverses(alphas, Cs):
    X, signal = table("plain")
    one, other = (
        ours.LogisticRegressionCV(**grid).fit(X, signs(signal))
        for grid in ({"alphas": alphas}, {"Cs": Cs})
    )
    assert_alike(one, other, "alpha_ alphas_ C_ Cs_ scores_ coef_", 1e-12)
    with pytest.raises(ValueError, match="either alphas or Cs"):
        one.set_params(Cs=Cs).fit(X, signs(signal))


def test_without_a_refit_the_folds_best_Cs_are_averaged():
    X, signal = table("plain")
    model = ours.LogisticRegressionCV(refit=False).fit(X, signs(signal))
    best = model.Cs_[model.scores_[:, 0].argmax(axis=1)]
    assert np.ptp(best) > 0
    assert_allclose([model.C_, 1 / model.alpha_], best.mean())


@pytest.mark.parametrize(
    "scoring", ["accuracy", "neg_log_loss", "roc_auc", "f1_macro", "balanced_accuracy"]
)
def test_logistic_scores_are_those_of_separate_fits(scoring):
    X, signal = table("plain")
    y, groups, cv = signs(signal), np.arange(len(X)) % 7, GroupKFold(3)
    model = ours.LogisticRegressionCV(Cs=[0.1, 2], l1_ratios=[0, 0.5], cv=cv, scoring=scoring)
    alone = ours.LogisticRegression(C=2, l1_ratio=0.5)
    expected = cross_val_score(alone, X, y, groups=groups, cv=cv, scoring=scoring)
    assert_allclose(model.fit(X, y, groups=groups).scores_[:, 1, 1], expected, rtol=1e-6)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc", "f1", None])
def test_logistic_cv_is_scored_as_it_was_chosen(scoring):
    X, signal = table("plain")
    y = signs(signal)
    model = ours.LogisticRegressionCV(Cs=2, cv=2, scoring=scoring).fit(X, y)
    expected = get_scorer(scoring or "accuracy")(model, X, y, sample_weight=WEIGHTS)
    assert model.score(X, y, WEIGHTS) == pytest.approx(expected)


def test_the_grid_of_alphas_follows_tiny_units():
    X, signal = table("plain")
    y = noisy(signal)
    usual, tiny = ours.LassoCV().fit(X, y), ours.LassoCV().fit(X * 1e-12, y * 1e-6)
    assert_allclose(tiny.coef_ * 1e-6, usual.coef_, atol=1e-9)


@pytest.mark.parametrize("kind", ["plain", "sparse"])
@pytest.mark.parametrize("name", ["Lasso", "ElasticNet", "LassoCV", "ElasticNetCV"])
def test_path_methods_match_scikit_learn(name, kind):
    X, signal = table(kind)
    options = {"alphas": 6, "positive": kind == "sparse", "tol": 1e-12, "selection": "cyclic"}
    alphas, coefs, gaps = getattr(ours, name).path(X, noisy(signal), **options)
    path = theirs.lasso_path if "Lasso" in name else theirs.enet_path
    expected = path(dense(X), noisy(signal), **options)
    assert_allclose(alphas, expected[0])
    assert_allclose(coefs, expected[1], atol=1e-8)
    assert gaps.shape == (6,)
    assert gaps.max() < 1e-9


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "scoring", ["neg_brier_score", "roc_auc_ovr", "roc_auc_ovo_weighted", "explained_variance"]
)
def test_a_scoring_name_means_what_it_does_to_scikit_learn(scoring, n_classes):
    X, signal = table("plain")
    y = np.digitize(noisy(signal), [0, 1][: n_classes - 1])
    is_classifier = scoring != "explained_variance"
    model = (ours.LogisticRegression() if is_classifier else ours.Ridge()).fit(X[:40], y[:40])
    found = find_scorer(scoring, is_classifier=is_classifier)(model, X, y, None)
    assert found == pytest.approx(get_scorer(scoring)(model, X, y))


def test_the_older_shapes_of_attributes_are_saved(tmp_path):
    X, signal = table("plain")
    model = ours.LogisticRegressionCV(Cs=3, cv=2, use_legacy_attributes=True)
    plainfit.save(model.fit(X, np.where(signal > 0, "yes", "no")), tmp_path / "model")
    loaded = plainfit.load(tmp_path / "model")
    assert loaded.C_.shape == (1,)
    assert loaded.scores_["yes"].shape == (2, 3)
    assert_allclose(loaded.coefs_paths_["yes"], model.coefs_paths_["yes"])


ROWS = np.arange(120)
SPLITS = {
    "shuffled": KFold(4, shuffle=True, random_state=0),
    "many": KFold(30),
    "in time": TimeSeriesSplit(3),
    "overlapping": ShuffleSplit(3, test_size=0.5, random_state=0),
    "some rows": [(ROWS[:40], ROWS[40:70]), (ROWS[40:70], ROWS[:40])],
    "one repeats": [(np.r_[ROWS[:59], 0], ROWS[60:]), (ROWS[60:], ROWS[:60])],
    "one is tested twice": [(ROWS[:60], ROWS[59:]), (ROWS[59:], ROWS[:60])],
}


@pytest.mark.parametrize("kind", ["plain", "offset", "rank-deficient"])
@pytest.mark.parametrize("splits", SPLITS)
def test_errors_from_the_folds_sums_are_those_of_separate_fits(splits, kind):
    X, signal = table(kind)
    y, cv = noisy(signal), SPLITS[splits]
    model = ours.LassoCV(alphas=[0.5, 0.02], cv=cv).fit(X, y)
    for alpha, errors in zip(model.alphas_, model.mse_path_, strict=True):
        alone = theirs.Lasso(alpha, tol=1e-12, max_iter=10**5)
        expected = -cross_val_score(alone, X, y, cv=cv, scoring="neg_mean_squared_error")
        assert_allclose(errors, expected, rtol=1e-6)


@pytest.mark.parametrize("n_columns", [160, 220])
@pytest.mark.parametrize("kind", ["plain", "correlated", "rank-deficient"])
def test_nearly_square_leave_one_out_matches_scikit_learn(kind, n_columns):
    X, signal = table(kind, 220, n_columns)
    found, expected = (
        each.RidgeCV(store_cv_results=True).fit(X, noisy(signal)) for each in (ours, theirs)
    )
    assert_alike(found, expected, "alpha_ cv_results_ coef_ intercept_")


@pytest.mark.parametrize("width", [4, 300])
@pytest.mark.parametrize("n_folds", [2, 5, 7, 53])
def test_a_number_of_folds_gives_those_of_k_fold(n_folds, width):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(53, width)), rng.normal(size=53)
    listed = list(KFold(n_folds).split(X))
    found, expected = (ours.LassoCV(alphas=[0.3, 0.1], cv=cv).fit(X, y) for cv in (n_folds, listed))
    assert_allclose(found.mse_path_, expected.mse_path_, rtol=1e-12)
