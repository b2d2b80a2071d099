"""Calls so short that fixed costs matter: each estimator on 200 rows, and each metric on 100."""

from dataclasses import replace
from functools import partial

from benchmarks.sweeping.estimators import ESTIMATORS, applying, fitting
from benchmarks.sweeping.functions import METRICS, scoring
from benchmarks.sweeping.tables import Shape

TINY, USUAL = Shape(rows=200, columns=10), Shape(rows=2000, columns=10)

WORKLOADS = {}
for each in ESTIMATORS:
    if "n_estimators" in each.settings:  # On so few rows the peers can afford their default.
        each = replace(each, settings={})
    method = each.methods()[0]
    WORKLOADS |= {
        f"{each.name}, fit, 200 rows": partial(fitting, each, TINY),
        f"{each.name}, {method}, 1 row": partial(applying, each, method, USUAL, 1),
        f"{each.name}, {method}, 50k rows": partial(applying, each, method, USUAL, 50_000),
    }
WORKLOADS |= {f"{name}, 100 rows": partial(scoring, name, 100) for name in METRICS}
