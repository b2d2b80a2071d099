"""A linear model's coefficients, with intervals and variance inflation factors."""

import warnings
from typing import Any

import numpy as np
import polars as pl

from plainfit._runtime.arrays import Floats
from plainfit.linear_model import LinearRegression, LogisticRegression
from plainfit.preprocessing import TableEncoder
from plainfit.stats import vif
from plainfit.workflow.results import Coefficient, Coefficients
from plainfit.workflow.training.problem import Problem
from plainfit.workflow.training.rows import Rows

_MOST_TERMS, _MOST_CATEGORIES, _MOST_CELLS = 200, 20, 50_000_000
_FEWEST_ROWS_A_CATEGORY = 8


def linear_coefficients(problem: Problem, positive: int | None) -> Coefficients:
    """An unpenalised fit to all rows, since a penalised one has no honest intervals."""
    names = [c for c in problem.rows.columns.columns if problem.readings[c].kind != "text"]
    if len(problem.classes) > 2:
        return Coefficients("Coefficients are given for numbers and for two classes only.", [])
    if not 0 < len(names) <= _MOST_TERMS:
        return Coefficients(f"Coefficients need 1 to {_MOST_TERMS} columns that are not text.", [])
    rows = _independent(problem).sample(_MOST_CELLS // (_MOST_CATEGORIES * len(names)))
    y = rows.target if positive is None else rows.target == positive
    y = y if problem.log_shift is None else np.log(y + problem.log_shift)
    X, terms = _design(rows.columns[names], y)
    if not 0 < len(terms) <= min(_MOST_TERMS, len(rows) / 2):
        return Coefficients(f"{len(rows):,} rows cannot show {len(terms):,} coefficients.", [])

    model: Any = LinearRegression() if positive is None else LogisticRegression(C=np.inf)
    # An error names the terms at fault, so they go in as a frame, whose names must differ.
    table = pl.DataFrame(
        X, [term + " " * terms[:k].count(term) for k, term in enumerate(terms)], orient="row"
    )
    try:
        with warnings.catch_warnings(action="ignore"):  # `summary` refuses a fit that failed.
            model.fit(table, y, rows.weights)
            found = model.summary(table, y, rows.weights, cov_type="HC3")
    except ValueError as error:
        return Coefficients(f"The coefficients have no intervals. {error}", [])
    factors = [None, *map(float, vif(X, sample_weight=rows.weights).values())]
    figures = np.array([found.coef, found.lower, found.upper, found.p_value]).T.tolist()
    lines = zip(["intercept", *terms], figures, factors, strict=True)
    coefficients = [Coefficient._make([term, *each, factor]) for term, each, factor in lines]
    return Coefficients(_meaning(problem, positive, len(rows)), coefficients, positive is not None)


def _independent(problem: Problem) -> Rows:
    """With groups, one row of each, so that the intervals are not too narrow."""
    rows = problem.rows
    if not problem.request.group:
        return rows
    order = np.random.default_rng(0).permutation(len(rows))
    return rows[order[np.unique(rows.units[order], return_index=True)[1]]]


def _design(columns: pl.DataFrame, y: Any) -> tuple[Floats, list[str]]:
    """Numbers in their own units, and categories against the commonest."""
    blocks, terms = [], []
    for column in columns:
        encoder = TableEncoder(standardize=False, max_categories=_MOST_CATEGORIES, text_features=[])
        block, names = (
            encoder.fit_transform(column.to_frame()),
            encoder.get_feature_names_out().tolist(),
        )
        kept = [k for k in range(len(names)) if _can_be_estimated(block[:, k], y)]
        if encoder.kinds_ == ["category"]:
            reference = block.sum(axis=0).argmax()
            kept = [k for k in kept if k != reference]
            labels = [name.removeprefix(f"{column.name}_") for name in names]
            names = [f"{column.name}: {label} (against {labels[reference]})" for label in labels]
        elif encoder.kinds_ == ["date"]:
            kept = [0]
        elif encoder.kinds_ == ["time"]:
            kept, names = [0], [f"{column.name}, in minutes"]
        blocks.append(block[:, kept])
        terms += [names[k] for k in kept]
    X = np.hstack(blocks)
    independent = _independent_columns(X)
    return X[:, independent], [terms[k] for k in independent]


def _can_be_estimated(values: Floats, y: Any) -> bool:
    """A dummy needs several rows; with two classes some of each, or its odds are infinite."""
    if not np.isin(values, (0, 1)).all():
        return True
    outcomes = y[values == 1]
    is_mixed = y.dtype != bool or (outcomes.any() and not outcomes.all())
    return bool(is_mixed and len(outcomes) >= min(_FEWEST_ROWS_A_CATEGORY, len(y) / 10))


def _independent_columns(X: Floats) -> list[int]:
    """Those that are neither constant nor a combination of earlier ones (Gram and Schmidt)."""
    centred = X - X[0] - (X - X[0]).mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    basis, independent = np.empty((0, min(X.shape))), []
    for k, axis in enumerate(np.transpose(np.linalg.qr(centred, mode="r"))):
        rest = axis - basis @ axis @ basis
        if (size := np.linalg.norm(rest)) > 1e-6:
            basis = np.vstack([basis, rest / size])
            independent.append(k)
    return independent


def _meaning(problem: Problem, positive: int | None, n_rows: int) -> str:
    what = problem.request.target
    if positive is not None:
        what = f"the log odds that {what} is {problem.classes[positive]}"
    elif problem.log_shift is not None:
        what = f"the logarithm of {what}"
    rows = f"{n_rows:,} rows" + ", one of each group" * bool(problem.request.group)
    return (
        f"The change in {what} for one more unit of a term, with the others held fixed. They come "
        f"from an unpenalised linear fit to {rows}, which is not the saved model. Categories that "
        "are too rare or one-sided to estimate count with the commonest, and terms that only "
        "repeat others are left out. The intervals take the rows to be independent."
    )
