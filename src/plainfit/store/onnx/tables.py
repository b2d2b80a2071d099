"""`TableEncoder`, and the models that `train` returns."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from plainfit._data.state import State
from plainfit.store.onnx.features import Features, refuse_column
from plainfit.store.onnx.graph import DOUBLE, INT64, Outputs, Value, labels_at
from plainfit.table_model.calibration import TINY, Calibration
from plainfit.table_model.regressor import LARGEST_LOG

type Translate = Callable[[Any, Features], Outputs]

_NOWHERE = -1
_REFUSED_KINDS = {
    "date": "dates",
    "time": "times of day",
    "text": "free text",
    "empty": "no values",
}


def table_encoder(encoder: Any, X: Features) -> Outputs:
    for column, kind in enumerate(encoder.kinds_):
        if kind in _REFUSED_KINDS:
            raise refuse_column(encoder, column, _REFUSED_KINDS[kind])
    variables = encoder._export_state()["variables"]
    blocks = [block for each in variables for block in _CODERS[each["coder"]](each, X)]
    return {"transformed": X.graph.side_by_side(blocks)}


def _number(coder: State, X: Features) -> list[Value]:
    cells = X.numbers(coder["column"]).as_column()
    if np.isnan(coder["fill"]):
        return [cells]
    is_missing, knots = cells.apply("IsNaN"), coder.get("knots")
    filled = is_missing.where(float(coder["fill"]), cells)
    held = filled if knots is None else filled.apply("Clip", knots[0], knots[-1])
    blocks = [(held - coder["center"]) / coder["scale"]]
    if coder["flag"]:
        blocks.append(is_missing.cast(DOUBLE))
    if knots is not None:
        blocks.append(((filled - knots[:-1]) / np.diff(knots)).apply("Clip", 0, 1))
    return blocks


def _codes(coder: State, X: Features) -> list[Value]:
    count = len(coder["categories"])
    codes = X.codes(coder["column"], coder["categories"], np.arange(count), count, _NOWHERE)
    return [codes.apply("Equal", np.int64(_NOWHERE)).where(np.nan, codes.cast(DOUBLE)).as_column()]


def _one_hot(coder: State, X: Features) -> list[Value]:
    common = coder["common"]
    other = _NOWHERE if common.all() else int(common.sum())
    width = int(common.sum()) + (other != _NOWHERE) + coder["flag"]
    places = np.where(common, common.cumsum() - 1, other)
    missing = width - 1 if coder["flag"] else _NOWHERE
    chosen = X.codes(coder["column"], coder["categories"], places, other, missing)
    return [chosen.as_column().apply("Equal", np.arange(width)).cast(DOUBLE)]


_CODERS = {"Number": _number, "Ramps": _number, "Codes": _codes, "OneHot": _one_hot}


def table_classifier(model: Any, X: Features, translate: Translate) -> Outputs:
    shares = model.class_shares_
    outputs = [_calibrated(member, X, translate, shares) for member in model.members_]
    probabilities = _average(model, outputs, shares)
    if model.threshold is None:
        chosen = probabilities.argmax()
    else:
        positive = model.classes_.tolist().index(model.positive)
        says_yes = probabilities.column(positive).apply("Greater", float(model.threshold))
        chosen = says_yes.cast(INT64).pick(np.array([1 - positive, positive]))
    return {"prediction": labels_at(chosen, model.classes_), "probabilities": probabilities}


def table_regressor(model: Any, X: Features, translate: Translate) -> Outputs:
    outputs = [_predicted(member, X, translate) for member in model.members_]
    values = _average(model, outputs, model.baseline_)
    if model.log_shift is not None:
        values = values.apply("Min", LARGEST_LOG).apply("Exp") * model.log_factor - model.log_shift
    return {"prediction": values}


def _outputs_of(member: Any, X: Features, translate: Translate) -> Outputs:
    return translate(member.estimator_, Features(translate(member.encoder_, X)["transformed"]))


def _predicted(member: Any, X: Features, translate: Translate) -> Value:
    own = _outputs_of(member, X, translate)["prediction"]
    return own if member.base_ is None else own + _predicted(member.base_, X, translate)


def _calibrated(member: Any, X: Features, translate: Translate, shares: Any) -> Value:
    found, seen = _outputs_of(member, X, translate)["probabilities"], member.estimator_.classes_
    if len(seen) < len(shares):
        found = found @ np.eye(len(shares))[seen]
    smoothing, sharpness, prior_power = calibration = Calibration(*member.calibration)
    smoothed = found * (1 - smoothing) + smoothing * shares
    if not calibration.is_fitted:
        return smoothed
    logits = (smoothed + TINY).apply("Log") * sharpness + prior_power * np.log(shares + TINY)
    return logits.apply("Softmax", axis=1)


def _average(model: Any, outputs: list[Value], baseline: Any) -> Value:
    if not outputs:
        raise ValueError("The model is the baseline, which reads no column. Export another.")
    parts = [output * share for output, share in zip(outputs, model.shares, strict=True)]
    return reduce(add, parts[1:], parts[0] + max(0.0, 1 - sum(model.shares)) * baseline)
