"""A fitted model applied to each partition, lazily."""

import copy
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.utils import get_tags

from plainfit._dask.columns import Column
from plainfit._dask.inputs import example_row
from plainfit._dask.tasks import as_array, later, shared


def snapshot(model: Any) -> Any:
    """A copy for the workers, which a later fit cannot change. It leaves `labels_` behind."""
    frozen = copy.copy(model)
    vars(frozen).pop("labels_", None)
    arrays = {name: each for name, each in vars(frozen).items() if isinstance(each, np.ndarray)}
    vars(frozen).update(copy.deepcopy(arrays))
    return frozen


def lazily(model: Any, name: str, X: Any, arguments: Any, options: Any) -> Any:
    _refuse_frame_output(model, name)
    # This raises at once if the model is not fitted or X has other columns.
    row = example_row(X, missing=get_tags(model).input_tags.allow_nan)
    example = getattr(model, name)(row, *arguments, **options)
    if not isinstance(example, np.ndarray) or example.ndim > 2:
        raise TypeError(f"With several outputs, {name} takes no Dask collection.")
    task, empty = partial(_apply, name, arguments, options, example[:0]), example[:0]
    model = shared(snapshot(model))
    if not hasattr(X, "chunks"):  # Read as y will be, so that the rows come in the same order.
        return as_array([later(task, piece, model) for piece in Column(X, "X").pieces], empty)
    axes, widths = ("ik", {"k": empty.shape[1]}) if empty.ndim > 1 else ("i", {})
    return da.blockwise(
        task, axes, X, "ij", model, None, new_axes=widths, concatenate=True, meta=empty
    )


def _apply(name: str, arguments: Any, options: Any, empty: Any, X: Any, model: Any) -> NDArray[Any]:
    return getattr(model, name)(X, *arguments, **options) if len(X) else empty


def _refuse_frame_output(model: Any, name: str) -> None:
    """scikit-learn would make its data frame by gathering the result."""
    usual = sklearn.get_config()["transform_output"]
    wanted = getattr(model, "_sklearn_output_config", {}).get("transform", usual)
    if name == "transform" and wanted != "default":
        raise TypeError(
            f"A Dask collection transforms to a Dask array, not to a {wanted} data frame. "
            "Call set_output(transform='default') first."
        )
