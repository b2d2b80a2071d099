"""Awkward tables, and oracles that share no code with the solvers."""

from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import scipy.special

KINDS = ["plain", "unscaled", "correlated", "offset", "wide", "rank-deficient", "sparse"]


def shared(path):
    found = Path(__file__).parents[3] / "shared/data" / path
    if not found.exists():
        pytest.skip(f"{path} is not here")
    return found


def table(kind, n_rows=120, n_columns=8, seed=0):
    """X, and a score of standard deviation 2 that is linear in it."""
    rng = np.random.default_rng(seed)
    if "wide" in kind:
        n_rows, n_columns = n_rows // 4, max(n_rows * 3 // 4, n_columns)
    Z = rng.normal(size=(n_rows, n_columns))
    if "correlated" in kind:
        Z = 0.03 * Z + rng.normal(size=(n_rows, 1))
    if "rank-deficient" in kind:
        Z[:, :3] = np.eye(3)[rng.integers(3, size=n_rows)]
        Z[:, 3], Z[:, 4] = Z[:, 5], 7.0
    if "sparse" in kind:
        Z[:, 1:] *= rng.uniform(size=(n_rows, n_columns - 1)) < min(0.15, 20 / n_columns)
    signal = Z @ (rng.normal(size=n_columns) * (np.arange(n_columns) < 20))
    if "offset" in kind:
        Z[:, : 1 if "sparse" in kind else None] += 1e6
    if "unscaled" in kind:
        Z *= 10 ** rng.uniform(-3, 4, n_columns)
    X = scipy.sparse.csr_array(Z) if "sparse" in kind else Z
    return X, 2 * (signal - signal.mean()) / signal.std()


def dense(X):
    return X.toarray() if scipy.sparse.issparse(X) else X


def noisy(signal, seed=1):
    return signal + np.random.default_rng(seed).standard_t(3, len(signal))


def signs(signal, seed=1):
    return np.sign(signal + np.random.default_rng(seed).logistic(size=len(signal)))


# Each loss takes y and scores : (n_rows, n_outputs), and returns its sum and its gradient.
def squared(y, scores):
    return ((scores - y) ** 2).sum() / 2, scores - y


def logistic(y, scores):
    return np.logaddexp(0, -y * scores).sum(), -y * scipy.special.expit(-y * scores)


def squared_hinge(y, scores):
    short = np.maximum(0, 1 - y * scores)
    return (short**2).sum(), -2 * y * short


def poisson(y, scores):
    mean = np.exp(np.minimum(scores, 50))
    return (scipy.special.xlogy(y, y) - y * scores - y + mean).sum(), mean - y


def softmax(y, scores):
    logs, truth = scipy.special.log_softmax(scores, axis=1), y == np.arange(scores.shape[1])
    return -logs[truth].sum(), np.exp(logs) - truth


def excess(model, X, y, loss, l1=0.0, l2=0.0, positive=False):
    """How far the model's objective is above the best that L-BFGS-B then finds, relatively.

    It searches on standardised columns, with each coefficient split into two positive parts.
    """
    X, coef = dense(X), np.atleast_2d(model.coef_)
    mean = X.mean(axis=0) * model.fit_intercept
    scale = np.sqrt(((X - mean) ** 2).sum(axis=0) + l2) + (np.ptp(X, axis=0) == 0)
    Z, n_outputs, root = (
        (X - mean) / scale,
        len(coef),
        np.sqrt(len(X)) if model.fit_intercept else np.inf,
    )

    def objective(flat):
        up, down = flat[:-n_outputs].reshape(2, n_outputs, -1)
        w = (up - down) / scale
        value, slopes = loss(y[:, None], Z @ (up - down).T + flat[-n_outputs:] / root)
        pull = slopes.T @ Z + l2 * w / scale
        value += l1 * ((up + down) / scale).sum() + l2 * (w**2).sum() / 2
        parts = pull + l1 / scale, l1 / scale - pull, slopes.sum(axis=0) / root
        return value, np.concatenate([part.ravel() for part in parts])

    level = (model.intercept_ + coef @ mean) * (root if model.fit_intercept else 0)
    start = np.concatenate([(coef * scale).clip(0).ravel(), (-coef * scale).clip(0).ravel(), level])
    bounds = [(0, None)] * coef.size + [(0, 0 if positive else None)] * coef.size
    options = {"ftol": 0, "gtol": 0, "maxiter": 200, "maxcor": 40}
    found = scipy.optimize.minimize(
        objective, start, jac=True, bounds=bounds + [(None, None)] * n_outputs, options=options
    )
    ours = objective(start)[0]
    return (ours - found.fun) / (ours + 1e-10 * len(X))


