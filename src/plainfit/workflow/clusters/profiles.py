"""What each cluster is like, in the columns' own units."""

from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._columns import as_numbers_or_days
from plainfit.stats._inputs import as_column
from plainfit.workflow.wording import number, percent, shortened

_EPOCH = date(1970, 1, 1).toordinal()


class Profile(NamedTuple):
    """One column. Its lists have an entry for each cluster, and then one for all rows.

    values : the mean of numbers, the mean date in ISO form, or the commonest label; None if empty.
    shown : the same for a reader.
    deviations : how many standard deviations the value lies above that of all rows. For a label,
        the value is its share.
    separation : the share of the column's variance that lies between the clusters.
    is_used : whether the column helped to form the clusters.
    """

    column: str
    kind: str
    values: list[Any]
    shown: list[str]
    deviations: list[float]
    separation: float
    is_used: bool


def profile(column: pl.Series, labels: NDArray[Any], k: int, is_used: bool) -> Profile:
    """`labels` run from 0 to k − 1, and are −1 for a row with no cluster."""
    is_known = column.is_not_null().to_numpy() & (labels >= 0)
    if not is_known.all():
        column, labels = column.filter(is_known), labels[is_known]
    sizes = np.append(np.bincount(labels, minlength=k), len(labels))
    describe = _of_labels if column.dtype == pl.String else _of_numbers
    with np.errstate(invalid="ignore", divide="ignore"):  # A cluster may have none of the cells.
        kind, values, shown, deviations, separation = describe(column, labels, sizes)
    for place in np.flatnonzero(sizes == 0):
        values[place], shown[place] = None, "missing"
    deviations = np.nan_to_num(deviations, posinf=0, neginf=0).tolist()
    separation = float(np.nan_to_num(separation))
    return Profile(column.name, kind, values, shown, deviations, separation, is_used)


type _Description = tuple[str, list[Any], list[str], Floats, float]


def _of_numbers(column: pl.Series, labels: NDArray[Any], sizes: NDArray[Any]) -> _Description:
    numbers = as_numbers_or_days(as_column(column, column.name))
    sums = np.bincount(labels, numbers, len(sizes) - 1)
    means = np.append(sums, sums.sum()) / sizes
    deviations = (means - means[-1]) / numbers.std()
    separation = np.nansum(sizes * deviations**2) / sizes[-1]
    if column.dtype.is_temporal():
        days = [date.fromordinal(_EPOCH + int(day)).isoformat() for day in np.nan_to_num(means)]
        return "date", list(days), days, deviations, separation
    return "number", means.tolist(), _spelled(means, numbers.std()), deviations, separation


def _spelled(means: Floats, deviation: float) -> list[str]:
    """All to the same decimal place, which shows a tenth of a standard deviation."""
    if not 1e-6 < deviation < 1e12:
        return list(map(number, means))
    return [f"{mean:z,.{max(0, int(np.ceil(1 - np.log10(deviation))))}f}" for mean in means]


def _of_labels(column: pl.Series, labels: NDArray[Any], sizes: NDArray[Any]) -> _Description:
    names = column.unique().sort()
    codes = column.rank("dense").to_numpy().astype(np.intp) - 1
    cells = np.bincount(labels * len(names) + codes, minlength=len(sizes) * len(names))
    counts = cells.reshape(len(sizes), -1)
    counts[-1] = counts.sum(axis=0)
    shares, commonest = counts / sizes[:, None], counts.argmax(axis=1)
    own, overall = shares[np.arange(len(sizes)), commonest], shares[-1, commonest]
    impurity = 1 - (shares**2).sum(axis=1)
    separation = 1 - np.nansum(sizes[:-1] * impurity[:-1]) / (sizes[-1] * impurity[-1])
    values = names.gather(commonest).to_list()
    shown = [
        f"{shortened(value, 40)} ({percent(share, 2)})"
        for value, share in zip(values, own, strict=True)
    ]
    return "category", values, shown, (own - overall) / np.sqrt(overall * (1 - overall)), separation
