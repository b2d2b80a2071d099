"""A wrong preconditioner only slows a fit, so no test of the optimum would notice one."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.special import expit

from plainfit.losses.formulas import Logistic
from plainfit.optimize.design import Design
from plainfit.optimize.hessian import curvature_sums
from plainfit.optimize.objective import Objective
from plainfit.penalties import Penalty


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_the_diagonal_is_that_of_the_centred_rows(form, dtype):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(3, 1, size=(1100, 301)).astype(dtype), rng.random(1100)
    design = Design(form(X), np.sign(X[:, 0] - 3), weights, True)
    theta = rng.normal(size=(1, 302)) / 100
    objective = Objective(design, Logistic(), Penalty())

    firsts, seconds = curvature_sums(objective, objective.at(theta))

    Z = np.column_stack([X - design.origin, np.ones(len(X))])
    shares = expit(Z @ theta[0])
    curvatures = weights * shares * (1 - shares)
    assert_allclose(firsts[0], curvatures @ Z, atol=1e-9)
    assert_allclose(seconds[0], curvatures @ Z**2)
