"""Ridge regression on wide data, from the products of its rows.

Let P invert X·Xᵀ + alpha / weights, among the vectors that sum to 0 if there is an intercept. Then
the duals are P·y, and the coefficients are dualsᵀ·X.
"""

import numpy as np

from plainfit._data.finite import check_finite
from plainfit._runtime.arrays import Floats
from plainfit.optimize.factorisation import ridge_solver
from plainfit.optimize.minimise import Fit, Problem
from plainfit.optimize.row_space import RowDifferences

MAX_CONDITION = 1e7


class DualProblem:
    """The `products` of the centred rows and the centred `target`, both scaled by `roots`.

    unit : the intercept's direction, or zeros. It has a typical eigenvalue, in place of 0.
    sizes : what the rounding of each row's products is relative to. They may have overflowed.
    """

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(self, problem: Problem) -> None:
        X, y, weights, fit_intercept, _ = self.problem = problem
        check_finite(X)
        self.Z = RowDifferences(X, fit_intercept)
        self.roots = roots = np.sqrt(np.ones(len(y)) if weights is None else weights)[:, None]
        self.unit = unit = roots[:, 0] / np.linalg.norm(roots) * fit_intercept
        self.products = products = self.Z.products()
        if weights is not None:
            products *= roots * roots.T
        self.sizes = products.diagonal() + products.trace() * unit**2
        pulls = products @ unit
        pulls -= unit * (unit @ pulls + products.trace() / len(y)) / 2
        products -= np.column_stack([unit, pulls]) @ np.array([pulls, unit])
        self.target = roots * (y - np.average(y, axis=0, weights=weights) * fit_intercept)

    def beside_intercept(self, vectors: Floats) -> Floats:
        return vectors - np.outer(self.unit, self.unit @ vectors)

    def fit(self, duals: Floats) -> Fit:
        """duals : (n_rows, n_outputs), of the scaled rows."""
        X, y, weights, fit_intercept, _ = self.problem
        coef = self.Z.mixed(duals * self.roots)
        return Fit(coef, np.average(y - X @ coef.T, axis=0, weights=weights) * fit_intercept)


def dual_ridge(problem: Problem, alphas: Floats) -> Fit | None:
    """With an alpha for each output; or None, if the rows' products have lost too many digits."""
    dual, duals = DualProblem(problem), np.empty(problem.y.shape)
    if not np.isfinite(dual.sizes).all():
        return None
    for alpha in np.unique(alphas):
        solve, condition = ridge_solver(dual.products, alpha, dual.sizes) or (None, np.inf)
        if solve is None or condition >= MAX_CONDITION:
            return None
        duals[:, alphas == alpha] = solve(dual.target[:, alphas == alpha])
    return dual.fit(dual.beside_intercept(duals))
