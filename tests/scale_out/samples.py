"""Rows sorted by class, in uneven partitions of which some are empty."""

import dask.array as da
import dask.dataframe as dd
import numpy as np


def table(n_rows=1500, n_columns=5, seed=0):
    generator = np.random.default_rng(seed)
    labels = np.sort(generator.integers(3, size=n_rows))
    Z = generator.normal(size=(n_rows, n_columns)) + generator.normal(size=(3, n_columns))[labels]
    signal = Z @ generator.normal(size=n_columns) / np.sqrt(n_columns)
    targets = {
        "number": signal + generator.normal(size=n_rows),
        "numbers": signal[:, None] + generator.normal(size=(n_rows, 2)),
        "count": generator.poisson(np.exp(signal / 2)),
        "class": np.array(["ash", "elm", "oak"])[labels],
        "yes": labels > 0,
    }
    weights = generator.integers(4, size=n_rows) / 2
    weights[:10] = 0  # The whole of one partition.
    return Z * np.geomspace(0.1, 100, n_columns) + 50, targets, weights


def cuts(n_rows):
    return (0, 10, n_rows // 5, 0, 1, n_rows // 2, n_rows - 11 - n_rows // 5 - n_rows // 2)


def in_pieces(values):
    if values is None:
        return None
    return da.from_array(values, chunks=(cuts(len(values)), *values.shape[1:]))


def frame_in_pieces(frame):
    ends = np.cumsum(cuts(len(frame)))
    return dd.from_map(_rows_of, [0, *ends[:-1]], ends, frame=frame, meta=frame.iloc[:0])


def _rows_of(start, stop, frame):
    return frame.iloc[start:stop]
