"""Generated tables, in the sizes, types and layouts that users bring."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse

CELLS_IN_A_SPARSE_ROW = 30
DISTINCT_AMONG_DUPLICATES = 200
HELD_OUT_ROWS = 2000


@dataclass(frozen=True)
class Shape:
    """A table's description. `values` and `form` are keys of VALUES and FORMS."""

    rows: int = 20_000
    columns: int = 20
    classes: int = 2
    values: str = "normal"
    form: str = "float64"
    weighted: bool = False

    def scaled(self, scale: float) -> "Shape":
        return replace(self, rows=max(round(self.rows * scale), min(self.rows, 10 * self.classes)))


SHAPES = {
    "20k×20": Shape(),
    "100×20": Shape(rows=100),
    "2k×20": Shape(rows=2000),
    "500k×20": Shape(rows=500_000),
    "5M×3": Shape(rows=5_000_000, columns=3),
    "20k×3": Shape(columns=3),
    "10k×300": Shape(rows=10_000, columns=300),
    "500×5000": Shape(rows=500, columns=5000),
    "1000×2500": Shape(rows=1000, columns=2500),
    "1500×1500": Shape(rows=1500, columns=1500),
    "10 classes": Shape(classes=10),
    "100 classes": Shape(rows=5000, classes=100),
    **{form: Shape(form=form) for form in ("float32", "Fortran", "strided", "pandas", "Polars")},
    "integers": Shape(values="whole", form="int64"),
    "sparse": Shape(rows=10_000, columns=5000, values="sparse", form="CSR"),
    "weights": Shape(weighted=True),
    "duplicates": Shape(values="duplicates"),
    "heavy tails": Shape(values="heavy tails"),
}


def _correlated(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    return rng.standard_normal((rows, columns)) + 0.5 * rng.standard_normal((rows, 1))


def _duplicates(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    return rng.choice(_correlated(rng, DISTINCT_AMONG_DUPLICATES, columns), rows)


def _sparse(rng: np.random.Generator, rows: int, columns: int) -> Any:
    """Columns are used by Zipf's law, as words are."""
    n_cells = rows * CELLS_IN_A_SPARSE_ROW
    places = np.arange(rows).repeat(CELLS_IN_A_SPARSE_ROW), columns ** rng.random(n_cells) - 1
    return scipy.sparse.csr_matrix((rng.random(n_cells), np.int32(places)), (rows, columns))


VALUES = {
    "normal": _correlated,
    "whole": lambda *size: np.round(5 * _correlated(*size)),
    "heavy tails": lambda *size: np.exp(_correlated(*size)),
    "duplicates": _duplicates,
    "sparse": _sparse,
}


def _named(X: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{j}": column.copy() for j, column in enumerate(X.T)}


FORMS = {
    **{dtype: lambda X, dtype=dtype: X.astype(dtype) for dtype in ("float64", "float32", "int64")},
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "pandas": lambda X: pd.DataFrame(_named(X)),
    "Polars": lambda X: pl.DataFrame(_named(X)),
    "CSR": lambda X: X,
}


class Rows(NamedTuple):
    """Inputs, and a target of each kind: "classes", "numbers" and "counts"."""

    X: Any
    targets: dict[str, np.ndarray]
    weights: np.ndarray | None


@lru_cache(maxsize=2)
def draw(shape: Shape, new_rows: int = HELD_OUT_ROWS, *, counts: bool = False) -> tuple[Rows, Rows]:
    """Rows to fit on, and new ones. With `counts`, the cells are small whole numbers from 0 up."""
    rng, n_rows = np.random.default_rng(0), shape.rows + new_rows
    X = VALUES[shape.values](rng, n_rows, shape.columns)
    if counts and shape.values != "sparse":
        X = np.minimum(np.round(np.maximum(X, 0) / X.std()), 2)
    n_useful = min(shape.columns, 10)
    signals = X[:, :n_useful] @ rng.standard_normal((n_useful, shape.classes))
    signals = (signals - signals.mean(axis=0)) / signals.std(axis=0)
    labels = np.argmax(3 * signals + rng.gumbel(size=signals.shape), axis=1)
    labels[: 5 * shape.classes] = np.arange(5 * shape.classes) % shape.classes
    targets = {
        "classes": labels,
        "numbers": 3 * signals[:, 0] + rng.standard_normal(n_rows),
        "counts": rng.poisson(np.exp(np.tanh(signals[:, 0]))).astype(np.float64),
    }
    weights = rng.uniform(0.5, 2, n_rows) if shape.weighted else None

    def part(rows: slice) -> Rows:
        chosen = {kind: target[rows] for kind, target in targets.items()}
        return Rows(FORMS[shape.form](X[rows]), chosen, None if weights is None else weights[rows])

    return part(slice(shape.rows)), part(slice(shape.rows, None))
