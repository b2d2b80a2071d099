"""From an SVC's parameters to its kernel."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.features import Matrix
from plainfit._data.moments import column_moments
from plainfit._data.parameters import check_choice, check_integer, check_number
from plainfit._distance import measures
from plainfit._distance.terms import Array

_NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


class KernelChoice(NamedTuple):
    name: Any
    gamma: float
    coef0: float
    degree: int

    def measure(self) -> measures.Measure:
        if callable(self.name):
            return _UsersKernel(self.name)
        return {
            "linear": measures.Measure(),
            "poly": measures.Polynomial(self.gamma, self.coef0, self.degree),
            "rbf": measures.Gaussian(self.gamma),
            "sigmoid": measures.Sigmoid(self.gamma, self.coef0),
            "precomputed": measures.Precomputed(),
        }[self.name]


def check_kernel(name: Any, gamma: Any, coef0: Any, degree: Any) -> KernelChoice:
    return KernelChoice(
        name if callable(name) else check_choice("kernel", name, _NAMES),
        check_number("gamma", gamma, at_least=0),
        check_number("coef0", coef0),
        check_integer("degree", degree, at_least=0),
    )


def choose_gamma(gamma: Any, X: Matrix, weights: Array | None) -> Any:
    """The number that "scale" or "auto" stands for."""
    if not isinstance(gamma, str):
        return gamma
    if check_choice("gamma", gamma, ("scale", "auto")) == "auto":
        return 1 / X.shape[1]
    moments = column_moments(Rows(X, None, weights))
    variance = moments.variance.mean() + moments.mean.var()
    return 1 / (X.shape[1] * variance) if variance > np.finfo(np.float64).tiny else 1.0


class _UsersKernel(measures.Measure):
    """A function from two matrices to the kernel between their rows."""

    is_symmetric = False

    def __init__(self, function: Callable[[Matrix, Matrix], Matrix]) -> None:
        self.function = function

    def against(self, Y: Matrix) -> measures.Sums:
        def values(X: Matrix) -> Array:
            K = self.function(X, Y)
            K = np.array(K.toarray() if hasattr(K, "toarray") else K, np.float64, order="C")
            if K.shape != (wanted := (X.shape[0], Y.shape[0])):
                raise ValueError(f"The kernel returned the shape {K.shape}, instead of {wanted}.")
            return K

        return values
