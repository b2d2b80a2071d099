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
from plainfit.svm._kernel_choice import KernelChoice, check_kernel
from plainfit.svm._machines import Machines
from plainfit.svm._one_against_one import Training, fit_pairs, joined_support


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
    X, origin = stored_for(training.measure, training.X), None
    if kernel.name == "linear" and not is_sparse(X):
        # Only the intercept depends on the origin, and far from it products would cancel.
        origin = rough_centre(X, training.costs if training.costs.any() else None)
        X = X - origin
    elif kernel.name == "linear":
        X = X.astype(np.float64, copy=False)
    fits = fit_pairs(training._replace(X=X), len(classes), n_jobs, verbose)

    support, dual_coef = joined_support(fits, training.codes, len(classes))
    is_given = kernel.name == "precomputed"
    fitted = FittedSvc(
        kernel=kernel,
        classes=classes,
        class_weight=class_weight,
        n_rows=X.shape[0],
        support=support.astype(np.int32),
        n_support=np.bincount(training.codes[support], minlength=len(classes)).astype(np.int32),
        vectors=np.empty((0, 0)) if is_given else training.X[support].astype(np.float64),
        dual_coef=dual_coef,
        intercept=np.array([fit.intercept for fit in fits]),
        sigmoids=None if training.folds is None else np.array([fit.sigmoid for fit in fits]),
        n_iter=np.array([fit.n_steps for fit in fits], np.int64),
        converged=all(fit.converged for fit in fits),
    )
    if origin is not None:
        fitted.intercept[:] -= fitted.machines().normals @ origin
    return fitted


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
