import tracemalloc

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import sklearn.metrics.pairwise
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from plainfit.svm import SVC, _machines, _one_against_one, _pairs, _sigmoids, _small_pairs


def problem(n_rows, n_classes=2, **options):
    options = {"n_informative": 4, "flip_y": 0.05, "random_state": 0} | options
    return make_classification(n_rows, 6, n_classes=n_classes, **options)


@pytest.fixture(params=["whole", "working sets"])
def rounds(request, monkeypatch):
    if request.param == "working sets":
        monkeypatch.setattr(_one_against_one, "_SMALL_PAIR_ROWS", 0)
        monkeypatch.setattr(_one_against_one, "_working_rows", lambda X, n_rows: (16, 24))


def dual_objective(model, **kernel):
    coefs = model.dual_coef_[0]
    K = sklearn.metrics.pairwise.pairwise_kernels(
        model.support_vectors_, filter_params=True, **kernel
    )
    return np.abs(coefs).sum() - coefs @ K @ coefs / 2


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
@pytest.mark.parametrize("C", [0.01, 10])
def test_the_dual_objective_is_libsvms(kernel, C, rounds):
    X, y = problem(300)
    shape = {"gamma": 0.01 if kernel == "sigmoid" else 0.2, "coef0": 0.1, "degree": 3}
    ours, theirs = (cls(kernel=kernel, C=C, **shape).fit(X, y) for cls in (SVC, sklearn.svm.SVC))
    objectives = [dual_objective(model, metric=kernel, **shape) for model in (ours, theirs)]
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-5)
    assert np.abs(ours.dual_coef_).max() <= C
    assert ours.dual_coef_.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("kernel", ["poly", "rbf"])
@pytest.mark.parametrize("cache_size", [0.1, 200])
def test_wide_rows_reach_libsvms_objective_from_kept_kernel_values(kernel, cache_size, rounds):
    X, y = problem(300)
    X = X @ np.random.default_rng(0).normal(size=(6, 150)) / 12
    ours, theirs = (
        cls(kernel=kernel, gamma=0.2, coef0=1, cache_size=cache_size).fit(X, y)
        for cls in (SVC, sklearn.svm.SVC)
    )
    objectives = [dual_objective(model, metric=kernel, gamma=0.2) for model in (ours, theirs)]
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-5)


@pytest.mark.parametrize(
    ("offset", "gamma", "tol"), [(0, 0.2, 1e-3), (1.7e9, 0.2, 1e-3), (0, 0.2, 1e-8)]
)
def test_a_large_fit_meets_tol_in_float64(offset, gamma, tol):
    X, y = problem(2500)
    model = SVC(gamma=gamma, tol=tol, cache_size=1, n_jobs=2).fit(X + offset, y)
    signs, alphas = 2 * y - 1, np.zeros(len(y))
    alphas[model.support_] = np.abs(model.dual_coef_[0])
    margins = signs * model.decision_function(X + offset)
    assert margins[alphas < 1].min() > 1 - 1.1 * tol
    assert margins[alphas > 0].max() < 1 + 1.1 * tol


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_attributes_and_decisions_are_scikit_learns(kernel, n_classes, rounds):
    X, y = problem(240, n_classes)
    y = np.array(list("abcd"))[y]
    settings = {"kernel": kernel, "tol": 1e-7, "class_weight": {"a": 2}, "C": 0.5}
    ours, theirs = (cls(**settings).fit(X, y) for cls in (SVC, sklearn.svm.SVC))
    exact = ["classes_", "class_weight_", "support_", "n_support_", "support_vectors_"]
    for name in exact:
        assert_array_equal(getattr(ours, name), getattr(theirs, name))
    for name in ["dual_coef_", "intercept_", *["coef_"] * (kernel == "linear")]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=2e-3)
    for change in (
        {"decision_function_shape": "ovo"},
        {"decision_function_shape": "ovr"},
        {"break_ties": True},
    ):
        ours.set_params(**change), theirs.set_params(**change)
        assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)
        assert_array_equal(ours.predict(X), theirs.predict(X))


def test_precomputed_sparse_and_function_kernels_agree_with_the_dense_one(rounds):
    X = scipy.sparse.random_array((150, 80), density=0.1, rng=0, format="csr")
    y, rbf = np.arange(150) % 3, sklearn.metrics.pairwise.rbf_kernel
    expected = SVC(gamma="auto", tol=1e-9).fit(X.toarray(), y).decision_function(X.toarray()[:40])
    for kernel, rows in (("rbf", X), (rbf, X), ("precomputed", rbf(X))):
        model = SVC(kernel=kernel, gamma="auto", tol=1e-9).fit(rows, y)
        assert_allclose(model.decision_function(rows[:40]), expected, atol=1e-6)


