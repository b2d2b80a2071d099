"""What the metrics and statistics measure."""

import numpy as np
from sklearn.datasets import load_diabetes

from plainfit import metrics, stats
from plainfit.feature_selection import mutual_info_regression
from plainfit.linear_model import LinearRegression
from plainfit.tree import DecisionTreeRegressor


def inference(figure):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    table, axes = LinearRegression().fit(X, y).summary(X, y).table, figure.subplots()
    coef, error = np.array(table["coef"][1:]), np.array(table["std_error"][1:])
    axes.errorbar(X.columns, coef, 1.96 * error, fmt="o")
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(ylabel="coef, with its 95% interval")


def distances(figure):
    rows = np.random.default_rng(0).normal(size=(300, 2)) @ [[0.9, 0.6], [0, 0.5]]
    across, up = np.meshgrid(*[np.linspace(-3, 3, 121)] * 2)
    plane = np.column_stack([across.ravel(), up.ravel()])
    settings = {"euclidean": {}, "manhattan": {}, "mahalanobis": {"V": np.cov(rows.T)}}
    for axes, (metric, more) in zip(figure.subplots(1, 3), settings.items(), strict=True):
        from_centre = metrics.pairwise_distances(plane, [[0, 0]], metric, **more)
        axes.scatter(*rows.T, s=4, color="silver")
        axes.clabel(axes.contour(across, up, from_centre.reshape(up.shape), [1, 2], colors="C0"))
        axes.set(title=metric, xticks=[], yticks=[], aspect="equal")


def scores(figure):
    rng, (left, right) = np.random.default_rng(0), figure.subplots(1, 2)
    for share in (0.5, 0.02):
        truth = rng.random(50_000) < share
        score, label = 1.5 * truth + rng.normal(size=len(truth)), f"{share:.0%} positive"
        left.plot(*metrics.roc_curve(truth, score)[:2], label=label)
        precision, recall, _ = metrics.precision_recall_curve(truth, score)
        right.plot(recall, precision)
    left.set(title="roc_curve", xlabel="False positive rate", ylabel="Recall")
    right.set(title="precision_recall_curve", xlabel="Recall", ylabel="Precision")
    left.legend(frameon=False)


def mutual_information(figure):
    x, noise = np.random.default_rng(0).normal(size=(2, 600))
    targets = [x + noise / 2, x**2 + noise / 2, noise]
    for axes, y in zip(figure.subplots(1, 3), targets, strict=True):
        nats, correlation = mutual_info_regression(x[:, None], y)[0], np.corrcoef(x, y)[0, 1]
        axes.scatter(x, y, s=4)
        axes.set(title=f"{nats:.2f} nats; correlation {correlation:.2f}", xticks=[], yticks=[])


def statistics(figure):
    left, right = figure.subplots(1, 2)
    shares = np.linspace(0, 1, 101)
    for measure in (stats.entropy, stats.gini_impurity):
        left.plot(shares, [measure([p, 1 - p]) for p in shares], label=measure.__name__)
    left.set(xlabel="Share of one of two classes")
    left.legend(frameon=False)

    waits, grid = np.random.default_rng(0).exponential(3, 500), np.linspace(0, 16, 200)
    right.hist(waits, 30, density=True, color="silver")
    for rank, fit in enumerate(stats.fit_distribution(waits), 1):
        right.plot(grid, fit.distribution.pdf(grid), label=f"{rank}. {fit.name}")
    right.set(xlabel="Waiting time", ylabel="Density")
    right.legend(title="fit_distribution", frameon=False)


def diagnostics(figure):
    rng, axes, depths = np.random.default_rng(0), figure.subplots(), range(1, 11)
    X = rng.uniform(0, 6, (600, 1))
    y = np.sin(X[:, 0]) + rng.normal(0, 0.4, 600)
    trees = (DecisionTreeRegressor(max_depth=depth) for depth in depths)
    parts = [stats.bias_variance(tree, X, y, random_state=0) for tree in trees]
    for name in ("error", "bias_squared", "variance"):
        axes.plot(depths, [getattr(part, name) for part in parts], "o-", label=name)
    axes.set(xlabel="Depth of a tree", ylabel="Squared error", ylim=0)
    axes.legend(frameon=False)


def ab_tests(figure):
    axes, effects = figure.subplots(), np.linspace(0.005, 0.05, 40)
    for power in (0.8, 0.95):
        plans = [stats.ab_sample_size(baseline=0.1, effect=each, power=power) for each in effects]
        axes.semilogy(100 * effects, [plan.control for plan in plans], label=f"power={power}")
    axes.set(xlabel="Rise from a rate of 10%, in points", ylabel="Users in each arm")
    axes.legend(frameon=False)


PICTURES = [inference, distances, scores, mutual_information, statistics, diagnostics, ab_tests]
