"""Mutual information, against scikit-learn where there are no ties, and against known values."""

from itertools import permutations

import numpy as np
import pytest
import scipy.sparse
import sklearn.feature_selection
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import digamma
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import mutual_info_score

from plainfit import feature_selection
from plainfit.feature_selection import mutual_info_classif, mutual_info_regression


@pytest.mark.parametrize("name", ["mutual_info_classif", "mutual_info_regression"])
@pytest.mark.parametrize("k", [1, 3, 20])
def test_agrees_with_scikit_learn_without_ties(name, k):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 4)) * [1, 1e3, 1, 2]
    X[:, 3] = X[:, 3].round().clip(-2, 2)
    y = X[:, 0] ** 2 + X[:, 3] + X[:, 1] / 1e3 + rng.normal(size=700) / 2
    if name == "mutual_info_classif":
        y = np.append(np.digitize(y[1:], [0, 2]), 9)  # One row is alone in its class.
    options = {"discrete_features": [3], "n_neighbors": k, "random_state": 0}
    expected = getattr(sklearn.feature_selection, name)(X, y, **options)
    assert_allclose(getattr(feature_selection, name)(X, y, **options), expected, atol=1e-10)


def test_ties_earn_the_mean_over_every_way_to_part_them():
    x, y = np.array([0, 0, 0, 1, 1, 2, 3, 3, 3, 3, 4, 4]), np.array([0] * 4 + [1, 0] * 2 + [1] * 4)
    k, terms = 3, []
    for i in range(len(x)):
        gaps, is_own = abs(np.delete(x, i) - x[i]), np.delete(y, i) == y[i]
        radius = np.sort(gaps[is_own])[k - 1]
        orders = [[*is_own[gaps < radius], *tied] for tied in permutations(is_own[gaps == radius])]
        ranks = [np.flatnonzero(order)[k - 1] + 1 for order in orders]
        terms.append(digamma(k) - digamma(is_own.sum() + 1) - digamma(ranks).mean())
    assert mutual_info_classif(x[:, None], y) == pytest.approx([digamma(len(x)) + np.mean(terms)])


def test_constant_columns_and_targets_carry_nothing():
    X, varied = np.tile(np.arange(1.0, 11.0), (80, 1)), np.random.default_rng(0).random(80)
    assert_array_equal(mutual_info_classif(X, np.arange(80) % 2), 0)
    assert_array_equal(mutual_info_regression(X, varied), 0)
    assert_array_equal(mutual_info_regression(varied[:, None], X[:, 0]), 0)
    assert_array_equal(mutual_info_classif(varied[:, None], X[:, 0]), 0)


def test_discrete_columns_need_not_be_declared():
    rng = np.random.default_rng(1)
    y = rng.integers(4, size=5000)
    X = np.column_stack([y, y // 2, y + rng.integers(3, size=5000), rng.integers(9, size=5000)])
    expected = [mutual_info_score(column, y) for column in X.T]
    assert_allclose(mutual_info_classif(X, y), expected, atol=0.005)
    assert_allclose(mutual_info_regression(X, y), expected, atol=0.005)
    order = rng.permutation(5000)
    assert_allclose(mutual_info_classif(X[order], y[order]), mutual_info_classif(X, y))


@pytest.mark.parametrize("decimals", [1, 12])
def test_correlated_normals_have_their_known_information_in_any_units(decimals):
    x, noise, other = np.random.default_rng(2).normal(size=(3, 6000))
    X, y = np.column_stack([x, other]).round(decimals), (0.8 * x + 0.6 * noise).round(decimals)
    for form in (X, X + 1e10, X * 1e-200):
        assert_allclose(mutual_info_regression(form, y), [-np.log(0.6), 0], atol=0.03)
    assert_array_equal(mutual_info_regression(X, y, n_jobs=1), mutual_info_regression(X, y))


@pytest.mark.parametrize("score", [mutual_info_classif, mutual_info_regression])
def test_sparse_columns_are_discrete(score):
    rng = np.random.default_rng(3)
    X = rng.poisson([0.4, 0.1, 0, 9], (300, 4))
    y = X[:, 0] + (rng.integers(2, size=300) if score is mutual_info_classif else rng.random(300))
    assert_allclose(score(scipy.sparse.csr_array(X), y), score(X, y, discrete_features=True))
    assert SelectKBest(score, k=1).fit(X, y).get_support().tolist() == [True, False, False, False]
    with pytest.raises(ValueError, match="continuous"):
        score(scipy.sparse.csr_array(X), y, discrete_features=False)


@pytest.mark.parametrize("score", [mutual_info_classif, mutual_info_regression])
def test_tiny_and_bad_input(score):
    for n_rows in (1, 2, 3):
        assert np.isfinite(score(np.arange(n_rows)[:, None], np.arange(n_rows))).all()
    for options in ({"discrete_features": [2]}, {"discrete_features": "all"}, {"n_neighbors": 0}):
        with pytest.raises(ValueError, match=next(iter(options))):
            score(np.eye(2), [0, 1], **options)
    with pytest.raises(ValueError, match="inconsistent"):
        score(np.eye(2), [0, 1, 1])


@pytest.mark.parametrize(
    "distort",
    [
        lambda x: np.exp(4 * x),
        lambda x: np.append(999_999, x[1:]),
        lambda x: np.append(1e14, x[1:].round(1)),
    ],
)
def test_outliers_and_heavy_tails_do_not_hide_a_relation(distort):
    x, noise, other = np.random.default_rng(0).normal(size=(3, 2000))
    for y in (x + noise, distort(x + noise)):
        found = mutual_info_regression(np.column_stack([distort(x), distort(other)]), y)
        assert_allclose(found, [np.log(2) / 2, 0], atol=0.05)
