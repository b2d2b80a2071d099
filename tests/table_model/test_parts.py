"""The table model's own mathematics, against independent oracles."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

import plainfit
from plainfit.table_model import KernelRidgeClassifier, KernelRidgeRegressor, kernel_ridge
from plainfit.table_model.calibration import Calibration, fit_calibration
from plainfit.table_model.intervals import ErrorBands
from plainfit.table_model.kernel_widths import Kernel, _gradient

SAMPLES = Path(__file__).parents[1] / "store/samples"


def matern(smooth):
    return Matern(np.sqrt(3), nu=1.5) if smooth else Matern(1.0, nu=0.5)


@pytest.mark.parametrize("smooth", [True, False])
def test_the_gradient_is_that_of_the_marginal_likelihood(smooth):
    rng = np.random.default_rng(0)
    X, Y, theta = rng.normal(size=(30, 3)), rng.normal(size=(30, 2)), rng.normal(size=4) / 2

    def loss(theta):
        C = matern(smooth)(X * np.exp(theta[1:])) + np.exp(theta[0]) * np.eye(30)
        return (30 * np.log(np.vdot(Y, np.linalg.solve(C, Y))) + np.linalg.slogdet(C)[1]) / 2

    found = np.hstack(_gradient(Kernel(smooth), X * np.exp(theta[1:]), Y, np.exp(theta[0])))
    assert_allclose(found, approx_fprime(theta, loss), atol=1e-4)


@pytest.mark.parametrize("smooth", [True, False])
def test_one_patch_is_exact_kernel_ridge(smooth, monkeypatch):
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(60, 2)), rng.normal(size=60), rng.uniform(0.5, 2, 60)
    monkeypatch.setattr(kernel_ridge, "fit_widths", lambda *_: (np.array([2.0, 0.5]), 0.3))
    model = KernelRidgeRegressor(smooth=smooth).fit(X, y, w)
    K, mean = matern(smooth)(model.points_), np.average(y, weights=w)
    oracle = KernelRidge(alpha=0.3, kernel="precomputed").fit(K, y - mean, w / w.mean())
    assert_allclose(model.predict(X), mean + oracle.predict(K), atol=1e-9)


def test_patches_predict_nearly_as_well_and_idle_columns_fade():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (1200, 6))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    model = KernelRidgeRegressor(patch_rows=200, random_state=0).fit(X[:900], y[:900])
    assert len(model.patches_) > 5
    assert model.score(X[900:], y[900:]) > 0.99
    assert model.scales_[:2].min() > 5 * model.scales_[2:].max()
    classifier = KernelRidgeClassifier(random_state=0).fit(X[:400], y[:400] > 0)
    assert classifier.score(X[900:], y[900:] > 0) > 0.9


def test_calibration_of_two_classes_is_platts():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=5000) * 3
    y = (rng.random(5000) < expit(scores / 2 - 1)).astype(int)
    p, shares = np.c_[expit(-scores), expit(scores)], np.bincount(y) / 5000
    found = fit_calibration(p, y, np.ones(5000), shares, 0).apply(p, shares)
    oracle = LogisticRegression(alpha=0).fit(logit(p[:, 1:]), y)
    assert_allclose(found, oracle.predict_proba(logit(p[:, 1:])), atol=2e-3)
    assert fit_calibration(found, y, np.ones(5000), shares, 0) == Calibration()


def test_an_interval_is_the_conformal_pair_of_errors():
    bands = ErrorBands.fit(np.random.default_rng(0).permutation(39) * 1.0, np.zeros(39))
    assert_allclose(bands.around(np.array([100.0]), 0.9), [[101, 137]])
    assert_allclose(bands.around(np.array([0.0]), 0.95), [[0, 38]])
    assert not bands.supports(0.96)


@pytest.mark.parametrize("name", ["TableClassifier", "TableRegressor"])
def test_a_model_of_the_first_kind_can_be_evaluated_and_saved_again(name, tmp_path):
    old = plainfit.load(SAMPLES / f"v1/{name}.plainfit")
    table = pl.DataFrame(
        {"size": [1.0, 9, 13], "colour": "red", "shop": "shop 7", "day": "2024-01-05"}
    )
    table = table.with_columns(y=pl.Series(old.predict(table).tolist()))
    plainfit.save(old, tmp_path / "m.plainfit")
    scores = plainfit.evaluate(tmp_path / "m.plainfit", table).scores
    assert scores["accuracy" if name == "TableClassifier" else "r2"].value == 1
