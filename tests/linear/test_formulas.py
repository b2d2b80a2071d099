"""The public losses, penalties and descent, and the series behind the compiled losses."""

import pickle

import numpy as np
import pytest
import scipy.optimize
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from plainfit import losses, penalties
from plainfit._runtime.elementary import exp, log1p
from plainfit._runtime.kernels import kernel
from plainfit.optimize import DivergenceError, gradient_descent

RNG = np.random.default_rng(0)
Y, SCORES, WEIGHTS = RNG.normal(size=30), 2 * RNG.normal(size=30), RNG.uniform(size=30)
CLASSES, LOGITS = RNG.integers(3, size=30), RNG.normal(size=(30, 3))


@pytest.mark.parametrize(
    ("loss", "y", "scores", "expected"),
    [
        (losses.squared, Y, SCORES, (Y - SCORES) ** 2 / 2),
        (losses.absolute, Y, SCORES, abs(Y - SCORES)),
        (losses.huber, Y, SCORES, scipy.special.huber(1, Y - SCORES)),
        (losses.log, Y > 0, SCORES, np.logaddexp(0, -np.sign(Y) * SCORES)),
        (losses.hinge, np.sign(Y), SCORES, np.maximum(0, 1 - np.sign(Y) * SCORES)),
        (
            losses.cross_entropy,
            CLASSES,
            LOGITS,
            -scipy.special.log_softmax(LOGITS, 1)[range(30), CLASSES],
        ),
    ],
)
def test_each_loss_and_its_gradient(loss, y, scores, expected):
    value, gradient = loss(y, scores, WEIGHTS)
    assert_allclose(value, np.average(expected, weights=WEIGHTS))
    slopes = scipy.optimize.approx_fprime(
        scores.ravel(), lambda s: loss(y, s.reshape(scores.shape), WEIGHTS).value
    )
    assert_allclose(gradient.ravel(), slopes, atol=1e-6)


def test_extreme_scores_neither_overflow_nor_round_away():
    assert_allclose(losses.log([1, 0], [-1e4, 1e4]).value, 1e4)
    assert_allclose(losses.log([1], [50.0]).value, np.exp(-50))
    value, gradient = losses.cross_entropy([0], [[1050.0, 1000.0]])
    assert_allclose([value, *gradient[0]], np.exp(-50) * np.array([1, -1, 1]))
    assert_array_equal(losses.sigmoid([-1e4, 0, 1e4]), [0, 0.5, 1])
    assert_array_equal(losses.softmax([[1e4, 1e4, 0]]), [[0.5, 0.5, 0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: losses.squared([1, 2], [1]), "shapes"),
        (lambda: losses.squared([1], [np.nan]), "scores contains NaN"),
        (lambda: losses.log([0, 2], [1, 1]), r"y\[1\] is 2"),
        (lambda: losses.cross_entropy([2], [[0, 1]]), "from 0 to 1"),
        (lambda: losses.huber([1], [1], delta=0), "delta"),
        (lambda: penalties.l1([1], -1), "alpha"),
        (lambda: gradient_descent(np.sum, [1, 2]), "shape"),
        (lambda: gradient_descent(np.sin, [1], eta0=0), "eta0"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_penalties():
    coef = np.array([3.0, 0, -1])
    assert_allclose(np.hstack(penalties.l1(coef, 2)), [8, 2, 0, -2])
    assert_allclose(np.hstack(penalties.l2(coef, 2)), [10, 6, 0, -2])
    assert_array_equal(penalties.soft_threshold(coef, 1.5), [1.5, 0, 0])


@kernel
def fill_series(x, exps, logs):
    for i in range(len(x)):
        exps[i], logs[i] = exp(x[i]), log1p(exp(min(x[i], 700.0)))


def test_the_compiled_exp_and_log1p():
    x = np.r_[np.linspace(-707, 709, 20_001), RNG.normal(size=2000), -1e300, 1e300, np.nan]
    exps, logs = np.empty((2, len(x)))
    fill_series(x, exps, logs)
    assert_allclose(exps, exp(x), rtol=1e-15)
    assert_allclose(logs[:-1], np.log1p(np.exp(x[:-1].clip(max=700))), rtol=2e-15)


def pull(theta):
    return theta - [3, 0.2]


def distance(theta):
    return np.sum(pull(theta) ** 2) / 2


def test_descent_takes_the_textbook_steps():
    theta, curve = np.zeros(2), []
    for t in range(5):
        curve.append(distance(theta))
        theta = theta - 0.3 / (1 + 0.5 * t) * pull(theta)
    options = {"learning_rate": "inverse_time", "eta0": 0.3, "decay": 0.5, "max_iter": 5}
    with pytest.warns(ConvergenceWarning):
        found = gradient_descent(pull, [0, 0], loss=distance, **options)
    assert_allclose([*found.theta, *found.loss_curve], [*theta, *curve])


def test_descent_with_penalties_lands_on_zero():
    found = gradient_descent(pull, [1, 1], eta0=0.3, l1=0.5, l2=1, update_tol=1e-12)
    assert_allclose(found.theta, [1.25, 0])


def test_descent_restores_the_best_validation_loss():
    found = gradient_descent(pull, [0, 0], validation_loss=lambda theta: (theta[0] - 1) ** 2)
    assert abs(found.theta[0] - 1) < 0.011
    assert found.n_iter == np.argmin(found.validation_curve) + 6


@pytest.mark.parametrize(
    "options", [{"eta0": 50}, {"eta0": 2.05}, {"eta0": 2.001, "loss": distance}]
)
def test_descent_that_diverges_says_so(options):
    with pytest.raises(DivergenceError, match="learning rate") as caught:
        gradient_descent(pull, [0, 0], **options)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
