"""What a model reads: one matrix, or an input for each column."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit.store.onnx.graph import DOUBLE, FLOAT, STRING, Graph, Value


class Features:
    """The columns of a matrix, as the graph's "X" and a transformer's result are."""

    def __init__(self, matrix: Value) -> None:
        self.graph, self._matrix = matrix.graph, matrix

    def matrix(self) -> Value:
        return self._matrix

    def numbers(self, column: int) -> Value:
        return self._matrix.column(column)

    def strings(self, column: int) -> tuple[Value, Collection[str]]:
        """The cells, and those of them that mean "missing"."""
        raise ValueError("A step that takes strings must be the first of its pipeline.")

    def codes(
        self, column: int, categories: NDArray[Any], results: Any, unseen: int, missing: int
    ) -> Value:
        """For each cell, the result beside its category; or `unseen`, or `missing`."""
        if has_strings(categories):
            cells, markers = self.strings(column)
            table = dict.fromkeys(markers, missing) | dict(zip(categories, results, strict=True))
            return cells.look_up(np.array([*table], object), np.array([*table.values()]), unseen)
        cells = self.numbers(column)
        if categories.dtype == np.float32:  # 0.1 differs between precisions.
            cells = cells.cast(FLOAT).cast(DOUBLE)
        keys = np.append(_as_numbers(categories), np.inf)  # ONNX wants at least one.
        found = cells.look_up(keys, np.append(results, unseen), unseen)
        return cells.apply("IsNaN").where(np.int64(missing), found)


class Columns(Features):
    """An input for each column, of the type that the model asks for."""

    def __init__(
        self, graph: Graph, names: Sequence[str], markers: Sequence[Collection[str]] = ()
    ) -> None:
        self.graph, self.names = graph, names
        self.markers = markers or [[""]] * len(names)

    def matrix(self) -> Value:
        columns = range(len(self.names))
        return self.graph.side_by_side([self.numbers(each).as_column() for each in columns])

    def numbers(self, column: int) -> Value:
        return self.graph.input(self.names[column], DOUBLE)

    def strings(self, column: int) -> tuple[Value, Collection[str]]:
        return self.graph.input(self.names[column], STRING), self.markers[column]


def has_strings(categories: NDArray[Any] | None) -> bool:
    return categories is not None and any(isinstance(each, str) for each in categories[:1])


def column_names(model: Any) -> list[str]:
    numbered = [f"x{index}" for index in range(model.n_features_in_)]
    return list(getattr(model, "feature_names_in_", numbered))


def refuse_column(model: Any, column: int, what: str) -> ValueError:
    return ValueError(
        f"Column {column_names(model)[column]!r} holds {what}, which cannot be exported to ONNX. "
        "Only numbers and categories can: convert the column, or fit again without it."
    )


def _as_numbers(categories: NDArray[Any]) -> NDArray[np.float64]:
    values = np.array(categories.tolist())
    if values.dtype.kind not in "fiub" or (values.astype(np.float64).tolist() != values.tolist()):
        raise ValueError(
            f"Categories such as {categories[-1]!r} are neither strings nor float64 numbers, so "
            "they cannot be exported to ONNX. Turn them into strings."
        )
    return values.astype(np.float64)
