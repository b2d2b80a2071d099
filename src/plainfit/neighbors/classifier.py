"""Classification by the vote of the nearest rows."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, Self

import numpy as np
import scipy.sparse

from plainfit._base import Classifier, side_by_side
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_label_columns
from plainfit._distance.repeats import without_repeats
from plainfit._distance.terms import Array
from plainfit.neighbors._copies import NO_ROW, Copies, Ties, Voters
from plainfit.neighbors._votes import NeighborVote, Votes


class KNeighborsClassifier(Classifier, NeighborVote):
    """Predict the class that most of the k nearest rows have.

    Rows tied at the k-th distance share the remaining vote, so the order of the rows does not
    matter. If classes tie, the first in `classes_` wins.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : "uniform", "distance" or callable, default="uniform"
        "distance" weighs each vote by 1 / distance. A function takes an array of distances, with
        one row a query, and returns their weights.
    algorithm, leaf_size, p, metric, metric_params, n_jobs, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    classes_ : ndarray, or a list of them for several outputs
    outputs_2d_ : bool
    n_samples_fit_ : int

    References
    ----------
    Cover and Hart, "Nearest neighbor pattern classification", 1967.

    Examples
    --------
    >>> model = KNeighborsClassifier(3).fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[1.5]])  # Rows 0 and 3 share the third vote.
    array([[0.5, 0.5]])
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows of X, without a copy, and their labels: one column, or one an output."""
        X = self._check_rows(X)
        outputs = check_label_columns(y, X.shape[0])
        self._keep_rows(X)
        self._keep_labels(outputs)
        return self

    def _keep_labels(self, outputs: list[tuple[Array, Array]]) -> None:
        self._outputs, self.outputs_2d_ = outputs, len(outputs) > 1
        self.classes_ = [classes for classes, _ in outputs] if self.outputs_2d_ else outputs[0][0]
        self._voters = Voters(self._index, partial(Copies.class_counts, outputs=outputs))

    def predict(self, X: Any) -> Array:
        """The winning class for each row; with X None, for each fitted row without its own vote."""
        queries, places = without_repeats(self._check_queries(X))
        winners = np.empty((len(self._outputs), self._n_queries(queries)), np.intp)

        def count(votes: Votes) -> None:
            for output, tally in enumerate(self._tallies(votes)):
                winners[output, votes.queries] = tally.argmax(axis=1)

        self._count_votes(queries, count, self._most_classes())
        labels = [
            classes[won[places]] for (classes, _), won in zip(self._outputs, winners, strict=True)
        ]
        return side_by_side(labels)

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote, shaped (n_queries, n_classes); one such an output."""
        queries, places = without_repeats(self._check_queries(X))
        shares = [np.empty((self._n_queries(queries), len(each))) for each, _ in self._outputs]

        def count(votes: Votes) -> None:
            for output, tally in zip(shares, self._tallies(votes), strict=True):
                output[votes.queries] = tally / tally.sum(axis=1, keepdims=True)

        self._count_votes(queries, count, self._most_classes())
        return [each[places] for each in shares] if self.outputs_2d_ else shares[0][places]

    def _most_classes(self) -> int:
        return max(len(classes) for classes, _ in self._outputs)

    def _tallies(self, votes: Votes) -> Iterator[Array]:
        owners = np.arange(len(votes.queries))[:, None]
        for (classes, codes), by_group in zip_longest(self._outputs, self._voters.totals):
            shape = len(owners), len(classes)
            tally = _table(owners, codes[votes.rows], shape, votes.weights.ravel())
            if votes.ties:
                tally += votes.shares[:, None] * _tied_counts(votes.ties, codes, by_group, shape)
            yield tally

    def _export_state(self) -> State:
        outputs = [{"classes": classes, "labels": codes} for classes, codes in self._outputs]
        return super()._export_state() | {"outputs": outputs}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        outputs = []
        for output in state["outputs"]:
            classes = stored_array(output, "classes", None, (None,))
            codes = stored_array(output, "labels", np.int32, (self.n_samples_fit_,))
            require(0 <= codes.min() <= codes.max() < len(classes), "a label is not a class")
            outputs.append((classes, codes))
        require(outputs, "it has no labels")
        self._keep_labels(outputs)


def _table(
    owners: Array, codes: Array, shape: tuple[int, int], weights: Array | None = None
) -> Array:
    cells = (owners * shape[1] + codes).ravel()
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def _tied_counts(ties: Ties, codes: Array, by_group: Any, shape: tuple[int, int]) -> Array:
    """How many rows of each class are at each query's k-th distance."""
    if by_group is None:
        return _table(ties.owners, codes[ties.voters], shape)
    entries = np.ones(len(ties.owners)), (ties.owners, ties.voters)
    counts = (scipy.sparse.csr_array(entries, (shape[0], by_group.shape[0])) @ by_group).toarray()
    if ties.left_out is not None:
        is_own = ties.left_out != NO_ROW
        counts[ties.owners[is_own], codes[ties.left_out[is_own]]] -= 1
    return counts
