"""Each public estimator beside its peers, all with the same settings, at each thing it does."""

import pickle
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score, pairwise_distances_argmin_min, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

import plainfit
from benchmarks.peers import optional
from benchmarks.sweeping.tables import CELLS_IN_A_SPARSE_ROW, Rows, Shape, draw
from benchmarks.trial import OURS, Trial
from plainfit.store.atomic import atomic_write

JUDGE = "scikit-learn"
LIBRARIES = {OURS: "plainfit", "intelex": "sklearnex", JUDGE: "sklearn"}
# A slow peer's time grows so fast with the table that the largest shapes would take hours.
SLOW, VERY_SLOW = 3_000_000, 500_000


@dataclass(frozen=True)
class Estimator:
    """`target` is a key of `Rows.targets`; `search` is a grid; `max_cells` bounds the table."""

    module: str
    name: str
    target: str | None
    search: dict[str, list[Any]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    max_cells: float = np.inf
    needs_counts: bool = False

    def models(self) -> dict[str, Any]:
        classes = {
            who: optional(f"{lib}.{self.module}", self.name) for who, lib in LIBRARIES.items()
        }
        models = {who: cls(**self.settings) for who, cls in classes.items() if cls}
        for model in models.values():
            shared = {"random_state": 0, "n_jobs": -1}
            model.set_params(**{k: v for k, v in shared.items() if k in model.get_params()})
        return models

    def takes(self, shape: Shape) -> bool:
        model, is_sparse = self.models()[JUDGE], shape.values == "sparse"
        return (
            shape.rows * (CELLS_IN_A_SPARSE_ROW if is_sparse else shape.columns) <= self.max_cells
            and (shape.classes == 2 or self.target == "classes")
            and (not is_sparse or get_tags(model).input_tags.sparse)
            and (not shape.weighted or has_fit_parameter(model, "sample_weight"))
        )

    def methods(self) -> list[str]:
        model = self.models()[JUDGE]
        methods = [m for m in ("predict", "predict_proba", "transform") if hasattr(model, m)]
        return methods or ["kneighbors"]

    def fit(self, model: Any, rows: Rows) -> Any:
        weights = {} if rows.weights is None else {"sample_weight": rows.weights}
        with warnings.catch_warnings(action="ignore"):
            return model.fit(rows.X, rows.targets.get(self.target), **weights)

    def quality(self, model: Any, new: Rows) -> float:
        """A score on new rows, on a scale where 0.01 is a small difference."""
        if self.target:
            score = accuracy_score if self.target == "classes" else r2_score
            return score(new.targets[self.target], model.predict(new.X))
        if self.name == "KMeans":
            # Not `score`, which intelex lacks once it has fallen back to scikit-learn.
            gaps = pairwise_distances_argmin_min(new.X, model.cluster_centers_)[1]
            return -np.log(gaps @ gaps)
        if self.name == "PCA":
            return model.explained_variance_ratio_.sum()
        if self.name == "StandardScaler":
            return -np.log(model.scale_).mean()
        return -np.log1p(model.kneighbors(new.X)[0].mean())


_linear = partial(Estimator, "linear_model")
ALPHAS, CS = {"alpha": [0.01, 0.1, 1.0]}, {"C": [0.1, 1.0, 10.0]}
LEAVES, NEIGHBOURS = {"min_samples_leaf": [1, 5, 25]}, {"n_neighbors": [3, 10, 30]}
ESTIMATORS = [
    Estimator("tree", "DecisionTreeClassifier", "classes", LEAVES, max_cells=SLOW),
    Estimator("tree", "DecisionTreeRegressor", "numbers", LEAVES, max_cells=SLOW),
    Estimator("ensemble", "RandomForestClassifier", "classes", LEAVES, {"n_estimators": 20}, SLOW),
    Estimator("ensemble", "RandomForestRegressor", "numbers", LEAVES, {"n_estimators": 10}, SLOW),
    _linear("LinearRegression", "numbers"),
    _linear("Ridge", "numbers", ALPHAS),
    _linear("Lasso", "numbers", ALPHAS, {"alpha": 0.05}),
    _linear("ElasticNet", "numbers", ALPHAS, {"alpha": 0.05}),
    _linear("LogisticRegression", "classes", CS),
    _linear("RidgeCV", "numbers", max_cells=SLOW),
    _linear("LassoCV", "numbers", max_cells=VERY_SLOW),
    _linear("ElasticNetCV", "numbers", max_cells=VERY_SLOW),
    _linear("LogisticRegressionCV", "classes", max_cells=VERY_SLOW),
    _linear("HuberRegressor", "numbers", ALPHAS),
    _linear("QuantileRegressor", "numbers", settings={"alpha": 0.01}, max_cells=60_000),
    _linear("PoissonRegressor", "counts", ALPHAS),
    _linear("SGDRegressor", "numbers", {"alpha": [1e-5, 1e-4, 1e-3]}),
    _linear("SGDClassifier", "classes", {"alpha": [1e-5, 1e-4, 1e-3]}, max_cells=SLOW),
    Estimator("svm", "LinearSVC", "classes", CS, max_cells=SLOW),
    Estimator("svm", "SVC", "classes", CS, max_cells=VERY_SLOW),
    Estimator("neighbors", "NearestNeighbors", None),
    Estimator("neighbors", "KNeighborsClassifier", "classes", NEIGHBOURS),
    Estimator("neighbors", "KNeighborsRegressor", "numbers", NEIGHBOURS),
    Estimator("cluster", "KMeans", None, {"n_clusters": [4, 8, 16]}),
    Estimator("decomposition", "PCA", None, settings={"n_components": 2}),
    Estimator("naive_bayes", "GaussianNB", "classes", {"var_smoothing": [1e-9, 1e-6, 1e-3]}),
    Estimator("naive_bayes", "BernoulliNB", "classes", ALPHAS, needs_counts=True),
    Estimator("naive_bayes", "MultinomialNB", "classes", ALPHAS, needs_counts=True),
    Estimator("naive_bayes", "CategoricalNB", "classes", ALPHAS, {"min_categories": 3}, SLOW, True),
    Estimator("preprocessing", "StandardScaler", None, settings={"with_mean": False}),
]


def _trial(runs: dict[str, Any], quality: Callable[[Any], float], shape: Shape) -> Trial:
    noise = 0.02 + 1 / np.sqrt(shape.rows)  # Random models differ more, the less they learn from.
    return Trial(runs, quality, "score", noise, judge=JUDGE)


def fitting(estimator: Estimator, shape: Shape, scale: float) -> Trial:
    shape = shape.scaled(scale)
    known, new = draw(shape, counts=estimator.needs_counts)
    runs = {who: partial(estimator.fit, m, known) for who, m in estimator.models().items()}
    return _trial(runs, partial(estimator.quality, new=new), shape)


def _after_fitting(
    estimator: Estimator, shape: Shape, prepare: Callable[[str, Any], Callable[[], Any]]
) -> Trial:
    """Time what `prepare(who, fitted model)` returns. The quality is the model's."""
    known, new = draw(shape, counts=estimator.needs_counts)
    fitted = {who: estimator.fit(model, known) for who, model in estimator.models().items()}

    def run(call: Callable[[], Any], model: Any) -> Any:
        call()
        return model

    runs = {who: partial(run, prepare(who, model), model) for who, model in fitted.items()}
    return _trial(runs, partial(estimator.quality, new=new), shape)


def applying(estimator: Estimator, method: str, shape: Shape, n_rows: int, scale: float) -> Trial:
    shape = shape.scaled(scale)
    X = draw(shape, max(1, round(n_rows * scale)), counts=estimator.needs_counts)[1].X
    return _after_fitting(estimator, shape, lambda _, model: partial(getattr(model, method), X))


def storing(estimator: Estimator, step: str, shape: Shape, scale: float) -> Trial:
    """Our checked file against the peers' pickles, each synced to disk and then renamed."""
    folder = tempfile.TemporaryDirectory()

    def save(who: str, model: Any) -> None:
        if who == OURS:
            plainfit.save(model, Path(folder.name, who))
        else:
            with atomic_write(Path(folder.name, who)) as draft:
                draft.write_bytes(pickle.dumps(model))

    def load(who: str) -> Any:
        path = Path(folder.name, who)
        return plainfit.load(path) if who == OURS else pickle.loads(path.read_bytes())

    def prepare(who: str, model: Any) -> Callable[[], Any]:
        save(who, model)
        return partial(save, who, model) if step == "save" else partial(load, who)

    return _after_fitting(estimator, shape.scaled(scale), prepare)


def searching(estimator: Estimator, n_jobs: int | None, shape: Shape, scale: float) -> Trial:
    shape = shape.scaled(scale)
    known, new = draw(shape, counts=estimator.needs_counts)

    def search(model: Any) -> Any:
        grid = GridSearchCV(clone(model), estimator.search, cv=3, n_jobs=n_jobs)
        return estimator.fit(grid, known).best_estimator_

    runs = {who: partial(search, model) for who, model in estimator.models().items()}
    return _trial(runs, partial(estimator.quality, new=new), shape)
