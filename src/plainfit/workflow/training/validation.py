"""Out-of-fold predictions: every encoder and estimator is fitted inside each fold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.threads import parallel_map
from plainfit.table_model import TableMember
from plainfit.table_model.calibration import Calibration, fit_calibration
from plainfit.table_model.member import Lesson
from plainfit.workflow.choices import METRICS
from plainfit.workflow.training import scores as scoring
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.scores import Stakes
from plainfit.workflow.training.splits import Split

_RARE_ROWS_TO_JUDGE = 200
_ROWS_FOR_ALL_CORES = 5000  # A fit to fewer leaves cores idle, so folds run side by side.
_MOST_CELLS_TO_KEEP = 8_000_000


class Trial(NamedTuple):
    """A member, with its calibration, and how it did.

    parts : its uncalibrated outputs for each fold.
    outputs : its calibrated outputs for all folds.
    fitted : the copy that was fitted, if there was only one fold.
    """

    member: TableMember
    parts: list[Floats]
    outputs: Floats
    loss: float
    fitted: TableMember | None


class _Encoded(NamedTuple):
    """A fold as one kind of member takes it. `held` is None if the fold is too large to keep."""

    recipe: Any
    lesson: Lesson
    held: Any


@dataclass(frozen=True)
class Validation:
    """Rows, their folds, and the metric by which models are compared on them."""

    rows: Rows
    folds: list[Split]
    n_classes: int
    metric: str
    stakes: Stakes | None

    @cached_property
    def judged(self) -> Rows:
        """The folds' held rows, in the order of every array of outputs."""
        return self.rows[np.concatenate([fold.held for fold in self.folds])]

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self.judged)) if self.judged.weights is None else self.judged.weights

    @cached_property
    def class_shares(self) -> Floats:
        totals = np.bincount(self.rows.target, self.rows.weights, self.n_classes)
        return np.asarray(totals / totals.sum())

    @cached_property
    def baseline(self) -> Floats:
        """The outputs of the model that ignores the inputs."""
        if self.n_classes:
            return np.tile(self.class_shares, (len(self.judged), 1))
        target, weights = self.rows.target, self.rows.weights
        means = [
            np.average(target[known], weights=None if weights is None else weights[known])
            for known, _ in self.folds
        ]
        return np.repeat(means, [len(fold.held) for fold in self.folds])

    def enough(self, n_rows: float) -> float:
        """This many rows to judge, or more if it takes that to see enough of a rare class."""
        rarer = self.class_shares[self.class_shares > 0].min() if self.n_classes == 2 else 1
        return float(max(n_rows, _RARE_ROWS_TO_JUDGE / rarer))

    def thinned(self, n_judged: float) -> Self:
        """With at most this many rows judged in each fold."""
        rng, count = np.random.default_rng(0), int(n_judged)
        folds = [Split(known, np.sort(rng.permutation(held)[:count])) for known, held in self.folds]
        return replace(self, folds=folds)

    def first_folds(self, n_judged: float, fewest: int = 1) -> Self:
        """With only as many folds as it takes to judge this many rows."""
        count = np.searchsorted(np.cumsum([len(fold.held) for fold in self.folds]), n_judged) + 1
        return replace(self, folds=self.folds[: max(int(count), fewest)])

    def loss(self, outputs: Floats) -> float:
        """The metric, signed so that lower is better; where it is undefined, the usual loss."""
        rows = scoring.as_predictions(self.judged.target, outputs, self.judged.weights)
        value = METRICS[self.metric].sign * scoring.measure(self.metric, rows, self.stakes)
        return self.mean_row_loss(outputs) if np.isnan(value) else value

    def mean_row_loss(self, outputs: Floats) -> float:
        losses = scoring.row_losses(self.judged.target, outputs)
        return float(np.average(losses, weights=self.weights))

    def run(
        self, member: TableMember, smoothings: tuple[float, ...], done: list[Floats] | None = None
    ) -> Trial:
        """Fit the member in each fold, but for the first ones whose outputs are `done`."""
        done, fitted = done or [], []

        def run_fold(k: int) -> Floats:
            _, lesson, encoded = self._encode(k, member)
            model, held = clone(member).learn(lesson), self.rows.columns[self.folds[k].held]
            if len(self.folds) == 1:
                fitted.append(model)
            if self.n_classes:
                return np.asarray(model.raw_probabilities(held, self.n_classes, encoded))
            return np.asarray(model.predict(held, encoded))

        to_do = range(len(done), len(self.folds))
        if len(self.rows) <= _ROWS_FOR_ALL_CORES:
            with single_threaded_blas():
                parts = done + parallel_map(run_fold, to_do, count_threads())
        else:
            parts = done + [run_fold(k) for k in to_do]
        outputs = np.concatenate(parts)
        if not np.isfinite(outputs).all():
            raise ValueError("Its predictions overflow. Rescale the columns.")
        if self.n_classes:
            calibration = self._calibrate(outputs, smoothings)
            member = clone(member).set_params(calibration=tuple(calibration))
            outputs = calibration.apply(outputs, self.class_shares)
        kept = fitted[0].set_params(calibration=member.calibration) if fitted else None
        return Trial(member, parts, outputs, self.loss(outputs), kept)

    @cached_property
    def _latest(self) -> dict[int, _Encoded]:
        return {}

    def _encode(self, k: int, member: TableMember) -> _Encoded:
        """Fold k's latest encoding serves for as long as only the estimator's settings change."""
        recipe = member.encoder.get_params(), member.base, member.max_rows
        if (latest := self._latest.get(k)) and latest.recipe == recipe:
            return latest
        known, held = self.rows[self.folds[k].known], self.folds[k].held
        lesson = member.make_lesson(known.columns, known.target, known.weights)
        n_cells = lesson.matrix.size * (1 + len(held) / len(lesson.target))
        if n_cells * len(self.folds) > _MOST_CELLS_TO_KEEP:
            return _Encoded(recipe, lesson, None)
        encoded = _Encoded(recipe, lesson, lesson.encoder.transform(self.rows.columns[held]))
        self._latest[k] = encoded
        return encoded

    def _calibrate(self, outputs: Floats, smoothings: tuple[float, ...]) -> Calibration:
        truth, shares = self.judged.target, self.class_shares
        found = [fit_calibration(outputs, truth, self.weights, shares, each) for each in smoothings]
        # Less smoothing than the first is safe only if the calibration then tames the extremes.
        found = found[:1] + [each for each in found[1:] if each.is_fitted]
        if len(found) == 1:
            return found[0]
        return min(found, key=lambda each: self.mean_row_loss(each.apply(outputs, shares)))
