"""What the two SGD estimators share: a descent from the start, or one more epoch of a stream."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_flag, check_number, draw_seed, is_integer
from plainfit._data.precision import are_float32, set_fitted, unrounded
from plainfit._data.state import State, require, stored_array
from plainfit._linear.base import LinearModel, Sparsifiable
from plainfit._linear.fitting import dense_coef, warm_start, weighted_median
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit._runtime.progress import progress_bar
from plainfit.linear_model.sgd_plan import (
    Choice,
    Units,
    check_batch_size,
    check_penalty,
    loss_tolerance,
    make_plan,
    target_units,
)
from plainfit.losses.formulas import CrossEntropy, Logistic
from plainfit.optimize.epochs import (
    BatchEpochs,
    MeanLoss,
    Progress,
    StochasticEpochs,
    targets_by_output,
)
from plainfit.optimize.minimise import Model, Problem, best_intercepts
from plainfit.optimize.rotation import Rotation, rotation_if_needed
from plainfit.optimize.standardisation import Standardisation, batch_curvature, standardisation
from plainfit.optimize.stopping import (
    Descent,
    DivergenceError,
    Stopping,
    check_stopping,
    descend,
    is_running_away,
)

# How many times a constant's loss counts as divergence: for a loss whose slope is unbounded, and
# for one that cannot blow up, or a batch of a stream, which may differ from those before it.
_RUNAWAY_LOSS, _HOPELESS_LOSS = 10, 1e6
_PROGRESS = ("theta", "sums", "n_averaged", "n_updates")


class _Task(NamedTuple):
    """`totals` are the weight and the rows seen so far. Without `stopping`, one epoch is run."""

    problem: Problem
    validation: Problem | None
    choice: Choice
    totals: Floats
    stopping: Stopping | None
    seed: int


class GradientDescent(Sparsifiable, LinearModel):
    _records = ("n_iter_", "t_", "loss_curve_", "validation_curve_")
    _is_regression = True

    def _fit(
        self: Any,
        problem: Problem,
        validation: Problem | None,
        choice: Choice,
        n_outputs: int,
        given: tuple[Any, Any],
    ) -> None:
        tol = loss_tolerance(self)
        rules = self.max_iter, tol, self.n_iter_no_change, self.update_tol, self.learning_rate
        stopping, seed = check_stopping(*rules), draw_seed(self.random_state)
        fraction = check_number("validation_fraction", self.validation_fraction, above=0, below=1)
        if check_flag("early_stopping", self.early_stopping) and validation is None:
            problem, validation = _split(problem, fraction, seed, not self._is_regression)
        progress, units = self._begin(problem, choice, n_outputs, given)
        if stopping.tol is not None:
            stopping = stopping._replace(tol=stopping.tol * units.loss)

        totals = np.array([problem.total_weight, len(problem.y)], np.float64)
        task = _Task(problem, validation, choice, totals, stopping, seed)
        # An L1 penalty is not the same on other axes.
        may_rotate = self.standardize and not check_penalty(self).l1
        if may_rotate and (rotation := rotation_if_needed(problem, progress.standard)):
            found = self._descend_on_axes(task, progress, units, rotation)
        else:
            found = self._descend(task, progress, units)

        if not found.converged and (self.tol, self.update_tol) != (None, None):
            message = f"{type(self).__name__} was still improving at max_iter={self.max_iter}."
            warnings.warn(f"{message} Raise max_iter or eta0.", ConvergenceWarning, stacklevel=3)
        self.loss_curve_, self.validation_curve_ = found.loss_curve, found.validation_curve

    def _check_streaming(self: Any) -> None:
        if self.early_stopping:
            raise ValueError("partial_fit cannot stop early. Set early_stopping=False.")

    def _partial_fit(self: Any, problem: Problem, choice: Choice, n_outputs: int) -> None:
        totals = np.array([problem.total_weight, len(problem.y)], np.float64)
        if hasattr(self, "_progress"):
            check_finite(problem.X)
            progress, units, totals = replace(self._progress), self._units, totals + self._totals
            if not progress.n_averaged:  # The user may have set the coefficients since.
                model = dense_coef(self), unrounded(self, "intercept_")
                progress.theta = progress.standard.to_theta(*model)
            require(
                progress.theta.shape == (n_outputs, problem.X.shape[1] + 1), "coef_ is misshapen"
            )
        else:
            progress, units = self._begin(problem, choice, n_outputs, (None, None))
        seed = draw_seed(self.random_state) + progress.n_updates
        found = self._descend(_Task(problem, None, choice, totals, None, seed), progress, units)
        self.loss_curve_, self.validation_curve_ = getattr(self, "loss_curve_", []), []
        self.loss_curve_ += found.loss_curve

    def _begin(
        self: Any, problem: Problem, choice: Choice, n_outputs: int, given: tuple[Any, Any]
    ) -> tuple[Progress, Units]:
        X, units = problem.X, Units()
        if check_flag("standardize", self.standardize):
            units = target_units(problem, choice) if self._is_regression else units
            standard, units = self._standardised(problem, units)
        else:
            check_finite(X)
            standard = Standardisation(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        shape = n_outputs, X.shape[1]
        coef, intercept = warm_start(self, n_outputs) or self._constant(problem, choice, shape)
        coef = _given("coef_init", given[0], coef)
        intercept = _given("intercept_init", given[1], intercept) * problem.fit_intercept
        theta = standard.to_theta(coef, intercept)
        return Progress(standard, theta, np.zeros_like(theta)), units

    def _standardised(self, problem: Problem, units: Units) -> tuple[Standardisation, Units]:
        standard = standardisation(problem, units.gain * check_penalty(self).l2)
        curvature = batch_curvature(problem.X, standard, check_batch_size(self, len(problem.y)))
        return standard, units._replace(curvature=curvature)

    def _constant(self, problem: Problem, choice: Choice, shape: tuple[int, int]) -> Model:
        """Start at the mean of y, its median, or the logit of its classes' shares."""
        y, weights = targets_by_output(problem.y, choice.loss, shape[0]), problem.weights
        if self._is_regression and choice.steepest < np.inf:
            return np.zeros(shape), np.array([weighted_median(y, weights)])
        if isinstance(choice.loss, Logistic | CrossEntropy):
            start = best_intercepts(choice.loss, y, weights)
            # A class that a stream's first batch lacks would start out of reach.
            return np.zeros(shape), start * (np.abs(start).max() < np.log(len(y)) + 7)
        return np.zeros(shape), best_intercepts(choice.loss, y, weights) * self._is_regression

    def _descend_on_axes(
        self, task: _Task, start: Progress, units: Units, rotation: Rotation
    ) -> Descent:
        """Descend on the rotated rows, and keep the result in terms of the columns."""
        problem, validation = (each and rotation.apply(each) for each in task[:2])
        assert problem is not None
        task, of_columns = task._replace(problem=problem, validation=validation), start.standard
        of_axes, own_units = self._standardised(problem, units)
        theta = of_axes.to_theta(*rotation.to_axes(*of_columns.to_model(start.theta)))
        progress = Progress(of_axes, theta, np.zeros_like(theta))

        found = self._descend(task, progress, own_units)

        result, last, sums = (
            rotation.to_columns(*of_axes.to_model(each))
            for each in (found.theta, progress.theta, progress.sums)
        )
        self._keep_model(*result)
        progress.standard, self._units = of_columns, units
        progress.theta, progress.sums = of_columns.to_theta(*last), of_columns.to_theta(*sums)
        return found

    def _keep_model(self, coef: Floats, intercept: Floats) -> None:
        coef = coef[0] if self._is_regression else coef
        set_fitted(self, False, coef_=coef, intercept_=intercept)

    def _round_for(self, X: Any, *targets: Any) -> None:
        set_fitted(self, are_float32(X, *targets), coef_=self.coef_, intercept_=self.intercept_)

    def _descend(self: Any, task: _Task, progress: Progress, units: Units) -> Descent:
        """Run the epochs, and keep the result unless it diverged."""
        problem, validation, choice, totals, stopping, seed = task
        n_rows, standard = len(problem.y), progress.standard
        if problem.weights is not None:
            problem = problem._replace(weights=problem.weights * (totals[1] / totals[0]))
        is_sparse = not isinstance(problem.X, np.ndarray)
        plan = make_plan(self, choice, units, check_batch_size(self, n_rows), is_sparse)
        is_batch = self.batch_size is None or (
            stopping is not None and 1 < plan.batch_size == n_rows
        )
        order = seed if check_flag("shuffle", self.shuffle) else None
        epochs = (
            BatchEpochs(problem, plan, progress)
            if is_batch
            else StochasticEpochs(problem, plan, progress, order)
        )
        validate = validation and MeanLoss(validation, choice.loss, standard, len(progress.theta))
        rules, start = stopping or Stopping(1), progress.result()
        bar = progress_bar("Epochs", rules.max_iter, show=self.verbose)
        with bar as advance, single_threaded_blas():
            found = descend(epochs, start, rules, validate, advance)

        if is_batch and choice.steepest == np.inf and is_running_away(found.loss_curve):
            raise DivergenceError(found.n_iter)
        if choice.steepest == np.inf or self.learning_rate != "optimal":
            factor = _RUNAWAY_LOSS if choice.steepest == np.inf and stopping else _HOPELESS_LOSS
            if found.loss_curve[-1] > factor * units.loss * self.standardize:
                first = MeanLoss(problem, choice.loss, standard, len(start))(start)
                if found.loss_curve[-1] > factor * (first + epochs.penalty.value(start)) > 0:
                    raise DivergenceError(found.n_iter)
        self._progress, self._units, self._totals = progress, units, totals
        self._keep_model(*standard.to_model(found.theta))
        self.n_iter_, self.t_ = found.n_iter, progress.n_updates + 1.0
        return found

    def _export_state(self: Any) -> State:
        progress = self._progress
        stream = progress.standard._asdict() | self._units._asdict() | {"totals": self._totals}
        stream |= {name: getattr(progress, name) for name in _PROGRESS}
        return super()._export_state() | {"stream": stream}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        stream, (n_outputs, width) = state["stream"], np.atleast_2d(self.coef_).shape
        centre, scale = (
            stored_array(stream, name, np.float64, (width,)) for name in ("centre", "scale")
        )
        shape, counts = (n_outputs, width + 1), [stream[name] for name in _PROGRESS[2:]]
        theta, sums = (stored_array(stream, name, np.float64, shape) for name in _PROGRESS[:2])
        self._units = Units(*(float(stream[name]) for name in Units._fields))
        self._totals = stored_array(stream, "totals", np.float64, (2,))
        require(min(*self._units, *self._totals, scale.min()) > 0, "a scale is not positive")
        require(all(is_integer(n) and 0 <= n < 2**62 for n in counts), "a count is invalid")
        self._progress = Progress(Standardisation(centre, scale), theta, sums, *counts)


