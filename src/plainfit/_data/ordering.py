"""Sorting the cells within the rows of a sparse matrix, as text vectorisers leave undone."""

from typing import Any

import numpy as np


def with_ordered_rows(X: Any) -> Any:
    """A dense X as it is, or a sparse one with sorted, unique indices; copied only if needed."""
    if isinstance(X, np.ndarray) or X.has_canonical_format:
        return X
    # Transposing twice is a counting sort, which beats sorting each row unless X is very wide.
    X = X.T.asformat(X.format).T.asformat(X.format) if max(X.shape) <= X.nnz else X.copy()
    X.sum_duplicates()
    return X
