"""Accuracy, log loss and the regression errors, against scikit-learn and by hand."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import scipy.special
import sklearn.metrics
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning

from plainfit import metrics

REGRESSION = [
    "mean_squared_error",
    "root_mean_squared_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "r2_score",
]
SIZES = [50, 500_001]


def assert_agrees(name, *arguments, rtol=1e-11, **options):
    expected = getattr(sklearn.metrics, name)(*arguments, **options)
    assert_allclose(getattr(metrics, name)(*arguments, **options), expected, rtol=rtol)


@pytest.mark.parametrize("name", REGRESSION)
@pytest.mark.parametrize("n_rows", SIZES)
def test_regression_metrics_agree_with_scikit_learn(name, n_rows):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(n_rows, 3)) * [1, 5, 9]
    guess, weights = truth + rng.normal(size=truth.shape), rng.random(n_rows)
    assert_agrees(name, truth[:, 0], guess[:, 0])
    assert_agrees(name, pd.Series(truth[:, 0]), guess[:, :1], sample_weight=weights)
    for multioutput in ("raw_values", "uniform_average", [1, 0, 3]):
        assert_agrees(name, truth, guess, sample_weight=weights, multioutput=multioutput)
    if name == "r2_score":
        assert_agrees(name, truth, guess, multioutput="variance_weighted")


def test_errors_between_bytes_do_not_wrap_around():
    truth, guess = np.array([[5, 240, 100], [205, 40, 120]], np.uint8)
    assert metrics.mean_absolute_error(truth, guess) == 140
    assert metrics.mean_squared_error(truth, guess) == 26_800


def test_r2_recognises_a_constant_target():
    truth = np.full(7, 0.7)
    assert metrics.r2_score(truth, truth + 0.1) == 0
    assert metrics.r2_score(truth, truth) == 1
    assert metrics.r2_score(truth, truth + 0.1, force_finite=False) == -np.inf
    assert metrics.r2_score([9, 0.7, 0.7, 0.7], [1, 1, 1, 1], sample_weight=[0, 1, 1, 1]) == 0


def test_r2_ignores_the_origin_and_needs_two_rows():
    assert metrics.r2_score(1e15 + np.array([1, 2, 3]), 1e15 + np.array([1, 2, 4])) == 0.5
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.r2_score([1], [1]))


@pytest.mark.parametrize("name", REGRESSION)
@pytest.mark.parametrize(
    ("truth", "guess", "message"),
    [
        ([1, np.nan], [1, 2], "y_true contains NaN, first at row 1"),
        (pd.Series([1, None], dtype="Int64"), [1, 2], "y_true contains NaN"),
        ([1, np.inf], [1, np.inf], "y_true contains infinity"),
        ([1, 2], pl.Series([None, 1]), "y_pred contains NaN"),
        ([1, 2], [1], "inconsistent numbers"),
        ([], [], "empty"),
        ([[1, 2], [3, 4]], [1, 2], "numbers of outputs"),
        (["a", "b"], [1, 2], "could not convert"),
    ],
)
def test_regression_metrics_refuse_bad_input(name, truth, guess, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(truth, guess)


@pytest.mark.parametrize("n_rows", SIZES)
@pytest.mark.parametrize("dtype", [np.int8, np.float64, bool])
def test_accuracy_agrees_with_scikit_learn(n_rows, dtype):
    rng = np.random.default_rng(1)
    truth, guess = rng.integers(3, size=(2, n_rows)).astype(dtype)
    assert_agrees("accuracy_score", truth, guess)
    assert_agrees("accuracy_score", truth, guess, sample_weight=rng.random(n_rows), normalize=False)


@pytest.mark.parametrize(
    ("no", "yes", "dtype"), [(False, True, "boolean"), (-4, 7, "Int64"), ("in", "out", "string")]
)
def test_labels_keep_their_values_in_any_container(no, yes, dtype):
    truth, guess = [no, no, yes, yes], [yes] * 4
    containers = [list, np.array, pl.Series, lambda labels: pd.Series(labels, dtype=dtype)]
    for first in containers:
        assert metrics.log_loss(first(truth), [0.2, 0.2, 0.8, 0.8]) == pytest.approx(-np.log(0.8))
        for second in containers:
            assert metrics.accuracy_score(first(truth), second(guess)) == 0.5


def test_accuracy_of_several_outputs_needs_all_right():
    truth, guess = np.array([[0, 1], [1, 1]]), np.ones((2, 2))
    assert metrics.accuracy_score(truth, guess) == 0.5
    assert metrics.accuracy_score(scipy.sparse.csr_array(truth), guess) == 0.5


@pytest.mark.parametrize(
    ("guess", "message"),
    [
        ([0.2, 0.9], "continuous"),
        ([0, np.nan], "missing label"),
        ([0, np.inf], "infinity"),
        (["0", "1"], "string and number"),
        ([[0, 1], [1, 0]], "not probabilities"),
    ],
)
def test_accuracy_refuses_what_is_not_a_label(guess, message):
    with pytest.raises(ValueError, match=message):
        metrics.accuracy_score(np.array([0, 1]), np.array(guess))


@pytest.mark.parametrize("n_rows", SIZES)
def test_log_loss_agrees_with_scikit_learn(n_rows):
    rng = np.random.default_rng(2)
    truth, proba = rng.integers(3, size=n_rows), rng.dirichlet([1, 1, 1], n_rows)
    proba[0] = [0, 0, 1]
    assert_agrees("log_loss", truth, np.asfortranarray(proba), sample_weight=rng.random(n_rows))
    assert_agrees("log_loss", truth > 0, proba[:, 2], normalize=False)
    assert_agrees("log_loss", truth % 2 * 2, proba, labels=[0, 1, 2])
    assert_agrees("log_loss", np.eye(3)[truth], proba)


def test_log_loss_of_certain_and_correct_float32_predictions_is_zero():
    probabilities = np.array([[1, 0], [0, 1], [0.5, 0.5]], np.float32)
    assert metrics.log_loss([0, 1, 1], probabilities) == pytest.approx(np.log(2) / 3, abs=1e-6)


@pytest.mark.parametrize(
    ("truth", "proba", "labels", "message"),
    [
        ([0, 1], [0.5, 1.5], None, "greater than 1"),
        ([0, 1], [0.5, np.nan], None, "NaN"),
        ([1, 1], [0.5, 0.5], None, "only one label"),
        ([0, 1, 2], [0.5, 0.5, 0.5], None, "different number of classes"),
        ([0, 5], [0.5, 0.5], [0, 1], r"'labels': \[5\]"),
    ],
)
def test_log_loss_refuses_bad_input(truth, proba, labels, message):
    with pytest.raises(ValueError, match=message):
        metrics.log_loss(truth, proba, labels=labels)


def test_log_loss_warns_of_rounded_rows_and_refuses_others_that_do_not_sum_to_one():
    with pytest.warns(UserWarning, match="sum to one"):
        metrics.log_loss([0, 1, 2], np.full((3, 3), 0.33))
    with pytest.raises(ValueError, match=r"row 1 sums to 0\.9"):
        metrics.log_loss([0, 1], [[0.5, 0.5], [0.5, 0.4]])


def test_mape_is_undefined_only_where_a_counted_target_is_zero():
    with pytest.warns(UndefinedMetricWarning, match="undefined"):
        errors = metrics.mean_absolute_percentage_error(
            [[0, 2], [1, 4]], [[1, 1], [1, 4]], multioutput="raw_values"
        )
    assert_allclose(errors, [np.nan, 0.25])
    assert metrics.mean_absolute_percentage_error([0, 4], [1, 3], sample_weight=[0, 1]) == 0.25
    assert metrics.mean_absolute_percentage_error([1e-20], [2e-20]) == 1


def test_huber_loss_agrees_with_scipy():
    rng = np.random.default_rng(0)
    (truth, guess), weights = rng.normal(size=(2, 99)) * 3, rng.random(99)
    expected = np.average(scipy.special.huber(1.5, truth - guess), weights=weights)
    loss = metrics.huber_loss(truth, guess, delta=1.5, sample_weight=weights)
    assert loss == pytest.approx(expected)
    assert metrics.huber_loss(np.uint8([0]), np.uint8([200])) == 199.5
    with pytest.raises(ValueError, match="y_pred contains infinity"):
        metrics.huber_loss([1], [np.inf])
