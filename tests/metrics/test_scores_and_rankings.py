"""Curves, areas and DCG, against scikit-learn and by hand."""

from itertools import permutations

import numpy as np
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning

from plainfit import metrics

AREAS = ["roc_auc_score", "average_precision_score"]


def assert_agrees(name, *arguments, **options):
    # scikit-learn would count in float32.
    wide = [a.astype(float) if getattr(a, "dtype", None) == np.float32 else a for a in arguments]
    found = getattr(metrics, name)(*arguments, **options)
    expected = getattr(sklearn.metrics, name)(*wide, **options)
    for pair in zip(found, expected, strict=True) if "curve" in name else [(found, expected)]:
        assert_allclose(*pair, rtol=1e-10)


@pytest.mark.parametrize(("n_rows", "share"), [(40, 0.3), (40, 0.8), (150_001, 0.5)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, bool])
def test_two_classes_agree_with_scikit_learn(n_rows, share, dtype):
    rng = np.random.default_rng(0)
    truth = rng.random(n_rows) < share
    scores = (2 * rng.normal(size=n_rows) + truth).clip(0).astype(dtype)
    for weights in (None, rng.integers(4, size=n_rows)):
        for name in AREAS:
            assert_agrees(name, truth, scores, sample_weight=weights)
        assert_agrees("roc_auc_score", 2 * truth - 1, scores, sample_weight=weights, max_fpr=0.3)
        for name in ("roc_curve", "precision_recall_curve"):
            for drop in (True, False) if n_rows < 100 else (True,):
                assert_agrees(name, truth, scores, sample_weight=weights, drop_intermediate=drop)


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", "samples", None])
def test_several_classes_and_labels_agree_with_scikit_learn(average):
    rng = np.random.default_rng(1)
    truth, proba, weights = rng.integers(4, size=50), rng.dirichlet([1] * 4, 50), rng.random(50)
    indicators = np.eye(4, dtype=int)[truth] | np.eye(4, dtype=int)[rng.integers(4, size=50)]
    options = {"average": average, "sample_weight": weights}
    for name in AREAS:
        assert_agrees(name, indicators, proba, **options)
    assert_agrees("average_precision_score", truth, proba, **options)
    if average != "samples":
        assert_agrees("roc_auc_score", truth * 3, proba, multi_class="ovr", **options)
    if average in ("macro", "weighted"):
        options = {"multi_class": "ovo", "average": average}
        assert_agrees("roc_auc_score", truth % 3, proba, labels=range(4), **options)
        repeats = rng.integers(3, size=50)
        repeated = truth.repeat(repeats), proba.repeat(repeats, axis=0)
        weighted = metrics.roc_auc_score(truth, proba, sample_weight=repeats, **options)
        assert weighted == pytest.approx(sklearn.metrics.roc_auc_score(*repeated, **options))


def test_curves_take_any_label_as_positive():
    truth, scores = ["a", "c", "b", "a", "b"], [0.1, 0.5, 0.9, 0.6, 0.3]
    assert_agrees("roc_curve", truth, scores, pos_label="b")
    assert_agrees("precision_recall_curve", truth, scores, pos_label="a")


@pytest.mark.parametrize("weight", [1e-300, 1e300])
def test_only_the_weights_ratios_matter(weight):
    assert metrics.roc_auc_score([0, 1, 0, 1], range(4), sample_weight=[weight] * 4) == 0.75


def test_one_class_has_no_area():
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.roc_auc_score([0, 1], [0.1, 0.2], sample_weight=[0, 1]))
    with pytest.warns(UndefinedMetricWarning, match="No positive"):
        assert np.isnan(metrics.roc_curve([0, 0], [0.1, 0.2])[1]).all()
    with pytest.warns(UserWarning, match="No positive"):
        assert metrics.average_precision_score([0, 0], [0.1, 0.2]) == 0


@pytest.mark.parametrize(
    ("name", "truth", "scores", "options", "message"),
    [
        ("roc_auc_score", [0, 1], [0.1, np.nan], {}, "y_score contains NaN"),
        ("roc_auc_score", [0, 1], np.eye(2), {}, "1d array"),
        ("roc_auc_score", [0, 1, 2], [1, 2, 3], {}, "needs to be of shape"),
        ("roc_auc_score", [0, 1, 2], np.eye(3), {}, "multi_class"),
        ("roc_auc_score", [0, 1, 2], np.ones((3, 3)), {"multi_class": "ovr"}, "sum to one"),
        ("roc_curve", ["a", "b"], [1, 2], {}, "pos_label"),
        ("roc_curve", ["a", "b"], [1, 2], {"pos_label": "B"}, "not a valid label"),
        ("precision_recall_curve", [], [], {}, "empty"),
        ("ndcg_score", [1, 2], [1, 2], {}, "for each query"),
        ("ndcg_score", [[1, -2]], [[1, 2]], {}, "negative"),
        ("dcg_score", [[1, 2]], [[1, 2, 3]], {}, "shape"),
        ("dcg_score", [[1, 2000]], [[1, 2]], {"gain": "exponential"}, "too large"),
    ],
)
def test_bad_input_is_refused(name, truth, scores, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(truth, scores, **options)


@pytest.mark.parametrize("name", ["dcg_score", "ndcg_score"])
def test_dcg_agrees_with_scikit_learn(name):
    rng = np.random.default_rng(2)
    relevance, scores = rng.integers(4, size=(30, 7)), rng.random((30, 7))
    relevance[0] = 0
    assert_agrees(name, relevance, scores, ignore_ties=True)
    assert_agrees(name, relevance, scores.round(1), k=3, sample_weight=rng.random(30))
    expected = getattr(sklearn.metrics, name)(2**relevance - 1, scores)
    assert getattr(metrics, name)(relevance, scores, gain="exponential") == pytest.approx(expected)
    assert_agrees("dcg_score", relevance, scores, log_base=10)


def test_ndcg_averages_over_the_orders_of_tied_scores():
    relevance, scores = np.array([0, 3, 1, 2, 0]), np.array([0.9, 0.4, 0.4, 0.4, 0.1])
    discounts = 1 / np.log2([2, 3, 4])
    gains = [
        relevance[list(order[:3])] @ discounts
        for order in permutations(range(5))
        if np.all(np.diff(scores[list(order)]) <= 0)
    ]
    expected = np.mean(gains) / ([3, 2, 1] @ discounts)
    assert metrics.ndcg_score([relevance], [scores], k=3) == pytest.approx(expected)
