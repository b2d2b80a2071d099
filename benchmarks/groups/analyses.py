"""The other commands, each run a whole process, beside a script that finds the main answer.

The scripts do less: they check no layout, and `cluster`'s tests neither chance nor stability.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.data import scaled_rows, table
from benchmarks.trial import OURS, Trial

PEER = "a pandas script"
PEER_SCRIPT = Path(__file__).parents[1] / "analysis_peer.py"


def _race(
    command: str, options: str, tables: list[pl.DataFrame], answer: Callable[[Any], float]
) -> Trial:
    """`answer` finds in our JSON the number that the script prints."""
    folder, names = tempfile.TemporaryDirectory(), [f"{place}.csv" for place in range(len(tables))]
    for name, each in zip(names, tables, strict=True):
        each.write_csv(Path(folder.name, name))

    def printed(*arguments: str | Path) -> Any:
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder.name, check=True, capture_output=True
        )
        return json.loads(done.stdout)

    ours = "-m", "plainfit.cli", *command.split(), *names, *options.split(), "--json"
    runs = {
        OURS: lambda: answer(printed(*ours)),
        PEER: lambda: printed(PEER_SCRIPT, command.split()[0], *names),
    }
    expected = runs[PEER]()
    return Trial(runs, lambda found: -abs(found / expected - 1), "−relative difference", 0.05)


def _rows(name: str, scale: float) -> pl.DataFrame:
    rows = table(name)
    return rows[scaled_rows(len(rows), scale)]


def describing(scale: float) -> Trial:
    return _race("describe", "", [_rows("flights", scale)], lambda found: found["rows"])


def drifting(scale: float) -> Trial:
    flights = _rows("flights", scale).drop("month", "dest", "carrier")
    halves = flights.partition_by("target", include_key=False)
    return _race("drift", "", halves, lambda found: found["columns"][0]["psi"])


def ab_testing(scale: float) -> Trial:
    rng, n_users = np.random.default_rng(0), int(1_000_000 * scale)
    users = {"arm": rng.choice(["control", "new"], n_users), "spend": rng.gamma(2, 9, n_users)}
    tables, options = [pl.DataFrame(users)], "--arm arm --outcome spend"
    return _race("abtest read", options, tables, lambda found: found["effects"][0]["p_value"])


def clustering(scale: float) -> Trial:
    def best_silhouette(found: Any) -> float:
        return max(trial["silhouette"] for trial in found["sweep"])

    return _race("cluster", "", [_rows("diamonds", scale)], best_silhouette)


WORKLOADS = {
    "describe, flights": describing,
    "drift, late flights against the others": drifting,
    "abtest read, 1M users": ab_testing,
    "cluster, diamonds": clustering,
}
