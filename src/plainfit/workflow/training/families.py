"""The families of model that `train` compares: their settings, and what a fit costs.

To add one, add a line to FAMILIES, and its estimators to `store.classes`. Each is imported only
when it is built, so that a run with one family loads no other.
"""

import importlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from plainfit.preprocessing import TableEncoder
from plainfit.table_model import TableMember
from plainfit.workflow.choices import CLASSIFICATION, REGRESSION, TASKS
from plainfit.workflow.training.shape import MOST_CATEGORIES, WORDS, Shape

_SPARSE_WORDS = 20_000
_LEAVES_A_TREE = 1e5  # Beyond that, a forest mostly spends memory on learning noise.
_SHARES_A_TREE = 1e6  # Every leaf holds a share for every class.
_CELLS_A_NODE = 1_000_000  # On few rows, a node can afford to try very many columns.
_PATCH_ROWS = 1500


class Axis(NamedTuple):
    """A setting's values in order, and the index of the one to try first."""

    values: tuple[Any, ...]
    start: int = 0


class Family(NamedTuple):
    """A kind of model.

    build : (shape, **settings) -> an unfitted member.
    seconds : (shape, n_rows) -> roughly how long two cores take to fit and validate it. Budgets
        are kept by this estimate and not by the clock, so that a seed repeats a result anywhere.
    smoothings : those to try in calibrating. Probabilities that are counted, and so can be 0, need
        some; fitted ones do not.
    patience : its share of the time, where others get 1.
    base : the family whose best member this one corrects.
    """

    build: Callable[..., TableMember]
    axes: Callable[[Shape], dict[str, Axis]]
    seconds: Callable[[Shape, int], float]
    tasks: tuple[str, ...] = TASKS
    smoothings: tuple[float, ...] = (0.005,)
    patience: float = 1
    takes_weights: bool = True
    needs_numbers: bool = False
    base: str | None = None

    def suits(self, shape: Shape) -> bool:
        return shape.task in self.tasks and (shape.n_numbers > 0 or not self.needs_numbers)


def _estimator(module: str, name: str, **parameters: Any) -> Any:
    return getattr(importlib.import_module(f"plainfit.{module}"), name)(**parameters)


def _for_task(shape: Shape, module: str, stem: str, **parameters: Any) -> Any:
    return _estimator(
        module, stem + ("Classifier" if shape.n_classes else "Regressor"), **parameters
    )


def _encoder(shape: Shape, output: str = "onehot", **parameters: Any) -> TableEncoder:
    parameters = {"max_words": WORDS, "max_categories": MOST_CATEGORIES} | parameters
    return TableEncoder(output, text_features=shape.texts, **parameters)


def _leaves(shape: Shape, sizes: tuple[int, ...], start: int) -> Axis:
    least = shape.n_rows * max(1 / _LEAVES_A_TREE, shape.n_classes / _SHARES_A_TREE)
    allowed = sorted({max(size, math.ceil(least)) for size in sizes})
    return Axis(tuple(allowed), allowed.index(max(sizes[start], math.ceil(least))))


def _forest(shape: Shape, min_samples_leaf: int, max_features: int) -> TableMember:
    forest = _for_task(
        shape,
        "ensemble",
        "RandomForest",
        n_estimators=shape.n_trees,
        min_samples_leaf=min_samples_leaf,
        max_features=max_features,
        random_state=shape.seed,
    )
    return TableMember(_encoder(shape, "codes"), forest)


