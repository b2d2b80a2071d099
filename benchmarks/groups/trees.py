"""Forests and trees: fitting and predicting, from arrays and from data frames."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import sklearn.ensemble
import sklearn.tree
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score, r2_score

import plainfit.ensemble
import plainfit.tree
from benchmarks.data import fashion_mnist, scaled_rows, table
from benchmarks.peers import optional
from benchmarks.trial import OURS, Trial

N_TREES = 20
EXACT, ONE_HOT = "scikit-learn", "scikit-learn, one-hot"


class Problem(NamedTuple):
    """Training and held-out rows. `frames` are the same as tables, with categories as strings."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    frames: tuple[pl.DataFrame, pl.DataFrame] | None = None
    needs_fine_bins: bool = False

    @property
    def is_regression(self) -> bool:
        return self.y.dtype.kind == "f"

    def trial(self, runs: dict[str, Any], predict: Callable[[Any], np.ndarray]) -> Trial:
        """Judge what the runs return by its held-out score, against that of the exact trees."""
        name, score = ("R²", r2_score) if self.is_regression else ("accuracy", accuracy_score)
        # Two standard errors of an accuracy of 90%, from the few rows held out and the few learnt.
        noise = 2 * np.sqrt(0.9 * 0.1 * (1 / len(self.y_test) + 0.25 / len(self.y)))
        return Trial(
            runs, lambda result: score(self.y_test, predict(result)), name, noise, judge=EXACT
        )


def held_out(X: np.ndarray, y: np.ndarray, n_test: int, scale: float) -> Problem:
    """Every contender gets float32, which is the peers' fastest type."""
    X, rows = np.ascontiguousarray(X, np.float32), n_test + scaled_rows(len(X) - n_test, scale)
    return Problem(X[rows], y[rows], X[:n_test], y[:n_test])


def fashion(scale: float) -> Problem:
    X, y = map(np.concatenate, zip(fashion_mnist("t10k"), fashion_mnist("train"), strict=True))
    return held_out(X, y, 10_000, scale)


def synthetic(scale: float) -> Problem:
    X, y = make_classification(
        50_000 + round(200_000 * scale), 30, n_informative=15, random_state=0
    )
    return held_out(X, y, 50_000, 1)


def heavy_tails(scale: float) -> Problem:
    """The target lives in the last 1% of its columns, where 256 global bins see next to nothing."""
    rng = np.random.default_rng(0)
    X = rng.lognormal(sigma=1.5, size=(50_000 + round(100_000 * scale), 6))
    y = np.minimum(X[:, :3], 500).sum(axis=1) + rng.normal(size=len(X))
    return held_out(X, y, 50_000, 1)._replace(needs_fine_bins=True)


def fine_spatial(scale: float) -> Problem:
    """Twenty small towns on a map, each with a pattern of its own."""
    rng = np.random.default_rng(0)
    n_rows = 50_000 + round(100_000 * scale)
    within = rng.normal(size=(n_rows, 2))
    X = rng.uniform(0, 100, (20, 2))[rng.integers(20, size=n_rows)] + 0.1 * within
    y = np.sin(4 * within[:, 0]) * np.cos(4 * within[:, 1]) + 0.1 * rng.normal(size=n_rows)
    return held_out(X, y, 50_000, 1)._replace(needs_fine_bins=True)


def real(name: str, scale: float) -> Problem:
    """A real table. In the arrays, a category is its place in the alphabet, or 0 if missing."""
    data = table(name)
    coded = data.with_columns(pl.col(pl.String).rank("dense").fill_null(0).cast(pl.Int64))
    is_label = data["target"].dtype == pl.String
    y = coded["target"].to_numpy().astype(np.int64 if is_label else np.float64)
    n_test, features = len(y) // 5, data.drop("target")
    frames = features[n_test:][scaled_rows(len(y) - n_test, scale)], features[:n_test]
    return held_out(coded.drop("target").to_numpy(), y, n_test, scale)._replace(frames=frames)


