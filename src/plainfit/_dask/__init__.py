"""Rows that lie in Dask's partitions: checking them, passes over them, and lazy predictions.

This package's modules import Dask, as does each family's own `_dask.py`. So estimators import them
only once they have been given one of Dask's collections.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from plainfit._data.lazy import is_dask

__all__ = ["by_partition", "is_dask"]


def by_partition[Method: Callable[..., Any]](method: Method) -> Method:
    """Let a method that gives one result a row take a Dask collection, and return a Dask array."""

    @wraps(method)
    def apply(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        if type(X) is np.ndarray or not is_dask(X):
            return method(self, X, *arguments, **options)
        from plainfit._dask.predictions import lazily

        return lazily(self, method.__name__, X, arguments, options)

    return cast(Method, apply)
