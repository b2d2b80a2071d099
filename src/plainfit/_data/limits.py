"""The most classes and categories that estimators take. docs/limits.md states them."""

from typing import Any

# For a model that holds a number for each class at each row, node or pair of classes.
MAX_CLASSES = 5000
# For one that holds only a row of coefficients for each class.
MAX_SEPARATE_CLASSES = 100_000
MAX_CATEGORY_COUNTS = 1 << 27  # Classes × categories, in naive Bayes.

_MAX_THIN_CLASSES = 1000  # Beyond this, under two rows a class mark an identifier.


def check_class_count(model: Any, n_classes: int, n_rows: int | None = None) -> None:
    """Refuse a y that would take a classifier endless time or memory. A stream has no `n_rows`."""
    most, name = model._max_classes, type(model).__name__
    if n_rows is not None and n_classes > max(_MAX_THIN_CLASSES, n_rows // 2):
        fault = f"over half of its {n_rows:,} rows, as identifiers or measurements have"
    elif n_classes > most:
        fault = f"but {name} takes at most {most:,} classes"
    else:
        return
    raise ValueError(
        f"y has {n_classes:,} different values, {fault}. Use a regressor for numbers, or group "
        "the rare labels. KNeighborsClassifier takes any number of classes."
    )
