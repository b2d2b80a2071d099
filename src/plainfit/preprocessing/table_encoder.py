"""A table of numbers, categories and dates, with missing cells, as a matrix."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from plainfit._data.features import check_columns, check_fitted
from plainfit._data.labels import factorize
from plainfit._data.parameters import check_choice, check_flag, check_integer
from plainfit._data.state import State, require
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._coders import CODERS, Coder, Codes, Number, OneHot
from plainfit.preprocessing._columns import (
    DATE_PARTS,
    Column,
    as_dates,
    as_numbers,
    as_table,
    date_part,
    kind_of,
    native,
)

_PARTS_OF_KIND = {"number": ("number",), "category": ("category",), "date": DATE_PARTS}
_CYCLIC_PARTS = ("month", "weekday", "hour")


class _Variable(NamedTuple):
    """An input column, or a part of one that holds dates, and how it is encoded."""

    column: int
    part: str
    coder: Coder


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table of numbers, categories and dates, with missing cells, into a float64 matrix.

    A column's type decides its kind. A date becomes its days since 1970 and whichever of its month,
    day, weekday and hour vary. Every string is a category: free text is not split into words.

    Parameters
    ----------
    output : "onehot" or "codes", default="onehot"
        "onehot" is for linear and distance models. Each category, month, weekday and hour gets a
        0/1 column; a missing number becomes the mean, and a further 0/1 column marks it.
        "codes" is for trees. A category becomes its index, and a missing cell stays NaN.
    standardize : bool, default=True
        With "onehot", give each column of numbers mean 0 and variance 1.
    max_categories : int, default=100
        With "onehot", the most columns for one variable's categories. The rarest share the last.

    Attributes
    ----------
    kinds_ : list of "number", "category", "date" or "empty", one for each input column
    categories_ : dict from the index of a column of categories to their sorted array
    categorical_features_ : ndarray of bool, one for each output column
        True for codes: the value for a tree's `categorical_features`.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> import polars as pl
    >>> table = pl.DataFrame({"age": [20, None, 40], "port": ["S", "C", "S"]})
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.get_feature_names_out().tolist()
    ['age', 'age_missing', 'port_C', 'port_S']
    >>> encoder.transform(table)
    array([[-1.,  0.,  0.,  1.],
           [ 0.,  1.,  1.,  0.],
           [ 1.,  0.,  0.,  1.]])
    """

    def __init__(
        self, output: str = "onehot", *, standardize: bool = True, max_categories: int = 100
    ) -> None:
        self.output = output
        self.standardize = standardize
        self.max_categories = max_categories

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns of a pandas, Polars or Arrow table, or of a 2-D array."""
        check_choice("output", self.output, ("onehot", "codes"))
        check_flag("standardize", self.standardize)
        check_integer("max_categories", self.max_categories, at_least=2)
        X, columns = as_table(X)
        check_columns(self, X, reset=True)
        self.kinds_ = [kind_of(column) or "empty" for column in columns]
        self._variables = [
            _Variable(index, part, self._fit_coder(part, values))
            for index, column in enumerate(columns)
            for part, values in self._parts(index, column)
            if part not in DATE_PARTS[1:] or len(factorize(values)[0]) > 1
        ]
        return self

    def transform(self, X: Any) -> Floats:
        """The matrix, of shape (n_samples, n_features_out)."""
        check_fitted(self, "kinds_")
        X, columns = as_table(X)
        check_columns(self, X, reset=False)
        widths = [len(variable.coder.suffixes()) for variable in self._variables]
        matrix = np.zeros((len(columns[0]), sum(widths)), order="F")
        blocks = np.split(matrix, np.cumsum(widths[:-1], dtype=int), axis=1)
        writers = {
            (v.column, v.part): (v.coder, b) for v, b in zip(self._variables, blocks, strict=True)
        }
        for index, column in enumerate(columns):
            for part, values in self._parts(index, column):
                if (index, part) in writers:
                    coder, block = writers[index, part]
                    coder.write(values, block)
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """A name for each column of the matrix, such as "port_S" or "sold_weekday"."""
        check_fitted(self, "kinds_")
        names = self._input_names()
        if input_features is not None:
            if len(input_features) != len(names):
                raise ValueError(f"input_features should have length equal to {len(names)}.")
            if hasattr(self, "feature_names_in_") and list(input_features) != names:
                raise ValueError("input_features is not equal to feature_names_in_.")
            names = list(input_features)
        outputs = [
            f"{names[column]}{f'_{part}' if part in DATE_PARTS else ''}{suffix}"
            for column, part, coder in self._variables
            for suffix in coder.suffixes()
        ]
        return np.array(outputs, object)

    @property
    def categories_(self) -> dict[int, NDArray[Any]]:
        return {
            column: coder.categories
            for column, part, coder in self._variables
            if part == "category" and not isinstance(coder, Number)
        }

    @property
    def categorical_features_(self) -> NDArray[np.bool_]:
        coders = [variable.coder for variable in self._variables]
        return np.array([isinstance(coder, Codes) for coder in coders for _ in coder.suffixes()])

    def _input_names(self) -> list[str]:
        numbered = [f"x{index}" for index in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _parts(self, index: int, column: Column) -> Iterator[tuple[str, Any]]:
        """The variables in a column, read as the kind that it had in training."""
        kind, found = self.kinds_[index], kind_of(column)
        if kind == "empty" or found is None:
            nothing = np.full(len(column), np.nan)
            yield from ((part, nothing) for part in _PARTS_OF_KIND.get(kind, ["number"]))
        elif kind == "category" and (found == kind or self._has_other_labels(index)):
            yield "category", native(column)
        elif found != kind:
            name = self._input_names()[index]
            raise ValueError(f"Column {name!r} was a {kind} in fit, but is a {found}. Convert it.")
        elif kind == "date":
            dates = as_dates(column)
            yield from ((part, date_part(dates, part)) for part in DATE_PARTS)
        else:
            numbers = as_numbers(column)
            if (is_infinite := np.isinf(numbers)).any():
                where = f"row {is_infinite.argmax()} of column {self._input_names()[index]!r}"
                raise ValueError(f"Input X contains infinity, first at {where}. Make it missing.")
            yield "number", numbers

    def _has_other_labels(self, index: int) -> bool:
        """Whether the categories are not strings, as in a pandas Categorical of integers."""
        return not all(isinstance(label, str) for label in self.categories_[index][:1])

    def _fit_coder(self, part: str, values: Any) -> Coder:
        if self.output == "codes":
            return Codes(factorize(values)[0]) if part == "category" else Number()
        if part == "category" or part in _CYCLIC_PARTS:
            return OneHot.fit(values, self.max_categories)
        return Number.fit_filled(values, self.standardize)

    def _export_state(self) -> State:
        variables = [
            {"column": column, "part": part, "coder": type(coder).__name__, **vars(coder)}
            for column, part, coder in self._variables
        ]
        return {"kinds": self.kinds_, "variables": variables}

    def _import_state(self, state: State) -> None:
        kinds = list(state["kinds"])
        require(len(kinds) == self.n_features_in_, "kinds does not have one entry for each column")
        require(set(kinds) <= {*_PARTS_OF_KIND, "empty"}, "a column has an unknown kind")
        variables = [
            _Variable(each["column"], each["part"], CODERS[each["coder"]].from_state(each))
            for each in state["variables"]
        ]
        for column, part, coder in variables:
            require(column in range(len(kinds)), "a variable belongs to no column")
            require(part in _PARTS_OF_KIND.get(kinds[column], ["number"]), "a variable is unknown")
            require(part != "category" or not isinstance(coder, Number), "a category has no labels")
        require(variables, "it encodes no column")
        self.kinds_, self._variables = kinds, variables

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
