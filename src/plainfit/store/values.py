"""Estimators, and the values in them, as JSON and tensors.

Null, booleans, integers, finite floats, strings and lists are themselves. Any other value is an
object with one key, which says what it is: {"tuple": [1, 2]}.
"""

import datetime
import decimal
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from plainfit._data.parameters import is_integer
from plainfit._data.state import require, stored_array
from plainfit.store.arrays import Tensors, can_pack, pack, unpack
from plainfit.store.classes import (
    BIT_GENERATORS,
    ESTIMATORS,
    PIPELINES,
    SPLITTERS,
    find_class,
    is_listed,
)
from plainfit.store.upgrades import upgraded

# Types that `str` writes in full, and what reads each back. A datetime is also a date, so is first.
_SPELLED: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "decimal": (decimal.Decimal, decimal.Decimal),
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.fromisoformat),
}
_COLUMN_ATTRIBUTES = ("n_features_in_", "feature_names_in_")


def encode(value: Any, tensors: Tensors, place: str = "the model") -> Any:
    """Return the value's JSON, and add its arrays to `tensors`. `place` names it in an error."""

    def each(items: Any) -> list[Any]:
        return [encode(item, tensors, place) for item in items]

    if isinstance(value, np.ndarray | np.generic) and can_pack(value.dtype):
        return {
            "array" if isinstance(value, np.ndarray) else "scalar": pack(np.asarray(value), tensors)
        }
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple | range):
        return {"tuple": each(value)}
    if isinstance(value, Mapping):
        return {"dict": [each(item) for item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
        return {"objects": {"shape": list(value.shape), "cells": each(value.ravel().tolist())}}
    for tag, (kind, _) in _SPELLED.items():
        if isinstance(value, kind):
            return {tag: str(value)}
    if isinstance(value, np.random.RandomState):
        return {"random_state": each(value.get_state())}
    if isinstance(value, np.random.Generator) and is_listed(value.bit_generator, BIT_GENERATORS):
        return {"generator": encode(value.bit_generator.state, tensors)}
    if is_listed(value, ESTIMATORS):
        return {"estimator": _encode_estimator(value, tensors)}
    if is_listed(value, PIPELINES):
        return {
            "pipeline": [encode(step, tensors, "a step of the pipeline") for step in value.steps]
        }
    if is_listed(value, SPLITTERS):
        arguments = {
            name: getattr(value, name) for name in inspect.signature(type(value)).parameters
        }
        return {"splitter": each([type(value).__name__, arguments])}
    if hasattr(value, "__array__") and not isinstance(value, np.ndarray | np.generic):
        return encode(np.asarray(value), tensors, place)  # A series or frame given as a parameter.
    cure = "If only fitting needed it, replace it with set_params and save again"
    if place.startswith("the fitted value"):
        cure = "If these are labels, convert them to strings and fit again"
    raise TypeError(
        f"Cannot save {place}: a model file holds plainfit's estimators and plain data, never code "
        f"such as {type(value).__module__}.{type(value).__name__}. {cure}; otherwise use pickle."
    )


def _encode_estimator(estimator: Any, tensors: Tensors) -> dict[str, Any]:
    name = type(estimator).__name__

    def fields(values: dict[str, Any], noun: str) -> dict[str, Any]:
        return {k: encode(v, tensors, f"the {noun} {k!r} of {name}") for k, v in values.items()}

    stored = {"class": name, "parameters": fields(estimator.get_params(deep=False), "parameter")}
    if columns := {
        key: getattr(estimator, key) for key in _COLUMN_ATTRIBUTES if hasattr(estimator, key)
    }:
        stored["columns"] = fields(columns, "attribute")
        stored["state"] = fields(estimator._export_state(), "fitted value")
    return stored


def decode(stored: Any, tensors: Tensors) -> Any:
    """The value that `encode` was given. Nothing in `stored` is trusted."""
    if isinstance(stored, list):
        return [decode(item, tensors) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((tag, content),) = stored.items()
    match tag:
        case "array":
            return unpack(content, tensors)
        case "scalar":
            return unpack(content, tensors)[()]
        case "tuple":
            return tuple(decode(content, tensors))
        case "dict":
            return dict(decode(content, tensors))
        case "objects":
            return np.fromiter(decode(content["cells"], tensors), object).reshape(content["shape"])
        case "random_state":
            state = np.random.RandomState()
            state.set_state(_checked_twister(decode(content, tensors)))
            return state
        case "generator":
            return _decode_generator(decode(content, tensors))
        case "estimator":
            return _decode_estimator(content, tensors)
        case "pipeline":
            return find_class("Pipeline", PIPELINES)(decode(content, tensors))
        case "splitter":
            name, arguments = decode(content, tensors)
            return find_class(name, SPLITTERS)(**arguments)
    require(tag in _SPELLED, f"it holds a value of the unknown kind {tag!r}")
    return _SPELLED[tag][1](content)


def _check_twister_position(position: int, key: Any) -> None:
    # NumPy reads the Mersenne Twister's key at this position without checking it.
    require(0 <= position <= len(key) == 624, "a random generator's state is invalid")


def _checked_twister(state: list[Any]) -> Any:
    _check_twister_position(state[2], state[1])
    return tuple(state)


def _decode_generator(state: dict[str, Any]) -> np.random.Generator:
    bits = find_class(state["bit_generator"], BIT_GENERATORS)()
    if isinstance(bits, np.random.MT19937):
        _check_twister_position(state["state"]["pos"], state["state"]["key"])
    bits.state = state
    return np.random.Generator(bits)


def _decode_estimator(stored: dict[str, Any], tensors: Tensors) -> Any:
    def fields(part: str) -> dict[str, Any]:
        return {name: decode(value, tensors) for name, value in stored[part].items()}

    state = fields("state") if "state" in stored else None
    parameters, state = upgraded(stored["class"], fields("parameters"), state)
    estimator = find_class(stored["class"], ESTIMATORS)(**parameters)
    if state is None:
        return estimator
    columns = fields("columns")
    n_features = columns["n_features_in_"]
    require(is_integer(n_features) and 0 < n_features < 2**31, "its number of columns is invalid")
    estimator.n_features_in_ = int(n_features)
    if "feature_names_in_" in columns:
        names = stored_array(columns, "feature_names_in_", object, (n_features,))
        require(all(isinstance(name, str) for name in names), "a column's name is not a string")
        estimator.feature_names_in_ = names
    estimator._import_state(state)
    return estimator
