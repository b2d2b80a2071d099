"""One column, in the reference and in each part that is held against it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._columns import as_numbers_or_days
from plainfit.stats._inputs import as_column
from plainfit.stats.drift import MODERATE, Drift, psi
from plainfit.tables.raw import listed, quoted
from plainfit.workflow.wording import number, percent

VERDICTS = ("stable", "moderate", "significant")
_NOTABLE_SHARE = 0.05
_NEW_LABELS_KEPT = 20
_QUANTILES = [0.1, 0.5, 0.9]


@dataclass
class ColumnDrift:
    """How far a column moved.

    Attributes
    ----------
    kind : "number", "date", "category" or "text", of which the lengths are compared
    periods : dict from each compared table or period to its `stats.psi`
    worst : str
        The one of these that moved most. The other attributes are about it.
    psi, verdict
    missing : the share of missing cells in the reference, and in `worst`
    new_labels : the commonest categories that the reference lacks
    change : a phrase for what differs most
    histogram : for numbers, the edges of equal bins and then the two samples' shares of each
    """

    name: str
    kind: str
    periods: dict[str, Drift]
    worst: str
    missing: tuple[float, float]
    new_labels: list[str]
    change: str
    histogram: tuple[Floats, Floats, Floats] | None

    @property
    def psi(self) -> Drift:
        return self.periods[self.worst]

    @property
    def verdict(self) -> str:
        return self.psi.verdict

    @property
    def is_chance(self) -> bool:
        """Whether the PSI is in a band of drift, but no higher than chance explains."""
        return self.verdict == "stable" and self.psi >= MODERATE

    def exceeds(self, limit: float) -> bool:
        """Whether any PSI is above the limit, and above what chance explains."""
        return any(each > limit and each > each.noise_floor for each in self.periods.values())


def gravity(drift: Drift) -> tuple[int, float]:
    return VERDICTS.index(drift.verdict), float(drift)


def compare(
    reference: pl.Series, compared: dict[str, pl.Series], kind: str, tests: int
) -> ColumnDrift:
    if kind == "text":
        reference = reference.str.len_chars()
        compared = {label: column.str.len_chars() for label, column in compared.items()}
    periods = _indices(reference, compared, kind, tests)
    worst = max(periods, key=lambda label: gravity(periods[label]))
    before, after = reference.drop_nulls(), compared[worst].drop_nulls()
    missing = 1 - len(before) / len(reference), 1 - len(after) / len(compared[worst])
    changes, new_labels, histogram = [], [], None
    if abs(missing[1] - missing[0]) >= _NOTABLE_SHARE:
        changes.append(f"missing from {percent(missing[0], 2)} to {percent(missing[1], 2)}")
    if len(before) and len(after) and kind == "category":
        new_labels = _new_labels(before, after)
        changes += [f"new: {listed(new_labels, 2)}"] * bool(new_labels)
        changes += _change_of_share(periods[worst], new_labels)
    elif len(before) and len(after):
        samples = [np.sort(as_numbers_or_days(as_column(each, ""))) for each in (before, after)]
        changes.append("length: " * (kind == "text") + _change_of_numbers(samples, kind))
        histogram = _histogram(*samples)
    change = "; ".join(changes)
    return ColumnDrift(reference.name, kind, periods, worst, missing, new_labels, change, histogram)


def _indices(
    reference: pl.Series, compared: dict[str, pl.Series], kind: str, tests: int
) -> dict[str, Drift]:
    def plain(column: pl.Series) -> Any:
        """On a wide table, checking each series would take longer than counting it."""
        return column if kind in ("category", "date") else column.cast(pl.Float64).to_numpy()

    before = plain(reference if kind == "category" else reference.sort())  # Once for all periods.
    return {label: psi(before, plain(column), tests=tests) for label, column in compared.items()}


def _new_labels(before: pl.Series, after: pl.Series) -> list[str]:
    new = after.filter(~after.is_in(before.unique().implode())).alias("label").value_counts()
    return new.sort("count", "label", descending=[True, False])["label"][
        :_NEW_LABELS_KEPT
    ].to_list()


def _change_of_share(drift: Drift, new_labels: list[str]) -> list[str]:
    bins = [each for each in drift.bins if each.label not in ("(missing)", *new_labels)]
    moved = max(bins, key=lambda each: abs(each.current - each.reference), default=None)
    if moved is None:
        return []
    return [
        f"{quoted(moved.label)} from {percent(moved.reference, 2)} to {percent(moved.current, 2)}"
    ]


def _change_of_numbers(samples: list[Floats], kind: str) -> str:
    """The median; or the spread if that changed more; or the mean if quantiles show nothing."""

    def spell(value: Any) -> str:
        return str(np.datetime64(int(value), "D")) if kind == "date" else number(value)

    before, after = (np.quantile(each, _QUANTILES, method="inverted_cdf") for each in samples)
    shift = np.abs(after - before)
    if shift[1] and 3 * shift[1] >= shift.max():
        return f"median from {spell(before[1])} to {spell(after[1])}"
    if shift.any() and before[0] < before[2] and after[0] < after[2]:
        old, new = (f"{spell(each[0])} to {spell(each[2])}" for each in (before, after))
        return f"the middle 80% spanned {old}, now {new}"
    return f"mean from {spell(samples[0].mean())} to {spell(samples[1].mean())}"


def _histogram(before: Floats, after: Floats) -> tuple[Floats, Floats, Floats]:
    """The outer bins take in the far tails, which would otherwise squash all else."""
    ends = [np.quantile(each, [0.01, 0.99], method="inverted_cdf") for each in (before, after)]
    low, high = float(np.min(ends)), float(np.max(ends))
    n_bins = int(np.clip(np.sqrt(min(len(before), len(after))), 6, 30))
    if high == low or not ((before % 1).any() or (after % 1).any()):
        width = np.ceil((high - low + 1) / n_bins)  # Or some bins would hold more whole numbers.
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.linspace(low, high, n_bins + 1)
    first, second = (
        np.diff([0, *each.searchsorted(edges[1:-1]), len(each)]) / len(each)
        for each in (before, after)
    )
    return edges, first, second
