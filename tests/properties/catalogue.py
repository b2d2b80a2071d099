"""Every estimator, with the changes of its input that must not change its answers."""

from typing import NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier

from plainfit import linear_model as linear
from plainfit import naive_bayes as bayes
from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from plainfit.preprocessing import StandardScaler, TableEncoder
from plainfit.svm import SVC, LinearSVC
from plainfit.table_model import KernelRidgeClassifier, KernelRidgeRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

N_COLUMNS = 6
ANSWERS = ("predict_proba", "decision_function", "transform", "predict", "kneighbors")


class Case(NamedTuple):
    """`ignores` names some of: the rows' order, the columns' origins, their units, and whether a
    row has a whole weight or that many repeats. `slack` is relative to the largest answer."""

    model: object
    ignores: str
    slack: float = 1e-5
    is_same_sparse: bool = True  # Not where the storage decides a scaling or a forest's cuts.
    many_rows: int = 24_000  # Enough for several blocks, and so several threads.

    def fit(self, X, y, **options):
        return clone(self.model).fit(X, y, **options)

    def answer(self, X, y, queries, **options):
        return answer(self.fit(X, y, **options), queries)

    def table(self, seed, n_rows=150):
        """X, y and queries. The cells are exact in float32, and after a shift by up to 2³⁰."""
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows + 40, N_COLUMNS)) * np.linspace(2, 1, N_COLUMNS)
        X = np.round(1024 * X) / 1024
        y = X @ rng.normal(size=N_COLUMNS) / 3 + rng.normal(size=len(X))
        if is_classifier(self.model):
            y = np.digitize(y, [-0.5, 0.7] if seed % 2 else [0])
        elif self.model.__sklearn_tags__().target_tags.positive_only:
            y = rng.poisson(np.exp(y / 3))
        if isinstance(self.model, bayes.MultinomialNB | bayes.CategoricalNB):
            X = np.floor(abs(X))
        return X[:n_rows], y[:n_rows], X[n_rows:]


def answer(model, queries):
    """The most informative numbers that a fitted model gives."""
    method = next(name for name in ANSWERS if hasattr(model, name))
    found = getattr(model, method)(queries)
    return np.asarray(found[0] if method == "kneighbors" else found, np.float64)


def about_the_middle(X, n_clusters, random_state):
    """Starts for k-means that move with the origin, and that order and repeats leave alone."""
    return (X.min(axis=0) + X.max(axis=0)) / 2 + np.eye(n_clusters, X.shape[1])


ALL = "order origin units repeats"
NOT_UNITS = "order origin repeats"
DENSE = {"is_same_sparse": False}
SEEDED = {"random_state": 0}
# Among a few rows, many columns split equally well, and rounding picks one.
TREE = SEEDED | {"max_depth": 2}
PATCHES = SEEDED | {"patch_rows": 200}

CASES = {
    "LinearRegression": Case(linear.LinearRegression(), ALL),
    "Ridge": Case(linear.Ridge(10), NOT_UNITS),
    "RidgeCV": Case(linear.RidgeCV(), "order origin"),
    "Lasso": Case(linear.Lasso(0.05), NOT_UNITS),
    "LassoCV": Case(linear.LassoCV(alphas=4, cv=2), "origin"),
    "ElasticNet": Case(linear.ElasticNet(0.05), NOT_UNITS),
    "ElasticNetCV": Case(linear.ElasticNetCV(alphas=4, cv=2), "origin"),
    "LogisticRegression": Case(linear.LogisticRegression(), NOT_UNITS, 1e-4),
    "LogisticRegression unpenalised": Case(linear.LogisticRegression(C=np.inf), ALL, 1e-4),
    "LogisticRegression L1": Case(linear.LogisticRegression(l1_ratio=1), NOT_UNITS, 1e-4),
    "LogisticRegressionCV": Case(linear.LogisticRegressionCV(Cs=2, cv=2), "origin", 1e-4),
    "HuberRegressor": Case(linear.HuberRegressor(alpha=0), ALL, 1e-4),
    "QuantileRegressor": Case(linear.QuantileRegressor(alpha=0, quantile=0.37), ALL, 1e-4),
    "PoissonRegressor": Case(linear.PoissonRegressor(alpha=0), ALL, 1e-4),
    "SGDRegressor": Case(linear.SGDRegressor(penalty=None, **SEEDED), "origin units", **DENSE),
    "SGDRegressor batch": Case(linear.SGDRegressor(batch_size=None), "order origin", **DENSE),
    "SGDClassifier": Case(linear.SGDClassifier("log_loss", **SEEDED), "origin", **DENSE),
    "LinearSVC": Case(LinearSVC(), NOT_UNITS, 1e-4),
    "SVC": Case(SVC(gamma=0.01, tol=1e-9), NOT_UNITS, many_rows=1500),
    "SVC linear": Case(SVC(kernel="linear", C=0.1, tol=1e-9), NOT_UNITS, many_rows=1500),
    "KernelRidgeRegressor": Case(
        KernelRidgeRegressor(**PATCHES), "order origin units", many_rows=600
    ),
    "KernelRidgeClassifier": Case(
        KernelRidgeClassifier(smooth=False, **PATCHES), "order origin units", many_rows=600
    ),
    "NearestNeighbors": Case(NearestNeighbors(), "order origin"),
    "KNeighborsClassifier": Case(KNeighborsClassifier(), "order origin"),
    "KNeighborsRegressor": Case(KNeighborsRegressor(weights="distance", p=1), "order origin"),
    "KNeighborsRegressor Mahalanobis": Case(
        KNeighborsRegressor(metric="mahalanobis"), "order origin units", **DENSE
    ),
    "KMeans": Case(KMeans(3, **SEEDED), "origin"),
    "KMeans from given starts": Case(
        KMeans(3, init=about_the_middle, n_init=1, tol=0), "order origin", **DENSE
    ),
    "PCA": Case(PCA(3), NOT_UNITS),
    "StandardScaler": Case(StandardScaler(), ALL),
    "TableEncoder": Case(TableEncoder(knots=3), "order origin units"),
    "GaussianNB": Case(bayes.GaussianNB(var_smoothing=1e-14), ALL),
    "BernoulliNB": Case(bayes.BernoulliNB(), "order units repeats"),
    "MultinomialNB": Case(bayes.MultinomialNB(), "order repeats"),
    "CategoricalNB": Case(bayes.CategoricalNB(min_categories=12), "order repeats"),
    "MixedNB": Case(bayes.MixedNB(), "order repeats"),
    "DecisionTreeClassifier": Case(DecisionTreeClassifier(**TREE), ALL),
    "DecisionTreeRegressor": Case(DecisionTreeRegressor(**TREE), ALL),
    "RandomForestClassifier": Case(
        RandomForestClassifier(4, **SEEDED), "origin units", many_rows=4000, **DENSE
    ),
    "RandomForestRegressor": Case(
        RandomForestRegressor(4, **SEEDED), "origin units", many_rows=4000, **DENSE
    ),
    "RandomForestRegressor of all rows": Case(
        RandomForestRegressor(4, bootstrap=False, **TREE), ALL, many_rows=4000
    ),
}


def ignoring(change):
    return [name for name, case in CASES.items() if change in case.ignores.split()]
