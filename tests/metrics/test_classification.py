"""Metrics of predicted labels, against scikit-learn and by hand."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from plainfit import metrics

RATES = ["precision_score", "recall_score", "f1_score"]
LABELS = {
    "gaps": np.array([-3, 0, 2, 9], np.int8),
    "wide": np.array([-(10**17), 0, 5, 10**17]),
    "floats": np.array([0.0, 1, 2, 5]),
    "strings": np.array(["a", "b", "cc", "d"]),
    "objects": np.array(["a", "b", "cc", "d"], object),
}


def assert_agrees(name, *arguments, **options):
    expected = getattr(sklearn.metrics, name)(*arguments, **options)
    assert_allclose(getattr(metrics, name)(*arguments, **options), expected, 1e-12, 1e-14)


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("zero_division", [0, 1, np.nan])
def test_rates_of_several_classes_agree_with_scikit_learn(kind, zero_division):
    rng, names = np.random.default_rng(0), LABELS[kind]
    truth, guess = names[rng.integers(3, size=60)], names[rng.integers(1, 4, size=60)]
    for name in RATES:
        for average in ("micro", "macro", "weighted", None):
            options = {"average": average, "zero_division": zero_division}
            assert_agrees(name, truth, guess, **options)
            chosen = {"labels": names[[3, 0, 1]], "sample_weight": rng.random(60)}
            assert_agrees(name, truth, guess, **options, **chosen)


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_matrix])
def test_rates_of_indicator_matrices_agree_with_scikit_learn(container):
    rng = np.random.default_rng(1)
    truth, guess = map(container, rng.integers(2, size=(2, 40, 4)))
    for name in RATES:
        for average in ("micro", "macro", "weighted", "samples", None):
            options = {"average": average, "zero_division": np.nan}
            assert_agrees(name, truth, guess, **options)
            assert_agrees(
                name, truth, guess, labels=[3, 1], sample_weight=rng.random(40), **options
            )


@pytest.mark.parametrize(("n_rows", "n_labels"), [(500_001, 2), (200_000, 90), (3000, 1000)])
def test_many_rows_and_many_labels(n_rows, n_labels):
    rng = np.random.default_rng(2)
    truth, guess = rng.integers(n_labels, size=(2, n_rows))
    weights = rng.random(n_rows)
    assert_agrees("f1_score", truth, guess, average="macro", sample_weight=weights)
    assert_agrees("confusion_matrix", truth, guess)
    assert_agrees("mutual_info_score", truth, guess)


def test_specificity_is_the_recall_of_everything_else():
    rng = np.random.default_rng(3)
    (truth, guess), weights = rng.integers(3, size=(2, 80)), rng.random(80)
    expected = [
        sklearn.metrics.recall_score(truth != label, guess != label, sample_weight=weights)
        for label in (0, 1, 2, 7)
    ]
    options = {"average": None, "sample_weight": weights}
    assert_allclose(
        metrics.specificity_score(truth, guess, labels=[0, 1, 2, 7], **options), expected
    )
    assert_allclose(metrics.specificity_score(*np.eye(3)[[truth, guess],], **options), expected[:3])


@pytest.mark.parametrize(
    ("no", "yes", "dtype"),
    [(False, True, "boolean"), (-4, 7, "Int64"), ("stay", "leave", "string")],
)
def test_labels_keep_their_values_in_any_container(no, yes, dtype):
    truth, guess = [no] * 3 + [yes] * 3, [no] * 2 + [yes] * 4
    containers = [list, np.array, pl.Series, lambda labels: pd.Series(labels, dtype=dtype)]
    for first in containers:
        for second in containers:
            pair = first(truth), second(guess)
            assert metrics.f1_score(*pair, pos_label=yes) == pytest.approx(6 / 7)
            assert_array_equal(metrics.confusion_matrix(*pair, labels=[yes, no]), [[3, 0], [1, 2]])
        assert metrics.average_precision_score(first(truth), range(6), pos_label=yes) == 1


def test_a_whole_weight_repeats_its_row_and_zero_drops_it():
    truth, guess, weights = np.array([[0, 0, 1, 1, 2], [0, 1, 1, 0, 2], [3, 1, 2, 1, 0]])
    for name in [*RATES, "specificity_score"]:
        for average in ("micro", "macro", "weighted"):
            score = getattr(metrics, name)
            expected = score(truth.repeat(weights), guess.repeat(weights), average=average)
            assert score(truth, guess, average=average, sample_weight=weights) == expected


@pytest.mark.parametrize("normalize", [None, "true", "pred", "all"])
def test_confusion_matrix_agrees_with_scikit_learn(normalize):
    rng = np.random.default_rng(4)
    truth, guess, repeats = rng.integers(4, size=(3, 70))
    for weights in (None, repeats, rng.random(70)):
        options = {"labels": [3, 9, 0], "sample_weight": weights, "normalize": normalize}
        expected = sklearn.metrics.confusion_matrix(truth, guess, **options)
        assert_allclose(metrics.confusion_matrix(truth, guess, **options), expected, strict=True)


@pytest.mark.parametrize("shape", [(50,), (50, 3)])
@pytest.mark.parametrize(
    "options", [{}, {"labels": [1], "target_names": ["a rather long name"], "digits": 4}]
)
def test_report_agrees_with_scikit_learn(shape, options):
    pair = np.random.default_rng(5).integers(2, size=(2, *shape))
    ours, theirs = metrics.classification_report, sklearn.metrics.classification_report
    options = options | {"zero_division": 0}
    assert ours(*pair, **options) == theirs(*pair, **options)
    found, expected = (report(*pair, output_dict=True, **options) for report in (ours, theirs))
    assert list(found) == list(expected)
    for name, row in expected.items():
        assert found[name] == pytest.approx(row)


def test_huge_signed_and_unsigned_labels_stay_apart():
    labels = np.array([2**60, 2**60 + 1])
    assert_array_equal(metrics.confusion_matrix(labels, labels.astype(np.uint64)), np.eye(2))


def test_zero_over_zero_warns():
    with pytest.warns(UndefinedMetricWarning, match="no predicted") as caught:
        assert metrics.precision_score([0, 1], [0, 0]) == 0
    assert caught[0].filename == __file__
    assert metrics.f1_score([0, 0], [0, 0], zero_division=1) == 1


@pytest.mark.parametrize(
    ("truth", "guess", "options", "message"),
    [
        ([], [], {}, "empty"),
        (1, 1, {}, "an array or a list"),
        ([0, 1], [0], {}, "inconsistent numbers"),
        ([0, 1], [0.2, 0.9], {}, "continuous"),
        ([0, 1], [[0.2, 0.8], [1, 0]], {}, "not probabilities"),
        ([0, 1], ["0", "1"], {}, "string and number"),
        (pd.Series([0, None], dtype="Int64"), [0, 1], {}, "missing label"),
        (np.array([0, np.inf]), [0, 1], {}, "infinity"),
        ([0, 1, 2], [0, 1, 2], {}, "multiclass but average='binary'"),
        (["a", "b"], ["a", "b"], {}, "pos_label=1 is not a valid label"),
        ([0, 1], [0, 1], {"average": "samples"}, "a column of 0 and 1"),
        ([0, 1], [0, 1], {"average": "macro", "labels": [1, 1]}, "must be unique"),
        ([0, 1], [0, 1], {"zero_division": 2}, "zero_division"),
        ([0, 1], [0, 1], {"sample_weight": [1]}, "inconsistent numbers"),
    ],
)
def test_bad_input_is_refused(truth, guess, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.f1_score(truth, guess, **options)


def test_hinge_loss_agrees_with_scikit_learn():
    rng = np.random.default_rng(6)
    truth, scores, weights = rng.integers(3, size=40), rng.normal(size=(40, 4)), rng.random(40)
    assert_agrees("hinge_loss", truth, scores[:, :3], sample_weight=weights)
    assert_agrees("hinge_loss", truth, scores, labels=[0, 1, 2, 3])
    assert_agrees("hinge_loss", np.where(truth, "yes", "no"), scores[:, 0])
    with pytest.raises(ValueError, match="does not suit 3 classes"):
        metrics.hinge_loss(truth, scores)


def test_hinge_loss_knows_the_side_of_a_lone_class():
    assert metrics.hinge_loss([1, 1], [2.0, 3.0]) == 0
    assert metrics.hinge_loss([-1, -1], [2.0, 3.0]) == 3.5
    assert metrics.hinge_loss(["b", "b"], [2.0, 3.0], labels=["a", "b"]) == 0


def test_mutual_information_of_tables_and_weights():
    counts = np.array([[3, 0, 1], [1, 2, 5]])
    expected = sklearn.metrics.mutual_info_score(None, None, contingency=counts)
    for table in (counts, counts / counts.sum(), scipy.sparse.csr_array(counts)):
        assert metrics.mutual_info_score(None, None, contingency=table) == pytest.approx(expected)
    first, second = np.indices(counts.shape).reshape(2, -1)
    weighted = metrics.mutual_info_score(first, second, sample_weight=counts.ravel())
    assert weighted == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "method", "options"),
    [
        ("f1_score", "predict", {"pos_label": "a"}),
        ("roc_auc_score", "predict_proba", {}),
        ("average_precision_score", "decision_function", {"pos_label": "a"}),
        ("log_loss", "predict_proba", {}),
        ("hinge_loss", "decision_function", {}),
    ],
)
def test_metrics_work_as_scorers(name, method, options):
    X = np.random.default_rng(7).normal(size=(60, 2))
    y = np.where(X.sum(axis=1) > 0, "a", "b")

    def scores(library):
        scorer = sklearn.metrics.make_scorer(
            getattr(library, name), response_method=method, **options
        )
        return cross_val_score(LogisticRegression(), X[:, :1], y, scoring=scorer, cv=2)

    assert_allclose(scores(metrics), scores(sklearn.metrics))
