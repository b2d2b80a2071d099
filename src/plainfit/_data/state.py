"""Checks of a fitted state that comes from a model file.

An estimator that can be saved has two methods. `_export_state()` returns what the fitted model is,
as a dict of arrays, JSON values, other estimators, and lists and dicts of these. `_import_state`
takes that back, trusts none of it, and raises ValueError at anything that no fit could have made.
The store keeps the parameters, `n_features_in_` and `feature_names_in_` itself, and sets them
before it calls `_import_state`.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type State = dict[str, Any]


def require(condition: object, fault: str) -> None:
    """Refuse a state, unless the condition holds."""
    if not condition:
        raise ValueError(fault)


def stored_array(
    state: State,
    name: str,
    dtype: DTypeLike | None,
    shape: tuple[int | None, ...],
    *,
    finite: bool = True,
) -> NDArray[Any]:
    """Return `state[name]`: a C-ordered array of this dtype and shape, where None means any."""
    array: Any = state.get(name)
    require(isinstance(array, np.ndarray), f"{name} is missing")
    if dtype is not None and array.dtype != dtype:  # Naming a type is slow, so not `require`.
        raise ValueError(f"{name} has the type {array.dtype}")
    fits = all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=False))
    require(array.ndim == len(shape) and fits, f"{name} has the shape {array.shape}")
    if finite and array.dtype.kind == "f":
        require(np.isfinite(array).all(), f"{name} is not finite")
    return np.asarray(array, order="C")
