"""Fitted attributes in float32 for float32 input, at no cost in accuracy.

Every fit is made in float64. Its attributes are rounded only for users to read: the model keeps the
originals, and predicts and saves from those. Far from the origin, rounded ones would cancel badly.
"""

from typing import Any

import numpy as np
import scipy.sparse

_LARGEST = 1e37


def are_float32(X: Any, *targets: Any) -> bool:
    """Of a checked X in memory, and a regression's y as the user gave it."""
    is_checked = isinstance(X, np.ndarray) or scipy.sparse.issparse(X)
    if not (is_checked and X.dtype == np.float32):
        return False
    return all(np.asarray(y).dtype == np.float32 for y in targets)


def set_fitted(model: Any, to_float32: bool, **fitted: Any) -> None:
    """Set attributes from float64 values. If any is beyond float32's range, none is rounded."""
    vars(model).pop("_unrounded", None)
    vars(model).update(fitted)
    if to_float32 and all(map(_is_in_range, fitted.values())):
        rounded = {name: np.float32(value) for name, value in fitted.items()}
        vars(model).update(rounded, _unrounded=fitted)


def _is_in_range(values: Any) -> bool:
    largest = np.abs(values).max(initial=0)
    return bool(largest == 0 or 1 / _LARGEST < largest < _LARGEST)


def is_rounded(model: Any) -> bool:
    return hasattr(model, "_unrounded")


def unrounded(model: Any, name: str, cells: Any = ...) -> Any:
    """An attribute, or some cells of it, as fitted; but as they are if the user has set them."""
    shown = getattr(model, name)
    if type(shown) is not np.ndarray and scipy.sparse.issparse(shown):
        shown = shown.toarray()
    if not is_rounded(model):
        return shown if cells is ... else shown[cells]
    shown, fitted = np.asarray(shown), np.asarray(model._unrounded[name])
    if shown.shape != fitted.shape:
        return np.float64(shown[cells])
    shown, fitted = shown[cells], fitted[cells]
    rounded = fitted.astype(np.float32)
    is_untouched = shown.tobytes() == rounded.tobytes()  # The quickest test, for a single row.
    return (fitted if is_untouched else np.where(shown == rounded, fitted, shown))[()]
