"""The ways in which one variable becomes columns of numbers."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from plainfit._data.labels import MISSING, factorize, look_up
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._words import Words


@dataclass
class Number:
    """(x − center) / scale, with `fill` for a missing x; then perhaps a 0/1 flag of that."""

    fill: float = np.nan
    center: float = 0.0
    scale: float = 1.0
    flag: bool = False

    @classmethod
    def fit_filled(cls, values: Floats, standardize: bool) -> Self:
        present = values[~np.isnan(values)]
        if not len(present):
            return cls(fill=0.0)
        # Measured from one of the values, a constant has exactly that mean and no spread.
        offsets = present - present[0]
        mean, flag = float(present[0] + offsets.mean()), len(present) < len(values)
        if not standardize:
            return cls(mean, flag=flag)
        size = np.abs(offsets).max() or 1.0  # So that the squares neither overflow nor vanish.
        return cls(mean, mean, float(size * (offsets / size).std()) or 1.0, flag)

    @classmethod
    def from_state(cls, state: State) -> Self:
        fill, center, scale = (float(state[key]) for key in ("fill", "center", "scale"))
        is_finite = np.isfinite([center, scale]).all() and not np.isinf(fill)
        require(is_finite and scale > 0, "a column's scaling is invalid")
        return cls(fill, center, scale, bool(state["flag"]))

    def suffixes(self) -> list[str]:
        return ["", "_missing"] if self.flag else [""]

    def write(self, values: Floats, out: Floats) -> None:
        if np.isnan(self.fill):
            out[:, 0] = values
            return
        is_missing = np.isnan(values)
        column = np.subtract(values, self.center, out=out[:, 0])
        column[is_missing] = self.fill - self.center
        column /= self.scale
        if self.flag:
            out[:, 1] = is_missing


@dataclass
class Ramps(Number):
    """A `Number` held within its training range, and then a column for each step between `knots`.

    Such a column rises from 0 to 1 along its step. A linear model on them draws a broken line, and
    a penalty on their coefficients keeps that line near to a straight one.
    """

    knots: Floats = field(default_factory=lambda: np.zeros(1), repr=False)

    @classmethod
    def fit(cls, values: Floats, standardize: bool, n_steps: int) -> Number:
        number = Number.fit_filled(values, standardize)
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(distinct) <= 2:
            return number
        # By the counts themselves, a column of mostly zeros would have all its knots at zero.
        passed = np.cumsum(np.sqrt(counts))
        places = np.searchsorted(passed, np.linspace(passed[0], passed[-1], n_steps + 1))
        return cls(**vars(number), knots=np.unique(distinct[places]))

    @classmethod
    def from_state(cls, state: State) -> Self:
        knots = stored_array(state, "knots", np.float64, (None,))
        require(len(knots) and (np.diff(knots) > 0).all(), "a column's knots are out of order")
        return cls(**vars(Number.from_state(state)), knots=knots)

    def suffixes(self) -> list[str]:
        return [*super().suffixes(), *(f"_above_{knot!r}" for knot in self.knots[:-1].tolist())]

    def write(self, values: Floats, out: Floats) -> None:
        super().write(np.clip(values, self.knots[0], self.knots[-1]), out)
        filled, ramps = np.where(np.isnan(values), self.fill, values), out[:, 1 + self.flag :]
        np.subtract(filled[:, None], self.knots[:-1], out=ramps)
        ramps /= np.diff(self.knots)
        np.clip(ramps, 0, 1, out=ramps)


@dataclass
class Codes:
    """A category's index; one more than the last for a new category; NaN where it is missing."""

    categories: NDArray[Any] = field(repr=False)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(stored_array(state, "categories", None, (None,), finite=False))

    def suffixes(self) -> list[str]:
        return [""]

    def write(self, values: Any, out: Floats) -> None:
        out[:, 0] = _look_up(values, self.categories, np.arange(len(self.categories) + 1), np.nan)


@dataclass
class OneHot:
    """A 0/1 column for each category in `common`, one for all others, and one for missing cells.

    The last two exist only if the training rows needed them; else those cells are all zeros.
    """

    categories: NDArray[Any] = field(repr=False)
    common: NDArray[np.bool_] = field(repr=False)
    flag: bool

    @classmethod
    def fit(cls, values: Any, max_categories: int) -> Self:
        categories, codes = factorize(values)
        counts = np.bincount(codes - MISSING, minlength=len(categories) + 1)
        common = np.ones(len(categories), bool)
        if len(categories) > max_categories:
            common[np.argsort(-counts[1:], kind="stable")[max_categories - 1 :]] = False
        return cls(categories, common, bool(counts[0]))

    @classmethod
    def from_state(cls, state: State) -> Self:
        categories = Codes.from_state(state).categories
        return cls(
            categories, stored_array(state, "common", bool, categories.shape), bool(state["flag"])
        )

    def suffixes(self) -> list[str]:
        labels = [_spell(label) for label in self.categories[self.common]]
        labels += ["other"] * (not self.common.all()) + ["missing"] * self.flag
        return [f"_{label}" for label in labels]

    def write(self, values: Any, out: Floats) -> None:
        """`out` holds zeros."""
        nowhere = -1
        other = nowhere if self.common.all() else int(self.common.sum())
        places = np.append(np.where(self.common, self.common.cumsum() - 1, other), other)
        chosen = _look_up(
            values, self.categories, places, out.shape[1] - 1 if self.flag else nowhere
        )
        rows = np.flatnonzero(chosen != nowhere)
        out[rows, chosen[rows]] = 1


type Coder = Number | Codes | OneHot | Words
CODERS: dict[str, type[Coder]] = {
    coder.__name__: coder for coder in (Number, Ramps, Codes, OneHot, Words)
}


def _look_up(values: Any, categories: NDArray[Any], results: NDArray[Any], missing: float) -> Any:
    """Each cell's entry in `results`, which has one for each category and a last for new ones."""
    return np.append(results, missing)[look_up(values, categories)]


def _spell(label: Any) -> str:
    return f"{label:.0f}" if isinstance(label, float) and label.is_integer() else str(label)
