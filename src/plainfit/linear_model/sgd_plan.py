"""From the parameters of an SGD estimator to a plan for the descent."""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_number,
    refuse,
)
from plainfit._linear.fitting import weighted_median
from plainfit.losses import formulas
from plainfit.optimize.epochs import Plan
from plainfit.optimize.minimise import Problem
from plainfit.optimize.schedules import SCHEDULES, Schedule, named_schedule
from plainfit.penalties import Penalty

DEFAULT_RATE = 0.01
_PASSIVE = ("pa1", "pa2")
_L1_RATIOS = {"l2": 0.0, "l1": 1.0, "elasticnet": None, None: 0.0}


class Choice(NamedTuple):
    """A loss; its greatest curvature, taking a kink as 1; and its greatest slope."""

    loss: formulas.Loss
    stiffness: float
    steepest: float


def regression_losses(epsilon: float) -> dict[str, Choice]:
    return {
        "squared_error": Choice(formulas.Squared(), 1.0, np.inf),
        "absolute_error": Choice(formulas.Absolute(), 1.0, 1.0),
        "huber": Choice(formulas.Huber(-epsilon, epsilon), 1.0, epsilon),
        "epsilon_insensitive": Choice(formulas.Absolute(epsilon), 1.0, 1.0),
        "squared_epsilon_insensitive": Choice(formulas.SquaredExcess(epsilon), 2.0, np.inf),
    }


def classification_losses(epsilon: float, n_classes: int) -> dict[str, Choice]:
    log_loss = Choice(formulas.Logistic(), 0.25, 1.0)
    return regression_losses(epsilon) | {
        "hinge": Choice(formulas.Hinge(), 1.0, 1.0),
        "log_loss": log_loss,
        "multinomial": Choice(formulas.CrossEntropy(n_classes), 0.5, 1.0)
        if n_classes > 2
        else log_loss,
        "modified_huber": Choice(formulas.HuberHinge(2.0, 2.0), 2.0, 4.0),
        "squared_hinge": Choice(formulas.SquaredHinge(), 2.0, np.inf),
        "perceptron": Choice(formulas.Hinge(0.0), 1.0, 1.0),
    }


class Units(NamedTuple):
    """What standardising y would do, for a regression that keeps y's own units.

    gain multiplies the rate, so that a loss of bounded slope takes steps of y's size; `loss`
    multiplies `tol`; and `curvature` is that of a batch of standardised rows.
    """

    gain: float = 1.0
    loss: float = 1.0
    curvature: float = 1.0


def target_units(problem: Problem, choice: Choice) -> Units:
    y, weights = problem.y, problem.weights
    deviations = abs(y - weighted_median(y, weights) * problem.fit_intercept)
    spread = weighted_median(deviations, weights)
    if choice.steepest == np.inf:  # Where most of y is one value, the rest set the loss's size.
        return Units(1.0, spread**2 or float(np.average(deviations**2, weights=weights)) or 1.0)
    spread = spread or float(np.average(deviations, weights=weights)) or 1.0
    gain = spread / choice.steepest if choice.steepest else 1.0
    gain = max(gain, 1.0) if isinstance(choice.loss, formulas.Huber) else gain
    return Units(float(gain), float(spread**2 / gain))


def check_penalty(model: Any) -> Penalty:
    ratio = _L1_RATIOS[check_choice("penalty", model.penalty, _L1_RATIOS)]
    if ratio is None and model.l1_ratio is None:
        raise ValueError("penalty='elasticnet' needs an l1_ratio from 0 to 1.")
    if model.l1_ratio is not None:
        given = check_number("l1_ratio", model.l1_ratio, at_least=0, at_most=1)
        ratio = given if ratio is None else ratio
    alpha = check_number("alpha", model.alpha, at_least=0)
    return Penalty.mixed(0.0 if model.penalty is None else alpha, ratio or 0.0)


def check_batch_size(model: Any, n_rows: int) -> int:
    if model.batch_size is None:
        return n_rows
    return min(check_integer("batch_size", model.batch_size, at_least=1), n_rows)


def loss_tolerance(model: Any) -> Any:
    """An epoch of batch descent is a single step, so it gains little even far from the optimum."""
    if not (isinstance(model.tol, str) and model.tol == "auto"):
        return model.tol
    return 1e-4 if model.batch_size is None else 1e-3


def make_plan(model: Any, choice: Choice, units: Units, batch_size: int, is_sparse: bool) -> Plan:
    name = check_choice("learning_rate", model.learning_rate, ("optimal", *SCHEDULES, *_PASSIVE))
    rate = check_number("eta0", model.eta0, above=0) if name != "optimal" else None
    is_standard = check_flag("standardize", model.standardize)
    # A rate that the user did not raise must work on any table.
    is_guarded = is_standard and name not in _PASSIVE and (rate is None or rate <= DEFAULT_RATE)
    safe_rate = 1 / (choice.stiffness * units.curvature)
    passive = 0.0, 0.0
    if rate is None:
        alpha = check_number("alpha", model.alpha, above=0)
        initial = min(alpha**-0.25, safe_rate) if is_standard else alpha**-0.25
        schedule = Schedule(initial, alpha * initial)
    elif name in _PASSIVE:
        if model.loss not in ("hinge", "epsilon_insensitive") or model.batch_size != 1:
            wanted = "another, unless batch_size is 1 and the loss is hinge or epsilon_insensitive"
            raise refuse("learning_rate", name, wanted)
        schedule = Schedule(rate)
        passive = 1 / (rate * units.gain), 0.5 / (rate * units.gain) * (name == "pa2")
    else:
        schedule = named_schedule(name, rate, model.decay, model.power_t)
        if is_guarded and (name, rate) == ("invscaling", DEFAULT_RATE):
            # The default suits one dense row. Batches bear more, and so do short, sparse rows.
            usual = min(rate * batch_size, safe_rate) if batch_size > 1 else rate
            schedule = schedule._replace(initial=max(usual, safe_rate / 2 * is_sparse))
    return Plan(
        choice.loss,
        check_penalty(model),
        schedule._replace(initial=schedule.initial * units.gain),
        batch_size,
        choice.stiffness / units.gain * is_guarded,
        _first_averaged(model.average),
        passive,
    )


def _first_averaged(average: Any) -> float:
    if not isinstance(average, bool | np.bool_):
        check_integer("average", average, at_least=0)
    return float(average) or np.inf
