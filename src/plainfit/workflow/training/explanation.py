"""What a report shows of how a model works: importances, and a linear model's coefficients."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import scipy.linalg

from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import progress_bar
from plainfit.linear_model import LinearRegression, LogisticRegression
from plainfit.preprocessing import TableEncoder
from plainfit.stats import vif
from plainfit.workflow.results import Coefficient, Coefficients, Importance
from plainfit.workflow.training import scores as scoring
from plainfit.workflow.training.assessment import outputs_for
from plainfit.workflow.training.problem import Problem
from plainfit.workflow.training.rows import Indices, Rows

_PREDICTIONS = 150_000  # For all columns together.
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 100, 5000, 10
_MOST_TERMS, _MOST_CATEGORIES, _MOST_CELLS = 200, 12, 20_000_000


def permutation_importances(model: Any, rows: Rows, verbose: int) -> list[Importance]:
    """How much the log loss or RMSE of unseen rows rises when each column is shuffled."""
    n_each = int(np.clip(_PREDICTIONS // rows.columns.width, _FEWEST_ROWS, _MOST_ROWS))
    rows = rows.sample(n_each)
    n_shuffles = min(n_each // len(rows), _MOST_SHUFFLES)
    repeated, blocks = rows[np.tile(np.arange(len(rows)), n_shuffles)], rows.blocks()
    rng = np.random.default_rng(0)
    donors = np.concatenate([rng.permutation(len(rows)) for _ in range(n_shuffles)])
    outputs = outputs_for(model, rows)
    before = scoring.row_losses(rows.target, outputs)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights

    def judge(column: pl.Series) -> Importance:
        shuffled = replace(repeated, columns=repeated.columns.with_columns(column[donors]))
        losses = scoring.row_losses(shuffled.target, outputs_for(model, shuffled))
        both = np.array([losses.reshape(n_shuffles, -1).mean(axis=0), before])

        def rise(some: Indices) -> float:
            means = np.average(both[:, some], axis=1, weights=weights[some])
            after, unshuffled = np.sqrt(means) if outputs.ndim == 1 else means
            return float(after - unshuffled)

        left_out, value = scoring.leave_each_block_out(rise, blocks), rise(np.arange(len(rows)))
        reach = scoring.quantile_95(left_out) * scoring.standard_error(left_out)
        return Importance(column.name, value, value - reach, value + reach)

    found = []
    with progress_bar("Shuffling columns", rows.columns.width, show=verbose) as advance:
        for column in rows.columns:
            found.append(judge(column))
            advance()
    return sorted(found, key=lambda each: -each.rise)


def linear_coefficients(problem: Problem, positive: int | None) -> Coefficients:
    """An unpenalised fit to all rows, since a penalised one has no honest intervals."""
    if len(problem.classes) > 2:
        return Coefficients("Coefficients are given for numbers and for two classes only.", [])
    rows = (
        problem.rows[np.sort(np.unique(problem.rows.units, return_index=True)[1])]
        if problem.request.group
        else problem.rows
    )
    names = [name for name in rows.columns.columns if problem.readings[name].kind != "text"]
    if not names or len(names) > _MOST_TERMS:
        return Coefficients(
            f"Coefficients are given for 1 to {_MOST_TERMS} columns that are not text.", []
        )
    rows = rows.sample(_MOST_CELLS // (_MOST_CATEGORIES * len(names)))
    X, terms = _design(rows.columns[names])
    if len(terms) > min(_MOST_TERMS, len(rows) / 2) or not terms:
        return Coefficients(f"{len(rows):,} rows cannot show {len(terms):,} coefficients.", [])

    y = rows.target if positive is None else rows.target == positive
    y = y if problem.log_shift is None else np.log(y + problem.log_shift)
    model: Any = LinearRegression() if positive is None else LogisticRegression(C=np.inf)
    table = pl.DataFrame(
        X, schema=[f"{term}{' ' * terms[:k].count(term)}" for k, term in enumerate(terms)]
    )
    try:
        found = model.fit(table, y, rows.weights).summary(table, y, rows.weights, cov_type="HC3")
    except ValueError as error:
        return Coefficients(f"The coefficients have no intervals. {error}", [])
    factors = [None, *map(float, vif(X, sample_weight=rows.weights).values())]
    figures = np.array([found.coef, found.lower, found.upper, found.p_value]).T.tolist()
    coefficients = [
        Coefficient(term, estimate, low, high, p_value, factor)
        for term, (estimate, low, high, p_value), factor in zip(
            ["intercept", *terms], figures, factors, strict=True
        )
    ]
    return Coefficients(_meaning(problem, positive, len(rows)), coefficients, positive is not None)


def _design(columns: pl.DataFrame) -> tuple[Floats, list[str]]:
    """Numbers in their own units, and categories against the commonest. No term repeats others."""
    blocks, terms = [], []
    for column in columns:
        encoder = TableEncoder(standardize=False, max_categories=_MOST_CATEGORIES, text_features=[])
        block, names = (
            encoder.fit_transform(column.to_frame()),
            encoder.get_feature_names_out().tolist(),
        )
        kept = list(range(len(names)))
        if encoder.kinds_ == ["category"]:
            kept.remove(reference := block.sum(axis=0).argmax())
            labels = [name.removeprefix(f"{column.name}_") for name in names]
            names = [f"{column.name}: {label} (against {labels[reference]})" for label in labels]
        elif encoder.kinds_ == ["date"]:
            kept = [0]
        blocks.append(block[:, kept])
        terms += [names[k] for k in kept]
    X = np.hstack(blocks)
    centred = X - X[0] - (X - X[0]).mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    basis, independent = np.empty((0, min(centred.shape))), []
    for k, axis in enumerate(scipy.linalg.qr(centred, mode="r")[0][: min(centred.shape)].T):
        rest = axis - basis @ axis @ basis
        if (size := np.linalg.norm(rest)) > 1e-6:
            basis = np.vstack([basis, rest / size])
            independent.append(k)
    return X[:, independent], [terms[k] for k in independent]


def _meaning(problem: Problem, positive: int | None, n_rows: int) -> str:
    what = problem.request.target
    if positive is not None:
        what = f"the log odds that {what} is {problem.classes[positive]}"
    elif problem.log_shift is not None:
        what = f"the logarithm of {what}"
    rows = f"{n_rows:,} rows" + ", one of each group" * bool(problem.request.group)
    return (
        f"The change in {what} for one more unit of a term, with the others held fixed. They come "
        f"from an unpenalised linear fit to {rows}, which is not the saved model. Terms that only "
        "repeat others are left out. The intervals take the rows to be independent."
    )
