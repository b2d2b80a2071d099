"""What each family of models learns."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from sklearn.datasets import load_diabetes, make_blobs, make_circles, make_moons

from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.ensemble import RandomForestRegressor
from plainfit.linear_model import HuberRegressor, LinearRegression, SGDRegressor, lasso_path
from plainfit.naive_bayes import GaussianNB
from plainfit.neighbors import KNeighborsClassifier
from plainfit.preprocessing import StandardScaler
from plainfit.svm import SVC
from plainfit.tree import DecisionTreeClassifier

SHADES = LinearSegmentedColormap.from_list("classes", ["#b9d8ec", "white", "#ffd5ad"])
MOONS = make_moons(200, noise=0.25, random_state=0)


def _groups(axes, X, labels):
    for label in np.unique(labels):
        axes.scatter(*X[labels == label].T, s=9, marker="o^s"[label])


def _regions(figure, X, y, models):
    """Shade the plane by each model's answer."""
    across, up = np.meshgrid(*np.linspace(X.min(axis=0) - 0.3, X.max(axis=0) + 0.3, 300).T)
    plane = np.column_stack([across.ravel(), up.ravel()])
    for axes, (title, model) in zip(figure.subplots(1, len(models)), models.items(), strict=True):
        answer = getattr(model.fit(X, y), "predict_proba", model.predict)(plane)
        shade = answer.reshape(*across.shape, -1)[..., -1]
        axes.pcolormesh(across, up, shade, cmap=SHADES, vmin=0, vmax=1)
        _groups(axes, X, y)
        axes.set(title=title, xticks=[], yticks=[])


def trees(figure):
    depths = {f"max_depth={d}": DecisionTreeClassifier(max_depth=d) for d in (2, 4, None)}
    _regions(figure, *MOONS, depths)


def neighbors(figure):
    _regions(figure, *MOONS, {f"n_neighbors={k}": KNeighborsClassifier(k) for k in (1, 10, 60)})


def svc(figure):
    kernels = {
        'kernel="linear"': SVC(kernel="linear"),
        'kernel="rbf"': SVC(),
        "gamma=60": SVC(gamma=60),
    }
    _regions(figure, *make_circles(200, noise=0.15, factor=0.4, random_state=0), kernels)


def naive_bayes(figure):
    X, y = make_blobs(200, centers=[[0, 0], [2.5, 1]], cluster_std=[0.6, 1.4], random_state=0)
    priors = {
        "Equal priors": GaussianNB(),
        "priors=[0.1, 0.9]": GaussianNB(priors=[0.1, 0.9]),
    }
    _regions(figure, X, y, priors)


def forests(figure):
    rng = np.random.default_rng(0)
    x, grid = rng.uniform(0, 10, (800, 1)), np.linspace(0, 10, 300)[:, None]
    y = np.sin(x[:, 0]) + rng.normal(size=800) * (0.1 + x[:, 0] / 15)
    model = RandomForestRegressor(min_samples_leaf=25, keep_targets=True, random_state=0).fit(x, y)
    axes = figure.subplots()
    axes.scatter(x, y, s=4, color="grey")
    band = model.predict_quantiles(grid, [0.05, 0.95]).T
    axes.fill_between(grid[:, 0], *band, alpha=0.2, label="predict_quantiles, 5% to 95%")
    axes.plot(grid, model.predict(grid), label="predict")
    axes.set(xlabel="x", ylabel="y")
    axes.legend(frameon=False)


def linear_models(figure):
    left, right = figure.subplots(1, 2)
    x = np.linspace(0, 10, 50)[:, None]
    y = x[:, 0] + np.random.default_rng(0).normal(size=50)
    y[-12::2] -= 14
    left.scatter(x, y, s=9, color="grey")
    for model in (LinearRegression(), HuberRegressor()):
        left.plot(x, model.fit(x, y).predict(x), label=type(model).__name__)
    left.set(title="Six outliers", xlabel="x", ylabel="y")
    left.legend(frameon=False)

    X, y = load_diabetes(return_X_y=True)
    alphas, coefficients, _ = lasso_path(X, y - y.mean())
    right.semilogx(alphas, coefficients.T)
    right.set(title="Lasso, on the diabetes table", xlabel="alpha", ylabel="coef")


def gradient_descent(figure):
    rng, axes = np.random.default_rng(0), figure.subplots()
    X = rng.normal(size=(500, 5))
    y = X @ np.arange(5) + rng.normal(size=500)
    for size in (1, 32, None):
        model = SGDRegressor(batch_size=size, learning_rate="constant", eta0=0.05, random_state=0)
        losses = model.set_params(max_iter=60, tol=None).fit(X, y).loss_curve_
        axes.semilogy(np.arange(len(losses)) + 1, losses, label=f"batch_size={size}")
    axes.set(xlabel="Epoch", ylabel="loss_curve_")
    axes.legend(frameon=False)


def kmeans(figure):
    X, _ = make_blobs(300, centers=[[0, 0], [4, 1], [1.5, 4]], random_state=0)
    for axes, k in zip(figure.subplots(1, 2), (2, 3), strict=True):
        model = KMeans(k, random_state=0).fit(X)
        _groups(axes, X, model.labels_)
        axes.scatter(*model.cluster_centers_.T, marker="X", s=90, color="black")
        axes.set(title=f"n_clusters={k}, inertia {model.inertia_:.0f}", xticks=[], yticks=[])


def scaling(figure):
    rng = np.random.default_rng(0)
    ages = np.concatenate([rng.normal(28, 3, 100), rng.normal(58, 3, 100)])
    X = np.column_stack([rng.normal(50_000, 12_000, 200), ages])
    inputs = {"k-means on raw columns": X, "After scaling": StandardScaler().fit_transform(X)}
    for axes, (title, rows) in zip(figure.subplots(1, 2), inputs.items(), strict=True):
        _groups(axes, X, KMeans(2, n_init=5, random_state=0).fit_predict(rows))
        axes.set(title=title, xlabel="Income", ylabel="Age")


def pca(figure):
    X = np.random.default_rng(0).normal(size=(300, 2)) @ [[2, 1], [-0.2, 0.5]]
    model, (left, right) = PCA().fit(X), figure.subplots(1, 2, sharex=True, sharey=True)
    left.scatter(*X.T, s=5, color="silver")
    for axis in 2 * model.components_ * np.sqrt(model.explained_variance_)[:, None]:
        left.arrow(*model.mean_, *axis, width=0.08, color="C0")
    left.set(title="components_", aspect="equal")
    right.scatter(*model.transform(X).T, s=5, color="C0")
    right.set(title="transform(X)", aspect="equal")


PICTURES = [
    *(trees, forests, linear_models, gradient_descent, neighbors),
    *(svc, naive_bayes, kmeans, scaling, pca),
]
