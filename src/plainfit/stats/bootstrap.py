"""Where a model's squared error comes from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import train_test_split
from sklearn.utils import resample

from plainfit._data.parameters import check_integer, check_number, draw_seed
from plainfit._data.targets import check_labels, check_numbers
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import progress_bar
from plainfit.stats._printing import brief_repr


class BiasVariance(NamedTuple):
    """Means over the test rows.

    error : the squared error of one fitted model.
    bias_squared : that of the models' mean prediction. It includes the noise if `noise` is None.
    variance : the squared distance of one model's prediction from that mean.
    noise : the squared distance of y from the true function, if that was given.
    """

    error: float
    bias_squared: float
    variance: float
    noise: float | None

    def __repr__(self) -> str:
        return brief_repr(self)


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    X_test: Any = None,
    y_test: Any = None,
    test_size: float = 0.25,
    true_function: Callable[[Any], Any] | None = None,
    n_rounds: int = 100,
    random_state: Any = 0,
    verbose: int = 0,
) -> BiasVariance:
    """Split the held-out squared error into bias² and variance, by refitting on resampled rows.

    Data alone cannot tell noise from bias: without `true_function`, `bias_squared` holds both.
    A classifier's error is that of its probabilities: half the sum of their squared errors, which
    for two classes is the Brier score.

    Parameters
    ----------
    estimator : a regressor, a classifier with `predict_proba`, or a pipeline. It is cloned.
    X, y : the rows to resample
    X_test, y_test : optional
        The rows to judge on. By default, a random `test_size` of X and y is held out.
    test_size : float, default=0.25
    true_function : callable, optional
        From rows of X to y without its noise, as a simulation knows it. For a classifier,
        to each class's probability, in sorted order.
    n_rounds : int, default=100
        The number of fits.
    random_state : int or NumPy generator, default=0
    verbose : int, default=0
        1 shows progress.

    Examples
    --------
    >>> from plainfit.linear_model import LinearRegression
    >>> x = np.linspace(-1, 1, 200)[:, None]
    >>> parts = bias_variance(LinearRegression(), x, x[:, 0] ** 2)
    >>> parts.bias_squared > 20 * parts.variance
    True
    """
    method = "predict_proba" if is_classifier(estimator) else "predict"
    if not hasattr(estimator, method):
        raise ValueError(
            f"bias_variance splits a squared error, so it needs a model with {method}."
        )
    if (X_test is None) != (y_test is None):
        raise ValueError("Pass both X_test and y_test, or neither.")
    n_rounds = check_integer("n_rounds", n_rounds, at_least=2)
    random = np.random.RandomState(draw_seed(random_state))
    task = _Classes(y, np.shape(X)[0]) if is_classifier(estimator) else _Numbers(y, np.shape(X)[0])
    y = task.y
    if X_test is None:
        share = check_number("test_size", test_size, above=0, below=1)
        X, X_test, y, y_test = train_test_split(X, y, test_size=share, random_state=random)
    observed = task.observed(y_test, np.shape(X_test)[0])
    truth = observed if true_function is None else _shaped_as(observed, true_function(X_test))

    mean, squares = np.zeros((2, *observed.shape))
    with progress_bar("Refitting", n_rounds, show=verbose) as advance:
        for count in range(1, n_rounds + 1):
            model = _seeded_clone(estimator, random).fit(*resample(X, y, random_state=random))
            step = _shaped_as(observed, task.predict(model, X_test)) - mean
            mean += step / count
            squares += step**2 * (1 - 1 / count)  # Welford's update.
            advance()
    parts = squares / n_rounds, (mean - observed) ** 2, (mean - truth) ** 2, (observed - truth) ** 2
    variance, miss, bias, noise = (task.scale * float(each.sum()) / len(mean) for each in parts)
    return BiasVariance(miss + variance, bias, variance, None if true_function is None else noise)


class _Numbers:
    """A regressor's target and predictions."""

    scale = 1.0

    def __init__(self, y: Any, n_rows: int) -> None:
        self.y = check_numbers(y, n_rows)

    def observed(self, y: Any, n_rows: int) -> Floats:
        return check_numbers(y, n_rows)

    def predict(self, model: Any, X: Any) -> Any:
        return model.predict(X)


class _Classes:
    """A classifier's target and predictions, with a column for each class."""

    scale = 0.5

    def __init__(self, y: Any, n_rows: int) -> None:
        self.classes, codes = check_labels(y, n_rows)
        self.y = self.classes[codes]

    def observed(self, y: Any, n_rows: int) -> Floats:
        labels, codes = check_labels(y, n_rows)
        if unknown := set(labels.tolist()) - set(self.classes.tolist()):
            raise ValueError(f"y_test has the labels {sorted(unknown)}, which y lacks.")
        return np.asarray(labels[codes, None] == self.classes, np.float64)

    def predict(self, model: Any, X: Any) -> Any:
        # A resample may lack a class.
        return model.predict_proba(X) @ (model.classes_[:, None] == self.classes)


def _shaped_as(observed: Floats, values: Any) -> Floats:
    if observed.ndim == 1:
        return check_numbers(values, len(observed))
    if np.shape(values) != observed.shape:
        raise ValueError(f"The probabilities must have the shape {observed.shape}: rows, classes.")
    return np.asarray(values, np.float64)


def _seeded_clone(estimator: Any, random: np.random.RandomState) -> Any:
    """A clone whose unset seeds come from `random`, so that the whole result can be repeated."""
    model = clone(estimator)
    unset = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    return model.set_params(**{name: draw_seed(random) for name in unset})
