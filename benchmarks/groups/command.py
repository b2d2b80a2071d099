"""The command line on flights as CSV, each run a whole process, beside a script that does the same.

The memory that the harness prints is its own, not that of these processes.
"""

import math
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import polars as pl

from benchmarks.data import scaled_rows, table
from benchmarks.trial import OURS, Trial

PEER = "pandas + scikit-learn"
PEER_SCRIPT = Path(__file__).parents[1] / "command_peer.py"


class Files:
    """The flights to train on; all flights to predict, unseen ones first; and each one's output."""

    def __init__(self, scale: float) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        flights = table("flights")
        n_unseen = len(flights) // 5
        known, new = flights[n_unseen:], flights[scaled_rows(len(flights), scale)]
        known[scaled_rows(len(known), scale)].write_csv(self.folder / "known.csv")
        new.drop("target").write_csv(self.folder / "new.csv")
        self.truth = new["target"][:n_unseen]

    def run(self, *arguments: str | Path) -> None:
        subprocess.run(
            [sys.executable, *arguments], cwd=self.folder, check=True, capture_output=True
        )

    def train(self, who: str) -> str:
        if who == OURS:
            options = "--target", "target", "--model", "forest", "--out", who
            self.run("-m", "plainfit.cli", "train", "known.csv", *options)
        else:
            self.run(PEER_SCRIPT, "train", "known.csv", who)
        return who

    def predict(self, who: str) -> str:
        if who == OURS:
            self.run("-m", "plainfit.cli", "predict", who, "new.csv", "--out", f"{who}.csv")
        else:
            self.run(PEER_SCRIPT, "predict", who, "new.csv", f"{who}.csv")
        return who

    def accuracy(self, who: str) -> float:
        predicted = pl.read_csv(self.folder / f"{who}.csv")["prediction"][: len(self.truth)]
        return (predicted == self.truth).mean()

    def noise(self) -> float:
        """Two standard errors of an accuracy of 80%."""
        return 2 * math.sqrt(0.8 * 0.2 / len(self.truth))


files_at = cache(Files)  # So that predicting reuses the models from training.


def training(scale: float) -> Trial:
    files = files_at(scale)
    runs = {who: partial(files.train, who) for who in (OURS, PEER)}
    return Trial(runs, lambda who: files.accuracy(files.predict(who)), "accuracy", files.noise())


def predicting(scale: float) -> Trial:
    files = files_at(scale)
    runs = {who: partial(files.predict, who) for who in (OURS, PEER)}
    for who in runs:
        if not (files.folder / who).exists():
            files.train(who)
    return Trial(runs, files.accuracy, "accuracy", files.noise())


WORKLOADS = {"train, flights": training, "predict, flights": predicting}