def test_a_sparse_linear_fit_has_sparse_coefficients():
    X, y = scipy.sparse.random_array((90, 80), density=0.1, rng=0, format="csr"), np.arange(90) % 3
    sparse, dense = (SVC(kernel="linear", tol=1e-9).fit(each, y) for each in (X, X.toarray()))
    assert_allclose(sparse.coef_.toarray(), dense.coef_, atol=1e-6)
    assert_allclose(sparse.decision_function(X), dense.decision_function(X), atol=1e-6)


def test_weights_repeat_or_drop_rows_and_classes(rounds):
    X, y = problem(120, 4)
    counts = np.random.default_rng(0).integers(3, size=120) * (y != 1)
    X[counts == 0] = 999
    settings = {"tol": 1e-10, "class_weight": "balanced"}
    weighted = SVC(**settings).fit(X, y, sample_weight=counts)
    repeated = SVC(**settings).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-7)
    assert_array_equal(X[weighted.support_], weighted.support_vectors_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_class_of_no_weight_is_never_predicted(n_classes):
    X, y = problem(60, n_classes)
    model = SVC(class_weight={0: 0}, probability=True).fit(X, y)
    assert 0 not in model.predict(X)
    assert model.predict_proba(X)[:, 0].max() < 1e-3


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.6, 0.25, 0.1, 0.05]])
def test_probabilities_agree_with_predict_and_are_as_good_as_libsvms(shares):
    X, y = problem(3000, len(shares), weights=shares)
    model = SVC(probability=True, random_state=0).fit(X[:500], y[:500])
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X))
    assert_array_equal(model.predict(X), SVC().fit(X[:500], y[:500]).predict(X))
    with pytest.warns(FutureWarning):
        theirs = sklearn.svm.SVC(probability=True, random_state=0).fit(X[:500], y[:500])
    assert log_loss(y[500:], probabilities[500:]) < 1.05 * log_loss(
        y[500:], theirs.predict_proba(X[500:])
    )


def test_probabilities_agree_with_predict_on_one_row_a_class():
    model = SVC(probability=True).fit([[0], [1], [2]], [0, 1, 2])
    assert_array_equal(model.predict_proba([[0], [1], [2]]).argmax(axis=1), [0, 1, 2])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_threads_and_the_caches_size_change_nothing(n_classes):
    X, y = problem(2400, n_classes)
    plain, other = SVC(n_jobs=1).fit(X, y), SVC(n_jobs=3, cache_size=0.1).fit(X, y)
    assert_array_equal(plain.dual_coef_, other.dual_coef_)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_threads_that_share_a_rounds_block_change_nothing(kernel):
    X = np.random.default_rng(0).normal(size=(1500, 100))
    alone, shared = (SVC(kernel=kernel, n_jobs=n).fit(X, X[:, 0] * X[:, 1] > 0) for n in (1, 3))
    assert_array_equal(alone.dual_coef_, shared.dual_coef_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_predict_follows_the_float64_margins_up_to_the_boundary(n_classes, monkeypatch):
    monkeypatch.setattr(_machines, "_SCREEN_FROM_WORK", 0)
    X, y = problem(600, n_classes)
    model = SVC(break_ties=True).fit(X, y)

    def winners(rows):
        scores = model.decision_function(rows)
        return scores > 0 if n_classes == 2 else scores.argmax(axis=1)

    inside, outside = X[winners(X) == 0][:150], X[winners(X) == 1][:150]
    for _ in range(35):  # Bisect until each pair of rows straddles the boundary closely.
        middle = (inside + outside) / 2
        is_inside = winners(middle)[:, None] == 0
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    rows = np.vstack([X, inside, outside, 1e100 * X[:2]])
    assert_array_equal(model.predict(rows), winners(rows))


def test_the_kernel_matrix_is_never_held_whole():
    X, y = problem(8000)
    SVC().fit(X[:2000], y[:2000])  # Compiling takes memory too.
    tracemalloc.start()
    SVC(cache_size=4, n_jobs=2).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * 4 * len(X) ** 2


def test_stopping_early_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = SVC(max_iter=3).fit(*problem(50))
    assert (model.n_iter_.tolist(), model.fit_status_) == ([3], 1)


def test_a_tol_below_rounding_still_ends():
    X, y = problem(80)
    assert_allclose(
        SVC(tol=1e-300).fit(X, y).dual_coef_, SVC(tol=1e-9).fit(X, y).dual_coef_, atol=1e-6
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kernel": "precomputed"}, "must be square"),
        ({"kernel": "poly", "degree": 400, "gamma": 10}, "not finite"),
        ({"kernel": lambda X, Y: np.ones(3)}, "returned the shape"),
        ({"kernel": "cubic"}, "must be one of"),
        ({"C": 0}, "above 0"),
        ({"C": np.nan}, "above 0"),
        ({"gamma": -1}, "at least 0"),
        ({"break_ties": True, "decision_function_shape": "ovo"}, "break_ties"),
    ],
)
def test_bad_parameters_are_explained(parameters, message):
    with pytest.raises(ValueError, match=message):
        SVC(**parameters).fit(*problem(20)).predict(problem(20)[0])