def huber_excess(model, X, y):
    X, epsilon = dense(X), model.epsilon
    mean, scale = X.mean(axis=0), X.std(axis=0) + (np.ptp(X, axis=0) == 0)
    Z = (X - mean) / scale

    def objective(flat):
        w, sigma = flat[:-2] / scale, flat[-1]
        z = (y - Z @ flat[:-2] - flat[-2]) / sigma
        inner = z.clip(-epsilon, epsilon)
        value = sigma * (1 + inner * (2 * z - inner)).sum() + model.alpha * w @ w
        pull = -2 * inner @ Z + 2 * model.alpha * w / scale
        return value, np.r_[pull, -2 * inner.sum(), (1 - inner**2).sum()]

    start = np.r_[model.coef_ * scale, model.intercept_ + model.coef_ @ mean, model.scale_]
    bounds, options = [(None, None)] * (len(start) - 1) + [(1e-14, None)], {"ftol": 0, "gtol": 0}
    best = scipy.optimize.minimize(objective, start, jac=True, bounds=bounds, options=options).fun
    ours = objective(start)[0]
    return (ours - best) / (ours + 1e-3)


def quantile_excess(model, X, y):
    """Against the dual linear programme, whose value no coefficients can beat."""
    X, q, l1 = dense(X), model.quantile, model.alpha * len(y)
    mean, scale = X.mean(axis=0), X.std(axis=0) + (np.ptp(X, axis=0) == 0)
    Z = np.column_stack([(X - mean) / scale, np.ones(len(y))]).T
    limits = np.append(l1 / scale, 0)
    dual = scipy.optimize.linprog(-y, np.vstack([Z, -Z]), np.tile(limits, 2), bounds=(q - 1, q))
    r = y - (X - mean) @ model.coef_ - (model.intercept_ + mean @ model.coef_)
    ours = np.maximum(q * r, (q - 1) * r).sum() + l1 * abs(model.coef_).sum()
    return (ours + dual.fun) / (ours + 1e-3 * len(y))


def hinge_excess(model, X, y):
    """Against the dual, at the best multipliers that give these coefficients."""
    X, w = dense(X), model.coef_[0]
    mean = X.mean(axis=0)
    margins = y * ((X - mean) @ w + (model.intercept_ + mean @ w))
    ours = model.C * np.maximum(0, 1 - margins).sum() + w @ w / 2
    A, goal = np.column_stack([X - mean, np.ones(len(y))]).T * y, np.append(w, 0)
    if len(A) > len(y):  # There are more equations than multipliers, so they fix them.
        multipliers = np.linalg.lstsq(A, goal)[0].clip(0, model.C)
    else:
        sizes = np.linalg.norm(A, axis=1) + 1e-9
        equations = {"A_eq": A / sizes[:, None], "b_eq": goal / sizes}
        multipliers = scipy.optimize.linprog(-np.ones(len(y)), **equations, bounds=(0, model.C)).x
    pulls = A @ multipliers
    return 1 - (multipliers.sum() - pulls[:-1] @ pulls[:-1] / 2 - abs(pulls[-1])) / ours
