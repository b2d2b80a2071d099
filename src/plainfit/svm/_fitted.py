"""What a fitted SVC is: made by a fit, or read from a model file."""

from typing import NamedTuple

import numpy as np

from plainfit._data.features import Matrix
from plainfit._data.moments import rough_centre
from plainfit._data.parameters import check_flag, check_integer
from plainfit._data.state import State, require, stored_array
from plainfit._distance.choice import stored_for
from plainfit._distance.inputs import is_sparse
from plainfit._distance.stored import export_points, stored_points
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads
from plainfit.svm._kernel_choice import KernelChoice, check_kernel
from plainfit.svm._machines import Machines
from plainfit.svm._one_against_one import fit_pairs
from plainfit.svm._pairs import ClassRows, Training
from plainfit.svm._sigmoids import fit_sigmoids
from plainfit.svm._single import ROUNDOFF, SingleGaussian, shrunk

_MANY_ROWS = 1000


class FittedSvc(NamedTuple):
    """A positive margin favours the first class of its pair, however many classes there are."""

    kernel: KernelChoice
    classes: Array
    class_weight: Array
    n_rows: int
    support: Array
    n_support: Array
    vectors: Matrix  # Empty for a precomputed kernel.
    dual_coef: Array
    intercept: Array
    sigmoids: Array | None  # (n_pairs, 2): slopes and offsets.
    n_iter: Array
    converged: bool

    def machines(self) -> Machines:
        vectors = self.support[:, None] if self.kernel.name == "precomputed" else self.vectors
        return Machines(
            self.kernel.measure(), vectors, self.dual_coef, self.n_support, self.intercept
        )

    def state(self) -> State:
        return self._asdict() | {
            "kernel": self.kernel._asdict(),
            "vectors": export_points(self.vectors),
        }


def fit_svc(
    training: Training,
    kernel: KernelChoice,
    classes: Array,
    class_weight: Array,
    n_jobs: int | None,
    verbose: int,
) -> FittedSvc:
    conditioned, origin = _conditioned(training, kernel)
    members, sigmoids = ClassRows.of(training, len(classes)), None
    n_threads = count_threads(n_jobs, work=len(training.codes) ** 2)
    fits = fit_pairs(conditioned, members, n_threads, verbose)
    if training.folds is not None:
        sigmoids = fit_sigmoids(fits.held_out, members, training.costs, n_threads)
    support = members.rows[np.asarray(fits.coefs.any(axis=0))[members.rows]]
    is_given = kernel.name == "precomputed"
    fitted = FittedSvc(
        kernel=kernel,
        classes=classes,
        class_weight=class_weight,
        n_rows=len(training.codes),
        support=support.astype(np.int32),
        n_support=np.bincount(training.codes[support], minlength=len(classes)).astype(np.int32),
        vectors=np.empty((0, 0)) if is_given else training.X[support].astype(np.float64),
        dual_coef=fits.coefs.take(support, axis=1),
        intercept=fits.intercepts,
        sigmoids=sigmoids,
        n_iter=fits.n_steps,
        converged=bool(fits.converged.all()),
    )
    if kernel.name == "linear":  # Only the intercept depends on the origin.
        fitted.intercept[:] -= fitted.machines().normals @ origin
    return fitted


def _conditioned(training: Training, kernel: KernelChoice) -> tuple[Training, Array]:
    """The same problem with its rows as the kernel handles them best, and their new origin."""
    X, costs = stored_for(training.measure, training.X), training.costs
    origin, measure = np.zeros(X.shape[1]), training.measure
    if is_sparse(X) and 0 < X.nnz < X.shape[1] and not callable(kernel.name):
        X = X[:, np.unique(X.indices)]  # Each round takes time for every column, even an empty one.
    if kernel.name == "linear":
        origin = origin if is_sparse(X) else rough_centre(X, costs if costs.any() else None)
        X = X.astype(np.float64) if is_sparse(X) else X - origin  # Or products would cancel.
    elif kernel.name == "rbf" and not is_sparse(X) and len(X) >= _MANY_ROWS:
        rows, lengths = shrunk(X, rough_centre(X), kernel.gamma)
        # A margin's errors are many and independent, so they add up as a root of squares.
        errors = ROUNDOFF * (lengths + np.sqrt(X.shape[1]) / 8)
        if np.isfinite(errors).all() and np.linalg.norm(costs * errors) < training.tol / 4:
            X, measure = rows, SingleGaussian()
    return training._replace(X=X, measure=measure), origin


def stored_svc(state: State, n_features: int) -> FittedSvc:
    kernel = check_kernel(**state["kernel"])
    classes = stored_array(state, "classes", None, (None,))
    n_classes, n_pairs = len(classes), len(classes) * (len(classes) - 1) // 2
    require(n_pairs, "it has fewer than two classes")
    n_rows = check_integer("n_rows", state["n_rows"], at_least=1)
    support = stored_array(state, "support", np.int32, (None,))
    require(((support >= 0) & (support < n_rows)).all(), "a support row is out of range")
    n_support = stored_array(state, "n_support", np.int32, (n_classes,))
    require(n_support.min() >= 0 and n_support.sum() == len(support), "n_support is inconsistent")
    if kernel.name == "precomputed":
        vectors = stored_array(state, "vectors", np.float64, (0, 0))
        require(n_rows == n_features, "its kernel matrix is not square")
    else:
        vectors = stored_points(state, "vectors", n_features)
        require(vectors.shape[0] == len(support), "the support vectors are inconsistent")
    has_sigmoids = state["sigmoids"] is not None
    return FittedSvc(
        kernel=kernel,
        classes=classes,
        class_weight=stored_array(state, "class_weight", np.float64, (n_classes,)),
        n_rows=n_rows,
        support=support,
        n_support=n_support,
        vectors=vectors,
        dual_coef=stored_array(state, "dual_coef", np.float64, (n_classes - 1, len(support))),
        intercept=stored_array(state, "intercept", np.float64, (n_pairs,)),
        sigmoids=stored_array(state, "sigmoids", np.float64, (n_pairs, 2))
        if has_sigmoids
        else None,
        n_iter=stored_array(state, "n_iter", np.int64, (n_pairs,)),
        converged=check_flag("converged", state["converged"]),
    )
