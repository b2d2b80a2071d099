"""Classification and regression: y on its way to the builder, and node values on their way back."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from plainfit._base import Classifier, Regressor, class_places, side_by_side
from plainfit._dask import by_partition
from plainfit._data.limits import check_class_count
from plainfit._data.parameters import refuse
from plainfit._data.state import State, require
from plainfit._data.targets import check_label_columns, check_numbers, class_weights
from plainfit._runtime.arrays import Floats
from plainfit.tree._model import TreeModel, is_ascending

MAX_TARGET = 1e100  # Squared and summed, it stays within float64.


class TreeClassifier(TreeModel, Classifier):
    _criteria: ClassVar[tuple[str, ...]] = ("gini", "entropy", "log_loss")
    _classes: list[NDArray[Any]]
    class_weight: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @by_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row, or the first of those tied.

        The shape is (n_rows,), or (n_rows, n_outputs) for several outputs.
        """
        X = self._read_new_features(X)
        return self._trees.map_means(X, self.n_jobs, self._predictions)

    @by_partition
    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the leaf that a row reaches, averaged over the trees.

        An array of shape (n_rows, n_classes), or a list of them for several outputs.
        """
        shares = self._by_output(self._mean_values(X))
        return shares[0] if self.n_outputs_ == 1 else shares

    @by_partition
    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logs = [np.log(shares) for shares in self._by_output(self._mean_values(X))]
        return logs[0] if self.n_outputs_ == 1 else logs

    def _class_counts(self) -> NDArray[np.intp]:
        return np.array([len(classes) for classes in self._classes], np.intp)

    def _set_classes(self, classes: list[NDArray[Any]]) -> None:
        self._classes, self.n_outputs_ = classes, len(classes)
        self.classes_ = classes if len(classes) > 1 else classes[0]
        self.n_classes_ = [len(each) for each in classes] if len(classes) > 1 else len(classes[0])

    def _read_targets(self, y: Any, n_rows: int, *, reset: bool) -> NDArray[np.uint32]:
        """Each output's labels, as indices into a node's values: (n_outputs, n_rows)."""
        outputs = check_label_columns(y, n_rows)
        if reset:
            for classes, _ in outputs:
                check_class_count(self, len(classes), n_rows)
            self._set_classes([classes for classes, _ in outputs])
        _check_outputs(len(outputs), self.n_outputs_)
        labels, width = np.empty((len(outputs), n_rows), np.uint32), self._class_counts().max()
        for output, (found, codes) in enumerate(outputs):
            indices = output * width + class_places(self._classes[output], found)
            labels[output] = indices.astype(np.uint32)[codes]
        return labels

    def _codes(self, y: NDArray[np.uint32]) -> NDArray[np.intp]:
        """What `_read_targets` returns, as indices into each output's own classes."""
        return y - self._class_counts().max() * np.arange(len(y))[:, None]

    def _weigh_classes(self, setting: Any, y: NDArray[Any], weights: Floats | None) -> Any:
        """Multiply the rows' weights by those of their classes, in every output."""
        if setting is None:
            return weights
        settings = setting if isinstance(setting, list) else [setting] * self.n_outputs_
        if len(settings) != self.n_outputs_ or (isinstance(setting, Mapping) and len(settings) > 1):
            raise refuse(
                "class_weight", setting, f"a list of {self.n_outputs_} dicts, one an output"
            )
        product = np.ones(y.shape[1]) if weights is None else weights.copy()
        by_output = zip(settings, self._classes, self._codes(y), strict=True)
        for each, classes, codes in by_output:
            product *= class_weights(each, classes, codes, weights)[codes]
        if not product.any():
            raise ValueError("With this class_weight, every sample weight is zero.")
        return product

    def _by_output(self, values: Floats) -> list[Floats]:
        shares = values.reshape(len(values), self.n_outputs_, -1)
        return [shares[:, output, : len(each)] for output, each in enumerate(self._classes)]

    def _predictions(self, values: Floats) -> NDArray[Any]:
        return self._labels([shares.argmax(axis=1) for shares in self._by_output(values)])

    def _as_given(self, y: NDArray[np.uint32]) -> NDArray[Any]:
        """Undo `_read_targets`."""
        return self._labels(self._codes(y))

    def _labels(self, codes: Any) -> NDArray[Any]:
        labels = [classes[each] for classes, each in zip(self._classes, codes, strict=True)]
        return side_by_side(labels)

    def _export_state(self) -> State:
        return super()._export_state() | {"classes": self._classes}

    def _import_state(self, state: State) -> None:
        classes = state["classes"]
        require(len(classes) == state["n_outputs"] != 0, "the classes miss an output")
        require(
            all(is_ascending(each) and len(each) for each in classes), "classes are out of order"
        )
        self._set_classes(classes)
        super()._import_state(state)


class TreeRegressor(TreeModel, Regressor):
    _criteria: ClassVar[tuple[str, ...]] = ("squared_error", "absolute_error", "poisson")
    class_weight = None

    @by_partition
    def predict(self, X: Any) -> Floats:
        """The value of the leaf that each row reaches, averaged over the trees.

        The shape is (n_rows,), or (n_rows, n_outputs) for several outputs.
        """
        return self._predictions(self._mean_values(X))

    def _read_targets(self, y: Any, n_rows: int, *, reset: bool) -> Floats:
        """The targets, as (n_outputs, n_rows)."""
        y = np.array(
            check_numbers(y, n_rows, several_outputs=True).reshape(n_rows, -1).T, order="C"
        )
        if reset:
            self.n_outputs_ = len(y)
        _check_outputs(len(y), self.n_outputs_)
        largest = max(y.max(), -y.min())
        if largest and not 1 / MAX_TARGET < largest < MAX_TARGET:
            raise ValueError(f"y reaches a size of {largest:g}, too extreme to square. Rescale it.")
        if self.criterion == "poisson" and y.min() < 0:
            raise ValueError("Some values of y are negative, which a Poisson deviance forbids.")
        if self.criterion == "poisson" and not y.any(axis=1).all():
            raise ValueError("Sum of y is not positive, which a Poisson deviance needs.")
        return y

    def _weigh_classes(self, setting: None, y: Floats, weights: Floats | None) -> Any:
        return weights

    def _predictions(self, values: Floats) -> Floats:
        return values[:, 0] if self.n_outputs_ == 1 else values

    def _as_given(self, y: Floats) -> Floats:
        return self._predictions(y.T)


def _check_outputs(found: int, fitted: int) -> None:
    if found != fitted:
        raise ValueError(f"y has {found} outputs, but the fitted trees have {fitted}.")
