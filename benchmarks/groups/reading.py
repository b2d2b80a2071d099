"""`read_table` on CSV files of about 100 MB, beside Polars' plain read of the same file.

Polars does less: it trusts the layout, and leaves dates, padding and missing markers as text. The
target here is therefore a ratio of 1/3 or more.
"""

import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import plainfit
from benchmarks.data import table
from benchmarks.trial import OURS, Trial

BYTES = 100_000_000
ROWS_MADE = 50_000  # Then repeated, which is quicker than making more.


def numbers(n_columns: int, n_rows: int = ROWS_MADE) -> pl.DataFrame:
    values = np.random.default_rng(0).normal(0, 100, (n_rows, n_columns)).round(4)
    frame = pl.from_numpy(values)
    return frame.cast(dict.fromkeys(frame.columns[::3], pl.Int64))


def sales() -> pl.DataFrame:
    random = np.random.default_rng(0)
    moments = pl.Series(random.integers(1.5e9, 1.7e9, ROWS_MADE) * 1000).cast(pl.Datetime("ms"))
    return pl.DataFrame(
        {
            "ordered": moments.dt.strftime("%Y-%m-%d %H:%M:%S"),
            "shipped": moments.dt.strftime("%Y-%m-%d"),
            "paid": moments.dt.strftime("%d/%m/%Y"),
            "shop": random.choice(["Lyon", "Köln", "New York"], ROWS_MADE),
            "amount": random.gamma(2, 40, ROWS_MADE).round(2),
            "items": random.poisson(3, ROWS_MADE),
        }
    )


def write_file(frame: pl.DataFrame, path: Path, n_bytes: float) -> None:
    rows = frame.write_csv(include_header=False).encode()
    repeats = n_bytes / len(rows)
    part = frame.head(max(20, int(repeats % 1 * len(frame)))).write_csv().encode()
    path.write_bytes(part + rows * int(repeats))


def reading(make: Callable[[], pl.DataFrame], scale: float) -> Trial:
    logging.getLogger("plainfit").setLevel(logging.ERROR)
    folder = tempfile.TemporaryDirectory()
    write_file(make(), Path(folder.name, "table.csv"), BYTES * scale)
    readers = {OURS: plainfit.read_table, "Polars": pl.read_csv}
    runs = {
        who: partial(lambda read: read(Path(folder.name, "table.csv")), read)
        for who, read in readers.items()
    }
    return Trial(runs, len, "rows", 0)


WORKLOADS = {
    "30 columns of numbers": partial(reading, partial(numbers, 30)),
    "2,000 columns of numbers": partial(reading, partial(numbers, 2000, 1000)),
    "labels and numbers: adult": partial(reading, partial(table, "adult")),
    "short cells: flights": partial(reading, partial(table, "flights")),
    "quoted text: sms_spam": partial(reading, partial(table, "sms_spam")),
    "three columns of dates in six": partial(reading, sales),
}
