"""Seeded rows of the kinds that defeat a shortcut in distances."""

import numpy as np


def _timestamps(rng, shape):
    return 1.7e9 + rng.normal(size=shape)


def _groups_far_apart(rng, shape):
    return (
        rng.normal(size=shape)
        + 1e7 * rng.normal(size=(3, shape[1]))[rng.integers(3, size=shape[0])]
    )


def _outliers(rng, shape):
    return rng.normal(size=shape) * np.where(rng.random((shape[0], 1)) < 0.005, 1e12, 1)


def _low_rank(rng, shape):
    mixing = rng.normal(size=(shape[1], shape[1])) * np.geomspace(1, 1e-3, shape[1])[:, None]
    return rng.normal(size=shape) @ mixing


KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "float32": lambda rng, shape: rng.normal(100, 1, size=shape).astype(np.float32),
    "timestamps": _timestamps,
    "coordinates": lambda rng, shape: np.round(48.85 + 1e-4 * rng.normal(size=shape), 5),
    "bytes": lambda rng, shape: rng.integers(256, size=shape, dtype=np.uint8),
    "ties": lambda rng, shape: rng.integers(3, size=shape).astype(float),
    "tenths": lambda rng, shape: rng.integers(12, size=shape) / 10,
    "duplicates": lambda rng, shape: rng.normal(size=(40, shape[1]))[
        rng.integers(40, size=shape[0])
    ],
    "groups far apart": _groups_far_apart,
    "outliers": _outliers,
    "heavy tails": lambda rng, shape: rng.lognormal(sigma=3, size=shape),
    "mixed units": lambda rng, shape: rng.normal(size=shape) * np.geomspace(1e6, 1e-3, shape[1]),
    "low rank": _low_rank,
    "tiny": lambda rng, shape: 1e-155 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e140 * rng.normal(size=shape),
    "constant": lambda rng, shape: np.full(shape, 0.1),
}


def hard_rows(kind, n_rows, n_columns, seed=0):
    return KINDS[kind](np.random.default_rng(seed), (n_rows, n_columns))


def squared_distances(Q, X):
    """The textbook loop over columns, in float64."""
    total = np.zeros((len(Q), len(X)))
    for q, x in zip(Q.T.astype(np.float64), X.T.astype(np.float64), strict=True):
        total += np.subtract.outer(q, x) ** 2
    return total


def lowest_first(distances, k):
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, rows, axis=1), rows
