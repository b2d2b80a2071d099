"""The parameters that set a generalised linear model's penalty."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from plainfit.linear_model import LogisticRegression, PoissonRegressor
from tests.linear.tables import dense, signs, table


@pytest.mark.parametrize(("alpha", "C"), [(4, 0.25), (0, np.inf)])
def test_alpha_is_the_inverse_of_C(alpha, C):
    X, signal = table("plain")
    one, other = LogisticRegression(alpha=alpha), LogisticRegression(C=C)
    assert_array_equal(one.fit(X, signs(signal)).coef_, other.fit(X, signs(signal)).coef_)
    with pytest.raises(ValueError, match=r"either alpha=.* or C="):
        one.set_params(C=C).fit(X, signs(signal))


def test_no_penalty_overrules_alpha_with_a_warning():
    X, signal = table("plain")
    with pytest.warns(UserWarning, match="ignore the C or alpha"):
        model = LogisticRegression(None, alpha=4).fit(X, signs(signal))
    assert_array_equal(model.coef_, LogisticRegression(alpha=0).fit(X, signs(signal)).coef_)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize("kind", ["plain", "wide", "sparse", "rank-deficient"])
def test_an_elastic_net_for_counts_meets_the_conditions_of_its_optimum(kind, l1_ratio):
    X, signal = table(kind)
    rng, alpha = np.random.default_rng(0), 0.3
    y, weights = rng.poisson(np.exp(signal / 2)), rng.uniform(0.5, 2, len(signal))
    model = PoissonRegressor(alpha=alpha, l1_ratio=l1_ratio, tol=1e-13).fit(X, y, weights)
    errors = weights / weights.sum() * (model.predict(X) - y)
    slopes, is_used = errors @ dense(X) + alpha * (1 - l1_ratio) * model.coef_, model.coef_ != 0
    assert 0 < is_used.sum() < len(is_used)
    assert_allclose(errors.sum(), 0, atol=1e-6)
    assert_allclose(slopes[is_used], -alpha * l1_ratio * np.sign(model.coef_[is_used]), atol=1e-5)
    assert abs(slopes[~is_used]).max() <= alpha * l1_ratio + 1e-5
