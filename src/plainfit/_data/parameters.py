"""Checks of the values that users give to parameters."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


class ParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. Programs catch either, as with scikit-learn."""


def refuse(name: str, value: object, wanted: str) -> ParameterError:
    """The error for a parameter that is not what is `wanted`."""
    return ParameterError(f"The {name!r} parameter must be {wanted}, but is {value!r}.")


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_integer(name: str, value: Any, *, at_least: int) -> int:
    """Return `value` as an int."""
    if not is_integer(value) or value < at_least:
        raise refuse(name, value, f"a whole number of at least {at_least}")
    return int(value)


def check_number(
    name: str,
    value: Any,
    *,
    at_least: float = -math.inf,
    above: float = -math.inf,
    at_most: float = math.inf,
    below: float | None = math.inf,
) -> float:
    """Return `value` as a float. It must be finite, unless `below` is None."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if at_least <= number <= at_most and above < number and (below is None or number < below):
            return number
    limits = {"at least": at_least, "above": above, "at most": at_most, "below": below or math.inf}
    stated = " and ".join(f"{word} {at:g}" for word, at in limits.items() if math.isfinite(at))
    raise refuse(name, value, f"a number that is {stated or 'finite'}")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return `value`, which must be one of `choices`."""
    if not (value is None or isinstance(value, str | Real)) or value not in choices:
        raise refuse(name, value, "one of " + ", ".join(map(repr, choices)))
    return value


def check_flag(name: str, value: Any) -> bool:
    """Return `value` as a bool."""
    if not isinstance(value, bool | np.bool_):
        raise refuse(name, value, "True or False")
    return bool(value)


def draw_seed(random_state: Any) -> int:
    """One seed from a `random_state` parameter: None, an integer, or a NumPy generator."""
    if is_integer(random_state) and 0 <= random_state < 2**32:
        return int(random_state)  # Setting up a RandomState would take as long as a small fit.
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(random_generator(random_state).randint(2**32, dtype=np.uint32))
    raise refuse("random_state", random_state, "None, an integer below 2**32 or a NumPy generator")


def random_generator(random_state: Any) -> Any:
    """A NumPy generator that, for an integer or a RandomState, draws what scikit-learn's would."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return random_state
    from sklearn.utils import check_random_state  # The statistics start sooner without it.

    return check_random_state(None if random_state is None else draw_seed(random_state))
