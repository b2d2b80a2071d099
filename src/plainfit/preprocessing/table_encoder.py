"""A table of numbers, categories, dates and text, with missing cells, as a matrix."""

from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from plainfit._data.features import check_columns, check_fitted
from plainfit._data.labels import factorize
from plainfit._data.parameters import check_choice, check_flag, check_integer, refuse
from plainfit._data.state import State, require
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.preprocessing._clocks import are_times, as_minutes
from plainfit.preprocessing._coders import CODERS, Coder, Codes, Number, OneHot, Ramps
from plainfit.preprocessing._columns import (
    DATE_PARTS,
    Column,
    as_dates,
    as_numbers,
    as_table,
    changed_kind_error,
    date_part,
    kind_of,
    native,
    without_infinity,
)
from plainfit.preprocessing._words import Words, holds_prose

_PARTS_OF_KIND = {kind: (kind,) for kind in ("number", "category", "text")} | {
    "date": DATE_PARTS,
    "time": ("number", "hour"),
}
_CYCLIC_PARTS = ("month", "weekday", "hour")


class _Variable(NamedTuple):
    """An input column, or a part of one that holds dates, and how it is encoded."""

    column: int
    part: str
    coder: Coder


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table of numbers, categories, dates and text, with missing cells, into a matrix.

    A column's type decides its kind. A date becomes its days since 1970 and whichever of its month,
    day, weekday and hour vary. Free text becomes a column for each common word, and its length.
    Strings such as "14:35", if there are over 48 different ones, become minutes and their hour.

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
    knots : int, default=0
        With "onehot", let a linear model bend: each number also gets up to this many columns that
        rise from 0 to 1 between its quantiles, and is held within its training range.
    text_features : "auto" or list of names or indices, default="auto"
        The columns of free text. By default, those of mostly different cells with over six words.
    max_words : int, default=1000
        The most words for one column of text: tf-idf with "onehot", 0 or 1 with "codes".
    sparse : bool, default=False
        Whether the matrix is a SciPy CSR array, which suits many words.

    Attributes
    ----------
    kinds_ : list of "number", "category", "date", "time", "text" or "empty", one for each column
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
        self,
        output: str = "onehot",
        *,
        standardize: bool = True,
        max_categories: int = 100,
        knots: int = 0,
        text_features: Any = "auto",
        max_words: int = 1000,
        sparse: bool = False,
    ) -> None:
        self.output = output
        self.standardize = standardize
        self.max_categories = max_categories
        self.knots = knots
        self.text_features = text_features
        self.max_words = max_words
        self.sparse = sparse

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns of a pandas, Polars or Arrow table, or of a 2-D array."""
        check_choice("output", self.output, ("onehot", "codes"))
        check_flag("standardize", self.standardize)
        check_integer("max_categories", self.max_categories, at_least=2)
        check_integer("knots", self.knots, at_least=0)
        check_integer("max_words", self.max_words, at_least=1)
        check_flag("sparse", self.sparse)
        X, columns = as_table(X)
        check_columns(self, X, reset=True)
        self.kinds_ = [kind_of(column) or "empty" for column in columns]
        for index in self._text_columns(columns):
            self.kinds_[index] = "text"
        for index, column in enumerate(columns):
            if self.kinds_[index] == "category" and are_times(native(column)):
                self.kinds_[index] = "time"

        def variables_in(index: int) -> list[_Variable]:
            return [
                _Variable(index, part, self._fit_coder(part, values))
                for part, values in self._parts(index, columns[index])
                if part not in DATE_PARTS[1:] or len(factorize(values)[0]) > 1
            ]

        by_column = parallel_map(variables_in, range(len(columns)), _count_threads(columns))
        self._variables = list(chain.from_iterable(by_column))
        return self

    def transform(self, X: Any) -> Any:
        """The float64 matrix, of shape (n_samples, n_features_out)."""
        check_fitted(self, "kinds_")
        X, columns = as_table(X)
        check_columns(self, X, reset=False)
        n_rows = len(columns[0])
        if self.sparse:
            blocks = self._map_variables(
                columns, lambda _, coder, values: _as_sparse(coder, values, n_rows)
            )
            return scipy.sparse.hstack(blocks, format="csr")
        widths = [len(variable.coder.suffixes()) for variable in self._variables]
        matrix = np.zeros((n_rows, sum(widths)), order="F")
        blocks = np.split(matrix, np.cumsum(widths[:-1], dtype=int), axis=1)
        self._map_variables(columns, lambda at, coder, values: coder.write(values, blocks[at]))
        return matrix

    def _map_variables(
        self, columns: list[Column], task: Callable[[int, Coder, Any], Any]
    ) -> list[Any]:
        """`task(place, coder, values)` for each variable."""
        variables = self._variables

        def run(places: list[int]) -> list[Any]:
            index = variables[places[0]].column
            values = dict(self._parts(index, columns[index]))
            return [task(at, variables[at].coder, values[variables[at].part]) for at in places]

        by_column = groupby(range(len(variables)), lambda at: variables[at].column)
        found = parallel_map(run, [list(each) for _, each in by_column], _count_threads(columns))
        return list(chain.from_iterable(found))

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
            if part == "category" and isinstance(coder, Codes | OneHot)
        }

    @property
    def categorical_features_(self) -> NDArray[np.bool_]:
        coders = [variable.coder for variable in self._variables]
        return np.array([isinstance(coder, Codes) for coder in coders for _ in coder.suffixes()])

    def _input_names(self) -> list[str]:
        return list(map(self._input_name, range(self.n_features_in_)))

    def _input_name(self, index: int) -> str:
        return self.feature_names_in_[index] if hasattr(self, "feature_names_in_") else f"x{index}"

    def _text_columns(self, columns: list[Column]) -> list[int]:
        strings = [index for index, kind in enumerate(self.kinds_) if kind == "category"]
        if isinstance(self.text_features, str) and self.text_features == "auto":
            return [index for index in strings if holds_prose(native(columns[index]))]
        names, wanted = self._input_names(), self.text_features
        if np.ndim(wanted) != 1 or not set(wanted) <= {*names, *range(len(names))}:
            raise refuse("text_features", wanted, "'auto' or a list of X's columns")
        return [index for index in strings if {index, names[index]} & set(wanted)]

    def _parts(self, index: int, column: Column) -> Iterator[tuple[str, Any]]:
        """The variables in a column, read as the kind that it had in training."""
        kind, found = self.kinds_[index], kind_of(column)
        if kind == "empty" or found is None:
            nothing = np.full(len(column), np.nan)
            yield from ((part, nothing) for part in _PARTS_OF_KIND.get(kind, ["number"]))
        elif kind == "text":
            yield "text", native(column)
        elif kind == "time" and found == "category":
            minutes = as_minutes(native(column))
            yield from (("number", minutes), ("hour", np.floor(minutes / 60)))
        elif kind == "category" and (found == kind or self._has_other_labels(index)):
            yield "category", native(column)
        elif found != kind:
            raise changed_kind_error(self._input_name(index), kind, found)
        elif kind == "date":
            dates = as_dates(column)
            yield from ((part, date_part(dates, part)) for part in DATE_PARTS)
        else:
            yield "number", without_infinity(as_numbers(column), self._input_name(index))

    def _has_other_labels(self, index: int) -> bool:
        """Whether the categories are not strings, as in a pandas Categorical of integers."""
        return not all(isinstance(label, str) for label in self.categories_[index][:1])

    def _fit_coder(self, part: str, values: Any) -> Coder:
        if part == "text":
            return Words.fit(values, self.max_words, weigh=self.output == "onehot")
        if self.output == "codes":
            return Codes(factorize(values)[0]) if part == "category" else Number()
        if part == "category" or part in _CYCLIC_PARTS:
            return OneHot.fit(values, self.max_categories)
        if self.knots:
            return Ramps.fit(values, self.standardize, self.knots)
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
            require((part == "text") == isinstance(coder, Words), "a text has no words")
        require(variables, "it encodes no column")
        self.kinds_, self._variables = kinds, variables

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _count_threads(columns: list[Column]) -> int:
    """Short columns are mostly Python's work, however many there are."""
    return count_threads(work=10 * len(columns[0]))


def _as_sparse(coder: Coder, values: Any, n_rows: int) -> Any:
    if isinstance(coder, Words):
        return coder.as_sparse(values)
    block = np.zeros((n_rows, len(coder.suffixes())), order="F")
    coder.write(values, block)
    return scipy.sparse.csr_array(block)
