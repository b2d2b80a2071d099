"""Small things that programs written for scikit-learn count on."""

import numpy as np
import pytest
import sklearn.decomposition
import sklearn.preprocessing
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import TimeSeriesSplit

from plainfit.decomposition import PCA
from plainfit.linear_model import LogisticRegression, LogisticRegressionCV
from plainfit.neighbors import NearestNeighbors
from plainfit.preprocessing import StandardScaler

X = np.random.default_rng(0).normal(size=(120, 4))
y = X[:, 0] + X[:, 1] > 0


@pytest.mark.parametrize(("penalty", "meant"), [("l1", 1), ("l2", 0)])
def test_a_named_penalty_overrules_the_ratio_and_says_so(penalty, meant):
    with pytest.warns(UserWarning, match="`penalty` decides"):
        model = LogisticRegression(penalty, l1_ratio=0.5).fit(X, y)
    assert_array_equal(model.coef_, LogisticRegression(l1_ratio=meant).fit(X, y).coef_)


def test_p_among_the_metrics_parameters_overrules_and_says_so():
    with pytest.warns(SyntaxWarning, match="overrules p=3"):
        model = NearestNeighbors(p=3, metric_params={"p": 1}).fit(X)
    assert model.effective_metric_ == "manhattan"


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_fold_that_trains_on_one_class_favours_no_penalty(n_classes):
    labels = np.digitize(X[:, 0], [0, 1][: n_classes - 1]) * (np.arange(120) >= 30)
    folds = list(TimeSeriesSplit(3).split(X))
    model, without = (LogisticRegressionCV(cv=cv).fit(X, labels) for cv in (folds, folds[1:]))
    assert np.ptp(model.scores_[0]) == 0
    assert_allclose(model.coef_, without.coef_, atol=1e-3)


def test_arpack_keeps_one_component_fewer():
    expected = sklearn.decomposition.PCA(svd_solver="arpack").fit_transform(X)
    assert_allclose(PCA(svd_solver="arpack").fit_transform(X), expected, atol=1e-9)


def test_the_scaler_keeps_float16():
    found = StandardScaler().fit_transform(X.astype(np.float16))
    assert found.dtype == np.float16
    assert_allclose(found, sklearn.preprocessing.scale(X), atol=3e-3)
