"""The coefficients of the lasso and the elastic net along a range of strengths."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from plainfit._data.features import check_matrix
from plainfit._data.parameters import check_flag, check_integer, check_number, is_integer, refuse
from plainfit._data.targets import check_numbers
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit._runtime.progress import progress_bar
from plainfit.linear_model.least_squares import check_strengths
from plainfit.optimize.lasso import LassoPath
from plainfit.optimize.minimise import Problem, joined
from plainfit.optimize.newton import Limits
from plainfit.optimize.proximal_newton import excess_pulls
from plainfit.penalties import Penalty

_ANY_ALPHA = 1e-15  # For data on which every coefficient is 0 whatever the strength.


def enet_path(
    X: Any,
    y: Any,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    alphas: Any = 100,
    precompute: Any = "auto",
    Xy: Any = None,
    copy_X: bool = True,
    coef_init: Any = None,
    verbose: int = False,
    return_n_iter: bool = False,
    positive: bool = False,
    check_input: bool = True,
    tol: float = 1e-9,
    max_iter: int = 1000,
    selection: str = "cyclic",
    random_state: Any = None,
) -> tuple[Any, ...]:
    """Fit an `ElasticNet` without an intercept for each alpha, each fit starting from the last.

    Centre X and y first to allow for an intercept.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
    y : array of shape (n_samples,)
    l1_ratio, eps, alphas, verbose, positive, tol, max_iter
        As for `ElasticNetCV`, with one `l1_ratio`.
    return_n_iter : bool, default=False
    precompute, Xy, copy_X, coef_init, check_input, selection, random_state
        Have no effect: they only pick a route to the same optimum.

    Returns
    -------
    alphas : ndarray of shape (n_alphas,), largest first
    coefs : ndarray of shape (n_features, n_alphas)
    dual_gaps : ndarray of shape (n_alphas,)
    n_iters : list of int, only with `return_n_iter`
    """
    ratio = check_number("l1_ratio", l1_ratio, at_least=0, at_most=1)
    tol = check_number("tol", tol, at_least=0)
    limits = Limits(tol, check_integer("max_iter", max_iter, at_least=1))
    X = check_matrix(X, sparse="csr")
    y = check_numbers(y, X.shape[0])
    path = LassoPath(Problem(X, y, None, False), check_flag("positive", positive))
    grid, fits, gaps = alpha_grid(path, np.array([ratio]), alphas, eps)[0], [], []

    with progress_bar("Path", len(grid), show=verbose) as advance, single_threaded_blas():
        for alpha in grid:
            penalty = Penalty.mixed(alpha * len(y), ratio)
            fits.append(path.solve(penalty, limits))
            gaps.append(path.duality_gap(penalty) / len(y))
            advance()

    whole = joined(fits)
    if not whole.converged:
        message = "Part of the path did not reach its optimum. Raise max_iter or the least alpha."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    found = grid, whole.coef.T, np.array(gaps)
    return (*found, [each.n_iter for each in fits]) if return_n_iter else found


def lasso_path(X: Any, y: Any, **options: Any) -> tuple[Any, ...]:
    """`enet_path` with `l1_ratio=1`, whose other options it takes.

    Examples
    --------
    >>> alphas, coefs, _ = lasso_path([[-1], [1]], [-2, 2], alphas=[0.5, 2, 1])
    >>> alphas, coefs
    (array([2. , 1. , 0.5]), array([[0. , 1. , 1.5]]))
    """
    return enet_path(X, y, l1_ratio=1.0, **options)


def alpha_grid(path: LassoPath, ratios: Floats, alphas: Any, eps: Any) -> Floats:
    """A row of alphas for each ratio, largest first: those listed, or that many from the smallest
    that makes every coefficient 0 down to `eps` times it."""
    if not is_integer(alphas):
        return np.tile(np.sort(check_strengths("alphas", alphas))[::-1], (len(ratios), 1))
    if not ratios.all():
        raise refuse("l1_ratio", 0, "above 0 unless you list the alphas")
    count = check_integer("alphas", alphas, at_least=1)
    pull = excess_pulls(path.standing.gradient, 0, path.positive).max() / path.problem.total_weight
    grid = np.outer(pull / ratios, np.geomspace(1, check_number("eps", eps, above=0), count))
    return grid if pull > 0 else np.full_like(grid, _ANY_ALPHA)
