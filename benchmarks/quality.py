"""How well `plainfit.train` predicts, beside scikit-learn's default forest.

python -m benchmarks.quality [--only NAME ...] [--splits N] [--cache FILE]

Both learn from the same random three quarters of each table and predict the rest. The figure is the
ratio of their squared errors (Brier scores, for classes), summed over a few such splits. The peer
gets one-hot categories, the parts of dates, missing cells as they are, and counts of words.
"""

import argparse
import json
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import plainfit
from benchmarks.data import TABLES

MOST_ROWS = 20_000
ROWS_TO_PREDICT = 1500  # Splits are repeated until this many have been, or --splits times.


def bundled(name: str) -> pl.DataFrame:
    data = getattr(datasets, f"load_{name}")()
    target = data.target if name == "diabetes" else data.target.astype(str)
    return pl.DataFrame(data.data).with_columns(target=target)


def public(path: str, target: str = "target", *drop: str, labels: bool = False) -> pl.DataFrame:
    table = plainfit.read_table(TABLES.parent / path).drop(drop).rename({target: "target"})
    return table.drop_nulls("target").cast({"target": pl.String} if labels else {})


# None of these had a part in choosing train's families, settings or budgets.
REAL_TABLES: dict[str, Callable[[], pl.DataFrame]] = {
    **{
        name: partial(bundled, name)
        for name in ("iris", "wine", "breast_cancer", "diabetes", "digits")
    },
    "advertising": partial(public, "tables/advertising.csv", "sales"),
    "credit": partial(public, "tables/credit.csv", "Balance"),
    "default": partial(public, "tables/default.csv", "default"),
    "penguins": partial(public, "tables/penguins.csv", "species"),
    "prostate": partial(public, "tables/prostate.csv", "lpsa", "train"),
    "titanic": partial(
        public, "tables/titanic.csv", "Survived", "PassengerId", "Name", labels=True
    ),
    "auto": partial(public, "messy/Auto.csv", "mpg", "name"),
    "seoul_bikes": partial(public, "messy/SeoulBikeData.csv", "Rented Bike Count"),
    **{
        name: partial(public, f"bench/{name}.parquet")
        for name in ("diamonds", "letter", "skin", "sms_spam")
    },
}


def predict_with_peer(known: pl.DataFrame, new: pl.DataFrame) -> np.ndarray:
    def as_pandas(table: pl.DataFrame) -> object:
        dates = pl.col(pl.Date, pl.Datetime)
        parts = dates.dt.month().name.suffix(" month"), dates.dt.weekday().name.suffix(" weekday")
        return table.drop("target").with_columns(*parts, dates.dt.epoch("d")).to_pandas()

    strings = known.drop("target").select(pl.col(pl.String))
    texts = [column.name for column in strings if column.str.len_chars().mean() > 40]
    labels = [name for name in strings.columns if name not in texts]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), labels),
        *((CountVectorizer(), name) for name in texts),
        remainder="passthrough",
    )
    has_classes = known["target"].dtype == pl.String
    forest = RandomForestClassifier if has_classes else RandomForestRegressor
    model = make_pipeline(encoder, forest(n_jobs=-1, random_state=0))
    model.fit(as_pandas(known), known["target"].to_numpy())
    return (model.predict_proba if has_classes else model.predict)(as_pandas(new))


def squared_error(predicted: np.ndarray, known: pl.DataFrame, new: pl.DataFrame) -> float:
    truth = new["target"].to_numpy()
    if predicted.ndim == 2:
        truth = truth[:, None] == np.unique(known["target"].to_numpy())
    return float(((predicted - truth) ** 2).sum() / len(new))


def compare(
    table: pl.DataFrame, peer_errors: list[float], most_splits: int
) -> tuple[float, float, list[object]]:
    """The ratio of errors, our seconds a split, and our models. `peer_errors` is filled in."""
    errors, seconds, models = [], [], []
    n_new = min(len(table), MOST_ROWS) // 4
    for seed in range(min(most_splits, -(-ROWS_TO_PREDICT // n_new))):
        rows = table.sample(min(len(table), MOST_ROWS), shuffle=True, seed=seed)
        new, known = rows[:n_new], rows[n_new:]
        task = "classification" if table["target"].dtype == pl.String else "regression"
        start = time.perf_counter()
        models.append(model := plainfit.train(known, "target", task=task))
        seconds.append(time.perf_counter() - start)
        predicted = getattr(model, "predict_proba", model.predict)(new)
        errors.append(squared_error(predicted, known, new))
        if len(peer_errors) == seed:
            peer_errors.append(squared_error(predict_with_peer(known, new), known, new))
    return sum(errors) / sum(peer_errors[: len(errors)]), min(seconds), models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=REAL_TABLES, default=list(REAL_TABLES))
    parser.add_argument("--splits", type=int, default=5, help="The most splits of a small table.")
    parser.add_argument("--cache", type=Path, help="A JSON file that keeps the peer's errors.")
    arguments = parser.parse_args()
    logging.getLogger("plainfit").setLevel(logging.ERROR)
    cache = arguments.cache
    peers = json.loads(cache.read_text()) if cache and cache.exists() else {}

    ratios = []
    print(f"{'table':15}{'rows':>8}{'ratio':>8}{'seconds':>9}")
    for name in arguments.only:
        try:
            table = REAL_TABLES[name]()
        except FileNotFoundError:
            print(f"{name:15} skipped: set PLAINFIT_TABLES")
            continue
        ratio, seconds, _ = compare(table, peers.setdefault(name, []), arguments.splits)
        ratios.append(ratio)
        print(f"{name:15}{min(len(table), MOST_ROWS):8,}{ratio:8.2f}{seconds:9.1f}", flush=True)
        if cache:
            cache.write_text(json.dumps(peers))
    print(f"mean {np.mean(ratios):.2f}, median {np.median(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
