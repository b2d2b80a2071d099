"""The result of `summary`, and how it prints."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plainfit._runtime.arrays import Floats


@dataclass(repr=False)
class Summary:
    """Estimates and their uncertainty, with one entry for each term. Print it to see a table.

    Attributes
    ----------
    terms : list of str
        "intercept", if one was fitted, and then the columns.
    coef, std_error, statistic, p_value : ndarray of shape (n_terms,)
        The statistic is coef / std_error, and its test is two-sided.
    lower, upper : ndarray of shape (n_terms,)
        The ends of the `confidence` interval.
    covariance : ndarray of shape (n_terms, n_terms)
    distribution : "t" or "z"
    fit : dict of floats
        "n" and "df_residual"; for least squares "r_squared", "adjusted_r_squared",
        "residual_std_error", "f_statistic" and "f_p_value"; otherwise "deviance", "null_deviance"
        and "pseudo_r_squared"; and "log_likelihood" and "aic".
    ratio_name : "odds_ratio", "rate_ratio" or None
        What exp(coef) means.
    """

    title: str
    terms: list[str]
    coef: Floats
    std_error: Floats
    statistic: Floats
    p_value: Floats
    lower: Floats
    upper: Floats
    covariance: Floats
    confidence: float
    distribution: str
    fit: dict[str, float]
    ratio_name: str | None

    @property
    def table(self) -> dict[str, Any]:
        """The columns by name, with any ratios and their intervals: pass it to a DataFrame."""
        names = "coef", "std_error", "statistic", "p_value", "lower", "upper"
        columns = {"term": self.terms} | {name: getattr(self, name) for name in names}
        if self.ratio_name:
            with np.errstate(over="ignore"):
                columns[self.ratio_name] = np.exp(self.coef)
                columns["ratio_lower"], columns["ratio_upper"] = np.exp([self.lower, self.upper])
        return columns

    def __repr__(self) -> str:
        tail = (1 - self.confidence) / 2
        low, high = f"{100 * tail:.4g}%", f"{100 * (1 - tail):.4g}%"
        headings = ["", "coef", "std error", self.distribution, "p", low, high]
        headings += [self.ratio_name.replace("_", " "), low, high] if self.ratio_name else []
        formats: dict[str, Any] = {
            "term": _printable,
            "statistic": "{:.2f}".format,
            "p_value": _p_value,
        }
        columns = [
            [heading, *map(formats.get(name, "{:.4g}".format), cells)]
            for heading, (name, cells) in zip(headings, self.table.items(), strict=True)
        ]
        widths = [max(map(len, column)) for column in columns]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in zip(*columns, strict=True)
        ]
        width = max(map(len, self.fit))
        figures = [f"{name.replace('_', ' '):{width}}  {x:.6g}" for name, x in self.fit.items()]
        return "\n".join([self.title, "", *lines, "", *figures])


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def _p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else f"{p:.4f}"
