"""The parameters that trees and forests share, checked and turned into the builder's limits."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.parameters import check_integer, check_number, is_integer, refuse
from plainfit.tree._builder.limits import Limits

_UNLIMITED = 2**31


def read_limits(
    estimator: Any,
    n_rows: int,
    n_features: int,
    *,
    is_forest: bool = False,
    resamples: bool = False,
    random_cuts: bool = False,
) -> Limits:
    leaf = _count_or_share("min_samples_leaf", estimator.min_samples_leaf, 1, n_rows)
    split = _count_or_share("min_samples_split", estimator.min_samples_split, 2, n_rows)
    max_features = count_features(estimator.max_features, n_features)
    is_random = resamples or max_features < n_features
    return Limits(
        max_depth=_optional_limit("max_depth", estimator.max_depth, 1),
        max_leaves=_optional_limit("max_leaf_nodes", estimator.max_leaf_nodes, 2),
        max_features=max_features,
        min_samples_split=max(split, 2 * leaf),
        min_samples_leaf=leaf,
        min_weight_leaf=check_number(
            "min_weight_fraction_leaf", estimator.min_weight_fraction_leaf, at_least=0, at_most=0.5
        ),
        min_gain=check_number("min_impurity_decrease", estimator.min_impurity_decrease, at_least=0),
        best_first=estimator.max_leaf_nodes is not None,
        random_cuts=random_cuts,
        # Where chance already varies the trees, a cut a little off the best does no harm.
        exact=not (is_forest and is_random),
        all_buckets=not resamples,
    )


def read_signs(estimator: Any, n_classes: int | None) -> NDArray[np.int8] | None:
    """`monotonic_cst`, as it applies to the number or to the share of the first class."""
    if estimator.monotonic_cst is None:
        return None
    signs, n_features = np.asarray(estimator.monotonic_cst), estimator.n_features_in_
    if estimator.n_outputs_ > 1 or (n_classes or 0) > 2:
        task = "multiple outputs" if estimator.n_outputs_ > 1 else "multiclass classification"
        raise ValueError(f"monotonic_cst cannot be used with {task}.")
    if signs.shape != (n_features,):
        raise ValueError(
            f"X has {n_features} features, so give monotonic_cst that many signs, not {signs.size}."
        )
    if not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(f"monotonic_cst may hold only -1, 0 and 1, but is {signs}.")
    if estimator.is_categorical_ is not None and signs[estimator.is_categorical_].any():
        raise ValueError("monotonic_cst must be 0 for a categorical column, which has no order.")
    return signs.astype(np.int8) * np.int8(-1 if n_classes else 1) if signs.any() else None


def count_features(max_features: Any, n_features: int) -> int:
    """How many columns a node tries."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        if max_features not in ("sqrt", "log2"):
            raise refuse("max_features", max_features, "'sqrt', 'log2', a count, a share or None")
        return max(1, int(getattr(math, max_features)(n_features)))
    if is_integer(max_features):
        return min(check_integer("max_features", max_features, at_least=1), _UNLIMITED)
    return max(1, int(check_number("max_features", max_features, above=0, at_most=1) * n_features))


def _optional_limit(name: str, value: Any, least: int) -> int:
    if value is None:
        return _UNLIMITED
    return min(check_integer(name, value, at_least=least), _UNLIMITED)


def _count_or_share(name: str, value: Any, least: int, n_rows: int) -> int:
    if is_integer(value):
        return min(check_integer(name, value, at_least=least), _UNLIMITED)
    return max(least, math.ceil(check_number(name, value, above=0, at_most=1) * n_rows))