def duality_gap(model, X, y):
    """How far a linear model's objective can be from the optimum, as a share of it."""
    penalty = model.coef_[0] @ model.coef_[0] / 2
    hinges = np.maximum(0, 1 - (2 * y - 1) * model.decision_function(X))
    return 1 - (np.abs(model.dual_coef_).sum() - penalty) / (penalty + model.C * hinges.sum())


@pytest.mark.parametrize("unit", [100, 30_000])
def test_a_linear_kernel_reaches_the_optimum_with_a_column_in_other_units(unit, rounds):
    X, y = problem(300, flip_y=0.2)
    X[:, 0] = unit * (X[:, 0] + 5)
    model = SVC(kernel="linear", max_iter=2_000_000).fit(X, y)
    assert abs(duality_gap(model, X, y)) < 1e-3
    assert model.dual_coef_.sum() == pytest.approx(0, abs=1e-9)


def test_a_polynomial_kernel_converges_far_from_the_origin():
    rng = np.random.default_rng(0)
    X, y = rng.normal(100, 1, (80, 2)), rng.integers(2, size=80)
    model = SVC(kernel="poly", max_iter=1_000_000).fit(X, y)
    margins = (2 * y - 1) * model.decision_function(X)
    assert np.delete(margins, model.support_).min() > 0.98
    assert margins[model.support_].max() < 1.02


def test_an_infinite_c_gives_the_hard_margin():
    model = SVC(kernel="linear", C=np.inf).fit([[0], [1], [2], [1.5]], [0, 0, 1, 1], [1, 1, 1, 0])
    assert_allclose([model.coef_[0, 0], model.intercept_[0]], [2, -3])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_that_does_not_exist_ends_with_a_warning(kernel):
    X, y = problem(200, flip_y=0.3)
    with pytest.warns(ConvergenceWarning, match="lower C"):
        SVC(kernel=kernel, C=np.inf).fit(X[:, :2].round(), y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_empty_sparse_columns_change_nothing(kernel):
    X, y = problem(300, n_classes=3)
    wide = scipy.sparse.hstack([scipy.sparse.csr_array((300, 5000)), X], format="csr")
    options = {"kernel": kernel, "gamma": 0.2, "tol": 1e-7, "decision_function_shape": "ovo"}
    margins = [SVC(**options).fit(rows, y).decision_function(rows) for rows in (wide, X)]
    assert_allclose(*margins, atol=1e-5)


def test_a_linear_model_of_hashed_columns_stays_sparse():
    X = scipy.sparse.random_array((100, 2**20), density=1e-5, format="csr", rng=0)
    y = np.arange(100) % 10
    SVC(kernel="linear").fit(X[:20], y[:20]).predict(X)  # Loads the kernels.
    tracemalloc.start()
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(X, y)
    margins = model.decision_function(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 * 2**20  # Dense weights for the 45 pairs take 360 MB.
    assert_allclose(margins, (X @ model.coef_.T).toarray() + model.intercept_, atol=1e-12)
    assert_allclose(model.decision_function(X[:1].toarray()), margins[:1], atol=1e-12)


@pytest.mark.parametrize("options", [{}, {"kernel": "linear", "C": 1e4}, {"class_weight": {2: 0}}])
@pytest.mark.parametrize("band_rows", [1, 40, 1000])
def test_small_pairs_solved_together_match_those_solved_one_by_one(options, band_rows, monkeypatch):
    monkeypatch.setattr(_small_pairs, "_BAND_ROWS", band_rows)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 3)), rng.integers(7, size=150)
    weights, model = rng.integers(3, size=150), SVC(**options, probability=True, random_state=0)
    together = clone(model).fit(X, y, weights)
    monkeypatch.setattr(_one_against_one, "_SMALL_PAIR_ROWS", 0)
    apart = model.fit(X, y, weights)
    for name in ("support_", "dual_coef_", "intercept_", "n_iter_"):
        assert_array_equal(getattr(together, name), getattr(apart, name))
    assert_array_equal(together.predict_proba(X), apart.predict_proba(X))


@pytest.mark.parametrize("signal", [-1, 0.3, 5, 1e6])
def test_a_sigmoid_minimises_the_cross_entropy_among_rising_ones(signal):
    rng, is_first = np.random.default_rng(0), np.arange(100) < 20
    margins, costs = 7 + signal * is_first + rng.normal(size=100), rng.uniform(0.1, 2, 100)
    classes = _pairs.ClassRows(np.arange(100), np.array([0, 20, 100]))
    ours = _sigmoids.fit_sigmoids(margins[None], classes, costs, 1)[0]
    targets, size = np.where(is_first, 21 / 22, 1 / 82), margins.std()

    def loss(line):
        logits = line[0] * margins / size + line[1]
        return costs @ (np.logaddexp(0, logits) - targets * logits)

    best = scipy.optimize.minimize(loss, [0, 0], bounds=[(0, None), (None, None)], tol=1e-12)
    assert ours[0] >= 0
    assert loss(ours * [size, 1]) == pytest.approx(best.fun, rel=1e-8)