def forests(problem: Problem) -> dict[str, Any]:
    name = "RandomForestRegressor" if problem.is_regression else "RandomForestClassifier"
    settings = {"n_estimators": N_TREES, "n_jobs": -1, "random_state": 0}
    models = {OURS: getattr(plainfit.ensemble, name)(**settings)}
    if intelex := optional("sklearnex.ensemble", name):
        # Its 256 bins by default lose much of the score on these; so it gets a bin for each row.
        bins = {"max_bins": len(problem.y)} if problem.needs_fine_bins else {}
        models["intelex"] = intelex(**settings, **bins)
    return models | {EXACT: getattr(sklearn.ensemble, name)(**settings)}


def single_trees(_: Problem) -> dict[str, Any]:
    libraries = {OURS: plainfit.tree, EXACT: sklearn.tree}
    return {who: each.DecisionTreeClassifier(random_state=0) for who, each in libraries.items()}


def fit_anew(model: Any, X: Any, y: np.ndarray) -> Any:
    return clone(model).fit(X, y)


def fitting(
    load: Callable[[float], Problem],
    scale: float,
    models: Callable[[Problem], dict[str, Any]] = forests,
) -> Trial:
    problem = load(scale)
    runs = {who: partial(fit_anew, m, problem.X, problem.y) for who, m in models(problem).items()}
    return problem.trial(runs, lambda model: model.predict(problem.X_test))


def fitting_frame(name: str, scale: float) -> Trial:
    """We split categories by subsets. The peers' fastest way is to treat their codes as numbers."""
    problem = real(name, scale)
    frame, test_frame = problem.frames

    def codes(rows: pl.DataFrame) -> np.ndarray:
        strings = frame.select(pl.col(pl.String))
        enums = {column.name: pl.Enum(column.unique().drop_nulls().sort()) for column in strings}
        coded = rows.cast(enums, strict=False).select(pl.all().to_physical().cast(pl.Float32))
        return coded.fill_null(-1).to_numpy(order="c")

    def fit(model: Any, prepare: Callable[[Any], Any]) -> Callable[[], np.ndarray]:
        fitted = fit_anew(model, prepare(frame), problem.y)
        return lambda: fitted.predict(prepare(test_frame))

    def one_hot(rows: pl.DataFrame) -> np.ndarray:
        strings = frame.select(pl.col(pl.String))
        indicators = (
            pl.col(column.name).eq_missing(value).alias(f"{column.name}={value}")
            for column in strings
            for value in column.unique().sort()
        )
        return rows.select(pl.exclude(pl.String), *indicators).cast(pl.Float32).to_numpy(order="c")

    models = forests(problem)
    runs = {
        who: partial(fit, m, pl.DataFrame if who == OURS else codes) for who, m in models.items()
    }
    runs[ONE_HOT] = partial(fit, models[EXACT], one_hot)
    return replace(problem.trial(runs, lambda predict: predict()), judge=ONE_HOT)


def predicting(load: Callable[[float], Problem], scale: float) -> Trial:
    problem = load(scale)
    fitted = {who: model.fit(problem.X, problem.y) for who, model in forests(problem).items()}
    runs = {who: partial(model.predict, problem.X_test) for who, model in fitted.items()}
    return problem.trial(runs, lambda predictions: predictions)


WORKLOADS = {
    "forest, Fashion-MNIST": partial(fitting, fashion),
    "forest, 200k×30": partial(fitting, synthetic),
    **{
        f"forest, {name}": partial(fitting, partial(real, name))
        for name in ("diamonds", "california_housing", "adult", "letter", "flights")
    },
    "one full tree, 200k×30": partial(fitting, synthetic, models=single_trees),
    "forest, heavy tails": partial(fitting, heavy_tails),
    "forest, fine spatial": partial(fitting, fine_spatial),
    **{
        f"from a frame, {name}": partial(fitting_frame, name)
        for name in ("diamonds", "adult", "flights")
    },
    **{
        f"predict, {name}": partial(predicting, partial(real, name))
        for name in ("diamonds", "letter", "flights")
    },
}
