"""Predictions for many rows, which are made a block at a time, against the formulas."""

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from plainfit.linear_model import LogisticRegression, Ridge, SGDClassifier
from plainfit.naive_bayes import MultinomialNB

FORMS = {
    "float64": np.asarray,
    "float32": np.float32,
    "integers": np.int64,
    "Fortran": np.asfortranarray,
    "sparse": csr_array,
    "sparse integers": lambda X: csr_array(np.int64(X)),
}


def counts(n_rows, n_classes):
    rng = np.random.default_rng(0)
    labels = rng.permutation(n_rows) % n_classes
    return rng.poisson(rng.uniform(0.1, 2, (n_classes, 11))[labels]).astype(float), labels


def by_class(model, X):
    scores = X @ model.coef_.T + model.intercept_
    return scores if scores.shape[1] > 1 else np.column_stack([0 * scores, scores])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_classes", [2, 3, 40])
@pytest.mark.parametrize("n_rows", [200, 40_001])
def test_classes_and_probabilities_follow_from_the_scores(n_rows, n_classes, form):
    X, labels = counts(n_rows, n_classes)
    model = LogisticRegression().fit(X[:400], np.char.add("c", labels[:400].astype(str)))
    logs, rows = scipy.special.log_softmax(by_class(model, X), axis=1), FORMS[form](X)
    assert_array_equal(model.predict(rows), model.classes_[logs.argmax(axis=1)])
    assert_allclose(model.predict_proba(rows), np.exp(logs), rtol=1e-11)
    assert_allclose(model.predict_log_proba(rows), logs, rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_classes", [2, 40])
def test_naive_bayes_takes_the_same_route(n_classes, form):
    X, labels = counts(40_001, n_classes)
    model, rows = MultinomialNB().fit(X, labels), FORMS[form](X)
    joint = X @ model.feature_log_prob_.T + model.class_log_prior_
    assert_allclose(model.predict_joint_log_proba(rows), joint, rtol=1e-12)
    assert_allclose(model.predict_proba(rows), scipy.special.softmax(joint, axis=1), rtol=1e-11)


def test_sigmoids_against_the_rest_are_scaled_to_add_up():
    X, labels = counts(9000, 12)
    model = SGDClassifier("log_loss", random_state=0).fit(X, labels)
    sigmoids = scipy.special.expit(by_class(model, X))
    assert_allclose(model.predict_proba(X), sigmoids / sigmoids.sum(axis=1)[:, None], rtol=1e-11)


@pytest.mark.parametrize("n_rows", [1, 1000])
def test_a_log_probability_near_zero_keeps_its_digits(n_rows):
    model = LogisticRegression().fit([[0], [1]], [0, 1])
    X = np.full((n_rows, 1), 200.0)
    score = model.decision_function(X)[0]
    expected = scipy.special.log_expit([-score, score])
    assert_allclose(model.predict_log_proba(X)[-1], expected, rtol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_cell_in_the_last_block_is_named(n_classes, bad):
    X, labels = counts(40_001, n_classes)
    model = LogisticRegression().fit(X[:400], labels[:400])
    X[-1, 3] = bad
    for method in (model.predict, model.predict_proba, model.predict_log_proba):
        with pytest.raises(ValueError, match="row 40000, column 3"):
            method(X)


def test_integers_get_fractions_from_a_model_of_float32():
    X, labels = counts(9000, 5)
    model = Ridge().fit(np.float32(X), np.float32(labels))
    assert_allclose(model.predict(np.int64(X)), model.predict(X), rtol=1e-12)
