"""The benchmark's real data. None of it is part of the project."""

import gzip
import os
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

TABLES = Path(os.environ.get("PLAINFIT_TABLES", Path(__file__).parents[2] / "shared/data/bench"))
FASHION = Path(os.environ.get("PLAINFIT_FASHION", "/usr/share/datasets/fashion-mnist"))


class MissingDataError(Exception):
    """A workload's data is not on this machine, so the workload is skipped."""


def table(name: str) -> pl.DataFrame:
    """A real table, shuffled. Its last column is `target`."""
    path = TABLES / f"{name}.parquet"
    if not path.exists():
        raise MissingDataError(f"{path} is missing; set PLAINFIT_TABLES to its folder")
    return pl.read_parquet(path).sample(fraction=1.0, shuffle=True, seed=0)


@cache
def fashion_mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The pixels, as uint8, and the labels of the "train" or the "t10k" part."""
    if not FASHION.exists():
        raise MissingDataError("install Debian's dataset-fashion-mnist, or set PLAINFIT_FASHION")

    def read(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((FASHION / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8).astype(np.int64)


def scaled_rows(n_rows: int, scale: float) -> np.ndarray:
    """Which rows of a real table make one `scale` times as long: its first, or all again."""
    return np.arange(max(20, round(n_rows * scale))) % n_rows
