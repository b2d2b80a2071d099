"""From the arguments of `fit` to a checked problem, and from a solver's verdict to a warning."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from plainfit._base import check_classes
from plainfit._data.features import check_features
from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_flag, check_integer, check_number
from plainfit._data.precision import unrounded
from plainfit._data.ranked_cells import with_ranked_cells
from plainfit._data.targets import check_numbers, check_weights, class_weights
from plainfit._data.vectors import extremes, mapped
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit._runtime.progress import progress_bar
from plainfit.optimize.minimise import Fit, Model, Problem
from plainfit.optimize.newton import Limits

MEDIAN_ROWS = 4096
# scikit-learn's names. They are checked, and choose nothing.
GLM_SOLVERS = ("auto", "lbfgs", "newton-cd", "newton-cd-gram", "newton-cg", "newton-cholesky")
_DEFAULT_TOL = 1e-9
_LARGEST_TARGET = 1e140  # So that sums of squares stay finite.


def check_regression(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    *,
    several_outputs: bool = False,
    reset: bool = True,
) -> Problem:
    """Every row, whatever its weight. Solvers take `weighted_rows` of it."""
    X = _check_rows(model, X, reset)
    return _problem(model, X, check_target(y, X.shape[0], several_outputs), sample_weight)


def check_target(y: Any, n_rows: int, several_outputs: bool = False) -> Floats:
    y = check_numbers(y, n_rows, several_outputs=several_outputs)
    if (largest := max(map(abs, extremes(y)))) > _LARGEST_TARGET:
        raise ValueError(f"y holds {largest:g}, which is too large to square. Use larger units.")
    return np.asarray(y)


def check_classification(
    model: Any, X: Any, y: Any, sample_weight: Any, *, known: Any = None, reset: bool = True
) -> tuple[Problem, NDArray[Any]]:
    """The problem, whose y is each row's index among the classes, and the classes."""
    X = _check_rows(model, X, reset)
    classes, codes = check_classes(model, y, X.shape[0], known)
    return _problem(model, X, codes, sample_weight), classes


def _check_rows(model: Any, X: Any, reset: bool) -> Any:
    X = check_features(model, X, reset=reset, sparse="csr", values="unchecked", ordered=False)
    return with_ranked_cells(X)


def _problem(model: Any, X: Any, y: NDArray[Any], sample_weight: Any) -> Problem:
    weights, n_jobs = check_weights(sample_weight, X.shape[0]), getattr(model, "n_jobs", None)
    return Problem(X, y, weights, check_flag("fit_intercept", model.fit_intercept), n_jobs)


def weighted_rows(problem: Problem) -> Problem:
    """Leave out the rows whose weight is 0."""
    if problem.weights is None or problem.weights.all():
        return problem
    check_finite(problem.X)
    if not problem.weights.any():
        raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
    return problem.take(np.flatnonzero(problem.weights))


def weighted_median(values: Any, weights: Any) -> float:
    """Of a few thousand evenly spread rows, since it only sets a start or a scale."""
    some = slice(None, None, max(1, len(values) // MEDIAN_ROWS))
    order = np.argsort(values[some])
    running = np.arange(1.0, len(order) + 1) if weights is None else np.cumsum(weights[some][order])
    return float(values[some][order[np.searchsorted(running, running[-1] / 2)]])


def weighted_classes(problem: Problem, classes: NDArray[Any], class_weight: Any) -> Problem:
    """Multiply each row's weight by its class's."""
    if class_weight is None:
        return problem
    codes: Any = problem.y
    factors = class_weights(class_weight, classes, codes, problem.weights)[codes]
    return problem._replace(
        weights=factors if problem.weights is None else factors * problem.weights
    )


def require_two_classes(problem: Problem, classes: NDArray[Any]) -> None:
    lowest, highest = extremes(problem.y, problem.n_jobs)
    if lowest == highest:
        raise ValueError(
            "A classifier needs at least 2 classes, but the rows with any "
            f"weight hold only one class: {classes.tolist()[int(problem.y[0])]!r}."
        )


def with_signs(problem: Problem, positive: int = 1) -> Problem:
    """y as +1 for one class and −1 for the rest."""
    signs = mapped(lambda y: 2.0 * (y == positive) - 1.0, problem.y, n_jobs=problem.n_jobs)
    return problem._replace(y=signs)


@contextmanager
def limits_of(model: Any, total: int | None = None) -> Iterator[Limits]:
    """The model's `tol` and `max_iter`, under a progress bar if it is `verbose`.

    BLAS is held to one thread meanwhile, or its idle threads would spin on the cores of each pass.
    """
    tol = check_number("tol", getattr(model, "tol", _DEFAULT_TOL), at_least=0)
    max_iter = getattr(model, "max_iter", None)
    max_iter = 1000 if max_iter is None else check_integer("max_iter", max_iter, at_least=0)
    bar = progress_bar(type(model).__name__, total, show=getattr(model, "verbose", 0))
    with bar as advance, single_threaded_blas():
        yield Limits(max(tol, 1e-15), max_iter, advance)


def warm_start(model: Any, n_outputs: int) -> Model | None:
    """The last fit, if the model is to start from it and it has the right shape."""
    if not (check_flag("warm_start", model.warm_start) and hasattr(model, "coef_")):
        return None
    coef = dense_coef(model)
    if coef.shape != (n_outputs, model.n_features_in_):
        raise ValueError(
            f"warm_start needs {n_outputs} × {model.n_features_in_} coefficients, but the last fit "
            f"left {coef.shape[0]} × {coef.shape[1]}. Clone the model to fit other data."
        )
    intercept = unrounded(model, "intercept_") if hasattr(model, "intercept_") else 0
    return coef, np.broadcast_to(intercept, n_outputs).astype(np.float64)


def dense_coef(model: Any) -> Floats:
    """`coef_` as a float64 matrix, even after `sparsify`."""
    return np.atleast_2d(np.asarray(unrounded(model, "coef_"), np.float64))


def warn_unless_converged(model: Any, fit: Fit) -> None:
    if fit.converged:
        return
    max_iter = getattr(model, "max_iter", None)
    if max_iter is not None and fit.n_iter >= max_iter:
        cause = f"in max_iter={max_iter} iterations. Raise max_iter"
    else:
        cause = "because some columns are almost dependent. Drop them, or raise the penalty"
    message = f"{type(model).__name__} did not reach its optimum {cause}."
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
