"""Every estimator and metric that has a peer, on tables that each differ from 20k×20 in one way."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from benchmarks.sweeping import functions
from benchmarks.sweeping.estimators import (
    ESTIMATORS,
    Estimator,
    applying,
    fitting,
    searching,
    storing,
)
from benchmarks.sweeping.tables import SHAPES, Shape
from benchmarks.trial import Trial

type Workloads = Iterator[tuple[str, Callable[[float], Trial]]]
MOST_ROWS_TO_PREDICT = 20_000


def _of_estimator(each: Estimator) -> Workloads:
    for label, shape in SHAPES.items():
        if not each.takes(shape):
            continue
        yield f"fit, {label}", partial(fitting, each, shape)
        n_rows = min(shape.rows, MOST_ROWS_TO_PREDICT)
        for method in [] if shape.weighted else each.methods():
            yield f"{method}, {label}", partial(applying, each, method, shape, n_rows)
    usual, method = SHAPES["2k×20"], each.methods()[0]
    for form in ("pandas", "Polars"):
        frame = Shape(rows=2000, form=form)
        yield f"{method}, 1 row of {form}", partial(applying, each, method, frame, 1)
    for step, label in product(("save", "load"), ("2k×20", "20k×20")):
        if each.takes(SHAPES[label]):
            yield f"{step}, {label}", partial(storing, each, step, SHAPES[label])
    for n_jobs in (None, -1) if each.search else ():
        yield f"GridSearchCV, n_jobs={n_jobs}", partial(searching, each, n_jobs, usual)


def _of_metric(name: str) -> Workloads:
    for label, n_rows in {"10k": 10_000, "1M": 1_000_000}.items():
        yield f"{label} rows", partial(functions.scoring, name, n_rows)
    for form in ("pandas", "Polars", "lists"):
        yield form, partial(functions.scoring, name, 10_000, form=form)
    if name in functions.MANY_CLASSES:
        yield "100 classes", partial(functions.scoring, name, 20_000, n_classes=100)


def _of_table_function(name: str) -> Workloads:
    is_pairwise = functions.TABLE_FUNCTIONS[name][0] != "feature_selection"
    labels = ["100×20", "2k×20", "20k×3", "float32", "pandas", "duplicates"]
    for label in labels + ["10k×300", "500×5000", "sparse"] * is_pairwise:
        yield label, partial(functions.of_table, name, SHAPES[label])


_FAMILIES = {
    **{each.name: _of_estimator(each) for each in ESTIMATORS},
    **{name: _of_metric(name) for name in functions.METRICS},
    **{name: _of_table_function(name) for name in functions.TABLE_FUNCTIONS},
}
WORKLOADS = {
    f"{name}, {label}": build for name, family in _FAMILIES.items() for label, build in family
}