def _given(name: str, value: Any, default: Floats) -> Floats:
    if value is None:
        return default
    array = np.asarray(value, np.float64)
    if np.squeeze(array).shape != np.squeeze(default).shape:
        raise ValueError(
            f"Provided {name} does not match dataset: it needs the shape {default.shape}, "
            f"not {array.shape}."
        )
    check_finite(array.ravel(), name)
    return array.reshape(default.shape)


def _split(problem: Problem, fraction: float, seed: int, stratify: bool) -> tuple[Problem, Problem]:
    """Hold out evenly spaced rows of a random order, sorted by class if `stratify`."""
    n_rows = len(problem.y)
    order = np.random.default_rng(seed).permutation(n_rows)
    if stratify:
        order = order[np.argsort(problem.y[order], kind="stable")]
    if not 0 < (count := int(np.ceil(fraction * n_rows))) < n_rows:
        raise ValueError(
            f"validation_fraction={fraction} of n_samples={n_rows} leaves no rows to train on."
        )
    is_held = np.zeros(n_rows, bool)
    is_held[order[((np.arange(count) + 0.5) * n_rows / count).astype(np.intp)]] = True
    return problem.take(np.flatnonzero(~is_held)), problem.take(np.flatnonzero(is_held))


def wants_validation(X_val: Any, y_val: Any) -> bool:
    if (X_val is None) != (y_val is None):
        raise ValueError("Pass both X_val and y_val, or neither.")
    return X_val is not None
