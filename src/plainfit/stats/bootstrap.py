"""Where a regressor's squared error comes from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import train_test_split
from sklearn.utils import resample

from plainfit._data.parameters import check_integer, check_number, draw_seed
from plainfit._data.targets import Floats, check_numbers
from plainfit._runtime.progress import progress_bar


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

    Parameters
    ----------
    estimator : a regressor or pipeline, which is cloned
    X, y : the rows to resample
    X_test, y_test : optional
        The rows to judge on. By default, a random `test_size` of X and y is held out.
    test_size : float, default=0.25
    true_function : callable, optional
        From rows of X to y without its noise, as a simulation knows it.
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
    if is_classifier(estimator):
        raise ValueError("bias_variance splits a squared error, so it needs a regressor.")
    if (X_test is None) != (y_test is None):
        raise ValueError("Pass both X_test and y_test, or neither.")
    n_rounds = check_integer("n_rounds", n_rounds, at_least=2)
    random = np.random.RandomState(draw_seed(random_state))
    y = check_numbers(y, np.shape(X)[0])
    if X_test is None:
        share = check_number("test_size", test_size, above=0, below=1)
        X, X_test, y, y_test = train_test_split(X, y, test_size=share, random_state=random)
    y_test = check_numbers(y_test, np.shape(X_test)[0])
    truth = y_test if true_function is None else check_numbers(true_function(X_test), len(y_test))

    mean, squares = np.zeros((2, len(y_test)))
    with progress_bar("Refitting", n_rounds, show=verbose) as advance:
        for count in range(1, n_rounds + 1):
            model = _seeded_clone(estimator, random).fit(*resample(X, y, random_state=random))
            step = check_numbers(model.predict(X_test), len(y_test)) - mean
            mean += step / count
            squares += step**2 * (1 - 1 / count)  # Welford's update.
            advance()
    variance = float(squares.mean() / n_rounds)
    noise = None if true_function is None else _mean_square(y_test - truth)
    return BiasVariance(
        _mean_square(mean - y_test) + variance, _mean_square(mean - truth), variance, noise
    )


def _seeded_clone(estimator: Any, random: np.random.RandomState) -> Any:
    """A clone whose unset seeds come from `random`, so that the whole result can be repeated."""
    model = clone(estimator)
    unset = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    return model.set_params(**{name: draw_seed(random) for name in unset})


def _mean_square(errors: Floats) -> float:
    return float(np.mean(errors**2))
