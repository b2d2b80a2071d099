"""Endless classes or categories are refused at once, or cost no more than the rows do."""

import sys
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone, is_classifier

from plainfit._data.limits import MAX_CLASSES, MAX_SEPARATE_CLASSES
from plainfit.ensemble import RandomForestClassifier
from plainfit.linear_model import SGDClassifier
from plainfit.naive_bayes import GaussianNB, MixedNB
from plainfit.neighbors import KNeighborsClassifier
from plainfit.preprocessing import TableEncoder
from plainfit.svm import LinearSVC
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tests.properties.catalogue import CASES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cap reads /proc.")

N_ROWS = 250_000
X = np.random.default_rng(0).random((N_ROWS, 2))
IDENTIFIED = pl.DataFrame({"id": np.arange(80_000).astype(str), "x": X[:80_000, 0]})
LIMITED = [
    name
    for name, case in CASES.items()
    if is_classifier(case.model) and not isinstance(case.model, KNeighborsClassifier)
]


@contextmanager
def within(megabytes):
    """Kernels never allocate, so tracing sees a fit's memory. The cap stops a runaway at once."""
    import resource

    usual = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    if usual[0] == resource.RLIM_INFINITY:  # Threads reserve far more addresses than they touch.
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**34, usual[1]))
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()
        resource.setrlimit(resource.RLIMIT_AS, usual)


@pytest.mark.parametrize("name", LIMITED)
def test_a_target_that_holds_no_classes_is_refused(name):
    case, rows = CASES[name], np.arange(N_ROWS)
    is_separate = isinstance(case.model, LinearSVC) or name.endswith("NB")
    most = MAX_SEPARATE_CLASSES if is_separate else MAX_CLASSES
    for y, message in (
        (rows, "250,000 different values, over half of its 250,000 rows"),
        (rows % (most + 1), f"at most {most:,} classes"),
        (X[:, 0], "continuous"),
    ):
        with within(100), pytest.raises(ValueError, match=message):
            case.fit(X, y)


def test_a_stream_is_limited_by_its_classes_and_not_by_its_batch():
    model = GaussianNB().partial_fit(X[:3000], np.arange(3000), classes=np.arange(4000))
    assert len(model.classes_) == 4000
    with pytest.raises(ValueError, match="at most 5,000 classes"):
        SGDClassifier().partial_fit(X[:2], [0, 1], classes=np.arange(MAX_CLASSES + 1))


def test_a_class_for_each_of_a_few_rows_is_taken():
    assert GaussianNB().fit(X[:1000], np.arange(1000)).score(X[:50], np.arange(50)) == 1


def test_neighbours_take_a_class_for_every_row():
    y = np.arange(N_ROWS)
    KNeighborsClassifier(1).fit(X, y % 2).predict(X[:300])  # Compiling is not to be counted.
    with within(100):
        assert KNeighborsClassifier(1).fit(X, y).score(X[:300], y[:300]) == 1


@pytest.mark.parametrize(
    "model",
    [DecisionTreeClassifier(), DecisionTreeRegressor(), RandomForestClassifier(1), MixedNB()],
    ids=lambda model: type(model).__name__,
)
def test_a_column_of_identifiers_costs_memory_by_the_row(model):
    table, y = IDENTIFIED, X[: len(IDENTIFIED)].sum(axis=1) > 1
    clone(model).fit(table[:5000], y[:5000]).predict(table[:5000])
    with within(100):
        predictions = clone(model).fit(table, y).predict(table)
    assert np.mean(predictions == y) > 0.7


def test_the_encoder_pools_identifiers():
    with within(100):
        assert TableEncoder(max_categories=10).fit_transform(IDENTIFIED).shape == (80_000, 11)
