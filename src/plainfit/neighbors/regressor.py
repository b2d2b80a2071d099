"""Regression by the mean of the nearest rows."""

from functools import partial
from typing import Any, Self

import numpy as np

from plainfit._base import Regressor
from plainfit._data.state import State, stored_array
from plainfit._data.targets import check_numbers
from plainfit._distance.repeats import without_repeats
from plainfit._distance.terms import Array
from plainfit.neighbors._copies import NO_ROW, Copies, Voters
from plainfit.neighbors._votes import NeighborVote, Votes


class KNeighborsRegressor(Regressor, NeighborVote):
    """Predict the mean target of the k nearest rows.

    Rows tied at the k-th distance share the remaining weight, so the order of the rows does not
    matter.

    Parameters
    ----------
    n_neighbors, weights, algorithm, leaf_size, p, metric, metric_params, n_jobs, verbose
        As in `KNeighborsClassifier`.

    Attributes
    ----------
    n_samples_fit_ : int

    Examples
    --------
    >>> KNeighborsRegressor(2).fit([[0], [1], [5]], [10, 20, 90]).predict([[0.4]])
    array([15.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows of X, without a copy, and their targets: one column, or one an output."""
        X = self._check_rows(X)
        targets = check_numbers(y, X.shape[0], several_outputs=True).copy()
        self._keep_rows(X)
        self._keep_targets(targets)
        return self

    def _keep_targets(self, targets: Array) -> None:
        self._targets, outputs = targets, targets.reshape(len(targets), -1).T
        self._voters = Voters(self._index, partial(Copies.sums, outputs=outputs))

    def predict(self, X: Any) -> Array:
        """The weighted mean for each row; with X None, for each fitted row without itself."""
        queries, places = without_repeats(self._check_queries(X))
        outputs = self._targets.reshape(self.n_samples_fit_, -1).T
        means = np.empty((self._n_queries(queries), len(outputs)))
        by_voter, rests = self._voters.totals or outputs, []
        if (copies := self._voters.copies) and queries is None:
            rests = [copies.sums_of_the_rest(targets) for targets in outputs]

        def count(votes: Votes) -> None:
            weight, ties = votes.weights.sum(axis=1) + votes.shares * votes.n_tied, votes.ties
            for output, targets in enumerate(outputs):
                total = (votes.weights * targets[votes.rows]).sum(axis=1)
                if ties:
                    sums = by_voter[output][ties.voters]
                    if ties.left_out is not None:
                        sums = np.where(ties.left_out == NO_ROW, sums, rests[output][ties.left_out])
                    total += np.bincount(ties.owners, votes.shares[ties.owners] * sums)
                means[votes.queries, output] = total / weight

        self._count_votes(queries, count)
        return means[places].reshape(-1, *self._targets.shape[1:])

    def _export_state(self) -> State:
        return super()._export_state() | {"targets": self._targets}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        outputs = (None,) if np.ndim(state["targets"]) == 2 else ()
        shape = self.n_samples_fit_, *outputs
        self._keep_targets(stored_array(state, "targets", np.float64, shape))