def _forest_axes(shape: Shape) -> dict[str, Axis]:
    width = shape.codes_width
    root = max(1, math.isqrt(width))
    most = min(width, max(32, 3 * root, _CELLS_A_NODE // shape.n_rows))
    middle = (2 * root + most + 2) // 3
    counts = sorted({max(1, root // 2), root, min(3 * root, middle), middle, most})
    first = root if shape.n_classes else middle
    return {
        "min_samples_leaf": _leaves(shape, (1, 2, 5, 12, 30, 80), 1),
        "max_features": Axis(tuple(counts), counts.index(first)),
    }


def _tree(shape: Shape, min_samples_leaf: int) -> TableMember:
    settings = {"min_samples_leaf": min_samples_leaf, "random_state": shape.seed}
    return TableMember(
        _encoder(shape, "codes"), _for_task(shape, "tree", "DecisionTree", **settings)
    )


def _linear(shape: Shape, penalty: float, knots: int = 0) -> TableMember:
    words: Any = (
        {"sparse": True, "max_words": _SPARSE_WORDS // shape.n_outputs} if shape.texts else {}
    )
    if shape.n_classes:
        estimator = _estimator("linear_model", "LogisticRegression", C=1 / penalty)
    else:
        estimator = _estimator("linear_model", "Ridge", alpha=penalty)
    return TableMember(_encoder(shape, knots=knots, **words), estimator)


def _knots(shape: Shape) -> int:
    return max(3, min(24, round(shape.n_rows ** (1 / 3)), 400 // max(1, shape.n_numbers)))


def _linear_seconds(shape: Shape, n_rows: int, knots: int = 0) -> float:
    width = shape.onehot_width + knots * shape.n_numbers
    passes = 2e-8 * shape.n_outputs if shape.n_classes else 0
    return n_rows * width * (1e-8 + passes + 3e-11 * min(width, n_rows))


def _knn(shape: Shape, n_neighbors: int) -> TableMember:
    knn = _for_task(shape, "neighbors", "KNeighbors", n_neighbors=n_neighbors, weights="distance")
    return TableMember(_encoder(shape), knn)


def _knn_axes(shape: Shape) -> dict[str, Axis]:
    counts = tuple(k for k in (1, 3, 8, 20, 50, 120) if k == 1 or 3 * k <= shape.n_rows)
    return {"n_neighbors": Axis(counts, min(2, len(counts) - 1))}


def _svc(shape: Shape, C: float) -> TableMember:
    svc = _estimator("svm", "SVC", C=C, probability=True, random_state=shape.seed)
    return TableMember(_encoder(shape), svc)


def _kernel_ridge(shape: Shape, smooth: bool) -> TableMember:
    settings = {"smooth": smooth, "patch_rows": _PATCH_ROWS, "random_state": shape.seed}
    return TableMember(_encoder(shape), _for_task(shape, "table_model", "KernelRidge", **settings))


def _bayes(shape: Shape) -> TableMember:
    return TableMember(_encoder(shape, "codes"), _estimator("naive_bayes", "MixedNB"))


def _tree_seconds(shape: Shape, n_rows: int, n_tried: float) -> float:
    return 2e-9 * n_rows * math.log2(n_rows) * (n_tried + shape.n_outputs / 8)


def _forest_seconds(shape: Shape, n_rows: int) -> float:
    return shape.n_trees / 5 * _tree_seconds(shape, n_rows, 2 * math.sqrt(shape.codes_width))


_PENALTIES = (1e-4, 1e-2, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 1e4)

FAMILIES = {
    "linear": Family(
        _linear, lambda _: {"penalty": Axis(_PENALTIES, 4)}, _linear_seconds, smoothings=(0.0,)
    ),
    "spline": Family(
        _linear,
        lambda shape: {"penalty": Axis(_PENALTIES, 5), "knots": Axis((_knots(shape),))},
        lambda shape, n: _linear_seconds(shape, n, _knots(shape)),
        smoothings=(0.0,),
        needs_numbers=True,
    ),
    "forest": Family(_forest, _forest_axes, _forest_seconds, patience=20),
    "spline + forest": Family(
        _forest,
        _forest_axes,
        _forest_seconds,
        (REGRESSION,),
        patience=4,
        needs_numbers=True,
        base="spline",
    ),
    "tree": Family(
        _tree,
        lambda shape: {"min_samples_leaf": _leaves(shape, (1, 3, 8, 20, 50, 150, 500), 2)},
        lambda shape, n: _tree_seconds(shape, n, shape.codes_width),
    ),
    "knn": Family(
        _knn,
        _knn_axes,
        lambda shape, n: n * shape.n_rows * (shape.onehot_width + 30) * 5e-12,
        takes_weights=False,
    ),
    "svm": Family(
        _svc,
        lambda _: {"C": Axis((0.1, 1.0, 10.0, 100.0), 1)},
        lambda shape, n: n**2 * (shape.onehot_width + 200) * 3e-10 + 1e-3 * shape.n_classes**2,
        (CLASSIFICATION,),
        smoothings=(0.0,),
    ),
    "kernel ridge": Family(
        _kernel_ridge,
        lambda _: {"smooth": Axis((True, False))},
        lambda shape, n: (
            n * min(n, _PATCH_ROWS) * (shape.onehot_width + shape.n_outputs + 400) * 6e-11
        ),
        smoothings=(0.0,),
    ),
    "bayes": Family(
        _bayes,
        lambda _: {},
        lambda shape, n: 5e-9 * n * shape.codes_width * (4 + shape.n_classes),
        (CLASSIFICATION,),
        smoothings=(0.005, 1e-12),
    ),
}


def family_for(model: str, task: str) -> str:
    """The family that `--model` means. For numbers, the SVM is the least-squares one."""
    name = "kernel ridge" if (model, task) == ("svm", REGRESSION) else model
    if task not in FAMILIES[name].tasks:
        raise ValueError(f"The {model} model cannot do {task}. Choose another --model or --task.")
    return name
